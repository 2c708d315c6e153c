"""Making an order agree with the provider's refunds and disputes. Repeating it changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection

from store.db import audit, jobs
from store.ids import digest, reference
from store.money import format_money
from store.orders import repository
from store.orders.events import DisputeChanged, OrderEvent, RefundEnded, RefundStarted
from store.orders.model import Order, Refund, RefundState
from store.orders.outbox import job_keys
from store.orders.refunds import REFUND, Refunds, refund_id
from store.orders.subscribers import EMAIL
from store.payments.model import DISPUTE, OUTSIDE_REFUND, Attempt
from store.payments.reports import ReportedDispute, ReportedRefund

PROVIDER = "provider"  # As an actor in the audit trail.
NEWS_SECONDS = 86400


def tell_staff(connection: Connection, now: float, kind: str, key: str, cause: str) -> None:
    """Put it on Attention, once: the audit trail remembers what staff have dismissed."""
    subject, name = reference(key.partition(".")[0]), digest(kind, key)
    if not any(entry.detail.get("notice") == name for entry in audit.trail(connection, subject)):
        audit.record(connection, now, PROVIDER, kind, subject, notice=name)
        jobs.report(connection, kind, key, cause)


@dataclass(frozen=True)
class Books:
    refunds: Refunds

    def agree(
        self,
        connection: Connection,
        before: Order,
        attempt: Attempt,
        refunds: Sequence[ReportedRefund],
        disputes: Sequence[ReportedDispute],
    ) -> bool:
        """`before` was read before the provider was asked. Returns False to be called again."""
        order = repository.get(connection, "id", before.id, lock=True)
        if order.events != before.events:
            return False
        names, is_done = _names(order, attempt, refunds), True
        known = {refund.id for refund in order.refunds}
        # A known refund that has failed makes room for those that are new.
        for reported in sorted(refunds, key=lambda reported: names[reported.id] not in known):
            name = names[reported.id]
            if name not in known:
                if _must_wait(order, reported):
                    is_done = False
                    continue
                order = self._start(connection, order, name, reported, attempt)
            if refund := next((refund for refund in order.refunds if refund.id == name), None):
                order = self._end(connection, order, refund, RefundState(reported.state))
                if name not in known and self._is_old_news(reported):
                    jobs.remove(connection, EMAIL, job_keys(order.id, len(order.events))[-1])
        for dispute in disputes:
            order = self._dispute(connection, order, dispute)
        self.refunds.forget_replaced(connection, order)
        return is_done

    def _is_old_news(self, reported: ReportedRefund) -> bool:
        """As after an upgrade or a long stop. The buyer would take an email for a second refund."""
        age = self.refunds.outbox.clock() - reported.at
        return reported.state == "completed" and age > NEWS_SECONDS

    def _start(
        self,
        connection: Connection,
        order: Order,
        name: str,
        reported: ReportedRefund,
        attempt: Attempt,
    ) -> Order:
        now, currency = self.refunds.outbox.clock(), order.quote.currency
        amount = min(reported.amount, order.quote.total - order.refunded)
        cause = f"{format_money(reported.amount, currency)}, as {reported.id}."
        if reported.is_release:
            cause += " This part of the payment was not captured, and is booked as a refund."
        if any(reported.key == attempt.key(refund.id) for refund in order.refunds):
            cause += " The shop had asked for this refund, and may have paid it twice."
        if amount < reported.amount:
            cause += " With the other refunds on record, that is more than was paid."
        if reported.state != "failed":
            tell_staff(connection, now, OUTSIDE_REFUND, f"{order.id}.{name}", cause)
        if not amount:
            return order
        return self._record(connection, order, RefundStarted(now, name, amount, {}), amount)

    def _end(
        self, connection: Connection, order: Order, refund: Refund, state: RefundState
    ) -> Order:
        if state in (RefundState.PENDING, refund.state) or refund.state is RefundState.FAILED:
            return order
        now = self.refunds.outbox.clock()
        if state is RefundState.COMPLETED:
            jobs.remove(connection, REFUND, refund.id)
            ended = RefundEnded(now, refund.id, refund.amount, "refund_completed")
        else:
            jobs.add(connection, REFUND, refund.id, now, order.id)
            jobs.report(connection, REFUND, refund.id, "The provider reports that it failed.")
            ended = RefundEnded(now, refund.id, refund.amount, "refund_failed")
        return self._record(connection, order, ended, refund.amount)

    def _dispute(self, connection: Connection, order: Order, reported: ReportedDispute) -> Order:
        event = DisputeChanged(
            at=self.refunds.outbox.clock(),
            id=f"dispute_{digest(order.id, reported.id)}",
            amount=reported.amount,
            reason=reported.reason,
            due_at=reported.due_at if reported.state == "dispute_opened" else None,
            is_inquiry=reported.is_inquiry,
            kind=reported.state,
        )
        last = next((dispute for dispute in order.disputes if dispute.id == event.id), None)
        if last and (last.kind, last.is_inquiry) == (event.kind, event.is_inquiry):
            return order
        # Each change has a notice of its own, so that staff are emailed of it.
        if last:
            jobs.remove(connection, DISPUTE, f"{order.id}.{order.events.index(last)}")
        if event.kind != "dispute_won":
            cause = _dispute_words(event, reported.id, order.quote.currency)
            jobs.report(connection, DISPUTE, f"{order.id}.{len(order.events)}", cause)
        return self._record(connection, order, event, event.amount)

    def _record(
        self, connection: Connection, order: Order, event: OrderEvent, amount: int
    ) -> Order:
        return self.refunds.outbox.record_by(connection, order, PROVIDER, event, amount=amount)


def _names(order: Order, attempt: Attempt, refunds: Sequence[ReportedRefund]) -> dict[str, str]:
    """The id that each of the provider's refunds has in the order, or is to have."""
    known = {refund.id: refund for refund in order.refunds}
    names: dict[str, str] = {}
    for reported in refunds:
        own, prefix = refund_id(order, reported.id), attempt.key("")
        if own in known:
            candidates = []
        elif reported.key and reported.key.startswith(prefix):
            asked = known.get(name := reported.key.removeprefix(prefix))
            # One that is on record as failed stays so. If it was paid after all, that is another.
            is_late = asked and asked.state is RefundState.FAILED and reported.state != "failed"
            candidates = [] if is_late else [name]
        else:
            # Staff may have made it at the provider, and then recorded it as paid another way.
            candidates = [
                refund.id
                for refund in known.values()
                if refund.by_hand and refund.amount == reported.amount and refund.at >= reported.at
            ]
        names[reported.id] = next((name for name in candidates if name not in names.values()), own)
    return names


def _must_wait(order: Order, reported: ReportedRefund) -> bool:
    """There is no room for it until the provider has refused a refund that the shop asked for."""
    is_asking = any(r.state is RefundState.PENDING and not r.by_hand for r in order.refunds)
    return is_asking and order.refunded + reported.amount > order.quote.total


def _dispute_words(dispute: DisputeChanged, name: str, currency: str) -> str:
    facts = f"{format_money(dispute.amount, currency)}, {dispute.reason.replace('_', ' ')}, {name}."
    if dispute.kind == "dispute_lost":
        return f"Lost: the bank has paid the buyer back. {facts}"
    if dispute.kind == "dispute_prevented":
        return f"Prevented: check whether the buyer was paid back. {facts}"
    due = dispute.due_at and datetime.fromtimestamp(dispute.due_at, UTC)
    return f"Answer by {due:%d %b %Y, %H:%M} UTC. {facts}" if due else f"Open. {facts}"
