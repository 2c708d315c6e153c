// The chat. Messages go out over A2A, and then the server draws the conversation as it stands.

import { newMessage, send } from "./a2a.js";
import { showVariant } from "./cards.js";
import { CheckoutForms } from "./checkout.js";
import { byId, h, isInSight, toast } from "./dom.js";
import { conversationId, recall, startOver } from "./memory.js";
import { Refused, newQueue } from "./network.js";
import { config, words } from "./shop.js";

const ANSWERING_MS = 1000;
const STAFF_MS = 5000;

const inTurn = newQueue();
let answeringTimer, latestShown;

await recall();
const forms = new CheckoutForms({ url: "/chat", fields: () => ({ conversation: conversationId() }), drawn });

/** A message waits in the outbox until the transcript has it, so nothing looks sent that was not. */
function say(caption, parts, messageId) {
  const message = newMessage(conversationId(), parts, messageId);
  const status = h("div.reply");
  const item = h("div.sending", {}, caption ? h("p.words.mine", {}, caption) : "", status);
  const show = (...contents) => {
    status.replaceChildren(...contents);
    item.scrollIntoView({ block: "end" });
  };
  const progress = (step) => h("p.progress", {}, step);

  async function deliver() {
    try {
      await send(config, message, {
        onProgress: (step) => show(progress(step)),
        onDraft: (draft) => show(h("p.words.bubble", { id: "draft" }, draft.replace(/\*\*|`|^#+ /gm, "")), progress(words.writing)),
        onRetry: () => show(progress(words.reconnecting)),
      });
      if (!(await forms.refresh())) throw new Refused();
      item.remove();
      if (isInSight(latestReply())) showLatest();
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      item.classList.add("failed");
      show(h("p.notice.bad", {}, error.message || words.failed), h("button", { onclick: enqueue }, words.tryAgain));
    }
  }

  function enqueue() {
    item.classList.remove("failed");
    byId("outbox").append(item);
    show(progress(words.working));
    inTurn(deliver);
  }
  enqueue();
}

const latestReply = () => byId("log").querySelector(".reply:last-of-type");

/** A long reply is read from its question down, unless what matters is the button after it. */
function showLatest() {
  const reply = (latestShown = latestReply());
  const question = reply?.previousElementSibling;
  (question?.matches(".mine") ? question : reply)?.scrollIntoView();
  if (!reply?.querySelector(".products, .proposal")) byId("next-in-chat")?.scrollIntoView({ block: "nearest" });
}

function showIfNew() {
  if (isInSight(latestReply()) && latestReply() !== latestShown) showLatest();
}

function drawn() {
  byId("toggle").ariaExpanded = String(showsBasket());
  document.querySelectorAll(".product select").forEach(showVariant);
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
