"""What staff are told about an order, always from its record. The console is in English."""

from dataclasses import dataclass
from typing import Literal

from store.approvals.model import Ticket, Verdict
from store.orders.model import Order
from store.payments.model import State

VERDICTS = {
    Verdict.PENDING: "Waiting",
    Verdict.APPROVED: "Approved",
    Verdict.REJECTED: "Rejected",
    Verdict.CHANGES_REQUESTED: "Changes requested",
    Verdict.EXPIRED: "Expired",
    Verdict.WITHDRAWN: "Withdrawn",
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
