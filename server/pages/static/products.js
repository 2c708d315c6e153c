// A closer look at products: one in full, or a few side by side. The server draws both.

import { showPicture, variantOn } from "./cards.js";
import { byId, toast } from "./dom.js";
import { words } from "./shop.js";

const dialog = byId("closer");
const ticked = () => [...document.querySelectorAll("[data-compare]:checked")];

async function show(ids) {
  try {
    const query = new URLSearchParams([...ids.map((id) => ["id", id]), ["language", document.documentElement.lang]]);
    const response = await fetch(`/products?${query}`);
    if (!response.headers.get("Content-Type")?.startsWith("text/html")) return toast(words.failed);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    dialog.replaceChildren(...fresh.body.children);
    dialog.showModal();
  } catch (error) {
    if (!(error instanceof TypeError)) throw error; // Which is how fetch tells of a lost connection.
    toast(words.failed);
  }
}

function showCount() {
  const { length } = ticked();
  byId("compare").hidden = length < 2;
  byId("compare").lastElementChild.textContent = length;
}

const CLICKS = {
  "[data-closer], .products .picture": (part) => show([variantOn(part)]),
  "[data-picture]": (thumbnail) => showPicture(thumbnail, thumbnail.dataset.picture),
  "[data-close]": () => dialog.close(),
  "[data-compare]": (box) => {
    if (ticked().length > byId("compare").dataset.most) ticked().find((other) => other !== box).checked = false;
    showCount();
  },
  "#compare": async () => {
    await show(ticked().map(variantOn));
    if (dialog.open) ticked().forEach((box) => (box.checked = false));
    showCount();
  },
};

document.addEventListener("click", ({ target }) => {
  if (target === dialog) dialog.close(); // Its backdrop.
  for (const [selector, handle] of Object.entries(CLICKS)) {
    const pressed = target.closest(selector);
    if (pressed) handle(pressed);
  }
});
dialog.addEventListener("submit", () => dialog.close()); // What comes of an add is shown behind it.

// A frame inherits the page's policy, which refuses a style element but allows a constructed sheet.
document.addEventListener(
  "load",
  ({ target }) => {
    if (!target.matches?.("iframe.suggestions")) return;
    const sheet = new target.contentWindow.CSSStyleSheet();
    sheet.replaceSync(`body { margin: 4px; } ${target.dataset.styles}`);
    target.contentDocument.adoptedStyleSheets = [sheet];
  },
  { capture: true },
);
