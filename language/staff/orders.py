"""What staff are told about an order, always from its record. The console is in English."""

from dataclasses import dataclass
from typing import Literal

from language.orders.returns import return_note, swaps
from language.orders.status import event_title, goods
from language.say import ENGLISH, sentences
from store.approvals.model import Ticket, Verdict
from store.connections.offers import QUOTING
from store.connections.orders.following import FOLLOW, ORDER_POLL
from store.connections.orders.opening import SWEEP
from store.connections.sync import SYNC
from store.db.mail import MAIL
from store.following.service import ASK_PROVIDER, LOOK_INTO
from store.orders import events
from store.orders.model import Order, OrderStatus, Refund, RefundState
from store.orders.subscribers import EMAIL, MERCHANT_WEBHOOK, OUTSIDE_ORDER, PLATFORM_WEBHOOK
from store.payments.model import (
    DISPUTE,
    HOLD_LAPSED,
    NEWS_MISSED,
    OUTSIDE_REFUND,
    PAYMENT_TO_CHECK,
    TAKING_PAYMENTS,
    State,
)
from store.pricing.model import TAX_CLASSES
from store.staff.attention import FEED_ROWS, Trouble
from store.staff.history import Audited, Happening

VERDICTS = {
    Verdict.PENDING: "Waiting",
    Verdict.APPROVED: "Approved",
    Verdict.REJECTED: "Rejected",
    Verdict.CHANGES_REQUESTED: "Changes requested",
    Verdict.EXPIRED: "Expired",
    Verdict.WITHDRAWN: "Withdrawn",
}
_FIELDS = {
    "buyer.first_name": "buyer's first name",
    "buyer.last_name": "buyer's last name",
    "buyer.email": "email address",
    "buyer.phone_number": "buyer's phone number",
    "recipient.first_name": "recipient's first name",
    "recipient.last_name": "recipient's last name",
    "recipient.phone_number": "recipient's phone number",
    "address.street_address": "street address",
    "address.extended_address": "apartment",
    "address.address_locality": "city",
    "address.address_region": "region",
    "address.postal_code": "postal code",
}
_OWED_ADVICE = "Refund it again from the order, or record there that you paid it another way."
_PAYMENT_TROUBLES = {
    State.ORDERED: ("A payment is not captured yet", "Do not ship the order until it is."),
    State.VOIDING: ("A payment is not released yet", "It is still held on the shopper's card."),
    State.IN_REVIEW: ("The approval system is not answering", "The order waits until it expires."),
}
_JOB_TROUBLES = {
    FEED_ROWS: "Rows of the feed were skipped",
    PAYMENT_TO_CHECK: "The provider had a payment that the shop had no record of",
    EMAIL: "An email to the buyer was not delivered",
    MAIL: "An email was not delivered",
    OUTSIDE_REFUND: "A refund was made at the provider",
    DISPUTE: "A payment was disputed",
    HOLD_LAPSED: "The hold on a card ended before a decision",
    NEWS_MISSED: "Some of the provider's events were missed",
    ASK_PROVIDER: "The provider's refunds and disputes cannot be followed",
    LOOK_INTO: "A change at the provider could not be looked into",
    PLATFORM_WEBHOOK: "The shopper's platform has not heard of a change",
    MERCHANT_WEBHOOK: "Your own system has not heard of a change",
    SYNC: "Prices and stock are not coming from your shop",
    QUOTING: "Your shop is not pricing baskets or taking orders",
    ORDER_POLL: "Changes to orders are not coming from your shop",
    FOLLOW: "An order could not be read from your shop",
    OUTSIDE_ORDER: "Your shop has not heard of a payment, cancellation or refund",
    SWEEP: "An unpaid order is still pending in your shop",
    TAX_CLASSES: "Some products cannot be bought until they have a tax rate",
    TAKING_PAYMENTS: "The payment provider starts no payments",
}


@dataclass(frozen=True, slots=True)
class Notice:
    text: str
    tone: Literal["good", "warn", "bad"] = "good"


