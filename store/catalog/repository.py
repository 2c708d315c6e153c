"""Read what is for sale, with the price and stock of this moment."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal

from sqlalchemy import (
    BigInteger,
    Connection,
    and_,
    bindparam,
    case,
    func,
    select,
    union_all,
    update,
)

from store.catalog.model import ConsumerNotice, Product, Variant
from store.catalog.tables import catalog, live_slot, products, stock, variants

_now = bindparam("now", type_=BigInteger)
_on_sale = and_(variants.c.sale_starts <= _now, _now < variants.c.sale_ends)

current_price = case((_on_sale, variants.c.sale_price), else_=variants.c.price)
available = case((stock.c.id.is_(None), variants.c.stock), else_=stock.c.on_hand - stock.c.held)
stock_id = func.coalesce(variants.c.pool, variants.c.id)
variants_with_stock = variants.outerjoin(stock, stock.c.id == stock_id)

_VARIANTS = select(
    variants.c.id,
    products.c.id,
    variants.c.title,
    current_price,
    available,
    variants.c.options,
    func.coalesce(variants.c.list_price, variants.c.price),
    variants.c.image,
    variants.c.sku,
    variants.c.barcode,
    variants.c.grams,
    variants.c.ships,
    variants.c.tax_class,
    variants.c.most,
    variants.c.min_age,
    variants.c.downloads,
    variants.c.notices,
    variants.c.withheld_from_google,
    products.c.tags,
).select_from(variants_with_stock.join(products, products.c.number == variants.c.product_number))
_VARIANT_COLUMNS = len(_VARIANTS.selected_columns)
_PRODUCTS = _VARIANTS.add_columns(
    products.c.title,
    products.c.description,
    products.c.brand,
    products.c.category,
    products.c.url,
    products.c.pictures,
    products.c.attributes,
    products.c.number,
).order_by(variants.c.product_number, variants.c.position)

_ids: Any = bindparam("ids", expanding=True)
_is_asked_variant = and_(variants.c.slot == live_slot, variants.c.id.in_(_ids))
_VARIANTS_BY_ID = _VARIANTS.where(_is_asked_variant)
_PRODUCTS_BY_NUMBER = _PRODUCTS.where(variants.c.product_number.in_(_ids))
_PRODUCTS_BY_ID = _PRODUCTS.where(
    variants.c.product_number.in_(
        union_all(
            select(variants.c.product_number).where(_is_asked_variant),
            select(products.c.number).where(products.c.slot == live_slot, products.c.id.in_(_ids)),
        )
    )
)
_FILED_UNDER = _VARIANTS_BY_ID.with_only_columns(variants.c.id, products.c.categories)
_CURRENCY = select(catalog.c.currency)
_CATEGORIES = select(catalog.c.categories)


def variants_by_id(conn: Connection, ids: Collection[str], now: float) -> dict[str, Variant]:
    """Ids that are not for sale are left out."""
    rows = conn.execute(_VARIANTS_BY_ID, {"ids": _storable(ids), "now": int(now)}).all()
    return {row[0]: _variant(*row) for row in rows}


def categories_of(conn: Connection, ids: Collection[str]) -> dict[str, list[str]]:
    """By variant id."""
    rows = conn.execute(_FILED_UNDER, {"ids": _storable(ids)})
    return {variant_id: paths.splitlines() for variant_id, paths in rows}


def products_as_listed(conn: Connection, ids: Collection[str], now: float) -> list[Product]:
    """Take product or variant ids. Variants are in the catalog's order."""
    rows = conn.execute(_PRODUCTS_BY_ID, {"ids": _storable(ids), "now": int(now)}).all()
    return list(_products(rows).values())


def products_by_id(conn: Connection, ids: Collection[str], now: float) -> dict[str, Product]:
    """Take product or variant ids. A variant that is asked for comes first in its product."""
    asked, loaded = set(ids), products_as_listed(conn, ids, now)
    found = {product.id: product for product in loaded if product.id in asked}
    for product in loaded:
        for variant in product.variants:
            if variant.id in asked:
                others = (other for other in product.variants if other is not variant)
                found[variant.id] = replace(
                    product, variants=(variant, *others), variant_named=True
                )
    return found


