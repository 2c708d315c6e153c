"""Deciding tickets. Staff and the external system both end up in `_decide`."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from store.approvals import repository as tickets
from store.approvals.external import MAX_NOTE, ExternalDecider
from store.approvals.model import Decision, Ticket, Verdict
from store.approvals.review import ApprovalReview
from store.approvals.watcher import Watcher
from store.checkout.model import Cause, NotCharged
from store.db import audit, mail
from store.db.database import Database
from store.db.jobs import Job, TryLater
from store.db.mail import Mail
from store.errors import Conflict, InvalidInput, NotFound
from store.orders import repository as orders
from store.orders.model import Order
from store.payments import ledger
from store.payments.model import OPEN, Attempt, State
from store.payments.settlement import Settlement

NOT_APPROVED = "not_approved"  # A kind of email.

_EXPIRY = Decision(Verdict.EXPIRED, audit.SHOP)


@dataclass(frozen=True)
class Approvals:
    db: Database
    settlement: Settlement
    review: ApprovalReview
    external: ExternalDecider | None
    watcher: Watcher
    wait_seconds: float  # How long a blocking call waits for a decision.

    async def pending(self, most: int = 200) -> list[Ticket]:
        return await self.db.read(tickets.pending, most)

    async def not_approved(self, most: int, skipped: int = 0) -> list[Ticket]:
        return await self.db.read(tickets.not_approved, most, skipped)

    async def find(self, reference: str) -> Ticket | None:
        return await self.db.read(tickets.find, "reference", reference.upper())

    async def ticket(self, reference: str) -> Ticket:
        if ticket := await self.find(reference):
            return ticket
        raise NotFound(f"No order {reference} has needed approval.")

    async def order_of(self, ticket: Ticket) -> Order | None:
        if ticket.attempt.state in (*OPEN, State.CLOSED):
            return None
        return await self.db.read(orders.get, "id", ticket.attempt.order_id)

    async def decision_on(self, ticket: Ticket) -> Decision | None:
        for entry in await self.db.read(audit.trail, ticket.reference):
            if entry.action == f"approval_{ticket.status}":
                return Decision(ticket.status, entry.actor, ticket.reason, ticket.next_action)
        return None

    async def decide(self, reference: str, decision: Decision) -> Ticket:
        """Returns the ticket as it then stands. Of two decisions at once, the second is refused."""
        if self.external:
            raise Conflict("Orders are approved in the external system (APPROVAL_API_URL).")
        if decision.verdict is Verdict.CHANGES_REQUESTED and not decision.reason.strip():
            raise InvalidInput("Say what the shopper should change.")
        if max(len(decision.reason), len(decision.next_action)) > MAX_NOTE:
            raise InvalidInput(f"A note can have at most {MAX_NOTE} characters.")
        applied = await self._apply(await self.ticket(reference), decision)
        ticket = await self.ticket(reference)
        if applied is not decision:
            status = ticket.status.replace("_", " ")
            raise Conflict(f"Order {ticket.reference} is already settled: {status}.")
        return ticket

    async def hold_ended(self, attempt: Attempt, is_captured: bool) -> None:
        """The provider has let the money go, or someone took it there, so no decision is left."""
        decision = Decision(Verdict.APPROVED, "provider") if is_captured else _EXPIRY
        await self._apply(await self.ticket(attempt.reference), decision)

    async def run_job(self, job: Job) -> float | None:
        """Expire the ticket when its time is up, and until then poll the external system."""
        ticket = await self.db.read(tickets.find, "attempt_id", job.key)
        if ticket is None or ticket.status is not Verdict.PENDING:
            return None
        remaining = ticket.expires_at - self.settlement.ledger.clock()
        pause = min(remaining, self.external.poll_interval) if self.external else remaining
        try:
            decision = _EXPIRY if remaining <= 0 else await self._ask_outside(ticket)
        except TryLater as error:
            # The contract says to try again at the next interval, and expiry must not slip.
            error.seconds = pause
            raise
        if decision is None:
            return pause
        await self._apply(ticket, decision)
        return None

    async def _ask_outside(self, ticket: Ticket) -> Decision | None:
        if self.external and ticket.external_id:
            return await self.external.poll(ticket.external_id)
        if self.external:
            external_id = await self.external.submit(ticket)
            await self.db.write(tickets.set_external_id, ticket.attempt.id, external_id)
        return None

    async def _apply(self, ticket: Ticket, decision: Decision) -> Decision | None:
        """Returns the decision that took effect, or None if an earlier one stands."""
        attempt, applied = await self.db.write(self._decide, ticket, decision)
        if applied:
            await self.settlement.try_to_advance(attempt)
        return applied

    def _decide(
        self, connection: Connection, ticket: Ticket, decision: Decision
    ) -> tuple[Attempt, Decision | None]:
        books = self.settlement.ledger
        record, attempt = ledger.lock(connection, ticket.attempt)
        if attempt.state is not State.IN_REVIEW:
            return attempt, None
        if books.clock() >= ticket.expires_at:
            decision = _EXPIRY
        is_approved = decision.verdict is Verdict.APPROVED
        short = ledger.shortage(connection, attempt) if is_approved else None
        if short and not self.external:
            raise Conflict(
                f"There is no longer enough stock for order {ticket.reference}."
                " Correct the count, ask for changes or reject it."
            )
        self.review.close(connection, attempt, decision)
        if short or not is_approved:
            facts = {"attempt_id": attempt.id, "token": record.token}
            mail.queue(connection, Mail(NOT_APPROVED, facts, attempt.reference), books.clock())
        if short:
            attempt = replace(attempt, ending=NotCharged(short))
            return books.start_void(connection, record, attempt), decision
        if is_approved:
            return books.place_order(connection, record, attempt), decision
        reopens = decision.verdict is Verdict.CHANGES_REQUESTED
        # A reason for rejecting may be a suspicion of fraud, which stays with staff.
        note = (decision.reason, decision.next_action) if reopens else ()
        ending = NotCharged(Cause(f"approval_{decision.verdict}"), " ".join(filter(None, note)))
        attempt = replace(attempt, ending=ending, cancels_checkout=not reopens)
        if reopens:
            # The same order must not go straight back to staff on a second click.
            record = replace(record, shown={})
        return books.start_void(connection, record, attempt), decision