def decision_notice(ticket: Ticket, order: Order | None) -> Notice:
    """The decision, and what has become of the payment. An approved ticket has an order."""
    if ticket.status is Verdict.PENDING:
        return Notice(f"Order {ticket.reference} waits for a decision.", "warn")
    decided = f"Order {ticket.reference}: {VERDICTS[ticket.status].lower()}."
    if order is None:
        if ticket.attempt.state is State.CLOSED:
            return Notice(f"{decided} The payment is released.")
        return Notice(f"{decided} The payment is not released yet. The shop keeps trying.", "warn")
    if order.cancellation:
        return Notice(f"{decided} It has since been canceled.", "warn")
    if order.is_unpaid:
        return Notice(f"{decided} The payment could not be captured. Do not ship it.", "bad")
    if not order.is_paid:
        return Notice(f"{decided} The payment is not captured yet. The shop keeps trying.", "warn")
    return Notice(f"{decided} It is placed and paid.")


def order_warning(order: Order) -> Notice | None:
    """Why what is left of it must not be packed."""
    if order.cancellation:
        return Notice("This order is canceled. Do not ship it.", "bad")
    if order.is_unpaid:
        text = "The payment could not be captured, so this order is unpaid. Do not ship it."
        return Notice(text, "bad")
    if not (order.is_paid or order.paid_there):
        return Notice("The payment is not captured yet. Do not ship it until it is.", "warn")
    if order.charged_back and order.can_ship:
        return Notice("The bank has taken the payment back. Do not ship it.", "bad")
    if any(dispute.kind == "dispute_opened" for dispute in order.disputes):
        return Notice("The payment is disputed. Answer at the provider before you ship.", "warn")
    if order.status is OrderStatus.REFUNDED and order.unfulfilled:
        return Notice("This order is refunded in full. Do not ship it.", "bad")
    return None


def action_notice(order: Order, kind: str) -> Notice | None:
    """After an action: how the order's latest event of this kind stands now."""
    name = f"Order {order.reference}"
    match next((event for event in reversed(order.events) if event.kind == kind), None):
        case events.Delivered():
            left = len(order.on_their_way)
            return Notice(f"{name}: the parcel is delivered. Still on their way: {left}.")
        case events.ReadyForPickup():
            return Notice(f"{name} is ready for pickup.")
        case events.Fulfilled(lines=lines) as parcel if order.is_pickup:
            how = event_title(parcel, order, ENGLISH).lower()
            return Notice(f"{name}: {how} {goods(lines, order)}.")
        case events.Fulfilled() if order.unfulfilled:
            return Notice(f"{name} is partly shipped. Not sent: {goods(order.unfulfilled, order)}.")
        case events.Fulfilled():
            return Notice(f"{name} is shipped.")
        case events.TrackingCorrected(tracking=tracking):
            return Notice(f"{name}: the tracking is now {_tracking(tracking)}.")
        case events.DetailsCorrected(was=was):
            return Notice(f"{name}: corrected the {ENGLISH.all_of([_FIELDS[f] for f in was])}.")
        case events.ReturnDecided() | events.ReturnReceived() | events.ReplacementSent() as step:
            return Notice(f"{name}: {event_title(step, order, ENGLISH).lower()}.")
        case events.ReturnRefunded(at=at):
            refund = next((r for r in order.refunds if r.at == at), None)
            nothing_due = Notice(f"{name}: the return is closed, with nothing to refund.")
            return _refund_notice(f"{name}:", refund, order) if refund else nothing_due
        case events.PaidAnotherWay():
            return Notice(f"{name} is marked as paid another way.")
        case events.Canceled() as canceled:
            said = sentences(f"{name} is canceled.", _restocked(canceled))
            refund = next((r for r in order.refunds if r.at >= canceled.at), None)
            return _refund_notice(said, refund, order) if refund else Notice(said)
        case events.RefundStarted(id=refund_id) | events.RefundEnded(id=refund_id):
            refund = next(refund for refund in order.refunds if refund.id == refund_id)
            return _refund_notice(f"{name}:", refund, order)
    return None


