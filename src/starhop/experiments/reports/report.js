// Follows graph.js. Draws each star graph, and offers it as a file.

const LOOK = [
  "fill", "stroke", "stroke-width", "stroke-dasharray", "stroke-linejoin", "paint-order",
  "font-family", "font-size", "font-weight", "text-anchor", "dominant-baseline",
];

// A file cannot lean on the report's style sheet, so each shape takes its look along.
function standalone(drawing) {
  const copy = drawing.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  drawing.querySelectorAll("*").forEach((part, at) => {
    const look = getComputedStyle(part);
    for (const name of LOOK) copies[at].setAttribute(name, look.getPropertyValue(name));
  });
  const { x, y, width, height } = drawing.getBBox();
  copy.setAttribute("viewBox", [x - 8, y - 8, width + 16, height + 16].join(" "));
  delete copy.dataset.clicks;
  return new XMLSerializer().serializeToString(copy);
}

for (const drawing of document.querySelectorAll("svg[data-clicks]")) {
  drawing.append(...starGraph(JSON.parse(drawing.dataset.clicks)));
  drawing.parentNode.querySelector("a").href = `data:image/svg+xml,${encodeURIComponent(standalone(drawing))}`;
}
