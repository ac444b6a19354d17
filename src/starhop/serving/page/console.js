// The merchandiser's console: play a visitor, and see each list with its reasons.

import { byId, element, hint, mapOf, named, say } from "./elements.js";
import { starGraph } from "./graph.js";
import * as rules from "./rules.js";
import { call, connection, Refusal } from "./server.js";

const MATCHES = 20;
const MILLISECONDS_BETWEEN_LOOKS = 2000;
const KINDS = { next: "Next click", similar: "Similar items", together: "Bought together", trending: "Trending", popular: "Popular" };

// Each an id and an event. A click joins them only once the server has answered for it.
let clicks = [];
let matches = MATCHES;
let about = { columns: [], settings: {} };
let placements = new Map();

const stockFields = () => ["price", "available"].filter((name) => about.columns.includes(name));

// The name is that of a placement in the file, and is empty for a plain kind of list.
function chosen() {
  const [type, name] = byId("list").value.split("/");
  return type === "kind" ? { name: "", placement: { kind: name } } : { name, placement: placements.get(name) };
}

async function reporting(id, action) {
  try {
    await action();
    say(id, "");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say(id, error.message);
  }
}

function choice(item) {
  const onclick = async () => {
    await recommend([...clicks, { id: item.id, event: byId("event").value }]);
    const list = byId("lists").getBoundingClientRect();
    if (list.top < 0 || list.top > innerHeight / 2) byId("lists").scrollIntoView();
  };
  return [...named(item, (text) => element("button", { className: "item", onclick }, text)), ...stock(item)];
}

// With a journal, the price and the stock can be changed, for the real site.
function stock({ id, title, fields }) {
  if (!fields || !stockFields().length) return [];
  const { price, available } = fields;
  if (!about.live) return [" ", hint([price?.toFixed(2), available === false && "sold out"].filter(Boolean).join(", "))];
  const change = (changed) =>
    reporting("stock-problem", async () => {
      await call(`change ${id}`, "items", { method: "PATCH", body: { items: [{ id, ...changed }] } });
      await refresh();
    });
  const amount = element("input", { type: "number", min: 0, step: "any", value: price ?? "", ariaLabel: `Price of ${title ?? id}` });
  amount.onchange = () => amount.value && change({ price: amount.valueAsNumber });
  const sold = element("input", { type: "checkbox", checked: available, onchange: () => change({ available: sold.checked }) });
  const priced = about.columns.includes("price") ? amount : "";
  return [element("span", { className: "hint stock" }, priced, element("label", {}, sold, " in stock"))];
}

async function search() {
  const query = [["q", byId("search").value], ["k", MATCHES + 1], ["offset", matches - MATCHES]];
  const answer = await call("search", "items", { query: [...query, ...stockFields().map((name) => ["fields", name])] });
  if (!answer) return;
  const [titles, fields] = [mapOf(answer.titles), mapOf(answer.fields)];
  const row = (id) => element("li", {}, ...choice({ id, title: titles.get(id), fields: fields.get(id) }));
  const earlier = [...byId("found").children].slice(0, matches - MATCHES);
  byId("found").replaceChildren(...earlier, ...answer.items.slice(0, MATCHES).map(row));
  byId("more").hidden = answer.items.length <= MATCHES;
  byId("nothing-found").hidden = byId("found").children.length > 0;
}

function question(kind, session) {
  const ids = session.map(({ id }) => id);
  if (kind === "next") return ["recommend", { clicks: ids, events: session.map(({ event }) => event) }];
  if (kind === "similar") return ids.length ? ["similar", { item: ids.at(-1) }] : [];
  const cart = session.filter(({ event }) => event !== "view").map(({ id }) => id);
  return [kind, kind === "together" ? { items: cart.length ? cart : ids.slice(-1) } : { clicks: ids }];
}

function recommend(session = clicks) {
  return reporting("list-problem", async () => {
    const { name, placement } = chosen();
    const [path, asked] = question(placement.kind ?? "next", session);
    const request = rules.request(placement);
    const fields = stockFields().length ? { fields: stockFields() } : {};
    const body = { k: 10, ...request, ...asked, ...fields, explain: true };
    const answer = path ? await call("list", path, { body }) : { items: [] };
    if (!answer) return;
    clicks = session;
    byId("toml").textContent = rules.asToml(name || "my-placement", placement);
    showList(answer, session.length || ["trending", "popular"].includes(path));
    showSession(answer);
  });
}

const knownTitles = new Map();

function showList({ items, unmatched, titles }, wasAsked) {
  for (const [id, title] of [...mapOf(titles), ...items.map(({ id, title }) => [id, title])]) knownTitles.set(id, title);
  const reasons = (item) => element("ul", {}, ...item.reasons.map(({ text }) => element("li", {}, text)));
  const hadFocus = byId("recommended").contains(document.activeElement);
  byId("recommended").replaceChildren(...items.map((item) => element("li", {}, ...choice(item), reasons(item))));
  if (hadFocus) byId("recommended").querySelector("button")?.focus({ preventScroll: true });
  say("empty", !items.length && (wasAsked ? "This list is empty." : "Click an item first."));
  say("unmatched", unmatched && `No item matches ${unmatched.join("; ")}`);
}

