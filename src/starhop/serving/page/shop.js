// The demo's storefront: a home page, a product page and a cart, with the widget on each.

import { byId, element } from "./elements.js";

const query = new URLSearchParams(location.search);
const cart = JSON.parse(sessionStorage.getItem("cart") ?? "[]");
const pounds = (amount) => amount.toLocaleString("en", { style: "currency", currency: "GBP" });

function shelf(placement, heading, attributes = {}) {
  const list = document.createElement("starhop-list");
  for (const [name, value] of Object.entries({ placement, heading, currency: "GBP", ...attributes })) {
    list.setAttribute(name, value);
  }
  list.toggleAttribute("consent", byId("consent").checked);
  byId("shelves").append(list);
}

function showCart() {
  sessionStorage.setItem("cart", JSON.stringify(cart));
  byId("cart").textContent = `Cart (${cart.length})`;
  byId("lines").replaceChildren(...cart.map(({ item, price }) => element("li", {}, `${item}, ${pounds(price)}`)));
  byId("buy").disabled = !cart.length;
}

async function showProduct(item) {
  const asked = new URLSearchParams([["q", item], ...["price", "image", "available"].map((name) => ["fields", name])]);
  const { price, image, available } = (await (await fetch(`items?${asked}`)).json()).fields[item];
  byId("product").hidden = false;
  byId("picture").src = image;
  byId("name").textContent = item;
  byId("price").textContent = available ? pounds(price) : "Sold out";
  byId("add").disabled = !available;
  byId("add").onclick = () => {
    cart.push({ item, price });
    starhop.track({ item, event: "cart" });
    starhop.refresh();
    showCart();
  };
}

byId("consent").checked = sessionStorage.getItem("consent") === "true";
byId("consent").onchange = ({ target }) => {
  sessionStorage.setItem("consent", target.checked);
  for (const list of byId("shelves").children) list.toggleAttribute("consent", target.checked);
};
byId("buy").onclick = () => {
  for (const { item, price } of cart.splice(0)) starhop.track({ item, event: "purchase", value: price });
  byId("thanks").textContent = "Thank you. Nothing will be sent.";
  showCart();
};

showCart();
if (query.has("item")) {
  const item = query.get("item");
  showProduct(item);
  shelf("together", "Bought together", { item });
  shelf("similar", "Similar products", { item });
  shelf("home", "For you", { item });
} else if (query.has("cart")) {
  byId("checkout").hidden = false;
  shelf("together", "Goes with your cart", { items: JSON.stringify(cart.map(({ item }) => item)) });
} else {
  shelf("home", "For you");
  shelf("trending", "Trending");
}
