"""Opening and closing tickets, inside the transaction that moves their payment."""

from collections.abc import Callable
from dataclasses import dataclass

from opentelemetry import metrics
from sqlalchemy import Connection

from store.approvals import repository
from store.approvals.model import Decision, Verdict
from store.db import audit, jobs
from store.money import format_money, to_major, to_minor
from store.payments.model import RECHECK_SECONDS, SETTLE, Attempt
from store.pricing.model import Quote
from store.settings.model import ApprovalSettings

WATCH = "approval"  # The job that a ticket has until it is closed.

_meter = metrics.get_meter("shopkeeper")
_created = _meter.create_counter("shopkeeper.approvals.created")
_expired = _meter.create_counter("shopkeeper.approvals.expired")
_decision_time = _meter.create_histogram("shopkeeper.approvals.time_to_decision", unit="s")


@dataclass(frozen=True)
class ApprovalReview:
    settings: ApprovalSettings
    clock: Callable[[], float]

    def open_if_needed(self, connection: Connection, attempt: Attempt) -> bool:
        if not (why := self._why(attempt.purchase.quote)):
            return False
        now = self.clock()
        repository.add(
            connection, attempt, why, now, now + float(self.settings.expires_hours * 3600)
        )
        jobs.add(connection, WATCH, attempt.id, now)
        audit.record(connection, now, audit.SHOP, "approval_requested", attempt.reference, why=why)
        _created.add(1)
        return True

    def withdraw(self, connection: Connection, attempt: Attempt) -> None:
        self.close(connection, attempt, Decision(Verdict.WITHDRAWN, "shopper"))

    def close(self, connection: Connection, attempt: Attempt, decision: Decision) -> None:
        """The caller holds the checkout's lock, and goes on to order or void."""
        now = self.clock()
        created_at = repository.close(connection, attempt.id, decision)
        jobs.remove(connection, WATCH, attempt.id)
        jobs.add(connection, SETTLE, attempt.id, now + RECHECK_SECONDS)
        audit.record(
            connection, now, decision.reviewer, f"approval_{decision.verdict}", attempt.reference
        )
        _decision_time.record(now - created_at, {"verdict": decision.verdict.value})
        if decision.verdict is Verdict.EXPIRED:
            _expired.add(1)

    def _why(self, quote: Quote) -> str:
        """What the reviewer is told; empty if the quote needs no review."""
        over = self.settings.over
        reasons = []
        if over is not None and to_major(quote.total, quote.currency) > over:
            limit = format_money(to_minor(over, quote.currency), quote.currency)
            reasons.append(f"The total is over {limit}.")
        if self.settings.quantity_over is not None and quote.units > self.settings.quantity_over:
            reasons.append(f"It has more than {self.settings.quantity_over} items.")
        tags = {tag.casefold() for line in quote.lines for tag in line.tags}
        reasons += [f"A product is tagged {tag}." for tag in self.settings.tags if tag in tags]
        return " ".join(reasons)
