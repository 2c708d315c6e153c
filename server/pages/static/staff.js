// The console works without this. It sends a form once, and keeps it across an ended session.
import { ignoreSecondClicks } from "./clicks.js";

const KEPT = "staff-form";
const LAST_TAP = "staff-tap";
const PATIENCE_MS = 10_000;
let sentAt = -Infinity;

// The second half of a double click may land on the page that the first half loaded.
ignoreSecondClicks(
  withStorage((storage) => JSON.parse(storage.getItem(LAST_TAP))),
  (tap) => withStorage((storage) => storage.setItem(LAST_TAP, JSON.stringify(tap))),
);
addEventListener("pageshow", () => (sentAt = -Infinity));

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (event.timeStamp - sentAt < PATIENCE_MS) return event.preventDefault();
  sentAt = event.timeStamp;
  form.ariaBusy = "true";
  const values = Object.fromEntries(new FormData(form));
  delete values.csrf;
  // A field called "id" would hide `form.id`.
  withStorage((storage) => storage.setItem(KEPT, JSON.stringify({ id: form.getAttribute("id"), values })));
});

withStorage((storage) => {
  const kept = JSON.parse(storage.getItem(KEPT));
  storage.removeItem(KEPT);
  const form = kept && new URLSearchParams(location.search).has("unsaved") && document.getElementById(kept.id);
  if (!form) return;
  // Hidden fields too: they say what was on the page when the form was filled in.
  for (const field of form.querySelectorAll("input, textarea, select")) {
    if (field.type === "checkbox") field.checked = field.name in kept.values;
    else if (field.name in kept.values) field.value = kept.values[field.name];
  }
  form.closest("details")?.setAttribute("open", "");
  form.scrollIntoView({ block: "nearest" });
});

function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    // The browser blocks storage, so the form must be typed again.
  }
}
