// The server writes the markup. What the scripts add is built from text nodes, so text stays text.

export const byId = (id) => document.getElementById(id);

/** h("p.notice.bad", { id: "x" }, "Text", child). */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

/**
 * Make an element's contents match a fresh copy's. Elements that are in both stay where they are,
 * and so keep what was typed or picked in them, the focus, and a click that has begun.
 */
export function morph(element, fresh) {
  const spare = {};
  for (const child of element.children) (spare[keyOf(child)] ??= []).push(child);
  const wanted = [...fresh.childNodes].map((node) => {
    const kept = node.nodeType === Node.ELEMENT_NODE && spare[keyOf(node)]?.shift();
    if (kept && !kept.hasAttribute("data-keep") && !kept.isEqualNode(node)) {
      copyAttributes(kept, node);
      morph(kept, node);
    }
    return kept || node;
  });
  const staying = new Set(wanted);
  for (const node of [...element.childNodes]) if (!staying.has(node)) node.remove();
  let next = element.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else element.insertBefore(node, next);
  }
}

function keyOf(element) {
  const name = ["data-key", "id", "name", "value", "class"].find((name) => element.hasAttribute(name));
  return `${element.tagName} ${name && element.getAttribute(name)}`;
}

function copyAttributes(element, fresh) {
  for (const name of new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === element.getAttribute(name)) continue; // The reader opens things.
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}

export const isInSight = (element) => element?.getClientRects().length > 0;

/** Redraw, then put the keyboard back on the element with the same id, or else on `fallback`. */
export function keepingFocus(redraw, fallback) {
  const before = document.activeElement;
  redraw();
  if (before === document.body || isInSight(before)) return;
  [byId(before.id), fallback].find(isInSight)?.focus({ preventScroll: true });
}

let toastTimer;

/** Say something briefly, or with `stays` until the next toast. */
export function toast(text, stays = false) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  if (!stays) toastTimer = setTimeout(() => byId("toast").replaceChildren(), 2500 + text.length * 30);
}
