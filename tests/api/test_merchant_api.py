"""A warehouse system works on the shop's orders, stock and prices with its own key."""

import asyncio

import pytest
from pydantic import ValidationError

from server.merchant_api.routes import OPERATIONS
from server.settings import Settings
from store.db import audit

KEY = "warehouse-key-0123456789abcdef0123"
PLATFORM_KEY = "platform-key-0123456789abcdef01234"
UPS = {"carrier": "UPS", "tracking_number": "1Z999"}


@pytest.fixture
async def store(open_a_shop):
    platforms = [{"name": "chat", "api_key": PLATFORM_KEY}]
    return await open_a_shop(merchant_api_key=KEY, platforms=platforms)


@pytest.fixture
def api(store):
    async def call(method, path, body=None, *, once=None, expect=200):
        headers = {"Authorization": f"Bearer {KEY}"} | ({"Idempotency-Key": once} if once else {})
        response = await store.http.request(method, f"/api/v1{path}", json=body, headers=headers)
        assert response.status_code == expect, response.text
        return response.json()

    return call


@pytest.fixture
async def order(store, ada):
    """Three teapots, paid for. This is its path."""
    await ada.buys("pot", 3)
    await store.after()
    [order] = await store.orders()
    return f"/orders/{order.reference}"


async def test_only_its_own_key_opens_the_api_and_without_one_it_is_off(store, open_a_shop):
    wrong = (
        {},
        {"Authorization": f"Bearer {KEY[:-1]}"},
        {"Authorization": "Bearer é".encode("latin-1")},
        {"Authorization": f"Bearer {PLATFORM_KEY}"},
        {"X-API-Key": PLATFORM_KEY},
    )
    for method, path, _ in OPERATIONS:
        for headers in wrong:
            response = await store.http.request(method, f"/api/v1{path}", headers=headers)
            assert response.status_code == 401

    without = await open_a_shop()
    for key in ("", KEY):
        headers = {"Authorization": f"Bearer {key}"}
        assert (await without.http.get("/api/v1/orders", headers=headers)).status_code == 404


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"merchant_api_key": "short"}, "at least 32"),
        ({"platforms": [{"name": "chat", "api_key": KEY}]}, "must differ"),
        ({"order_webhook": {"url": "https://erp.example", "token": KEY}}, "must differ"),
        (
            {
                "connection": {
                    "kind": "woocommerce",
                    "url": "http://127.0.0.1",
                    "key": "k",
                    "secret": "s",
                }
            },
            "its own API",
        ),
    ],
)
def test_a_key_that_would_be_unsafe_or_useless_is_refused(settings, reason):
    with pytest.raises(ValidationError, match=reason):
        Settings(**{"merchant_api_key": KEY} | settings)


async def test_orders_come_a_page_at_a_time_and_test_orders_only_when_asked_for(store, api):
    for _ in range(3):
        await store.shopper().buys("choc")
    await store.after()
    oldest, *newer = [order.reference for order in await store.orders()]

    assert await api("GET", "/orders") == {"orders": [], "next": None}
    first = await api("GET", "/orders?test=true&limit=2")
    last = await api("GET", f"/orders?test=true&limit=2&after={first['next']}")
    assert [order["label"] for order in first["orders"]] == newer[::-1]
    [order] = last["orders"]
    assert (order["label"], order["status"], order["paid"]) == (oldest, "placed", True)
    assert order["buyer"]["email"] == "mira@example.com"
    assert order["line_items"][0]["item"]["sku"] == "choc"
    assert last["next"] is None
    assert (await api("GET", "/orders?test=true&status=shipped"))["orders"] == []
    for query in ("limit=101", "status=lost", "staus=placed"):
        refusal = await api("GET", f"/orders?{query}", expect=400)
        assert refusal["content"].startswith(query.partition("=")[0])
    await api("GET", "/orders/NOPE", expect=404)


