"""The catalog that the benchmarks of each interface sell. A database keeps it for the next one.

python -m bench.catalog.stocking --database-url URL --products N
"""

import argparse
import time
from contextlib import closing
from pathlib import Path

from bench.harness import scratch_folder
from store.catalog.repository import catalog_currency, variants_by_id
from store.importing import import_catalog
from store.opening import open_database
from store.settings.model import StoreSettings

DEAR = "gold"  # Costs $9,000.
KINDS = ("cookies", "green tea", "soap", "rice", "jam")
ABOUT = "Made in small batches and packed by hand. Keep it somewhere cool and dry."


def add_options(parser: argparse.ArgumentParser, products: int, runs: int | None = None) -> None:
    parser.add_argument(
        "--database-url",
        default="sqlite:///shop.db",
        help="empty, or stocked by an earlier benchmark; default: a temporary SQLite",
    )
    parser.add_argument("--products", type=int, default=products)
    if runs:
        parser.add_argument("--runs", type=int, default=runs, help="times to do each thing")


def stock(database_url: str, products: int) -> None:
    """Run in a scratch folder. The ids go from item-0 up."""
    last, beyond = f"item-{products - 1}", f"item-{products}"
    with closing(open_database(StoreSettings(database_url=database_url))) as db:
        with db.engine.connect() as connection:
            if catalog_currency(connection):
                if set(variants_by_id(connection, [last, beyond], time.time())) != {last}:
                    raise SystemExit("That database has another catalog. Check --products.")
                return
        started, path = time.perf_counter(), Path("catalog.csv")
        with path.open("w") as file:
            file.write(f"id,title,price,stock,category,description\n{DEAR},Gold,9000,900000,,\n")
            file.writelines(
                f"item-{n},House {KINDS[n % 5]} no. {n},{30 + n % 9}.50,900000,Aisle {n % 40},"
                f"{ABOUT}\n"
                for n in range(products)
            )
        import_catalog(db, path, currency="USD")
    print(f"Imported {products:,} products in {time.perf_counter() - started:.0f} s.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, products=1_000_000)
    given = parser.parse_args()
    with scratch_folder():
        stock(given.database_url, given.products)


if __name__ == "__main__":
    main()