def history_entry(happening: Happening, order: Order) -> tuple[str, str]:
    """Its title, and the notes that only staff see."""
    what = happening.what
    if isinstance(what, Audited):
        return what.action.replace("_", " ").capitalize(), what.note
    note = return_note(what, order, ENGLISH) if isinstance(what, events.ReturnEvent) else ""
    match what:
        case events.LinesDropped(lines=lines):
            note = goods(lines, order, what)
        case events.ItemsSwapped():
            note = swaps(what, ENGLISH)
        case events.ReturnRequested(reason=reason):
            note += f"\nReason: {reason}"
        case events.ReturnReceived(restocked=restocked):
            note += f"\nBack in stock: {goods(restocked, order) or 'none'}."
        case events.ReplacementSent(tracking=tracking) if not order.is_pickup:
            note += f"\nTracking: {_tracking(tracking)}."
        case events.PaidAnotherWay(how=how):
            note = how
        case events.DetailsCorrected(was=was):
            note = " ".join(f"The {_FIELDS[f]} was {text or 'empty'}." for f, text in was.items())
        case events.Fulfilled(lines=lines) if order.is_pickup:
            note = f"{goods(lines, order)}."
        case events.Fulfilled(lines=lines, tracking=tracking):
            note = f"{goods(lines, order)}. Tracking: {_tracking(tracking)}."
        case events.ReadyForPickup(message=message):
            note = message
        case events.DisputeChanged(amount=amount, reason=reason):
            note = f"{ENGLISH.money(amount, order.quote.currency)}, {reason.replace('_', ' ')}."
        case events.TrackingCorrected(tracking=tracking):
            note = f"Now {_tracking(tracking)}."
        case events.Noted(text=text):
            note = text
        case events.Canceled(reason=reason):
            note = "\n".join(filter(None, (reason, _restocked(what))))
        case events.RefundStarted(reason=reason, by_hand=by_hand):
            note = "\n".join(filter(None, (reason, "Not through the provider." if by_hand else "")))
    return event_title(what, order, ENGLISH), note


def trouble_words(trouble: Trouble) -> tuple[str, str]:
    """What is wrong, and what to do about it."""
    if refund := trouble.refund:
        if refund.by_hand:
            return "A refund is yours to pay", "Pay it back, then say so on the order."
        if refund.owed:
            return "The provider refused a refund", _OWED_ADVICE
        if trouble.is_refused_refund:
            return "A refused refund was replaced by a later one", "Do not refund it again."
        return "A refund has not gone through yet", "Do not pay it another way meanwhile."
    if trouble.kind == FEED_ROWS:
        advice = "An item whose row cannot be read stays on sale as it was. Correct the feed."
        return _JOB_TROUBLES[FEED_ROWS], advice
    if trouble.payment in _PAYMENT_TROUBLES:
        return _PAYMENT_TROUBLES[trouble.payment]
    if trouble.payment:
        return "The provider has not said whether a payment went through", "Its stock is held."
    return _JOB_TROUBLES.get(trouble.kind) or trouble.kind.replace("_", " ").capitalize(), ""


def retry_notice(about: str, failures_before: int, trouble: Trouble | None) -> Notice:
    """After a retry or a dismissal. `trouble` is what is left of it."""
    name = f"Order {about}: this" if about else "This"
    if trouble is None:
        return Notice(f"{name} is off the list.")
    if trouble.failures == failures_before:
        return Notice(f"{name} is being tried again.", "warn")
    return Notice(f"{name} was tried again, and failed. {trouble.error}", "bad")


def _refund_notice(opening: str, refund: Refund, order: Order) -> Notice:
    amount = ENGLISH.money(refund.amount, order.quote.currency)
    if refund.state is RefundState.FAILED:
        return Notice(f"{opening} {amount} could not be refunded.", "bad")
    if refund.awaits_staff:
        return Notice(f"{opening} {amount} is yours to pay back.", "warn")
    if refund.state is RefundState.PENDING:
        return Notice(f"{opening} {amount} is being refunded.")
    return Notice(f"{opening} {amount} is refunded.")


def _restocked(canceled: events.Canceled) -> str:
    if not (stock := canceled.stock):
        return ""
    left_out = f"Not put back: {stock.left_out}, as stock was counted after the sale. Check it."
    return sentences(
        f"Back in stock: {stock.returned}." if stock.returned else "",
        left_out if stock.left_out else "",
    )


def _tracking(tracking: events.Tracking) -> str:
    return f"{tracking.carrier} {tracking.number}".strip() or tracking.url or "none"
