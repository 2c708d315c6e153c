"""nDCG@10 on real shoppers' queries, against plain BM25. docs/search.md has the method.

python -m bench.catalog.ranking train.csv.zip [--terms a-l] [--sample N]
"""

import argparse
import csv
import heapq
import io
import random
import re
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from math import log, log2
from pathlib import Path
from statistics import fmean, stdev

import Stemmer

from store.catalog.model import Search
from store.catalog.search.finder import CatalogSearch
from store.db.database import Database
from store.db.schema import migrate
from store.importing import import_catalog

DEPTH = 10
K1, B = 1.2, 0.75

Ratings = dict[str, dict[str, float]]  # By search term and product, from 1 to 3.


def read(path: Path) -> tuple[dict[str, str], Ratings]:
    """With new ids at random: ties go by id, and the file's own could favour rated products."""
    with zipfile.ZipFile(path) as archive, archive.open("train.csv") as file:
        rows = list(csv.DictReader(io.TextIOWrapper(file, "latin-1")))
    titles = {row["product_uid"]: row["product_title"] for row in rows}
    order = random.Random(1).sample(sorted(titles), len(titles))
    ids = {product: f"product{place:05}" for place, product in enumerate(order)}
    ratings: Ratings = defaultdict(dict)
    for row in rows:
        ratings[row["search_term"]][ids[row["product_uid"]]] = float(row["relevance"])
    return {ids[product]: titles[product] for product in order}, ratings


def ndcg(found: Iterable[str], rated: dict[str, float]) -> float:
    """A product that nobody rated for the term counts as irrelevant, which is a rating of 1."""

    def gain(ratings: Iterable[float]) -> float:
        return sum((2 ** (r - 1) - 1) / log2(place) for place, r in enumerate(ratings, 2))

    best = gain(sorted(rated.values(), reverse=True)[:DEPTH])
    return gain(rated.get(product, 1) for product in found) / best


class Bm25:
    """Lucene's formula, over runs of letters and digits. Any word of the query may match."""

    def __init__(self, titles: dict[str, str], stem: Callable[[str], str] = str) -> None:
        self._stem = cache(stem)
        counted = {product: Counter(self._words(title)) for product, title in titles.items()}
        usual = fmean(counts.total() for counts in counted.values())
        self._size = len(titles)
        self._weights: dict[str, dict[str, float]] = defaultdict(dict)
        for product, counts in counted.items():
            damping = K1 * (1 - B + B * counts.total() / usual)
            for word, count in counts.items():
                self._weights[word][product] = count / (count + damping)

    def find(self, text: str) -> list[str]:
        scores: dict[str, float] = defaultdict(float)
        for word in dict.fromkeys(self._words(text)):
            having = self._weights[word]
            rarity = log(1 + (self._size - len(having) + 0.5) / (len(having) + 0.5))
            for product, weight in having.items():
                scores[product] += rarity * weight
        return heapq.nlargest(DEPTH, sorted(scores), key=scores.__getitem__)

    def _words(self, text: str) -> list[str]:
        return [self._stem(word) for word in re.findall("[a-z0-9]+", text.lower())]


def import_titles(titles: dict[str, str], folder: Path) -> Database:
    with (folder / "catalog.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ([product, title, "1.00"] for product, title in titles.items())
        csv.writer(file).writerows([["id", "name", "price"], *rows])
    db = Database(f"sqlite:///{folder}/shop.db")
    migrate(db)
    import_catalog(db, folder / "catalog.csv", currency="USD")
    return db


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="Home Depot's train.csv.zip")
    parser.add_argument("--terms", default="a-l", choices=["a-l", "m-z"], help="tune on a-l only")
    parser.add_argument("--sample", type=int, help="this many of the terms")
    options = parser.parse_args()
    titles, ratings = read(options.train)
    first, last = options.terms.split("-")
    terms = [t for t in sorted(ratings) if first <= t[0].lower() <= last]
    terms = [term for term in terms if max(ratings[term].values()) > 1]
    terms = random.Random(1).sample(terms, options.sample or len(terms))

    def scores(find: Callable[[str], Iterable[str]]) -> list[float]:
        return [ndcg(find(term), ratings[term]) for term in terms]

    with tempfile.TemporaryDirectory() as folder:
        db, catalog = import_titles(titles, Path(folder)), CatalogSearch()
        with db.engine.connect() as conn:
            ours = scores(
                lambda term: [
                    p.id for p in catalog.find(conn, Search(term, limit=DEPTH), 0).products
                ]
            )
        db.close()
    print(f"{len(terms):,} terms, {len(titles):,} titles. Shopkeeper: {fmean(ours):.4f}")
    for name, stem in (("BM25", str), ("BM25 with stems", Stemmer.Stemmer("en").stemWord)):
        theirs = scores(Bm25(titles, stem).find)
        error = stdev(a - b for a, b in zip(ours, theirs, strict=True)) / len(terms) ** 0.5
        lead, margin = fmean(ours) / fmean(theirs) - 1, 1.96 * error / fmean(theirs)
        print(f"{name}: {fmean(theirs):.4f}. Shopkeeper is {lead:+.1%} (±{margin:.1%})")


if __name__ == "__main__":
    main()
