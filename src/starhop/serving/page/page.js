// Item ids and titles are the shop's text. They reach the page only as text nodes, never as markup.

import { starGraph } from "./graph.js";

const byId = (id) => document.getElementById(id);
const clicks = [];
const newestCall = new Map();
let drawnClicks = 10;

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// Calls `show` with the answer, unless a later call for the same path has been made meanwhile.
async function call(path, { query = {}, body }, show) {
  const mine = {};
  newestCall.set(path, mine);
  try {
    const headers = { "Content-Type": "application/json" };
    if (byId("token").value) headers.Authorization = `Bearer ${byId("token").value}`;
    const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
    const response = await fetch(`${path}?${new URLSearchParams(query)}`, request);
    const answer = await response.json();
    if (newestCall.get(path) !== mine) return;
    byId("sign-in").hidden = response.status !== 401;
    if (!response.ok) throw new Error(response.status === 401 ? "This server needs its token." : answer.detail);
    byId("problem").hidden = true;
    show(answer);
  } catch (error) {
    Object.assign(byId("problem"), { hidden: false, textContent: error.message });
  }
}

function change(edit) {
  edit();
  recommend();
}

// A map, because an id such as `constructor` is a key of every object.
const titlesOf = (answer) => new Map(Object.entries(answer.titles ?? {}));

// An item's title with its id beside it, or the id alone. `wrap` is given the one that leads.
function named({ id, title }, wrap = (text) => text) {
  return title ? [wrap(title), " ", element("span", { className: "hint id" }, id)] : [wrap(id)];
}

function choice(item) {
  const onclick = () => change(() => clicks.push(item.id));
  return named(item, (text) => element("button", { className: "item", onclick }, text));
}

function search() {
  call("items", { query: { q: byId("search").value } }, (answer) => {
    const titles = titlesOf(answer);
    byId("found").replaceChildren(...answer.items.map((id) => element("li", {}, ...choice({ id, title: titles.get(id) }))));
    byId("nothing-found").hidden = answer.items.length > 0;
  });
}

function recommend() {
  byId("undo").disabled = byId("clear").disabled = clicks.length === 0;
  call("recommend", { body: { clicks, k: 8, repeats: byId("repeats").checked, explain: true } }, (answer) => {
    const titles = titlesOf(answer);
    const titled = (item) => ({ ...item, title: item.title || titles.get(item.id) });
    const reasons = (item) => element("ul", {}, ...item.reasons.map(({ text }) => element("li", {}, text)));
    byId("recommended").replaceChildren(
      ...answer.items.map((item) => element("li", {}, ...choice(titled(item)), reasons(item))),
    );
    const weighted = answer.clicks.length > 0;
    showSession((weighted ? answer.clicks : clicks.map((id) => ({ id, weight: 0.1 }))).map(titled), weighted);
  });
}

function showSession(shown, weighted) {
  byId("graph").replaceChildren(...starGraph(shown.slice(-drawnClicks)));
  const share = (weight) => element("span", { className: "hint" }, ` ${Math.round(100 * weight)}%`);
  byId("clicks").replaceChildren(
    ...shown.map((click) => element("li", {}, ...named(click), weighted ? share(click.weight) : "")),
  );
  byId("legend").textContent = !clicks.length
    ? "Click any item to start a session."
    : `Arrows are steps, and the star joins all items.${weighted ? " Size is the network's weight." : ""}`;
}

function start() {
  call("model", {}, ({ model, version, trained, settings }) => {
    drawnClicks = Math.min(settings.max_clicks ?? 10, 10);
    const [items, sessions] = [trained.items, trained.sessions].map((count) => count.toLocaleString("en"));
    byId("about").textContent = `Model ${model}, version ${version}: ${items} items, ${sessions} training sessions`;
  });
  search();
  recommend();
}

byId("search").oninput = search;
byId("repeats").onchange = recommend;
byId("undo").onclick = () => change(() => clicks.pop());
byId("clear").onclick = () => change(() => clicks.splice(0));
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  start();
};
start();
