"""An order's events as staff read them: with who did each, and the decisions around them."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from store.approvals import repository as tickets
from store.approvals.model import Ticket
from store.checkout.tables import checkouts
from store.conversations.tables import conversations
from store.db import audit
from store.db.audit import Entry
from store.orders.events import OrderEvent
from store.orders.model import Order

# Format 0001 read the clock once for an event, and again for its audit entry.
_SAME_MOMENT_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Audited:
    action: str
    note: str


@dataclass(frozen=True, slots=True)
class Happening:
    at: float
    actor: str  # Empty for what the shop did by itself.
    what: OrderEvent | Audited


def of_order(connection: Connection, order: Order) -> list[Happening]:
    """Oldest first."""
    trail = audit.trail(connection, order.reference)
    ticket = tickets.find(connection, "reference", order.reference)
    found = [
        Happening(entry.at, _named(entry), Audited(entry.action, _note(entry, ticket)))
        for entry in trail
        if entry.action.startswith(("approval_", "job_", "customer_"))
    ]
    for event in order.events:
        alike = (entry for entry in trail if entry.action == event.kind)
        entry = min(alike, key=lambda entry: abs(entry.at - event.at), default=None)
        is_its_own = entry and abs(entry.at - event.at) < _SAME_MOMENT_SECONDS
        found.append(Happening(event.at, _named(entry) if entry and is_its_own else "", event))
    return sorted(found, key=lambda happening: happening.at)


def conversation_of(connection: Connection, order: Order) -> str | None:
    """The one that placed the order, unless it has been forgotten."""
    placed_in = select(checkouts.c.conversation).where(checkouts.c.id == order.checkout_id)
    query = select(conversations.c.id).where(conversations.c.id.in_(placed_in))
    found: str | None = connection.scalar(query)
    return found


def _note(entry: Entry, ticket: Ticket | None) -> str:
    if ticket and entry.action == f"approval_{ticket.status}":
        return ticket.reason
    return str(entry.detail.get("why", ""))


def _named(entry: Entry) -> str:
    return "" if entry.actor == audit.SHOP else entry.actor
