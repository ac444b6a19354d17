// Item ids and titles are the shop's text. They reach the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export const hint = (text, more = "") => element("span", { className: `hint ${more}` }, text);

// An item's title with its id beside it, or the id alone. `wrap` is given the one that leads.
export function named({ id, title }, wrap = (text) => text) {
  return title && title !== id ? [wrap(title), " ", hint(id, "id")] : [wrap(id)];
}

// A map, because an id such as `constructor` is a key of every object.
export const mapOf = (object) => new Map(Object.entries(object ?? {}));

// Hidden when there is no text.
export function say(id, text) {
  Object.assign(byId(id), { hidden: !text, textContent: text ?? "" });
}
