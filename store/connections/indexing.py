"""From a connected shop's listings to the catalog that shoppers search."""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection, bindparam, update

from store.catalog.model import STANDARD_TAX
from store.catalog.tables import live_slot, stock, variants
from store.connections import repository
from store.connections.model import ListedVariant, Listing
from store.db.database import Database
from store.importing.ids import variant_title
from store.importing.slot import IdleSlot
from store.importing.stored import Assembled, VariantRow
from store.inventory.model import Figures

BATCH = 500

_SET_VARIANT = update(variants).where(
    variants.c.slot == live_slot, variants.c.id == bindparam("key")
)
_MARK_REPRICED = _SET_VARIANT.values(repriced=True).where(
    (variants.c.price != bindparam("new_price"))
    | variants.c.list_price.is_distinct_from(bindparam("new_list_price"))
)
_SET_COUNT = update(stock).where(stock.c.id == bindparam("key")).values(oversold=0)


def rebuild(db: Database, currency: str, clock: Callable[[], float]) -> None:
    """Blocks until it is done, while the shop sells from the catalog as it was."""
    slot, last_id = IdleSlot(db), ""
    slot.clear()
    while True:
        with db.engine.connect() as connection:
            batch = repository.listings_after(connection, last_id, BATCH)
        if not batch:
            break
        slot.add([(product, product.digests()) for product in map(_assembled, batch)])
        last_id = batch[-1].id
    # The counts were set as each listing arrived, and what has sold here since must stay sold.
    slot.go_live(currency, Figures(is_recount=False, clock=clock, carried_over=set()))


def set_prices(connection: Connection, listings: Sequence[Listing]) -> None:
    """Prices and stock figures change in place, with no need to build the index again."""
    rows = [
        {"key": v.id, "price": v.price, "list_price": v.list_price, "stock": v.stock}
        for listing in listings
        for v in listing.variants
    ]
    if rows:
        prices = [
            {"key": row["key"], "new_price": row["price"], "new_list_price": row["list_price"]}
            for row in rows
        ]
        connection.execute(_MARK_REPRICED, prices)
        connection.execute(_SET_VARIANT, rows)


def set_stock(connection: Connection, listings: Sequence[Listing], now: float) -> None:
    """The shop's figure replaces our count, even if unchanged: a sale may have been canceled."""
    figures = {_pool(v) or v.id: v.stock for listing in listings for v in listing.variants}
    rows = [
        {"key": key, "imported": count, "on_hand": count, "ceiling": count, "counted_at": now}
        for key, count in sorted(figures.items())
    ]
    if rows:
        connection.execute(_SET_COUNT, rows)


def _pool(variant: ListedVariant) -> str | None:
    return variant.pool and f"\t{variant.pool}"  # With a tab, which no variant's id can have.


def _assembled(listing: Listing) -> Assembled:
    return Assembled(
        id=listing.id,
        title=listing.title,
        description=listing.description,
        brand=listing.brand,
        categories=list(listing.categories),
        tags=list(listing.tags),
        url=listing.url,
        pictures=listing.pictures,
        attributes=listing.attributes,
        variants=[_row(listing, variant) for variant in listing.variants],
    )


def _row(listing: Listing, variant: ListedVariant) -> VariantRow:
    return VariantRow(
        id=variant.id,
        price=variant.price,
        list_price=variant.list_price,
        sale_price=None,
        sale_starts=None,
        sale_ends=None,
        stock=variant.stock,
        pool=_pool(variant),
        title=variant_title(listing.title, [value for _, value in variant.options]),
        options="\n".join(f"{name}\t{value}" for name, value in variant.options),
        image=variant.image,
        sku=variant.sku,
        barcode=variant.barcode,
        grams=0,
        ships=variant.ships,
        tax_class=STANDARD_TAX,
        mark="",
    )
