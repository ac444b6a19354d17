// The console's calls, and what it says when they fail.

import { byId, say } from "./elements.js";

const MILLISECONDS_TO_WAIT = 15000;
const newestCalls = new Map();

// After a call has failed for want of the server or its token, the console is down until one succeeds.
export const connection = { isDown: false, token: "" };

export class Refusal extends Error {}

// Gives the answer. It gives null if the server is down, or a later call under the same name has been made.
export async function call(name, path, { query = [], body, method = body ? "POST" : "GET" } = {}) {
  const mine = {};
  newestCalls.set(name, mine);
  const { status, answer } = await send(`${path}?${new URLSearchParams(query)}`, method, body);
  if (newestCalls.get(name) !== mine) return null;
  connection.isDown = !answer || status === 401;
  if (answer) byId("sign-in").hidden = status !== 401;
  say("problem", !answer ? "The server does not answer. Trying again…" : status === 401 && tokenProblem());
  if (connection.isDown) return null;
  if (status >= 400) throw new Refusal(answer.detail);
  return answer;
}

const tokenProblem = () => (connection.token ? "That token is wrong." : "This server needs its token.");

async function send(url, method, body) {
  const headers = { "Content-Type": "application/json" };
  // A header holds bytes, and the server compares those of UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(connection.token));
  if (bytes) headers.Authorization = `Bearer ${bytes}`;
  try {
    const signal = AbortSignal.timeout(MILLISECONDS_TO_WAIT);
    const response = await fetch(url, { method, headers, body: JSON.stringify(body), signal });
    return { status: response.status, answer: await response.json() };
  } catch {
    return {};
  }
}
