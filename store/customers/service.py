"""A person's requests about their data. They are known by their email address."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json
from sqlalchemy import Connection, select

from store.addresses import is_email
from store.aftersale import repository as inbox
from store.approvals.tables import tickets
from store.conversations.tables import turns
from store.customers import erasing
from store.customers.finding import Found, find, find_copies
from store.customers.mentions import Mentions
from store.db import audit
from store.db.database import Database
from store.errors import Conflict, InvalidInput, NotFound
from store.ids import digest, reference
from store.orders.model import Order

_ORDER = TypeAdapter(Order)
# The rest are keys, or say nothing of the person.
_EXPORTED = {"is_test", "buyer", "consent", "recipient", "delivery", "note", "quote", "events"}


@dataclass(frozen=True, slots=True)
class Holdings:
    orders: tuple[str, ...]  # References.
    checkouts: int
    conversations: int
    inbox_threads: int
    mentions: int  # Orders, conversations and threads that are not known to be theirs.
    unfinished: tuple[str, ...]  # Why they cannot be erased yet.

    @property
    def fingerprint(self) -> str:
        return digest(self)


@dataclass(frozen=True)
class Customers:
    """The audit trail says who exported or erased, and never whom."""

    db: Database
    clock: Callable[[], float]
    mail_folder: Path

    async def holdings(self, email: str) -> Holdings:
        return _holdings(*await self._find(_person(email)))

    async def export(self, email: str, staff: str) -> bytes:
        """JSON, of the person's own records only, with no link or key."""
        person = _person(email)
        own, _ = await self._find(person)
        document = await self.db.read(_document, person.email, own)
        await self.db.write(self._audit, staff, "customer_exported", own)
        return to_json(document, indent=2) + b"\n"

    async def erase(self, email: str, staff: str, *, seen: str | None = None) -> Holdings:
        """Returns what there was. `seen` is the fingerprint of the holdings as shown."""
        person = _person(email)
        own, others = await self._find(person)
        held = _holdings(own, others)
        if seen not in (None, held.fingerprint):
            raise Conflict("Nothing was erased, as the records have changed. Look again.")
        if held.unfinished:
            raise Conflict(" ".join(("Nothing was erased.", *held.unfinished)))
        copies = await self.db.read(find_copies, person, own, others)

        def write(connection: Connection) -> None:
            erasing.erase(connection, person, own, others)
            erasing.forget_copies(connection, copies)
            self._audit(connection, staff, "customer_erased", own)

        # Files go first: once the records are blank, nothing leads to them.
        await asyncio.to_thread(self._delete_mail, person, own.references)
        await self.db.write(write)
        # The search held no lock, so a request may have copied the records before they were blank.
        if late := await self.db.read(find_copies, person, own, others):
            await self.db.write(erasing.forget_copies, late)
        return held

    async def _find(self, person: Mentions) -> tuple[Found, Found]:
        own, others = await self.db.read(find, person)
        if not (own or others):
            raise NotFound("The shop holds nothing under that email address.")
        return own, others

    def _audit(self, connection: Connection, staff: str, action: str, own: Found) -> None:
        for subject in [order.reference for order in own.orders] or ["customers"]:
            audit.record(connection, self.clock(), staff, action, subject)

    def _delete_mail(self, person: Mentions, references: Collection[str]) -> None:
        for file in self.mail_folder.glob("*.eml"):
            with suppress(FileNotFoundError):
                if file.name.startswith(tuple(references)) or person.is_in_mail(file):
                    file.unlink()


def _person(email: str) -> Mentions:
    if not is_email(email := email.strip()):
        raise InvalidInput("Give a whole email address, as in mira@example.com.")
    return Mentions(email)


def _holdings(own: Found, others: Found) -> Holdings:
    return Holdings(
        tuple(order.reference for order in own.orders),
        len(own.checkouts),
        len(own.conversations),
        len(own.threads),
        len(others.orders) + len(others.conversations) + len(others.threads),
        tuple(erasing.unfinished(own)),
    )


def _document(connection: Connection, email: str, own: Found) -> dict[str, Any]:
    decisions = select(*tickets.c["reference", "status", "reason", "next_action"]).where(
        tickets.c.attempt_id.in_([attempt.id for attempt in own.attempts])
    )
    threads = (inbox.thread(connection, "id", key) for key in sorted(own.threads))
    return {
        "email": email,
        "orders": [
            {
                "reference": order.reference,
                "placed": _time(order.created_at),
                "status": order.status,
            }
            | _ORDER.dump_python(order, mode="json", include=_EXPORTED)
            for order in own.orders
        ],
        "checkouts": [{"status": r.status, "basket": r.basket} for r in own.checkouts],
        "payments": [
            {
                "reference": attempt.reference,
                "at": _time(attempt.created_at),
                "state": attempt.state,
                "provider_id": attempt.provider_id,
                "amount": attempt.purchase.quote.total,
                "currency": attempt.purchase.quote.currency,
            }
            for attempt in own.attempts
        ],
        "approvals": [dict(row) for row in connection.execute(decisions).mappings()],
        "conversations": {
            reference(key): _turns(connection, key) for key in sorted(own.conversations)
        },
        "inbox": [
            [
                {"at": _time(said.at), "from": "shop" if said.staff else "you", "text": said.text}
                for said in thread.messages
            ]
            for thread in threads
            if thread
        ],
    }


def _turns(connection: Connection, conversation_id: str) -> list[dict[str, str]]:
    query = select(*turns.c["at", "heard", "said"]).order_by(turns.c.at)
    rows = connection.execute(query.where(turns.c.conversation_id == conversation_id))
    return [{"at": _time(row.at), "you": row.heard, "shop": row.said} for row in rows]


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
