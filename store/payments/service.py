"""What a shopper can do about payment: pay, come back from the bank, withdraw or cancel."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from store.checkout import repository as records
from store.checkout.errors import CheckoutLocked, NotReady
from store.checkout.model import (
    GUEST,
    Access,
    Cause,
    Checkout,
    NotCharged,
    PayThere,
    Record,
    Status,
)
from store.checkout.service import Checkouts
from store.ids import digest
from store.payments import repository as attempts
from store.payments.errors import NothingToWithdraw, TooManyTries, TooMuchHeld, UnknownHandler
from store.payments.model import Attempt, State
from store.payments.provider import Handler, Payment
from store.payments.settlement import Settlement
from store.pricing.errors import QuoteChanged
from store.pricing.model import Quote

_WITHDRAWABLE = (Status.IN_REVIEW, Status.CHALLENGED)

FAILURES_PER_CHECKOUT = 5
FAILURE_WINDOW_SECONDS = 3600
CHALLENGE_HOLD_UNITS = 10


@dataclass(frozen=True)
class Payments:
    checkouts: Checkouts
    settlement: Settlement
    guest_held_units: int
    guest_failed_payments: int

    @property
    def handlers(self) -> tuple[Handler, ...]:
        return () if self.checkouts.pricer.pays_there else self.settlement.provider.handlers

    async def complete(self, access: Access, payment: Payment) -> Checkout:
        """Pay for the quote that this caller was shown. A repeat returns the same order.

        The result is completed, or waiting for the provider, the buyer's bank or staff.
        """
        if payment.handler_id not in (ids := tuple(handler.id for handler in self.handlers)):
            raise UnknownHandler(ids) if ids else PayThere()
        credential = self.settlement.provider.credential(payment)
        attempt, is_new = await self.checkouts.write(self._begin, access, payment)
        if is_new:
            attempt = await self.settlement.charge(attempt, credential)
        else:
            attempt = await self._nudge(attempt)
        if attempt.state is State.CLOSED and attempt.ending:
            raise attempt.ending
        # Not the conversation's latest checkout: an old request gets its own receipt.
        return await self.checkouts.by_id(attempt.checkout_id, access)

    async def refuse_if_paid_by_another(self, access: Access, request_key: str) -> None:
        """For callers that expect the order again only if they repeat the request that paid."""

        def read(connection: Connection) -> None:
            status = records.get(connection, access).status
            if status is Status.COMPLETED and not attempts.for_request(connection, request_key):
                raise CheckoutLocked(status)

        await self.checkouts.db.read(read)

    async def refresh(self, access: Access) -> Checkout:
        """Ask the provider now, as when the buyer comes back from their bank."""
        if attempt := await self.checkouts.db.read(_open_attempt, access):
            await self._nudge(attempt)
        return await self.checkouts.get(access)

    async def challenge_secret(self, access: Access) -> str | None:
        """What the provider's script needs to show the bank's challenge. It is never stored."""
        attempt = await self.checkouts.db.read(_open_attempt, access)
        if not (attempt and attempt.state is State.CHALLENGED and attempt.provider_id):
            return None
        return (await self.settlement.provider.look_up(attempt.provider_id)).challenge_secret

    async def withdraw(self, access: Access) -> Checkout:
        """Take back a payment that waits for staff or the bank, and reopen the checkout."""

        def write(connection: Connection) -> Attempt:
            record = records.get(connection, access, lock=True)
            return self._withdraw(connection, record, cancels_checkout=False)

        attempt = await self.checkouts.db.write(write)
        await self.settlement.try_to_advance(attempt)
        return await self.checkouts.by_id(attempt.checkout_id, access)

    async def cancel(self, access: Access) -> Checkout:
        """Close a checkout for good, first taking back a payment that waits."""

        def write(connection: Connection) -> Attempt | None:
            record = records.get(connection, access, lock=True)
            if record.status in _WITHDRAWABLE:
                return self._withdraw(connection, record, cancels_checkout=True)
            self.checkouts.close(connection, record, access)
            return None

        if attempt := await self.checkouts.write(write):
            await self.settlement.try_to_advance(attempt)
        return await self.checkouts.get(access)

    async def attempt(self, attempt_id: str) -> Attempt:
        return await self.checkouts.db.read(attempts.get, attempt_id)

    def _begin(
        self, connection: Connection, access: Access, payment: Payment
    ) -> tuple[Attempt, bool]:
        record = records.get(connection, access, lock=True)
        if payment.request_key and (same := attempts.for_request(connection, payment.request_key)):
            return same, False
        if record.attempt_id:
            return attempts.get(connection, record.attempt_id), False
        # Whichever card was chosen earlier, this is the one that pays.
        record = replace(record, basket=replace(record.basket, instrument=payment.instrument))
        checkout = self.checkouts.view(connection, record, access)
        _check_payable(checkout, access, payment)
        client = access.client if record.owner == GUEST else None
        tries = attempts.count_for(connection, record.id)
        is_first_try = self._check_limits(connection, checkout, tries, client)
        attempt = Attempt(
            # Not random: after a restore, a retry reaches the provider under the same keys.
            id=f"attempt_{digest(record.token, tries)}",
            checkout_id=record.id,
            purchase=checkout.purchase,
            provider=self.settlement.provider.name,
            is_test=self.settlement.provider.is_test,
            created_at=self.checkouts.clock(),
            client=client,
            subscriber=record.subscriber,
            holds_through_challenge=is_first_try and _is_modest(checkout.quote),
        )
        self.settlement.ledger.begin(connection, record, attempt, payment.request_key)
        return attempt, True

    def _check_limits(
        self, connection: Connection, checkout: Checkout, tries: int, client: str | None
    ) -> bool:
        """Returns whether neither the checkout nor the guest has tried in vain lately."""
        since = self.checkouts.clock() - FAILURE_WINDOW_SECONDS
        on_checkout = tries and attempts.fruitless(connection, "checkout_id", checkout.id, since)
        by_guest = 0
        if client:
            attempts.lock_client(connection, client)
            held = attempts.units_held_by(connection, client)
            if held + checkout.quote.units > self.guest_held_units:
                raise TooMuchHeld(self.guest_held_units)
            by_guest = attempts.fruitless(connection, "client", client, since)
        if on_checkout >= FAILURES_PER_CHECKOUT or by_guest >= self.guest_failed_payments:
            raise TooManyTries
        return not (on_checkout or by_guest)

    def _withdraw(self, connection: Connection, record: Record, cancels_checkout: bool) -> Attempt:
        if record.status.is_open:
            raise NothingToWithdraw
        if record.status not in _WITHDRAWABLE or not record.attempt_id:
            raise CheckoutLocked(record.status)
        attempt = attempts.get(connection, record.attempt_id)
        if attempt.state is State.IN_REVIEW:
            self.settlement.ledger.review.withdraw(connection, attempt)
        attempt = replace(
            attempt, ending=NotCharged(Cause.WITHDRAWN), cancels_checkout=cancels_checkout
        )
        return self.settlement.ledger.start_void(connection, record, attempt)

    async def _nudge(self, attempt: Attempt) -> Attempt:
        # While it is authorizing, another request is at work and must not be cut short.
        if attempt.state in (State.UNKNOWN, State.CHALLENGED, State.VOIDING):
            return await self.settlement.try_to_advance(attempt)
        return attempt


def _open_attempt(connection: Connection, access: Access) -> Attempt | None:
    attempt_id = records.get(connection, access).attempt_id
    return attempts.get(connection, attempt_id) if attempt_id else None


def _is_modest(quote: Quote) -> bool:
    """Anyone can start a bank's challenge and leave it, so little is set aside for one."""
    is_limited = any(d.max_uses is not None or d.once_per_customer for d in quote.discounts)
    return quote.units <= CHALLENGE_HOLD_UNITS and not is_limited


def _check_payable(checkout: Checkout, access: Access, payment: Payment) -> None:
    if not checkout.status.is_open:
        raise CheckoutLocked(checkout.status)
    if checkout.problems and checkout.problems != (QuoteChanged(),):
        raise NotReady
    if access.by == "token":
        # The page's link already names the checkout, and its form must say what it showed.
        is_as_shown = payment.fingerprint == checkout.purchase.fingerprint
    else:
        is_as_shown = payment.fingerprint in (None, checkout.fingerprint)
    if checkout.problems or not is_as_shown or payment.total not in (None, checkout.quote.total):
        raise QuoteChanged
