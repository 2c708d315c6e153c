// The hosted checkout's forms work without this. It adds Stripe's card element and the bank's check.

import { CheckoutForms } from "./checkout.js";
import { byId, h } from "./dom.js";
import { config, words } from "./shop.js";

const stripe = config.stripeKey && window.Stripe?.(config.stripeKey);
let card, cardSlot, sawBank;

/** Say why beside the button. Returns false, which stops the form. */
function complain(text) {
  byId("pay-notices").replaceChildren(h("p.notice.bad", { id: "refusal", role: "alert", tabIndex: -1 }, text));
  byId("refusal").focus();
  return false;
}

async function prepare(form, body) {
  const needsCard = form.id === "payment" && byId("card-element");
  sawBank = Boolean(form.dataset.secret);
  if (!needsCard && !sawBank) return true;
  if (!stripe) return complain(words.noCardForm);
  if (needsCard) {
    // For Stripe's fraud checks. The shop sends the email and the address itself.
    const payer = form.dataset.payer ? { billing_details: { name: form.dataset.payer } } : {};
    const { paymentMethod, error } = await stripe.createPaymentMethod({ type: "card", card, ...payer });
    if (error) return complain(error.message);
    body.set("credential", paymentMethod.id);
    return true;
  }
  // Whatever the bank said, the shop asks Stripe itself.
  const { error } = (await stripe.handleNextAction({ clientSecret: form.dataset.secret })) ?? {};
  return error?.type === "api_connection_error" ? complain(error.message) : true;
}

/** Go straight on to the bank's check once it can be shown. */
function answered(form) {
  const isDue = form.id === "payment" || (form.id === "challenge" && !sawBank);
  if (isDue && byId("challenge")?.dataset.secret) byId("confirm").click();
}

function drawn() {
  const slot = byId("card-element");
  if (!slot || !stripe || slot === cardSlot) return;
  card?.destroy();
  card = stripe.elements().create("card", { style: { base: { fontSize: "16px" } } });
  card.mount((cardSlot = slot));
}

new CheckoutForms({ url: location.pathname, prepare, answered, drawn });
drawn();
history.replaceState(null, "", location.pathname);
document.querySelector("#steps .notice:not(.unscripted)")?.scrollIntoView({ block: "center" });
