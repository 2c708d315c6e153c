"""Write the search index, during an import or afresh from the stored products."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import groupby, islice

import Stemmer
from pyroaring import BitMap
from sqlalchemy import Connection, delete, insert, select, update

from store.catalog.repository import pairs
from store.catalog.search import terms
from store.catalog.search.language import language_of
from store.catalog.search.terms import ProductText, product_words, searched_text
from store.catalog.tables import (
    SLOT_SIZE,
    catalog,
    live_slot,
    postings,
    products,
    variants,
    vocabularies,
)
from store.db.database import Database

MAX_VOCABULARY = 200_000
# These bound the memory. A term gets one row each time that they are reached.
MAX_HELD_TERMS = 50_000
MAX_HELD_ENTRIES = 5_000_000
MAX_RECENT_ENTRIES = 300_000
ROWS_PER_TRANSACTION = 2000
PRODUCTS_PER_READ = 1000

# An index made under other rules would miss words.
RULES = f"{terms.VERSION} {Stemmer.version()}"

Transaction = Callable[[], AbstractContextManager[Connection]]


class IndexWriter:
    """Nothing reads what this writes until `publish`, so it holds no lock meanwhile."""

    def __init__(self, transaction: Transaction, slot: int, language: str) -> None:
        self.build = secrets.randbits(62)
        self._transaction = transaction
        self._slot = slot
        self._language = language_of(language)
        # Lists by prefix and word are quick to add to, and bitmaps by term are small.
        self._recent: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._held: dict[str, BitMap] = defaultdict(BitMap)
        self._recent_entries = self._held_entries = 0
        self._vocabulary: Counter[str] = Counter()

    def add(self, number: int, product: ProductText) -> None:
        for prefix, words in product_words(product, self._language).items():
            recent = self._recent[prefix]
            for word in words:
                recent[word].append(number)
            self._recent_entries += len(words)
        if self._recent_entries > MAX_RECENT_ENTRIES:
            self._hold_recent()
            if len(self._held) > MAX_HELD_TERMS or self._held_entries > MAX_HELD_ENTRIES:
                self.flush()

    def flush(self) -> None:
        self._hold_recent()
        rows = map(self._row, sorted(self._held))
        while batch := list(islice(rows, ROWS_PER_TRANSACTION)):
            with self._transaction() as conn:
                conn.execute(insert(postings), batch)
        self._held_entries = 0

    def publish(self, conn: Connection) -> None:
        """Make this the slot's index. Call `flush` first."""
        by_frequency = sorted(self._vocabulary, key=lambda word: (-self._vocabulary[word], word))
        conn.execute(delete(vocabularies).where(vocabularies.c.slot == self._slot))
        conn.execute(
            insert(vocabularies).values(
                slot=self._slot,
                words=" ".join(by_frequency),
                build=self.build,
                language=self._language.code,
                rules=RULES,
            )
        )

    def _hold_recent(self) -> None:
        for word, numbers in self._recent[terms.ANYWHERE].items():
            has_room = len(self._vocabulary) < MAX_VOCABULARY or word in self._vocabulary
            if has_room and not word[0].isdigit():
                self._vocabulary[word] += len(numbers)
        for prefix, recent in self._recent.items():
            for word, numbers in recent.items():
                self._held[prefix + self._language.stem(word)].update(numbers)
        self._recent.clear()
        self._held_entries += self._recent_entries
        self._recent_entries = 0

    def _row(self, term: str) -> dict[str, object]:
        numbers = self._held.pop(term)
        numbers.run_optimize()
        return {
            "slot": self._slot,
            "build": self.build,
            "term": term,
            "numbers": numbers.serialize(),
        }


def indexed_language(conn: Connection) -> str | None:
    live = select(vocabularies.c.language).where(vocabularies.c.slot == live_slot)
    language: str | None = conn.scalar(live)
    return language


def ensure_indexed(db: Database, language: str) -> None:
    """Index the live catalog again if that was done in another language or by other rules.

    Workers that start together may each build an index. The first to finish publishes its own,
    and the rest drop theirs. One that is killed changes nothing. A shop with no catalog gets an
    empty index, which tells its first import the language.
    """
    state = select(
        catalog.c.slot,
        catalog.c.generation,
        vocabularies.c.build,
        vocabularies.c.language,
        vocabularies.c.rules,
    ).outerjoin(vocabularies, vocabularies.c.slot == catalog.c.slot)
    while True:
        with db.engine.connect() as conn:
            live = conn.execute(state).one()
        if (live.language, live.rules) == (language, RULES):
            return
        writer = IndexWriter(db.transaction, live.slot, language)
        for number, product in _stored(db, live.slot):
            writer.add(number, product)
        writer.flush()
        with db.transaction() as conn:
            unchanged = update(catalog).where(catalog.c.generation == live.generation)
            if conn.execute(unchanged.values(generation=live.generation + 1)).rowcount:
                writer.publish(conn)
                # A search that is under way still reads the index that this one replaces.
                unused = delete(postings).where(
                    postings.c.build.not_in([writer.build, live.build or 0])
                )
            else:
                unused = delete(postings).where(postings.c.build == writer.build)
            conn.execute(unused.where(postings.c.slot == live.slot))


def _stored(db: Database, slot: int) -> Iterator[tuple[int, ProductText]]:
    after, last = slot * SLOT_SIZE - 1, (slot + 1) * SLOT_SIZE - 1
    while True:
        page = select(products).where(products.c.number > after, products.c.number <= last)
        with db.engine.connect() as conn:
            rows = conn.execute(page.order_by(products.c.number).limit(PRODUCTS_PER_READ)).all()
            if not rows:
                return
            members = conn.execute(
                select(variants)
                .where(variants.c.product_number.between(after + 1, rows[-1].number))
                .order_by(variants.c.product_number)
            ).all()
        by_number = {row.number: row for row in rows}
        for number, own in groupby(members, lambda variant: variant.product_number):
            if row := by_number.get(number):
                categories, tags = row.categories.splitlines(), row.tags.splitlines()
                text = searched_text(row.description, pairs(row.attributes))
                yield (
                    number,
                    ProductText(row.title, row.brand, categories, tags, text, list(own)),
                )
        after = rows[-1].number
