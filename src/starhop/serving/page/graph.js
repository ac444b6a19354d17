// Draws a session's star graph: one node for each distinct item, arrows for steps, and the star in the middle.
// Reports draw with this file too.

const RING = 135;
const LINE = 16;
const NARROW_LABEL = 15;
const WIDE_LABEL = 20;

function shape(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

const polar = (distance, angle) => ({ x: distance * Math.cos(angle), y: distance * Math.sin(angle) });

// The point just outside a node, in the direction of another point.
function rim(node, toward) {
  const { x, y } = polar(node.radius + 3, Math.atan2(toward.y - node.y, toward.x - node.x));
  return { x: node.x + x, y: node.y + y };
}

const listed = (...points) => points.map(({ x, y }) => `${x},${y}`).join(" ");

// The points that a step's curve leans toward.
function bends(from, to) {
  if (from === to) return [-0.3, 0.3].map((turn) => polar(RING - from.radius - 45, from.angle + turn));
  // Bent to one side, so that the steps in the two directions stay apart.
  return [{ x: (from.x + to.x) / 2 + (to.y - from.y) / 5, y: (from.y + to.y) / 2 - (to.x - from.x) / 5 }];
}

function step(from, to) {
  const through = bends(from, to);
  const [start, end] = [rim(from, through[0]), rim(to, through.at(-1))];
  const back = Math.atan2(end.y - to.y, end.x - to.x);
  const barbs = [-0.4, 0.4].map((turn) => polar(10, back + turn)).map(({ x, y }) => ({ x: end.x + x, y: end.y + y }));
  return [
    shape("path", { class: "step", d: `M${listed(start)} ${from === to ? "C" : "Q"}${listed(...through, end)}` }),
    shape("polygon", { class: "arrowhead", points: listed(end, ...barbs) }),
  ];
}

// Above or below a node at the top or the bottom, and otherwise beside it, away from the arrows.
function label(node) {
  const name = node.title || node.id;
  const side = Math.abs(node.x) < RING / 2 ? 0 : Math.sign(node.x);
  const lines = wrapped(name, side ? NARROW_LABEL : WIDE_LABEL).map((text) => [text, "name"]);
  if (node.note) lines.push([node.note, "note"]);
  const half = (LINE * (lines.length - 1)) / 2;
  const x = node.x + side * (node.radius + 8);
  const y = node.y - half + (side ? 0 : Math.sign(node.y) * (node.radius + 14 + half));
  const anchor = ["end", "middle", "start"][side + 1];
  const spans = lines.map(([text, kind], at) => shape("tspan", { class: kind, x, y: y + LINE * at }, text));
  return shape("text", { "text-anchor": anchor }, ...spans, shape("title", {}, name));
}

// At most two lines, broken at a space if there is one.
function wrapped(text, width) {
  const letters = [...text];
  if (letters.length <= width) return [text];
  const space = letters.lastIndexOf(" ", width);
  const rest = letters.slice(space > 0 ? space + 1 : width);
  const second = rest.length > width ? [...rest.slice(0, width - 1), "…"] : rest;
  return [letters.slice(0, space > 0 ? space : width).join(""), second.join("")];
}

function spoke({ x, y, gate }) {
  const width = gate === undefined ? 1.5 : 0.5 + 5 * gate;
  return shape("line", { class: "spoke", x1: 0, y1: 0, x2: x, y2: y, "stroke-width": width });
}

const gateLabel = ({ x, y, gate }) =>
  shape("text", { class: "gate", x: 0.52 * x, y: 0.52 * y, "text-anchor": "middle" }, gate.toFixed(2));

// `clicks` holds an id and a weight for each click, oldest first. A click may also have its item's `title`,
// a `note` to show under that, and the star's `gate` on the item.
export function starGraph(clicks) {
  const byItem = new Map();
  for (const click of clicks) byItem.set(click.id, { ...click, weight: click.weight + (byItem.get(click.id)?.weight ?? 0) });
  const nodes = [...byItem.values()];
  nodes.forEach((node, place) => {
    const angle = 2 * Math.PI * (place / nodes.length - 0.25);
    Object.assign(node, polar(RING, angle), { angle, place, radius: 6 + 22 * Math.sqrt(node.weight) });
  });
  const path = clicks.map(({ id }) => byItem.get(id));
  const steps = new Map(path.slice(1).map((to, at) => [`${path[at].place} ${to.place}`, [path[at], to]]));
  const points = Array.from({ length: 10 }, (_, at) => polar(at % 2 ? 10 : 24, Math.PI * (at / 5 - 0.5)));
  return [
    ...nodes.map(spoke),
    shape("polygon", { class: "star", points: listed(...points) }),
    ...[...steps.values()].flatMap(([from, to]) => step(from, to)),
    ...nodes.flatMap((node) => [
      shape("circle", { class: node === path.at(-1) ? "node last" : "node", cx: node.x, cy: node.y, r: node.radius }),
      label(node),
    ]),
    ...nodes.filter(({ gate }) => gate !== undefined).map(gateLabel),
  ];
}
