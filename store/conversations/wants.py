"""What shoppers asked for in vain. It is kept with its turn, and forgotten with it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from store.catalog.search.words import stems
from store.conversations.model import Want, WantKind
from store.conversations.tables import turns
from store.text import shorten

MOST_IN_A_TURN = 8
LENGTH = 120
LATEST_TURNS = 20_000


@dataclass(slots=True)
class Demand:
    """One want, as its latest shopper put it."""

    kind: WantKind
    text: str
    last_at: float
    last_conversation: str
    conversations: set[str] = field(default_factory=set)  # So that one shopper counts once.


def dump(wants: Iterable[Want]) -> str | None:
    rows = [(want.kind, shorten(" ".join(want.text.split()), LENGTH)) for want in wants]
    return json.dumps(rows[:MOST_IN_A_TURN]) if rows else None


def most_frequent(connection: Connection) -> list[Demand]:
    query = select(*turns.c["conversation_id", "at", "wants"]).where(turns.c.wants.is_not(None))
    found: dict[tuple[str, ...], Demand] = {}
    for row in connection.execute(query.order_by(turns.c.at.desc()).limit(LATEST_TURNS)):
        for kind, text in json.loads(row.wants):
            latest = Demand(kind, text, row.at, row.conversation_id)
            found.setdefault((kind, *stems(text)), latest).conversations.add(row.conversation_id)
    return sorted(found.values(), key=lambda demand: -len(demand.conversations))
