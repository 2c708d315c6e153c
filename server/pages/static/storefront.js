// The chat. Messages go out over A2A, and then the server draws the conversation as it stands.

import { newMessage, send } from "./a2a.js";
import { showVariant } from "./cards.js";
import { CheckoutForms } from "./checkout.js";
import { isPressing, lifted } from "./clicks.js";
import { byId, h, isInSight, toast } from "./dom.js";
import { conversationId, recall, startOver } from "./memory.js";
import { Refused, newQueue } from "./network.js";
import { config, words } from "./shop.js";

const ANSWERING_MS = 1000;
const STAFF_MS = 5000;
const SETTLING_MS = 400; // A finger that is on its way cannot stop sooner.

// A button does not queue behind words, which wait for a model.
const [typedInTurn, pressedInTurn] = [newQueue(), newQueue()];
const scroller = byId("scroller");
let answeringTimer, settlingTimer, latestShown;

await recall();
const forms = new CheckoutForms({ url: "/chat", fields: () => ({ conversation: conversationId() }), drawn });

/** A message waits in the outbox until the transcript has it, so nothing looks sent that was not. */
function say(caption, parts, messageId) {
  const message = newMessage(conversationId(), parts, messageId);
  const status = h("div.reply");
  const item = h("div.sending", {}, caption ? h("p.words.mine", {}, caption) : "", status);
  const show = (...contents) => {
    status.replaceChildren(...contents);
    if (!item.querySelector(".likely") && !isPressing()) item.scrollIntoView({ block: "end" });
  };
  const progress = (step) => h("p.progress", {}, step);
  let isUnanswered;

  /** Above the model's words, which would push them down as they grew. */
  async function showLikely({ results, language }) {
    const likely = await drawLikely(results, language);
    await lifted();
    if (!likely || !isUnanswered || item.querySelector(".likely")) return;
    status.before(likely);
    holdAtTop(item);
  }

  async function deliver() {
    try {
      isUnanswered = true;
      await send(config, message, {
        onProgress({ text, data }) {
          show(progress(text));
          if (data["a2a.likely_products"]) showLikely(data["a2a.likely_products"]);
        },
        onDraft: (draft) => show(h("p.words.bubble", { id: "draft" }, draft.replace(/\*\*|`|^#+ /gm, "")), progress(words.writing)),
        onRetry: () => show(progress(words.reconnecting)),
      }).finally(() => (isUnanswered = false));
      if (!(await forms.refresh())) throw new Refused();
      keepPicks(item, latestReply());
      item.remove();
      if (isInSight(latestReply())) showLatest();
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      item.classList.add("failed");
      item.querySelector(".likely")?.remove();
      show(h("p.notice.bad", {}, error.message || words.failed), h("button", { onclick: enqueue }, words.tryAgain));
    }
  }

  function enqueue() {
    item.classList.remove("failed");
    if (!document.querySelector(".likely")) scroller.style.removeProperty("--room");
    byId("outbox").append(item);
    show(progress(words.working));
    (parts.some((part) => part.text) ? typedInTurn : pressedInTurn)(deliver);
  }
  enqueue();
}

/** Nothing comes of a failure, since the reply is on its way. */
async function drawLikely(cards, language) {
  const query = new URLSearchParams([...cards.map((card) => ["id", card.productID]), ["language", language]]);
  const html = await fetch(`/products/likely?${query}`).then((response) => response.text()).catch(() => "");
  return new DOMParser().parseFromString(html, "text/html").querySelector(".likely");
}

/** A size picked on a likely product holds for its card in the reply. */
function keepPicks(before, reply) {
  for (const { value } of before.querySelectorAll(".likely option:checked:not([selected])")) {
    const same = reply?.querySelector(`.product option[value="${CSS.escape(value)}"]`);
    if (!same) continue;
    same.selected = true;
    showVariant(same.parentElement);
  }
}

/** With empty room below if need be, so that the question stays put when its answer is shorter. */
function holdAtTop(question) {
  scroller.style.setProperty("--room", `${scroller.clientHeight}px`);
  question.scrollIntoView();
  const spare = scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
  scroller.style.setProperty("--room", `${Math.max(0, scroller.clientHeight - spare)}px`);
}

/** For a moment no product takes a tap, which would have been aimed at the one there before. */
function settle() {
  scroller.classList.add("settling");
  clearTimeout(settlingTimer);
  settlingTimer = setTimeout(() => scroller.classList.remove("settling"), SETTLING_MS);
}

const latestReply = () => byId("log").querySelector(".reply:last-of-type");

/** A long reply is read from its question down, unless what matters is the button after it. */
function showLatest() {
  const reply = (latestShown = latestReply());
  const question = reply?.previousElementSibling;
  const start = question?.matches(".mine") ? question : reply;
  if (start && scroller.style.getPropertyValue("--room")) holdAtTop(start);
  else start?.scrollIntoView();
  if (!reply?.querySelector(".product, .proposal")) byId("next-in-chat")?.scrollIntoView({ block: "nearest" });
}

function showIfNew() {
  if (isInSight(latestReply()) && latestReply() !== latestShown) showLatest();
}

function drawn() {
  byId("toggle").ariaExpanded = String(showsBasket());
  document.querySelectorAll(".product select").forEach(showVariant);
  if (latestReply() !== latestShown && document.querySelector(".likely")) settle();
  showIfNew();
  // A message sent before a reload, or from another tab, is still being answered.
  clearTimeout(answeringTimer);
  if (byId("answering") && !document.querySelector(".sending:not(.failed)")) answeringTimer = setTimeout(() => forms.refresh(), ANSWERING_MS);
  // Drawing an answer from staff stops its email, so a tab that nobody sees does not ask.
  else if (byId("with-staff")) answeringTimer = setTimeout(() => document.hidden || forms.refresh(), STAFF_MS);
}

const showsBasket = () => document.body.classList.contains("shows-basket");

function showBasket(isShown) {
  byId("toggle").ariaExpanded = String(document.body.classList.toggle("shows-basket", isShown));
  // The basket covers the chat, so Back must lead there. A frame leaves its host's history alone.
  if (isShown && self === top && !history.state) history.pushState("basket", "");
  toast("");
  byId(isShown ? "checkout-title" : "toggle").focus();
  showIfNew();
}

const CLICKS = {
  "#skip": () => {
    showBasket(false);
    byId("message").focus();
  },
  "#toggle, #back": () => showBasket(!showsBasket()),
  "button#next-in-chat": () => showBasket(true), // What comes of it is shown there.
  "#restart": (button) => (!button.hasAttribute("data-asks") || confirm(words.startOver)) && startOver(),
  "#person": () => showsBasket() && showBasket(false),
  "[data-say]": ({ textContent }) => say(textContent, [{ text: textContent }]),
  "[data-actions]": ({ textContent, dataset: { actions, messageId } }) =>
    say(messageId ? "" : textContent, JSON.parse(actions).map((data) => ({ data })), messageId),
  "a.button": (link) => self !== top && (link.target = "_blank"), // The shop's other pages refuse to be framed.
};

document.addEventListener("click", ({ target }) => {
  for (const [selector, handle] of Object.entries(CLICKS)) {
    const pressed = target.closest(selector);
    if (pressed) handle(pressed);
  }
});
document.addEventListener("change", ({ target }) => target.matches(".product select") && showVariant(target));
addEventListener("popstate", () => showsBasket() && showBasket(false));
document.addEventListener("submit", ({ target }) => {
  if (!target.dataset.action) return;
  const fields = Object.fromEntries(new FormData(target));
  target.reset();
  say(fields.message ?? fields.reference, [{ data: { action: target.dataset.action, ...fields } }]);
});
byId("composer").onsubmit = ({ target }) => {
  const text = byId("message").value.trim();
  target.reset();
  if (text) say(text, [{ text }]);
};
document.querySelector("main").inert = false;
forms.refresh();
