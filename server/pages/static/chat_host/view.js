// A chat host's view. Presses go to the shop as tool calls, and the shop draws what is then true.

import { showPicture, showVariant, variantOn } from "../cards.js";
import { ignoreSecondClicks } from "../clicks.js";
import { byId, keepingFocus, morph } from "../dom.js";
import { newId, newQueue } from "../network.js";
import { askHost, joinHost } from "./host.js";

const root = document.documentElement;
const SHARED_KEY = `shopkeeper cart ${root.dataset.shop}`;
const darkRules = [...document.querySelector("style").sheet.cssRules].filter((rule) => rule.conditionText?.includes("prefers-color-scheme: dark"));
const inTurn = newQueue();

const scene = { products: [], closer: "", own_cart: "" };
let toolInput = {};
let locale = navigator.language;
let toldModel = "";
let nextRefresh, retry;

/** A conversation has a view for each tool call. They agree on the cart through the tab's storage. */
function sharedCart(update) {
  try {
    if (update) sessionStorage.setItem(SHARED_KEY, JSON.stringify(update));
    return JSON.parse(sessionStorage.getItem(SHARED_KEY))?.cart ?? "";
  } catch {
    return ""; // Some hosts allow no storage. There, only the model can pass the cart on.
  }
}

async function draw({ form, named = "" } = {}) {
  const language = (toolInput.catalog ?? toolInput.cart)?.context?.language || locale;
  const result = await askHost("tools/call", {
    name: form ? "press_in_view" : "draw_view",
    arguments: { ...scene, carts: [named, sharedCart()], language, ...(form && { form }) },
  }).catch(() => ({ isError: true }));
  if (result.isError) {
    retry = () => draw({ form, named }); // With the same nonce, so nothing is added twice.
    byId("failed").hidden = false;
    return;
  }
  const drawn = result.structuredContent;
  root.lang = drawn.language;
  scene.own_cart = drawn.cart;
  keepingFocus(() => morph(byId("view"), new DOMParser().parseFromString(drawn.html, "text/html").body), byId("checkout-title"));
  document.querySelectorAll(".product select").forEach(showVariant);
  // What is stored changes with the cart's contents, which is how the other views hear of them.
  if (drawn.is_live || drawn.cart === sharedCart()) sharedCart({ cart: drawn.cart, contents: drawn.for_model });
  if (drawn.for_model !== toldModel) {
    toldModel = drawn.for_model;
    const content = toldModel ? [{ type: "text", text: toldModel }] : [];
    askHost("ui/update-model-context", { content }).catch(() => {}); // Not every host takes it.
  }
}

function refresh() {
  nextRefresh ??= inTurn(() => {
    nextRefresh = null;
    return draw();
  });
}

function showResult({ structuredContent: found }) {
  const text = (value) => (typeof value === "string" ? value : ""); // A model wrote the input.
  scene.products = (found?.products ?? (found?.product ? [found.product] : [])).map(({ variants }) => variants[0].id);
  scene.closer = found?.product ? scene.products[0] : "";
  scene.own_cart = text(found?.line_items ? found.id : (toolInput.cart_id ?? toolInput.id));
  inTurn(() => draw({ named: scene.own_cart }));
}

function press(button) {
  const fieldsOf = (pressed) => ({ ...Object.fromEntries(new FormData(pressed.form, pressed)), nonce: newId() });
  const form = fieldsOf(button);
  if (!button.dataset.step) button.ariaBusy = "true";
  inTurn(async () => {
    // + and − go on from the quantity that the press before them left.
    if (!button.dataset.step) await draw({ form });
    else if (button.isConnected) await draw({ form: fieldsOf(button) });
    button.ariaBusy = null;
  });
}

async function openLink({ href: url }) {
  const { isError } = await askHost("ui/open-link", { url }).catch(() => ({ isError: true }));
  if (isError) Object.assign(byId("unopened"), { textContent: url, hidden: false });
}

function lookCloser(variant) {
  scene.closer = variant;
  inTurn(async () => {
    await draw();
    document.querySelector("[data-close], [data-closer]")?.focus({ preventScroll: true });
  });
}

function followHost({ theme, locale: given }) {
  locale = given ?? locale;
  if (!theme) return;
  // The host's theme need not be the system's.
  root.style.colorScheme = theme;
  for (const rule of darkRules) rule.media.mediaText = theme === "dark" ? "all" : "not all";
}

// Clicks, since a host's sandbox need not let a form be submitted. The first match counts.
const CLICKS = {
  "a[href]": openLink,
  "[data-picture]": (thumbnail) => showPicture(thumbnail, thumbnail.dataset.picture),
  "[data-closer], .products .picture": (part) => lookCloser(variantOn(part)),
  "[data-close]": () => lookCloser(""),
  "[data-retry]": () => {
    byId("failed").hidden = true;
    inTurn(retry);
  },
  "form button:not([aria-busy])": press,
};

ignoreSecondClicks();
document.addEventListener("click", (event) => {
  if (event.target.closest("a, button")) event.preventDefault();
  const selector = Object.keys(CLICKS).find((selector) => event.target.closest(selector));
  if (selector) CLICKS[selector](event.target.closest(selector));
});
document.addEventListener("change", ({ target }) => target.matches(".product select") && showVariant(target));
// The shopper may be back from the checkout page.
document.addEventListener("visibilitychange", () => !document.hidden && scene.own_cart && refresh());
addEventListener("storage", ({ key }) => key === SHARED_KEY && refresh());
joinHost({
  "host-context-changed": followHost,
  "tool-input": (input) => (toolInput = input.arguments ?? {}),
  "tool-result": showResult,
});