function showSession(answer) {
  const unknown = new Set(answer.unknown ?? []);
  const weights = new Map();
  for (const { id, weight } of answer.clicks ?? []) weights.set(id, [...(weights.get(id) ?? []), weight]);
  const shown = clicks.map(({ id, event }) => ({ id, event, title: knownTitles.get(id), weight: weights.get(id)?.shift() }));
  const facts = ({ id, event, weight }) =>
    [event !== "view" && event, unknown.has(id) && "unknown to the model", weight !== undefined && `${Math.round(100 * weight)}%`]
      .filter(Boolean)
      .map((fact) => hint(` ${fact}`));
  byId("clicks").replaceChildren(...shown.map((click) => element("li", {}, ...named(click), ...facts(click))));
  const drawn = shown.filter(({ id }) => !unknown.has(id)).slice(-Math.min(about.settings.max_clicks ?? 10, 10));
  byId("graph").replaceChildren(...starGraph(drawn.map((click) => ({ ...click, weight: click.weight ?? 0.1 }))));
  byId("legend").textContent = clicks.length
    ? `Arrows are steps, and the star joins all items.${weights.size ? " Size is the network's weight." : ""}`
    : "Click any item to start a session. It is not recorded.";
  say("after", shown.length > 0 && `After ${shown.slice(-3).map(({ id, title }) => title ?? id).join(", ")}`);
  byId("undo").disabled = byId("clear").disabled = clicks.length === 0;
}

async function showMostShown() {
  const { name } = chosen();
  const answer = about.live ? await call("shown", "shown", { query: name ? { placement: name } : {} }) : { items: [] };
  if (!answer) return;
  const row = (item) => element("li", {}, ...named(item), hint(` in ${Math.round((100 * item.lists) / answer.lists)}%`));
  byId("shown").replaceChildren(...answer.items.map(row));
  byId("shown-note").textContent = about.live
    ? `Of ${answer.lists.toLocaleString("en")} lists that visitors got${name ? ` from ${name}` : ""} since the model last learned.`
    : "A server with --journal counts the lists that it shows.";
}

// Returns whether they have changed.
async function loadPlacements() {
  const answer = await call("placements", "placements");
  if (!answer) return false;
  say("file-problem", answer.problem && `The placements file was refused, and the old one stays. ${answer.problem}`);
  if (JSON.stringify([...placements]) === JSON.stringify([...mapOf(answer.placements)])) return false;
  const before = byId("list").value;
  placements = mapOf(answer.placements);
  byId("placements").replaceChildren(...[...placements.keys()].map((name) => new Option(name, `placement/${name}`)));
  byId("placements").hidden = !placements.size;
  if (before.startsWith("placement/")) {
    byId("list").value = placements.has(before.split("/")[1]) ? before : "kind/next";
    rules.fill(chosen().placement);
  }
  return true;
}

function refresh() {
  matches = MATCHES;
  return Promise.all([search(), recommend()]);
}

// Notices a new model, new placements, and a server that is back.
async function look() {
  const [wasDown, version] = [connection.isDown, about.version];
  const answer = await call("model", "model");
  if (!answer) return;
  about = { columns: [], ...answer };
  const [items, sessions] = [about.trained.items, about.trained.sessions].map((count) => count.toLocaleString("en"));
  byId("about").textContent = `Model ${about.model}, version ${about.version}: ${items} items, ${sessions} training sessions`;
  byId("stock-note").hidden = !(about.live && about.columns.length);
  rules.offer(about.columns);
  if ((await loadPlacements()) || wasDown || version !== about.version) await refresh();
  await showMostShown();
}

async function keepLooking() {
  try {
    await look();
  } finally {
    setTimeout(keepLooking, MILLISECONDS_BETWEEN_LOOKS);
  }
}

byId("kinds").append(...Object.entries(KINDS).map(([kind, label]) => new Option(label, `kind/${kind}`)));
byId("list").onchange = () => {
  rules.fill(chosen().placement);
  recommend();
  showMostShown();
};
byId("search").oninput = () => {
  matches = MATCHES;
  search();
};
byId("more").onclick = () => {
  matches = byId("found").children.length + MATCHES;
  search();
};
byId("rules").onchange = () => recommend();
byId("rules").onsubmit = (event) => event.preventDefault();
byId("undo").onclick = () => recommend(clicks.slice(0, -1));
byId("clear").onclick = () => recommend([]);
byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  connection.token = byId("token").value.trim();
  look();
};
keepLooking();
