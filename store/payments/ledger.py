"""Every step that an attempt can take, each inside one transaction.

A step first locks the checkout and reads the attempt again. If another worker has moved it on,
the step does nothing, so any of them can be repeated or raced safely.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from sqlalchemy import Connection

from store.checkout import repository as records
from store.checkout.model import Cause, NotCharged, OrderKeys, Record, Status
from store.checkout.service import LIFETIME_SECONDS
from store.db import audit, jobs
from store.inventory import repository as stock
from store.payments import repository as attempts
from store.payments.model import (
    PAYMENT_TO_CHECK,
    RECHECK_SECONDS,
    SETTLE,
    TAKEOVER_SECONDS,
    TAKING_PAYMENTS,
    UNDECIDED,
    Attempt,
    State,
)
from store.pricing import repository as discount_uses

_FOUND_CAPTURED = "Its order is now recorded. Check whether it was already sent or refunded."
_SENT_BEFORE = "A second try at its checkout was not charged. Look {} up at the provider."


class OrderBook(Protocol):
    """Where a payment becomes an order, in the ledger's own transaction."""

    def place(self, connection: Connection, attempt: Attempt, owner: str) -> OrderKeys: ...

    def record_capture(self, connection: Connection, order_id: str, is_paid: bool) -> None: ...


class Review(Protocol):
    """Where an authorized payment may have to wait for a person."""

    def open_if_needed(self, connection: Connection, attempt: Attempt) -> bool: ...

    def withdraw(self, connection: Connection, attempt: Attempt) -> None: ...


