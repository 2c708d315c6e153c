"""Time an import, a second import and searches on a large generated catalog.

python -m bench.catalog.scale GROCERIES.csv [--variants N] [--database-url URL]
"""

import argparse
import resource
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench.catalog.files import shopper_queries, write_catalog
from bench.catalog.relevance import found_in_top_five
from store.catalog.model import Search
from store.catalog.search.finder import CatalogSearch
from store.db.database import Database
from store.db.schema import migrate
from store.importing import import_catalog


def time_import(db: Database, path: Path, label: str) -> None:
    started, cpu = time.perf_counter(), time.process_time()
    report = import_catalog(db, path, currency="USD")
    print(
        f"{label}: {report.variants:,} variants of {report.products:,} products in "
        f"{time.perf_counter() - started:.1f} s ({time.process_time() - cpu:.1f} s CPU), "
        f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
    )


def time_searches(db: Database, titles: list[str]) -> None:
    queries = shopper_queries(titles)
    kinds = {kind: [Search(text) for text in texts] for kind, texts in queries.items()}
    kinds["one word, under $5"] = [Search(text, max_price=500) for text in queries["one word"]]
    kinds["browse"] = [Search(offset=page * 6) for page in range(20)]
    catalog = CatalogSearch()
    timings: dict[str, list[float]] = {}
    with db.engine.connect() as conn:
        for kind, searches in kinds.items():
            timings[kind] = []
            for search in searches:
                started = time.perf_counter()
                catalog.find(conn, search, time.time())
                timings[kind].append((time.perf_counter() - started) * 1000)
    timings["all"] = [ms for taken in timings.values() for ms in taken]
    for kind, taken in timings.items():
        cuts = statistics.quantiles(taken, n=20)
        print(f"search, {kind}: p50 {cuts[9]:.1f} ms, p95 {cuts[18]:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groceries", type=Path, help="the Complete Journey product list")
    parser.add_argument("--variants", type=int, default=100_000)
    parser.add_argument("--per-product", type=int, default=3, choices=range(1, 5))
    parser.add_argument("--database-url", help="an empty database; a temporary SQLite by default")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "catalog.csv")
        # In another process, so that the generator's memory is not counted.
        with ProcessPoolExecutor(1) as pool:
            arguments = options.groceries, path, options.variants, options.per_product
            titles = pool.submit(write_catalog, *arguments).result()
        db = Database(options.database_url or f"sqlite:///{folder}/shop.db")
        migrate(db)
        time_import(db, path, "import")
        time_searches(db, titles)
        print("in the top five: {:.1%}, with a typo {:.1%}".format(*found_in_top_five(db)))
        time_import(db, path, "second import")
        db.close()


if __name__ == "__main__":
    main()
