// A press must act on what was aimed at, though the page can change at any moment.

const DOUBLE_TAP_MS = 600;
const FINGER_PX = 30;
const CLICK_FOLLOWS_MS = 100;
const LONGEST_PRESS_MS = 2000; // The page is not told of every lift.
const GUARDED = "button:not([data-step]), a, .choice"; // + and − count both.

const listen = (type, handle) => document.addEventListener(type, handle, { capture: true });

function ignore(click) {
  click.preventDefault();
  click.stopPropagation();
}

/**
 * By the second click of two, something else may be under the pointer, such as Pay where Save was.
 * Browsers count a mouse's clicks, but a finger's only if they are very quick, or not at all.
 * `keep` can save each tap, to be the next page's `lastTap`.
 */
export function ignoreSecondClicks(lastTap = null, keep = () => {}) {
  let touch;
  listen("pointerdown", ({ pointerType, clientX: x, clientY: y }) => (touch = pointerType === "touch" && { x, y, at: Date.now() }));
  listen("click", (event) => {
    const isSecond = event.detail > 1 || (touch && lastTap && repeats(touch, lastTap));
    const control = event.target.closest(GUARDED);
    if (touch) keep((lastTap = control && touch));
    touch = null;
    if (isSecond && control) ignore(event);
  });
}

const repeats = (tap, before) => tap.at - before.at < DOUBLE_TAP_MS && Math.hypot(tap.x - before.x, tap.y - before.y) < FINGER_PX;

let pressed = null; // While a finger or the mouse is down: a promise of its end.
let endPress, pressTimer, pressedProduct;

function endPressIn(milliseconds) {
  clearTimeout(pressTimer);
  pressTimer = setTimeout(() => {
    pressed = null;
    endPress?.();
  }, milliseconds);
}

listen("pointerdown", ({ button, target }) => {
  pressedProduct = target.closest(".product");
  if (button !== 0 || target.closest("select")) return; // A menu opens, and takes the lift.
  pressed ??= new Promise((resolve) => (endPress = resolve));
  endPressIn(LONGEST_PRESS_MS);
});
listen("pointerup", () => endPressIn(CLICK_FOLLOWS_MS));
listen("pointercancel", () => endPressIn(0));
listen("click", (event) => {
  // A finger's click goes to whatever is there when it lifts. The keyboard's has no `detail`.
  const product = event.detail && event.target.closest(".product");
  if (product && pressedProduct && product !== pressedProduct) ignore(event);
  pressedProduct = null;
  endPressIn(0);
});

export const isPressing = () => pressed !== null;

/** Wait for this before moving anything, so that a press that has begun ends where it began. */
export async function lifted() {
  while (pressed) await pressed;
}
