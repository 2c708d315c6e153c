"""Reading Stripe's events, refunds and disputes."""

from typing import Literal

import stripe

from store.payments.provider import Funds
from store.payments.reports import Change, DisputeState, ReportedDispute, ReportedRefund

_FUNDS = {
    "payment_intent.amount_capturable_updated": Funds.AUTHORIZED,
    "payment_intent.succeeded": Funds.CAPTURED,
    "payment_intent.canceled": Funds.CANCELED,
    "charge.expired": Funds.CANCELED,
}
EVENT_TYPES = (
    *_FUNDS,
    "refund.created",
    "refund.updated",
    "refund.failed",
    # An account on an older API version may send only these two.
    "charge.refunded",
    "charge.refund.updated",
    "charge.dispute.created",
    "charge.dispute.updated",
    "charge.dispute.closed",
)
_REFUNDS: dict[str | None, Literal["pending", "completed", "failed"]] = {
    "succeeded": "completed",
    "failed": "failed",
    "canceled": "failed",
}
_DISPUTES: dict[str, DisputeState] = {
    "won": "dispute_won",
    "warning_closed": "dispute_won",
    "lost": "dispute_lost",
    "prevented": "dispute_prevented",
}


def change_in(event: stripe.Event) -> Change | None:
    """None for another program's payment. A payload may be of any API version: read little."""
    subject = event.to_dict()["data"]["object"]
    payment_id = subject.get("id" if subject["object"] == "payment_intent" else "payment_intent")
    label = (subject.get("metadata") or {}).get("order_reference", "")
    funds = _FUNDS.get(event.type)
    if not payment_id or (funds and not label):
        return None
    released = subject["amount"] - subject["amount_received"] if funds is Funds.CAPTURED else 0
    return Change(event.id, event.created, payment_id, label, funds, released)


def reported_refund(refund: stripe.Refund) -> ReportedRefund:
    key = refund.metadata.to_dict().get("key") if refund.metadata else None
    state = _REFUNDS.get(refund.status, "pending")
    return ReportedRefund(refund.id, refund.created, refund.amount, state, key)


def reported_dispute(dispute: stripe.Dispute) -> ReportedDispute:
    return ReportedDispute(
        dispute.id,
        dispute.amount,
        _DISPUTES.get(dispute.status, "dispute_opened"),
        dispute.reason,
        dispute.evidence_details.due_by or None,
        is_inquiry=dispute.status.startswith("warning_"),
    )
