"""Runs of words that many descriptions share, such as a note on delivery pasted into each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from sqlalchemy import Connection, func, select

from store.catalog.tables import SLOT_SIZE, catalog, products
from store.db.database import Database

RUN = 6  # Words.
SAMPLE = 200
READ_WORDS = 160  # A short view never reaches further.
LEAST_PRODUCTS = 5
LEAST_SHARE = 0.15

Run = tuple[str, ...]

_LIVE = select(*catalog.c["slot", "generation"])


class Boilerplate:
    """Learnt from a sample, once for each import."""

    def __init__(self) -> None:
        self._learnt: tuple[int, Mapping[Run, int]] | None = None

    async def strip(self, db: Database, descriptions: Sequence[str]) -> list[str]:
        """An ellipsis marks a cut after the start, so that no list looks whole."""
        slot, generation = await db.glance(lambda connection: connection.execute(_LIVE).one())
        if not (learnt := self._learnt) or learnt[0] != generation:
            shared = await db.read(lambda connection: _shared_runs(_sample(connection, slot)))
            learnt = self._learnt = generation, shared
        return [_without(learnt[1], text) for text in descriptions]


def _sample(connection: Connection, slot: int) -> Sequence[str]:
    first, number = slot * SLOT_SIZE, products.c.number
    in_slot = number.between(first, first + SLOT_SIZE - 1)
    last = connection.scalar(select(func.max(number)).where(in_slot)) or first
    spread = list(range(first, last + 1, (last - first) // SAMPLE + 1))
    return connection.scalars(select(products.c.description).where(number.in_(spread))).all()


def _runs(words: Sequence[str]) -> Iterator[Run]:
    return zip(*(words[start:READ_WORDS] for start in range(RUN)), strict=False)


def _shared_runs(descriptions: Sequence[str]) -> dict[Run, int]:
    counts = Counter(run for text in descriptions for run in set(_runs(text.split())))
    least = max(LEAST_PRODUCTS, LEAST_SHARE * len(descriptions))
    return {run: count for run, count in counts.items() if count >= least}


def _without(shared: Mapping[Run, int], text: str) -> str:
    words = text.split()
    if not shared:
        return " ".join(words)
    counts = [shared.get(run, 0) for run in _runs(words)]
    # A common first word after it, such as "The", makes a run that is far rarer than those before.
    starts = (at for at, n in enumerate(counts) if 2 * n > max(counts[max(0, at - RUN) : at + RUN]))
    cut = {place for start in starts for place in range(start, start + RUN)}
    pieces = groupby(enumerate(words), key=lambda word: word[0] in cut)
    kept = ("…" if is_cut else " ".join(word for _, word in piece) for is_cut, piece in pieces)
    return " ".join(kept).removeprefix("…").lstrip()