@dataclass(frozen=True)
class Ledger:
    orders: OrderBook
    review: Review
    clock: Callable[[], float]

    def begin(
        self, connection: Connection, record: Record, attempt: Attempt, request_key: str | None
    ) -> None:
        """Freeze the checkout and reserve what it needs."""
        quote = attempt.purchase.quote
        attempt = replace(attempt, reserved=stock.hold(connection, quote.quantities))
        discount_uses.take(connection, quote, attempt.purchase.buyer.email)
        frozen = replace(record, status=Status.PAYING, frozen=quote, attempt_id=attempt.id)
        records.save(connection, replace(frozen, outcome=None))
        attempts.add(connection, attempt, request_key)
        jobs.add(connection, SETTLE, attempt.id, self.clock() + TAKEOVER_SECONDS)
        self._audit(connection, attempt, "payment_started")

    def opened(self, connection: Connection, attempt: Attempt, outside_id: str) -> Attempt:
        attempt = _locked(connection, attempt)
        if attempt.state is State.AUTHORIZING:
            attempt = replace(attempt, outside_id=outside_id)
            attempts.save(connection, attempt)
        return attempt

    def prepared(self, connection: Connection, attempt: Attempt, provider_id: str) -> Attempt:
        """Remember where to find the payment, since its credential is never stored."""
        attempt = _locked(connection, attempt)
        jobs.remove(connection, TAKING_PAYMENTS, TAKING_PAYMENTS)
        if attempt.state is State.AUTHORIZING:
            attempt = replace(attempt, provider_id=provider_id)
            attempts.save(connection, attempt)
        return attempt

    def undecided(self, connection: Connection, attempt: Attempt, state: State) -> Attempt:
        """The provider gave no answer, or wants the buyer to confirm."""
        record, attempt = lock(connection, attempt)
        if attempt.state not in UNDECIDED or attempt.state is state:
            return attempt
        if state is State.CHALLENGED and not attempt.holds_through_challenge:
            attempt = _let_go(connection, attempt)
        status = Status.CHALLENGED if state is State.CHALLENGED else Status.PAYING
        jobs.reschedule(connection, SETTLE, attempt.id, self.clock() + RECHECK_SECONDS)
        return self._move(connection, replace(record, status=status), replace(attempt, state=state))

    def authorized(self, connection: Connection, attempt: Attempt) -> Attempt:
        record, attempt = lock(connection, attempt)
        if attempt.state not in UNDECIDED:
            return attempt
        if cause := shortage(connection, attempt):
            return self.start_void(connection, record, replace(attempt, ending=NotCharged(cause)))
        attempt = _hold_again(connection, attempt)
        if self.review.open_if_needed(connection, attempt):
            jobs.remove(connection, SETTLE, attempt.id)
            waiting = replace(record, status=Status.IN_REVIEW)
            return self._move(connection, waiting, replace(attempt, state=State.IN_REVIEW))
        return self.place_order(connection, record, attempt)

    def place_order(self, connection: Connection, record: Record, attempt: Attempt) -> Attempt:
        """The caller holds the lock, and has asked about any `shortage`."""
        stock.sell(connection, attempt.reserved)
        keys = self.orders.place(connection, attempt, record.owner)
        done = replace(record, status=Status.COMPLETED, order=keys)
        return self._move(connection, done, replace(attempt, state=State.ORDERED, client=None))

    def found_captured(self, connection: Connection, attempt: Attempt) -> Attempt:
        """The money was taken with no order on record: after a restore, or by hand.

        The goods may have been sent, so the order is recorded, and any refund is left to staff.
        """
        record, attempt = lock(connection, attempt)
        if attempt.state not in (*UNDECIDED, State.VOIDING):
            return attempt
        attempt = replace(_hold_again(connection, attempt), ending=None, cancels_checkout=False)
        attempt = self.place_order(connection, record, attempt)
        jobs.report(connection, PAYMENT_TO_CHECK, attempt.order_id, _FOUND_CAPTURED)
        return self.capture_ended(connection, attempt, State.CAPTURED)

    def sent_before(self, connection: Connection, attempt: Attempt, paid_as: str) -> Attempt:
        """The checkout may have been paid under that reference, so it must not be paid again."""
        attempt = _locked(connection, attempt)
        attempts.save(connection, replace(attempt, cancels_checkout=True))
        jobs.report(connection, PAYMENT_TO_CHECK, attempt.order_id, _SENT_BEFORE.format(paid_as))
        return self.closed(connection, attempt, NotCharged(Cause.SENT_BEFORE))

    def capture_ended(self, connection: Connection, attempt: Attempt, state: State) -> Attempt:
        attempt = _locked(connection, attempt)
        if attempt.state is not State.ORDERED:
            return attempt
        jobs.remove(connection, SETTLE, attempt.id)
        self.orders.record_capture(connection, attempt.order_id, state is State.CAPTURED)
        return self._move(connection, None, replace(attempt, state=state))

    def abandon(self, connection: Connection, attempt: Attempt, ending: NotCharged) -> Attempt:
        """Rule out an order before the provider is asked to void."""
        record, attempt = lock(connection, attempt)
        if attempt.state not in UNDECIDED:
            return attempt
        return self.start_void(connection, record, replace(attempt, ending=ending))

    def start_void(self, connection: Connection, record: Record, attempt: Attempt) -> Attempt:
        """The caller holds the lock."""
        jobs.reschedule(connection, SETTLE, attempt.id, self.clock() + RECHECK_SECONDS)
        paying = replace(record, status=Status.PAYING)
        return self._move(connection, paying, replace(attempt, state=State.VOIDING))

    def closed(
        self, connection: Connection, attempt: Attempt, declined: NotCharged | None
    ) -> Attempt:
        """The provider has declined, or has confirmed the void: only now is anything freed."""
        record, attempt = lock(connection, attempt)
        if attempt.state not in (State.AUTHORIZING, State.VOIDING):
            return attempt
        attempt = _let_go(connection, attempt)
        jobs.remove(connection, SETTLE, attempt.id)
        attempt = replace(attempt, state=State.CLOSED, ending=declined or attempt.ending)
        record = replace(record, attempt_id=None, outcome=attempt.ending)
        if attempt.cancels_checkout:
            record = replace(record, status=Status.CANCELED)
        else:
            expires_at = self.clock() + LIFETIME_SECONDS
            record = replace(record, status=Status.INCOMPLETE, frozen=None, expires_at=expires_at)
        return self._move(connection, record, attempt)

    def _move(self, connection: Connection, record: Record | None, attempt: Attempt) -> Attempt:
        if record:
            records.save(connection, record)
        attempts.save(connection, attempt)
        self._audit(connection, attempt, f"payment_{attempt.state}")
        return attempt

    def _audit(self, connection: Connection, attempt: Attempt, action: str) -> None:
        audit.record(
            connection,
            self.clock(),
            audit.SHOP,
            action,
            attempt.reference,
            amount=attempt.purchase.quote.total,
            provider=attempt.provider,
            provider_id=attempt.provider_id,
        )


def lock(connection: Connection, attempt: Attempt) -> tuple[Record, Attempt]:
    record = records.by_id(connection, attempt.checkout_id, lock=True)
    return record, attempts.get(connection, attempt.id)


def _locked(connection: Connection, attempt: Attempt) -> Attempt:
    """The same lock, for a step that leaves the checkout as it is."""
    records.lock_unread(connection, attempt.checkout_id)
    return attempts.get(connection, attempt.id)


def shortage(connection: Connection, attempt: Attempt) -> Cause | None:
    """Why an attempt that has waited can no longer become an order."""
    if not stock.covers(connection, attempt.reserved, is_held=attempt.is_holding):
        return Cause.SOLD_OUT
    quote, email = attempt.purchase.quote, attempt.purchase.buyer.email
    if not (attempt.is_holding or discount_uses.has_room(connection, quote, email)):
        return Cause.DISCOUNT_USED_UP
    return None


def _let_go(connection: Connection, attempt: Attempt) -> Attempt:
    if attempt.is_holding:
        stock.release(connection, attempt.reserved)
        discount_uses.give_back(connection, attempt.purchase.quote, attempt.purchase.buyer.email)
    return replace(attempt, is_holding=False)


def _hold_again(connection: Connection, attempt: Attempt) -> Attempt:
    if not attempt.is_holding:
        stock.hold_again(connection, attempt.reserved)
        discount_uses.take_again(connection, attempt.purchase.quote, attempt.purchase.buyer.email)
    return replace(attempt, is_holding=True)
