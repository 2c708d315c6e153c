"""A return or an exchange as it stands, worked out from an order's events."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from store.orders.events import (
    Item,
    OrderEvent,
    Quantities,
    ReplacementSent,
    ReturnDecided,
    ReturnReceived,
    ReturnRefunded,
    ReturnRequested,
)


class ReturnState(StrEnum):
    REQUESTED = "requested"
    ACCEPTED = "accepted"
    DECLINED = "declined"
    RECEIVED = "received"
    REFUNDED = "refunded"
    EXCHANGED = "exchanged"


@dataclass(frozen=True, slots=True)
class Return:
    id: str
    at: float
    lines: Quantities  # Once it is received, only what arrived.
    reason: str
    replacements: Mapping[str, Item]  # By line id. Empty unless it is an exchange.
    state: ReturnState = ReturnState.REQUESTED

    @property
    def is_open(self) -> bool:
        return self.awaits_staff or self.state is ReturnState.ACCEPTED

    @property
    def awaits_staff(self) -> bool:
        return self.state in (ReturnState.REQUESTED, ReturnState.RECEIVED)


def returns_in(events: Iterable[OrderEvent]) -> list[Return]:
    found: dict[str, Return] = {}
    for event in events:
        match event:
            case ReturnRequested(at, name, lines, reason, replacements):
                found[name] = Return(name, at, lines, reason, replacements)
            case ReturnReceived(id=name, lines=lines):
                found[name] = replace(found[name], lines=lines, state=ReturnState.RECEIVED)
            case ReturnDecided(id=name) | ReturnRefunded(id=name) | ReplacementSent(id=name):
                state = ReturnState(event.kind.removeprefix("return_"))
                found[name] = replace(found[name], state=state)
    return list(found.values())
