// Sends the checkout's forms without a reload, on the storefront and the hosted page alike.
// The server answers each with the whole page, and this works out no price and keeps no basket.

import { ignoreSecondClicks, lifted } from "./clicks.js";
import { byId, isInSight, keepingFocus, morph, toast } from "./dom.js";
import { Refused, newId, newQueue, persistently, post } from "./network.js";
import { words } from "./shop.js";
import { watch } from "./waiting.js";

const SILENCE_MS = 20_000;

// Where the keyboard goes once a form is answered: the first of these that is in sight.
const FOCUS_AFTER = {
  "open-details": ["#email"],
  "change-details": ["#email"],
  "close-details": ["#change", "#proceed"],
  details: ["#details [aria-invalid=true]", "#refusal", "#change"],
  payment: ["#refusal", "#standing", "#receipt"],
  challenge: ["#no-bank"],
};

export class CheckoutForms {
  #page;
  #inTurn = newQueue();
  #pending = new Set(); // Presses that the shop has not answered.
  #touched = new Set(); // Names of details that are typed but not saved.
  #nextRefresh = null;
  #stopWatching;

  /**
   * `page.url` takes the forms, with whatever `page.fields()` gives. `page.prepare(form, body)`
   * may add to one, or stop it by returning false. `page.drawn()` follows each redraw, and
   * `page.answered(form)` the one that a form caused.
   */
  constructor(page) {
    this.#page = { fields: () => ({}), prepare: () => true, answered() {}, ...page };
    document.addEventListener("submit", (event) => {
      event.preventDefault();
      if (event.target.elements.do) this.submit(event.target, event.submitter);
    });
    ignoreSecondClicks();
    document.addEventListener("click", applyTypedCode);
    document.addEventListener("input", ({ target }) => target.closest("#details") && this.#touched.add(target.name));
    document.addEventListener("change", ({ target }) => {
      if (target.closest("#shipping")) target.form.requestSubmit();
      if (target.id === "address_country") this.refresh(); // Each country has its own fields.
    });
    for (const event of ["focus", "online"]) addEventListener(event, () => this.refresh());
    addEventListener("pageshow", ({ persisted }) => persisted && this.refresh());
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh());
    this.#watch();
  }

  /** Catch up with what happened elsewhere: in another tab, in the chat, at the bank or among staff. */
  refresh() {
    this.#nextRefresh ??= this.#inTurn(async () => {
      this.#nextRefresh = null;
      try {
        this.#draw(await this.#fetch(new URLSearchParams({ do: "show" })));
        return true;
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        toast(error.message || words.failed);
        return false;
      }
    });
    return this.#nextRefresh;
  }

  async submit(form, submitter) {
    const id = form.getAttribute("id");
    const body = new URLSearchParams(new FormData(form, submitter));
    const earlier = [...this.#pending].filter((press) => press.id === id).at(-1)?.body;
    // Quantities and choices follow one another. Anything else pressed again is the same press.
    if (earlier && !["quantity", "shipping"].includes(body.get("do"))) return;
    if (earlier?.get("quantity") === "0") return;
    if (submitter?.dataset.step && earlier) body.set("quantity", Number(earlier.get("quantity")) + Number(submitter.dataset.step));
    body.set("nonce", newId());

    if (!this.#pending.size) toast(""); // The last news may be about to stop being true.
    const press = { id, body, button: submitter };
    this.#pending.add(press);
    this.#showPending();
    await this.#inTurn(async () => {
      let fresh;
      try {
        if (await this.#page.prepare(form, body)) fresh = await this.#fetch(body);
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        toast(error.message || words.failed);
        this.refresh();
      } finally {
        this.#pending.delete(press);
        showBusy(press.button, false);
        this.#showPending();
      }
      if (!fresh) return;
      if (id === "add-code") form.reset();
      if (id === "details" && !fresh.getElementById("refusal")) this.#touched.clear();
      this.#draw(fresh);
      this.#moveFocus(id);
      this.#page.answered(form);
    });
  }

  async #fetch(body) {
    for (const [name, value] of Object.entries({ ...this.#unsaved(body), ...this.#page.fields(), in_place: 1 })) body.set(name, value);
    const attempt = async () => {
      const response = await post(this.#page.url, { body, signal: AbortSignal.timeout(SILENCE_MS) });
      if (response.redirected) {
        location.replace(response.url);
        return new Promise(() => {}); // Nothing more can be pressed on this page.
      }
      if (!response.headers.get("Content-Type")?.startsWith("text/html")) throw await Refused.from(response);
      return new DOMParser().parseFromString(await response.text(), "text/html");
    };
    const fresh = await persistently(attempt, () => toast(words.reconnecting, true));
    if (byId("toast").textContent === words.reconnecting) toast("");
    if (!fresh.querySelector("[data-region]")) throw new Refused(fresh.querySelector("main p")?.textContent);
    await lifted();
    return fresh;
  }

  /** An open details form goes along with every other, so that it comes back open and as typed. */
  #unsaved(body) {
    const form = byId("details");
    if (!form || body.has("edit") || body.get("do") === "details") return {};
    const typed = [...new FormData(form)].filter(([name]) => this.#touched.has(name));
    return { edit: form.dataset.edit, ...Object.fromEntries(typed) };
  }

  #draw(fresh) {
    if (fresh.documentElement.lang !== document.documentElement.lang) {
      document.documentElement.lang = fresh.documentElement.lang;
      Object.assign(words, JSON.parse(fresh.getElementById("config").textContent).words);
    }
    const known = new Set(document.querySelectorAll(".notices .notice"));
    keepingFocus(() => {
      for (const region of document.querySelectorAll("[data-region]")) morph(region, fresh.getElementById(region.id));
    }, byId("checkout-title"));
    if (!byId("details")) this.#touched.clear();
    // A choice that was not saved must not look chosen.
    if (![...this.#pending].some(({ id }) => id === "shipping")) byId("shipping")?.reset();
    const news = fresh.getElementById("toast").textContent;
    if (news) toast(news);
    this.#page.drawn();
    this.#showPending();
    this.#watch();
    [...document.querySelectorAll(".notices .notice")].find((notice) => !known.has(notice))?.scrollIntoView({ block: "nearest" });
  }

  #showPending() {
    for (const { id, body, button } of this.#pending) {
      if (body.get("do") !== "quantity") showBusy(button, true);
      else if (byId(id)) byId(id).querySelector("span").textContent = body.get("quantity");
    }
    document.body.classList.toggle("is-changing", this.#pending.size > 0);
  }

  #moveFocus(id) {
    const next = FOCUS_AFTER[id]?.map((selector) => document.querySelector(selector)).find(isInSight);
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: next.matches("#email, #change, .standing") ? "start" : "nearest" });
  }

  #watch() {
    this.#stopWatching?.();
    const { waiting, statusUrl } = byId("standing")?.dataset ?? {};
    if (waiting) this.#stopWatching = watch(statusUrl, waiting, () => this.refresh());
  }
}

function showBusy(button, isBusy) {
  if (button) button.ariaBusy = isBusy ? "true" : null;
}

/** Paying would ignore a code that is only typed, so the press applies it and shows the new total. */
function applyTypedCode(event) {
  if (!event.target.closest("#pay, #hand-over, #next-in-chat[form=payment]") || !byId("code")?.value.trim()) return;
  event.preventDefault();
  byId("add-code").requestSubmit(byId("apply"));
  setTimeout(() => toast(words.codeFirst)); // After the basket has opened, which clears the toast.
}