def products_by_number(conn: Connection, numbers: list[int], now: float) -> dict[int, Product]:
    return _products(conn.execute(_PRODUCTS_BY_NUMBER, {"ids": numbers, "now": int(now)}).all())


def set_price(
    conn: Connection, variant_id: str, price: int, list_price: int | None, now: float
) -> int | None:
    """Ends any sale. Returns the price before, or None if the variant is not for sale."""
    is_it = and_(variants.c.slot == live_slot, variants.c.id == variant_id)
    locking = select(current_price).where(is_it).with_for_update(of=variants)
    before: int | None = conn.scalar(locking, {"now": int(now)})
    no_sale = dict.fromkeys(("sale_price", "sale_starts", "sale_ends"))
    conn.execute(
        update(variants)
        .where(is_it)
        .values(price=price, list_price=list_price, repriced=True, **no_sale)
    )
    return before


def catalog_currency(conn: Connection) -> str | None:
    """None until a catalog has been imported."""
    currency: str | None = conn.scalar(_CURRENCY)
    return currency


def top_categories(conn: Connection) -> tuple[str, ...]:
    return tuple(conn.execute(_CATEGORIES).scalar_one().splitlines())


def known_ids(conn: Connection, names: Collection[str]) -> set[str]:
    """Those that are a product's id, or a variant's id or SKU."""
    found = (
        select(column).where(column.table.c.slot == live_slot, column.in_(_storable(names)))
        for column in (products.c.id, variants.c.id, variants.c.sku)
    )
    return set(conn.scalars(union_all(*found)))


def labels(conn: Connection, kind: Literal["categories", "tags"]) -> set[str]:
    listed = select(products.c[kind]).where(products.c.slot == live_slot).distinct()
    return {label for lines in conn.scalars(listed) for label in lines.splitlines()}


def tax_classes(conn: Connection) -> list[str]:
    return list(
        conn.scalars(select(variants.c.tax_class).where(variants.c.slot == live_slot).distinct())
    )


def picture_sites(conn: Connection) -> list[str]:
    sites: str = conn.execute(select(catalog.c.picture_sites)).scalar_one()
    return sites.splitlines()


def _storable(ids: Collection[str]) -> list[str]:
    # The drivers raise on NUL and lone surrogates, and no stored id holds either.
    return [asked for asked in ids if asked.isprintable()]


def _products(rows: Iterable[Any]) -> dict[int, Product]:
    found = {}
    for number, group in groupby(rows, key=lambda row: row[-1]):
        own = list(group)
        members = tuple(_variant(*row[:_VARIANT_COLUMNS]) for row in own)
        title, description, brand, category, url, pictures, facts = own[0][_VARIANT_COLUMNS:-1]
        found[number] = Product(
            id=members[0].product_id,
            title=title,
            variants=members,
            description=description,
            brand=brand,
            category=category,
            url=url,
            pictures=tuple(pictures.splitlines()),
            attributes=pairs(facts),
        )
    return found


def pairs(lines: str) -> tuple[tuple[str, str], ...]:
    return tuple(line.partition("\t")[::2] for line in lines.splitlines())


def _variant(*row: Any) -> Variant:
    variant_id, product_id, title, price, left, options, list_price, *details, withheld, tags = row
    image, sku, barcode, grams, ships, tax_class, most, min_age, downloads, notices = details
    return Variant(
        id=variant_id,
        product_id=product_id,
        title=title,
        price=price,
        available=None if left is None else max(left, 0),
        options=pairs(options),
        list_price=list_price if list_price > price else None,
        image=image,
        sku=sku,
        barcode=barcode,
        grams=grams,
        ships=ships,
        tax_class=tax_class,
        tags=tuple(tags.splitlines()),
        most=most,
        min_age=min_age,
        downloads=None if downloads is None else tuple(downloads.splitlines()),
        notices=tuple(ConsumerNotice(*pair) for pair in pairs(notices)) if notices else (),
        withheld_from_google=bool(withheld),
    )
