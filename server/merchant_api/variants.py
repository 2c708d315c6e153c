"""Reading and setting one variant's stock and price."""

from protocol import Json
from server.merchant_api.call import ACTOR, Body, Call
from store.errors import Conflict, NotFound
from store.inventory.errors import StockChanged


class Count(Body):
    on_hand: int | None
    seen: int | None


class Price(Body):
    price: int
    list_price: int | None = None


async def one(call: Call) -> Json:
    shop, key = call.shop, call.path("id")
    product = (await shop.catalog.products(key)).get(key)
    level = (await shop.inventory.levels([key])).get(key) if product else None
    variant = next((v for v in product.variants if v.id == key), None) if product else None
    if not (variant and level):
        raise NotFound("No variant for sale has that id. A product's id is not enough.")
    return {
        "id": variant.id,
        "sku": variant.sku,
        "title": variant.title,
        "currency": shop.currency,
        "price": variant.price,
        "list_price": variant.list_price,
        "on_hand": level.on_hand,
        "held": level.held,
    }


async def set_stock(call: Call) -> Json:
    sent, variant = call.body(Count), await one(call)
    try:
        await call.shop.inventory.count(variant["id"], sent.on_hand, ACTOR, seen=sent.seen)
    except StockChanged as error:
        now = "null" if error.on_hand is None else error.on_hand
        raise Conflict(f"on_hand is {now}, which is not `seen`, so nothing was changed.") from None
    return await one(call)


async def set_price(call: Call) -> Json:
    sent, variant = call.body(Price), await one(call)
    await call.shop.catalog.set_price(variant["id"], sent.price, sent.list_price, ACTOR)
    return await one(call)
