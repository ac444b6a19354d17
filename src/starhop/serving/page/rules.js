// The console's form of rules, as a request and as lines for a placements file.

import { byId } from "./elements.js";
import { Refusal } from "./server.js";

const controls = () => [...byId("rules").elements].filter(({ name }) => name);
const SETTINGS = ["kind", "starts", "ends", "otherwise", "control", "control_shows"];

function read({ name, type, value, checked, dataset }) {
  if (type === "checkbox") return checked || undefined;
  if (!value.trim() || (type === "range" && value === "0")) return undefined;
  if (type !== "text") return Number(value);
  if (!("json" in dataset)) return value.split(";").map((part) => part.trim()).filter(Boolean);
  try {
    return JSON.parse(value);
  } catch {
    throw new Refusal(`${name} is not JSON. The empty field shows an example.`);
  }
}

// The placement's fields that the form has no control for stay as they are.
export function request(placement) {
  const own = Object.entries(placement).filter(([name]) => !SETTINGS.includes(name));
  const typed = controls().filter(({ disabled }) => !disabled).map((control) => [control.name, read(control)]);
  return Object.fromEntries([...new Map([...own, ...typed])].filter(([, value]) => value !== undefined));
}

export function fill(placement) {
  for (const control of controls()) {
    const value = placement[control.name];
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (value === undefined) control.value = control.type === "range" ? 0 : "";
    else control.value = "json" in control.dataset ? JSON.stringify(value) : [value].flat().join("; ");
  }
}

// Hides the rules that need a column which the catalogue lacks.
export function offer(columns) {
  for (const control of controls()) {
    control.disabled = Boolean(control.dataset.needs) && !columns.includes(control.dataset.needs);
    control.closest("label").hidden = control.disabled;
  }
}

function toml(value) {
  if (Array.isArray(value)) return `[${value.map(toml).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const key = (name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));
  return `{ ${Object.entries(value).map(([name, one]) => `${key(name)} = ${toml(one)}`).join(", ")} }`;
}

export function asToml(name, placement) {
  const settings = Object.entries(placement).filter(([key]) => SETTINGS.includes(key));
  const line = ([key, value]) => `${key} = ${["starts", "ends"].includes(key) ? value : toml(value)}`;
  const title = /^[\w-]+$/.test(name) ? name : JSON.stringify(name);
  return [`[${title}]`, ...[...settings, ...Object.entries(request(placement))].map(line)].join("\n");
}
