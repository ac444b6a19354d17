// Draws a session's star graph: one node for each distinct item, arrows for steps, and the star in the middle.

const RING = 135;
const LONGEST_LABEL = 24;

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
  return `${node.x + x} ${node.y + y}`;
}

function step(from, to) {
  if (from === to) {
    const [out, back] = [-0.3, 0.3].map((turn) => polar(RING - from.radius - 45, from.angle + turn));
    return `M${rim(from, out)} C${out.x} ${out.y} ${back.x} ${back.y} ${rim(from, back)}`;
  }
  // Bent to one side, so that the steps in the two directions stay apart.
  const bend = { x: (from.x + to.x) / 2 + (to.y - from.y) / 5, y: (from.y + to.y) / 2 - (to.x - from.x) / 5 };
  return `M${rim(from, bend)} Q${bend.x} ${bend.y} ${rim(to, bend)}`;
}

function label(id, node) {
  const letters = [...id];
  const text = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : id;
  const y = node.y + (node.y < 1 ? -1 : 1) * (node.radius + 14);
  return shape("text", { x: node.x * 1.15, y }, text, shape("title", {}, id));
}

// `clicks` holds an id and a weight for each click, oldest first.
export function starGraph(clicks) {
  const nodes = new Map();
  for (const { id, weight } of clicks) nodes.set(id, { weight: weight + (nodes.get(id)?.weight ?? 0) });
  [...nodes.values()].forEach((node, place) => {
    const angle = 2 * Math.PI * (place / nodes.size - 0.25);
    Object.assign(node, polar(RING, angle), { angle, radius: 6 + 22 * Math.sqrt(node.weight) });
  });
  const path = clicks.map(({ id }) => nodes.get(id));
  const points = Array.from({ length: 10 }, (_, at) => polar(at % 2 ? 10 : 24, Math.PI * (at / 5 - 0.5)));
  return [
    ...[...nodes.values()].map(({ x, y }) => shape("line", { class: "spoke", x1: 0, y1: 0, x2: x, y2: y })),
    shape("polygon", { class: "star", points: points.map(({ x, y }) => `${x},${y}`).join(" ") }),
    ...[...new Set(path.slice(1).map((to, at) => step(path[at], to)))].map((d) => shape("path", { class: "step", d })),
    ...[...nodes].flatMap(([id, node]) => [
      shape("circle", { class: node === path.at(-1) ? "node last" : "node", cx: node.x, cy: node.y, r: node.radius }),
      label(id, node),
    ]),
  ];
}
