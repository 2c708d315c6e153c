"""Ids and titles made from a product's own words, whatever the other rows and their order."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import blake2s
from itertools import islice, product

from store.catalog.search.words import fold
from store.importing.entry import Entry, Options

MAX_SLUG = 60
MAX_VARIANTS = 2048

_SEPARATORS = re.compile(r"[^\w.]+|_")
_MEANINGFUL_SIGNS = re.compile(r"[^\w\s.,'’&()-]")


def fingerprint(text: str, size: int) -> str:
    return blake2s(text.encode(), digest_size=size).hexdigest()


@lru_cache(maxsize=4096)
def slug(text: str) -> str:
    """Where the readable part loses something, as in "A+" and "A", a fingerprint follows."""
    folded = fold(text)
    readable = "-".join(_SEPARATORS.sub(" ", folded).split())
    if len(readable) > MAX_SLUG or not readable or _MEANINGFUL_SIGNS.search(folded):
        return f"{readable[:MAX_SLUG]}-{fingerprint(folded, 3)}".lstrip("-")
    return readable


def variant_id(product_id: str, options: Options) -> str:
    return ":".join([product_id, *(slug(value) for _, value in options)])


def each_choice(entry: Entry, choices: Sequence[tuple[str, Sequence[str]]]) -> Iterator[Entry]:
    """A row that leaves the buyer a choice is one variant for each, all from the same stock."""
    for chosen in islice(product(*(values for _, values in choices)), MAX_VARIANTS + 1):
        options = tuple(zip((name for name, _ in choices), chosen, strict=True))
        if left_open := tuple(option for option in options if option not in entry.options):
            yield entry._replace(id=variant_id(entry.id, left_open), options=options, pool=entry.id)
        else:
            yield entry


def sku_id(sku: str) -> str:
    return "-".join(sku.split())


def variant_title(title: str, option_values: Sequence[str]) -> str:
    if not option_values:
        return title
    padded = f" {re.sub(r'[,/()]', ' ', title.lower())} "
    if all(f" {value.lower()} " in padded for value in option_values):
        return title
    return f"{title} ({' / '.join(option_values)})"
