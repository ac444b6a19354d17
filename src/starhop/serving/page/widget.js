// <starhop-list placement="NAME"> shows one placement. docs/storefront.md has its attributes and parts.
// The catalogue's text reaches the page only as text nodes, and its addresses only if they are http or https.

(() => {
  if (customElements.get("starhop-list")) return;

  const SERVER = new URL(".", document.currentScript?.src ?? location.href);
  const KEY = "starhop";
  const MOST_CLICKS = 20;
  const SESSION_MILLISECONDS = 30 * 60 * 1000;
  const MILLISECONDS_TO_WAIT = 4000;
  const STYLE = new CSSStyleSheet();
  STYLE.replaceSync(`
    :host { display: block; }
    :host([hidden]) { display: none !important; }
    h2 { margin: 0 0 .6em; font-size: 1.2em; }
    ul { display: grid; gap: var(--starhop-gap, 1em); margin: 0; padding: 0; list-style: none;
      grid-template-columns: repeat(auto-fill, minmax(var(--starhop-width, 9em), 1fr)); }
    a, button { display: grid; gap: .25em; width: 100%; padding: 0; border: 0; background: none; color: inherit;
      font: inherit; text-align: start; text-decoration: none; overflow-wrap: anywhere; cursor: pointer; }
    :is(a, button):hover [part=title] { text-decoration: underline; }
    img { width: 100%; aspect-ratio: 1; object-fit: contain; }
    [part=price] { font-weight: 600; }
  `);

  const lists = new Set();
  let unstored = null;

  const hasConsent = () => document.querySelector("starhop-list[consent]:not([consent=false])") !== null;
  const randomId = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");

  function stored() {
    try {
      return JSON.parse(localStorage.getItem(KEY));
    } catch {
      return unstored;
    }
  }

  // Where the browser refuses storage, the session lasts for this page.
  function store(session) {
    unstored = session;
    try {
      if (session) localStorage.setItem(KEY, JSON.stringify(session));
      else localStorage.removeItem(KEY);
    } catch {}
  }

  function currentSession() {
    if (!hasConsent()) return null;
    const old = stored() ?? unstored;
    const goesOn = Array.isArray(old?.clicks) && Date.now() - old.time < SESSION_MILLISECONDS;
    const session = { ...(goesOn ? old : { id: randomId(), clicks: [] }), time: Date.now() };
    store(session);
    return session;
  }

  function track({ item, event = "view", ...rest }) {
    const session = currentSession();
    if (!session) return;
    item = String(item);
    const last = session.clicks.at(-1);
    // A reload, or the page that a list has just led to, is no second view.
    const isSame = event === "view" && last?.item === item;
    if (isSame && !rest.list) return;
    if (!isSame) store({ ...session, clicks: [...session.clicks, { item, event }].slice(-MOST_CLICKS) });
    const context = [...lists].map((list) => list.json("context")).find(Boolean);
    fetch(new URL("events", SERVER), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ events: [{ context, ...rest, session: session.id, item, event }] }),
      credentials: "omit",
      keepalive: true,
    }).catch(() => {});
  }

  function webAddress(text) {
    try {
      const url = new URL(text, document.baseURI);
      return text && ["http:", "https:"].includes(url.protocol) ? url.href : null;
    } catch {
      return null;
    }
  }

  function element(name, part, properties, ...children) {
    const made = Object.assign(document.createElement(name), properties);
    made.part = part;
    made.append(...children);
    return made;
  }

  class StarhopList extends HTMLElement {
    static observedAttributes = ["placement", "item", "items", "consent"];
    #request = null;
    #queued = false;
    #viewed = null;

    connectedCallback() {
      if (!this.shadowRoot) this.attachShadow({ mode: "open" }).adoptedStyleSheets = [STYLE];
      if (!this.shadowRoot.firstChild) this.hidden = true;
      lists.add(this);
      if (this.hasAttribute("consent")) lists.forEach((list) => list.refresh());
      else this.refresh();
    }

    disconnectedCallback() {
      lists.delete(this);
    }

    attributeChangedCallback(name, old, value) {
      if (!lists.has(this) || old === value) return;
      if (name !== "consent") return this.refresh();
      if (!hasConsent()) store(null);
      lists.forEach((list) => list.refresh());
    }

    json(name) {
      try {
        return JSON.parse(this.getAttribute(name)) ?? undefined;
      } catch {
        console.warn(`starhop-list: ${name} is not JSON.`);
      }
    }

    // Several changes in a row make one request.
    refresh() {
      if (this.#queued) return;
      this.#queued = true;
      queueMicrotask(() => {
        this.#queued = false;
        this.#load();
      });
    }

    async #load() {
      const item = this.getAttribute("item");
      if (item && item !== this.#viewed && hasConsent()) {
        this.#viewed = item;
        track({ item });
      }
      const mine = (this.#request = {});
      let answer = { items: [] };
      try {
        if (this.getAttribute("placement")) answer = await this.#ask(item ? [item] : (this.json("items") ?? []));
      } catch (error) {
        console.warn(`starhop-list: ${error.message}`);
      }
      if (this.#request === mine) this.#show(answer);
    }

    async #ask(items) {
      const session = currentSession();
      const context = Object.entries((session && this.json("context")) ?? {});
      const query = new URLSearchParams([
        ...(session ? [["session", session.id]] : []),
        ...(session?.clicks ?? []).flatMap(({ item, event }) => [["clicks", item], ["events", event]]),
        ...items.map((item) => ["items", item]),
        ...context.map(([name, value]) => ["context", `${name}=${value}`]),
      ]);
      const url = new URL(`placements/${encodeURIComponent(this.getAttribute("placement"))}?${query}`, SERVER);
      const response = await fetch(url, { credentials: "omit", signal: AbortSignal.timeout(MILLISECONDS_TO_WAIT) });
      const answer = await response.json();
      if (!response.ok) throw new Error(answer.detail);
      return answer;
    }

    #show({ items, list }) {
      const heading = this.getAttribute("heading");
      const hadFocus = this.shadowRoot.activeElement !== null;
      const cards = items.map((item) => element("li", "item", {}, this.#card(item, list)));
      const shown = element("ul", "list", { ariaLabel: heading }, ...cards);
      this.shadowRoot.replaceChildren(...(items.length ? [heading ? element("h2", "heading", {}, heading) : "", shown] : []));
      this.hidden = !items.length;
      if (hadFocus) this.shadowRoot.querySelector("a, button")?.focus();
    }

    #card({ id, title, fields = {} }, list) {
      const values = new Map(Object.entries({ id, ...fields }));
      const filled = this.getAttribute("link")?.replace(/\{(.+?)\}/g, (_, name) => encodeURIComponent(values.get(name) ?? ""));
      const href = webAddress(filled ?? fields.link ?? fields.url);
      const src = webAddress(fields.image ?? fields.image_link ?? fields.image_url);
      const clicked = () => {
        track({ item: id, list });
        this.dispatchEvent(new CustomEvent("starhop-click", { bubbles: true, detail: { id, fields } }));
        if (!href) lists.forEach((one) => one.refresh());
      };
      const onauxclick = ({ button }) => button === 1 && clicked();
      return element(
        href ? "a" : "button",
        "link",
        href ? { href, onclick: clicked, onauxclick } : { type: "button", onclick: clicked },
        src ? element("img", "image", { loading: "lazy", alt: "", src }) : "",
        element("span", "title", {}, String(fields.title ?? title ?? id)),
        typeof fields.price === "number" ? element("span", "price", {}, this.#money(fields.price)) : "",
      );
    }

    #money(amount) {
      const currency = this.getAttribute("currency");
      try {
        const form = currency ? { style: "currency", currency } : { minimumFractionDigits: 2 };
        return amount.toLocaleString(this.closest("[lang]")?.lang || undefined, form);
      } catch {
        return `${amount.toFixed(2)} ${currency ?? ""}`;
      }
    }
  }

  window.starhop = {
    track,
    refresh: () => lists.forEach((list) => list.refresh()),
    get session() {
      return currentSession()?.id ?? null;
    },
  };
  // The back button shows a page as it was left.
  addEventListener("pageshow", ({ persisted }) => persisted && window.starhop.refresh());
  customElements.define("starhop-list", StarhopList);
})();