async def test_a_shipment_that_is_sent_again_is_recorded_once(store, api, order):
    path, parcel = f"{order}/shipments", UPS | {"lines": {"line_1": 1}}

    await api("POST", path, parcel, expect=400)
    await api("POST", path, UPS | {"line": {"line_1": 1}}, once="a", expect=400)
    await api("POST", path, {"lines": {"line_1": 4}}, once="a", expect=422)
    first, again = await asyncio.gather(*(api("POST", path, parcel, once="a") for _ in range(2)))
    assert first == again
    assert first["order"]["status"] == "partly_shipped"
    await api("POST", path, UPS | {"lines": {"line_1": 2}}, once="a", expect=409)

    await api("PUT", f"{path}/{first['id']}", UPS | {"tracking_number": "1Z000"})
    await api("PUT", f"{path}/other", UPS, expect=404)
    await api("POST", path, parcel, once="a")
    for _ in range(2):
        assert (await api("POST", path, UPS, once="b"))["order"]["status"] == "shipped"

    [stored] = await store.orders()
    assert [(p.lines, p.tracking.number) for p in stored.fulfilments] == [
        ({"line_1": 1}, "1Z000"),
        ({"line_1": 2}, "1Z999"),
    ]
    trail = await store.shop.db.read(audit.trail, stored.reference)
    assert [entry.action for entry in trail if entry.actor == "merchant:api"] == [
        "order_shipped",
        "tracking_corrected",
        "order_shipped",
    ]


async def test_a_refund_that_is_sent_again_returns_the_money_once(store, api, order):
    path, refund = f"{order}/refunds", {"amount": 2695, "lines": {"line_1": 1}}
    paid = (await api("GET", order))["refundable"]

    await api("POST", path, refund, expect=400)
    await api("POST", path, {"amount": 26.95}, once="r", expect=400)
    for amount in (0, -1, paid + 1):
        await api("POST", path, {"amount": amount}, once="r", expect=422)
    both = await asyncio.gather(*(api("POST", path, refund, once="r") for _ in range(2)))
    assert [reply["status"] for reply in both] == ["pending", "pending"]
    await api("POST", path, refund | {"amount": 100}, once="r", expect=409)
    await store.after()

    again = await api("POST", path, refund, once="r")
    assert (again["status"], again["order"]["refundable"]) == ("completed", paid - 2695)
    assert len((await store.orders())[0].refunds) == 1


async def test_a_count_does_not_overwrite_a_sale_that_it_has_not_seen(store, api, ada):
    seen = (await api("GET", "/variants/pot"))["on_hand"]
    await ada.buys("pot", 2)

    refusal = await api("PUT", "/variants/pot/stock", {"on_hand": 9, "seen": seen}, expect=409)
    assert "on_hand is 3" in refusal["content"]
    await api("PUT", "/variants/pot/stock", {"on_hand": 7}, expect=400)
    await api("PUT", "/variants/pot/stock", {"on_hand": -1, "seen": 3}, expect=422)
    await api("PUT", "/variants/apron/stock", {"on_hand": 1, "seen": 4}, expect=404)
    assert (await api("PUT", "/variants/pot/stock", {"on_hand": 7, "seen": 3}))["on_hand"] == 7

    await store.imports()
    assert await store.available("pot") == 7


async def test_a_new_price_is_searched_and_charged_at_once_until_the_next_import(store, api, ada):
    async def found_under_twenty():
        reply = await ada.presses("search_shopping_catalog", query="teapot", max_price=20)
        return [product["productID"] for product in reply.products] == ["pot"]

    await ada.gets_a_quote("pot")
    assert not await found_under_twenty()
    for wrong in ({"price": 0}, {"price": 10**11}, {"price": 1900, "list_price": 1800}):
        await api("PUT", "/variants/pot/price", wrong, expect=422)
    await api("PUT", "/variants/pot/price", {"price": 1900, "list_price": 2450})

    assert await found_under_twenty()
    assert not (await ada.pays()).order  # Not at a total that she has not seen.
    assert (await ada.pays()).totals["subtotal"] == 1900
    [entry] = await store.shop.db.read(audit.trail, "pot")
    assert (entry.actor, entry.detail) == ("merchant:api", {"before": 2450, "after": 1900})

    await store.imports()
    assert (await api("GET", "/variants/pot"))["price"] == 2450
