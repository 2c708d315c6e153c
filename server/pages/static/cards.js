// What a product's card does by itself, wherever it is shown.

import { h } from "./dom.js";

export const variantOn = (part) => part.closest(".product").querySelector("[name=product_id]").value;

export function showPicture(part, src) {
  part.closest(".product").querySelector(".picture").replaceChildren(...(src ? [h("img", { src, alt: "" })] : []));
}

export function showVariant(picker) {
  const { price, was, image, inStock, button, label } = JSON.parse(picker.selectedOptions[0].dataset.offer);
  const part = (selector) => picker.closest(".product").querySelector(selector);
  part(".picker span").textContent = picker.selectedOptions[0].text;
  part(".buy b").textContent = price;
  part(".buy s").textContent = was;
  part(".tag").hidden = !was;
  Object.assign(part(".buy button"), { textContent: button, ariaLabel: label, disabled: !inStock });
  if (image !== part("img")?.getAttribute("src")) showPicture(picker, image);
}
