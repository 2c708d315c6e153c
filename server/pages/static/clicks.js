// By the second click of two, something else may be under the pointer, such as Pay where Save was.

const DOUBLE_TAP_MS = 600;
const FINGER_PX = 30;
const GUARDED = "button:not([data-step]), a, .choice"; // + and − count both.

/** Browsers count a mouse's clicks, but a finger's only if they are very quick, or not at all. */
export function ignoreSecondClicks() {
  let touch, lastTap;
  const listen = (type, handle) => document.addEventListener(type, handle, { capture: true });
  listen("pointerdown", (event) => (touch = event.pointerType === "touch" && event));
  listen("click", (event) => {
    const isSecond = event.detail > 1 || (touch && lastTap && repeats(touch, lastTap));
    const control = event.target.closest(GUARDED);
    if (touch) [lastTap, touch] = [control && touch, null];
    if (!isSecond || !control) return;
    event.preventDefault();
    event.stopPropagation();
  });
}

function repeats(tap, before) {
  const distance = Math.hypot(tap.clientX - before.clientX, tap.clientY - before.clientY);
  return tap.timeStamp - before.timeStamp < DOUBLE_TAP_MS && distance < FINGER_PX;
}
