"""Carrying an attempt to its end, from wherever it was left. No transaction is open meanwhile."""

from contextlib import suppress
from dataclasses import dataclass

from opentelemetry import metrics

from store.checkout import repository as records
from store.checkout.model import Cause, NotCharged
from store.db import jobs
from store.db.database import Database
from store.db.jobs import GiveUp, Job
from store.ids import reference
from store.payments import repository as attempts
from store.payments.ledger import Ledger
from store.payments.model import RECHECK_SECONDS, TAKING_PAYMENTS, UNDECIDED, Attempt, State
from store.payments.provider import Funds, Outcome, OutcomeUnknown, Provider, Taken
from store.payments.sandbox import Sandbox
from store.payments.seller import Seller

CHALLENGE_SECONDS = 15 * 60

_ended = metrics.get_meter("shopkeeper").create_counter("shopkeeper.payments.ended")


@dataclass(frozen=True)
class Settlement:
    db: Database
    ledger: Ledger
    provider: Provider
    seller: Seller
    started_at: float

    async def charge(self, attempt: Attempt, credential: str) -> Attempt:
        """Authorize a new attempt, then take it as far as it will go."""
        quote = attempt.purchase.quote
        try:
            if outside_id := await self.seller.open_order(attempt):
                attempt = await self.db.write(self.ledger.opened, attempt, outside_id)
                if attempt.state is not State.AUTHORIZING:
                    return attempt
        except NotCharged as error:
            return await self._refused(attempt, error)
        if not quote.total:
            return await self._finish(attempt, Outcome(Funds.AUTHORIZED))
        checkout = reference(attempt.checkout_id)
        try:
            if not (taken := await self._taken_before_a_restore(attempt)):
                provider_id = await self.provider.prepare(
                    quote.total, quote.currency, attempt.reference, checkout, attempt.key("prepare")
                )
            elif (taken.label, taken.amount) == (attempt.reference, quote.total):
                provider_id = taken.id  # It cannot be authorized again, and shows as captured.
            else:
                return await self.db.write(self.ledger.sent_before, attempt, taken.label)
        except NotCharged as error:
            return await self._refused(attempt, error)
        except OutcomeUnknown as error:
            cause = f"Shoppers cannot pay. {error}. Check payment.secret_key and the network."
            await self.db.write(jobs.report, TAKING_PAYMENTS, TAKING_PAYMENTS, cause)
            # The provider never saw the credential, so no money can have moved.
            return await self._close(attempt, NotCharged())
        attempt = await self.db.write(self.ledger.prepared, attempt, provider_id)
        if attempt.state is not State.AUTHORIZING:
            return attempt
        try:
            outcome = await self.provider.authorize(
                provider_id, credential, attempt.purchase, attempt.key("authorize")
            )
        except OutcomeUnknown:
            return await self.db.write(self.ledger.undecided, attempt, State.UNKNOWN)
        if outcome.funds is Funds.UNPAID:
            return await self._close(attempt, NotCharged(outcome.cause))
        return await self._finish(attempt, outcome)

    async def try_to_advance(self, attempt: Attempt, *, is_checked: bool = False) -> Attempt:
        """For a request: if the provider fails, the attempt's job carries on."""
        with suppress(OutcomeUnknown, GiveUp):
            return await self._advance(attempt, is_checked=is_checked)
        return await self.db.read(attempts.get, attempt.id)

    async def run_job(self, job: Job) -> float | None:
        attempt = await self._advance(await self.db.read(attempts.get, job.key), job.failures)
        return RECHECK_SECONDS * 3 if attempt.state in UNDECIDED else None

    async def check_provider(self, job: Job) -> None:
        await self.provider.check()

    def provider_of(self, attempt: Attempt) -> Provider:
        if (attempt.provider, attempt.is_test) == (self.provider.name, self.provider.is_test):
            return self.provider
        if attempt.is_test:
            return Sandbox()  # Left over from a trial, so there is no money to account for.
        raise GiveUp(f"It was paid with live {attempt.provider} keys, which are not set up now.")

    async def _taken_before_a_restore(self, attempt: Attempt) -> Taken | None:
        """A restore needs a restart, so a checkout opened since then has lost no payment."""
        if await self.db.glance(records.opened_at, attempt.checkout_id) > self.started_at:
            return None
        return next(iter(await self.provider.taken_for(reference(attempt.checkout_id))), None)

    async def _refused(self, attempt: Attempt, error: NotCharged) -> Attempt:
        if error.cause is Cause.SENT_BEFORE:
            return await self.db.write(self.ledger.sent_before, attempt, attempt.reference)
        return await self._close(attempt, error)

    async def _finish(self, attempt: Attempt, outcome: Outcome) -> Attempt:
        attempt = await self._record(attempt, outcome)
        if attempt.state in UNDECIDED:
            return attempt
        return await self.try_to_advance(attempt, is_checked=True)

    async def _advance(
        self, attempt: Attempt, failures: int = 0, *, is_checked: bool = False
    ) -> Attempt:
        """`is_checked` says that the seller was asked about obstacles a moment ago."""
        if attempt.state in UNDECIDED:
            outcome = Outcome(Funds.UNPAID)
            if attempt.provider_id:
                outcome = await self.provider_of(attempt).look_up(attempt.provider_id)
            attempt, is_checked = await self._record(attempt, outcome), True
        if attempt.state is State.ORDERED:
            return await self._capture(attempt, failures, is_checked)
        if attempt.state is State.VOIDING:
            return await self._void(attempt, failures)
        return attempt

    async def _record(self, attempt: Attempt, outcome: Outcome) -> Attempt:
        is_overdue = self.ledger.clock() > attempt.created_at + CHALLENGE_SECONDS
        match outcome.funds:
            case Funds.CAPTURED:
                return await self.db.write(self.ledger.found_captured, attempt)
            case Funds.AUTHORIZED:
                if cause := await self.seller.obstacle(attempt):
                    return await self.db.write(self.ledger.abandon, attempt, NotCharged(cause))
                return await self.db.write(self.ledger.authorized, attempt)
            case Funds.PROCESSING:
                return await self.db.write(self.ledger.undecided, attempt, State.UNKNOWN)
            case Funds.CHALLENGED if not is_overdue:
                return await self.db.write(self.ledger.undecided, attempt, State.CHALLENGED)
            case _:
                # Unpaid now is not unpaid for good: a delayed authorization could still land.
                return await self.db.write(self.ledger.abandon, attempt, NotCharged(outcome.cause))

    async def _capture(self, attempt: Attempt, failures: int, is_checked: bool) -> Attempt:
        obstacle = None if is_checked else await self.seller.obstacle(attempt)
        if obstacle is Cause.SHOP_UNREACHABLE:
            raise OutcomeUnknown("Your shop has not said whether the goods are still there.")
        funds = Funds.CANCELED if obstacle else Funds.CAPTURED
        if attempt.provider_id and obstacle:
            # If an earlier capture went through unheard, this says so, and the order stands.
            key = attempt.key("void", failures)
            funds = (await self.provider_of(attempt).void(attempt.provider_id, key)).funds
        elif attempt.provider_id:
            key = attempt.key("capture", failures)
            funds = (await self.provider_of(attempt).capture(attempt.provider_id, key)).funds
        if funds not in (Funds.CAPTURED, Funds.CANCELED, Funds.UNPAID):
            raise OutcomeUnknown("The provider has not captured the payment yet.")
        state = State.CAPTURED if funds is Funds.CAPTURED else State.CAPTURE_FAILED
        _ended.add(1, {"state": state.value})
        return await self.db.write(self.ledger.capture_ended, attempt, state)

    async def _void(self, attempt: Attempt, failures: int) -> Attempt:
        if attempt.provider_id:
            key = attempt.key("void", failures)
            funds = (await self.provider_of(attempt).void(attempt.provider_id, key)).funds
            if funds is Funds.CAPTURED:
                return await self.db.write(self.ledger.found_captured, attempt)
            if funds is not Funds.CANCELED:
                raise OutcomeUnknown("The provider has not canceled the payment yet.")
        return await self._close(attempt, None)

    async def _close(self, attempt: Attempt, declined: NotCharged | None) -> Attempt:
        _ended.add(1, {"state": State.CLOSED.value})
        attempt = await self.db.write(self.ledger.closed, attempt, declined)
        if attempt.state is State.CLOSED:
            await self.seller.release(attempt)
        return attempt
