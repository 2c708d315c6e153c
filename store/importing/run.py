"""The steps of an import: read, compare, fill the idle slot, switch."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from sqlalchemy import func, select

from store.catalog.repository import catalog_currency
from store.catalog.tables import live_slot, products, variants
from store.db.database import Database
from store.errors import Conflict, InvalidInput, SetupError
from store.importing.assemble import Assembler, Built
from store.importing.formats import shopify
from store.importing.numbers import NumberStyle
from store.importing.report import MAX_EXAMPLES, ImportReport, PriceChange, Progress
from store.importing.scratch import Scratch
from store.importing.slot import IdleSlot
from store.importing.source import Source, open_source
from store.importing.stock import StockReader
from store.importing.stored import Assembled, live_product, live_products
from store.inventory.model import Figures
from store.inventory.repository import all_counts
from store.money import is_currency

BATCH = 2000
DEFAULT_CURRENCY = "USD"

Digested = tuple[Assembled, list[int]]


def run(
    db: Database,
    path: Path,
    *,
    currency: str | None,
    language: str | None,
    encoding: str,
    columns: Mapping[str, str],
    dry_run: bool,
    is_update: bool,
    figures: Figures,
    may_retire: Callable[[int, int], bool],
    progress: Progress,
) -> ImportReport:
    with closing(Scratch()) as scratch:
        with open_source(path, encoding, columns, is_update) as source:
            numbers = NumberStyle(source.decimal_mark)
            rows = _read(source, scratch, numbers, progress)
        # From here on, the live catalog cannot change without this import being stopped.
        slot = None if dry_run else IdleSlot(db, language)
        named = _shop_currency(db, currency) or numbers.currency()
        currency = named or DEFAULT_CURRENCY
        report = ImportReport(source.format, currency, dry_run, notes=list(source.notes))
        if not named:
            report.notes.append(
                f"Neither shop.toml nor the file names a currency, so it is {currency}."
            )
        if source.format == shopify.NAME:
            report.notes.append(shopify.TERMS)
        before = _copy_live_variants(db, scratch)
        with db.engine.connect() as conn:
            stock = StockReader(all_counts(conn), figures, report)
        if slot:
            slot.clear()
        assembler = Assembler(numbers, stock, report, partial(live_product, db), is_update)
        for batch in _batches(_products(db, scratch, assembler)):
            scratch.keep(row.id for product, _ in batch for row in product.variants)
            if slot:
                slot.add(batch)
            done = (report.variants + len(report.skipped)) / max(rows, 1)
            progress("Checking" if dry_run else "Storing", done)
        report.retired = before - (report.variants - report.added) - report.kept
        report.retired_examples = scratch.retired(MAX_EXAMPLES) if report.retired else []
    report.skipped = sorted(set(report.skipped))
    # An update may do no more than take items off sale, or describe a product anew.
    has_effect = is_update and report.kept and (report.retired or len(report.skipped) < rows)
    if not (report.variants or has_effect):
        reasons = "".join(f"\n  Row {s.row}: {s.reason}" for s in report.skipped[:MAX_EXAMPLES])
        raise InvalidInput(f"Nothing in {path.name} can be sold, so nothing was changed.{reasons}")
    if slot:
        if report.retired * 2 > before and not may_retire(report.retired, before):
            raise Conflict(
                f"{path.name} would retire {report.retired:,} of the {before:,} variants on sale, "
                "so nothing was changed. If it is your whole catalog, import it with --yes."
            )
        slot.go_live(currency, figures)
    return report


def _read(source: Source, scratch: Scratch, numbers: NumberStyle, progress: Progress) -> int:
    rows = 0
    while entries := list(islice(source.entries, BATCH)):
        for entry in entries:
            numbers.observe(entry.price, entry.currency)
            for other in filter(None, (entry.sale_price, entry.list_price)):
                numbers.observe(other)
        scratch.add(entries)
        rows += len(entries)
        progress("Reading", source.share_read())
    return rows


def _shop_currency(db: Database, setting: str | None) -> str | None:
    with db.engine.connect() as conn:
        stored = catalog_currency(conn)
    if setting and not is_currency(setting):
        raise SetupError(f'currency: "{setting}" is not a code such as USD or EUR.')
    if setting and stored and setting != stored:
        raise SetupError(
            f"The catalog is priced in {stored}, but currency is set to {setting}. "
            f"Set it to {stored}, or sell in {setting} from a new database. After a trial, "
            "stop the shop, delete its data folder (shop-data) and import again."
        )
    return setting or stored


def _copy_live_variants(db: Database, scratch: Scratch) -> int:
    price = func.coalesce(variants.c.sale_price, variants.c.price)
    page = (
        select(
            variants.c.id,
            variants.c.mark,
            price,
            variants.c.digest,
            variants.c.stock,
            variants.c.pool,
            products.c.id,
            variants.c.sku,
            variants.c.title,
        )
        .join_from(variants, products, products.c.number == variants.c.product_number)
        .where(variants.c.slot == live_slot)
        .execution_options(yield_per=BATCH)
    )
    count = 0
    with db.engine.connect() as conn:
        for rows in conn.execute(page).partitions():
            scratch.add_previous(rows)
            count += len(rows)
    return count


def _products(db: Database, scratch: Scratch, assembler: Assembler) -> Iterator[Digested]:
    """Those in the file, and for an update, all the others as they are."""
    report, is_update = assembler.report, assembler.is_update
    for product_id, rows in scratch.by_product(is_update):
        product, built = assembler.product(product_id, rows)
        if is_update:
            scratch.is_new_product(product_id)
        if product:
            digests = product.digests()
            _compare(product, digests, built, report)
            yield product, digests
    for product in live_products(db) if is_update else ():
        if scratch.is_new_product(product.id):
            report.kept += len(product.variants)
            for row in product.variants:
                assembler.stock.leave(row.pool or row.id)
            yield product, product.digests()


def _batches(products: Iterator[Digested]) -> Iterator[list[Digested]]:
    batch: list[Digested] = []
    size = 0
    for product, digests in products:
        batch.append((product, digests))
        size += len(digests)
        if size >= BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _compare(product: Assembled, digests: list[int], built: Built, report: ImportReport) -> None:
    report.products += bool(built)
    report.variants += len(built)
    for row, digest in zip(product.variants, digests, strict=True):
        if row.id not in built:
            report.kept += 1
            continue
        staged = built[row.id][1]
        price = row.sale_price or row.price
        if staged.old_price is None:
            report.added += 1
            if report.added <= MAX_EXAMPLES:
                report.added_examples.append(row.id)
        elif staged.old_price != price:
            report.changed += 1
            report.repriced += 1
            if report.repriced <= MAX_EXAMPLES:
                report.repriced_examples.append(PriceChange(row.id, staged.old_price, price))
        elif staged.old_digest != digest:
            report.changed += 1
