"""A Shopify store is connected, and shoppers buy from it. Shopify itself is a stand-in."""

import asyncio
from pathlib import Path

import pytest

from server.cli.connect import connect
from server.cli.doctor import doctor
from server.cli.importing import run_import
from server.settings import Settings
from store.catalog.model import Search
from store.connections.connected import RECURRING
from store.connections.shopify import queries
from store.errors import SetupError
from store.maintenance import connect_shop
from store.orders.model import OrderStatus
from tests.support.servers import serving
from tests.support.shopify_fake import (
    CLIENT_ID,
    MAX_COST,
    SECRET,
    TOKEN,
    FakeShopify,
    Product,
    Query,
    Variant,
    failure,
)
from tests.support.shops import write_catalog

POT, CUP, SMALL, LARGE, TEA = "11", "21", "31", "32", "41"
ADMIN = {"key": CLIENT_ID, "secret": SECRET}


@pytest.fixture
async def shopify(monkeypatch):
    monkeypatch.setattr("store.connections.shopify.client.THROTTLED_SECONDS", 0)
    fake = FakeShopify(
        Product(1, "Iron Teapot", [Variant(11, "24.5", 5, compare_at="30.0")]),
        Product(2, "Stone Cup", [Variant(21, "8.0")]),
        Product(3, "Apron", [Variant(31, "30.0", 0, "Small"), Variant(32, "32.0", 4, "Large")]),
        Product(4, "Green Tea", [Variant(41, "6.0", -2, backorders=True)]),
        Product(5, "Tea Club", [Variant(51, "15.0")], subscription_only=True),
    )
    async with serving(fake.app()) as fake.url:
        yield fake


@pytest.fixture
def connected(shopify, open_a_shop, shop_database_url):
    async def start(**keys):
        connection = {"kind": "shopify", "url": shopify.url, **keys}
        settings = Settings(database_url=shop_database_url, connection=connection)
        await connect_shop(settings, lambda *_: None)
        store = await open_a_shop(connection=connection)
        await store.shop.worker.start_recurring(*RECURRING)
        return store

    return start


async def run_connect(shopify, pay=None, new_keys=False):
    await asyncio.to_thread(connect, shopify.url, pay, new_keys, "127.0.0.1", 0)


async def goes_on(store, reply):
    """Where the checkout's link leads."""
    return (await store.http.get(reply.checkout["continue_url"])).headers["Location"]


def words(reply):
    return " ".join(message["content"] for message in reply.checkout["messages"])


def test_every_query_is_within_the_cost_limit_and_valid_for_any_schemas_given():
    public = [value for name, value in vars(queries).items() if not name.startswith("_")]
    texts = [value for value in public if isinstance(value, str) and "{" in value]
    texts += [make(has_token) for make in filter(callable, public) for has_token in (False, True)]
    assert len(texts) == 14
    for text in texts:
        query = Query(text, {"ids": ["id"] * queries.PRODUCTS_PER_PAGE})
        is_storefront = "@inContext" in text or text == queries.SHOP
        assert query.faults("storefront-graphql" if is_storefront else "admin") == []
        assert query.cost(query.operation) <= MAX_COST


async def test_connect_recognises_a_store_with_no_keys_and_doctor_says_what_that_costs(
    shopify, capsys
):
    with pytest.raises(SetupError, match="Shopify's terms require its own checkout"):
        await run_connect(shopify, pay="here")
    assert not await asyncio.to_thread(Path("shop.toml").exists)

    await run_connect(shopify)
    assert "Connected to Kettle & Co: 4 products, in USD." in capsys.readouterr().out
    assert await asyncio.to_thread(doctor)
    said = capsys.readouterr().out
    assert f"Shopify {queries.VERSION} answers, and sells in USD" in said
    assert "Orders are not followed" in said

    shopify.next_replies.append((402, {"errors": "Unavailable Shop"}))
    assert not await asyncio.to_thread(doctor)
    assert "frozen until its Shopify bill is paid" in capsys.readouterr().out


def test_whoever_imports_an_export_instead_is_told_of_the_terms(capsys):
    run_import(Settings(), write_catalog("products_export.csv"), dry_run=True)
    assert "its terms require its own checkout" in capsys.readouterr().out


async def test_keys_are_saved_only_once_the_store_has_accepted_them(shopify, monkeypatch):
    async def types(*answers):
        typed = iter(answers)
        monkeypatch.setattr("typer.prompt", lambda *_, **__: next(typed))
        await run_connect(shopify, new_keys=True)

    shopify.has_password, shopify.scopes = True, ["write_orders"]
    for answers, reason in (
        (("", "", ""), "A store with a password needs one"),
        (("", "", "wrong"), "Check the Storefront token"),
        ((CLIENT_ID, "", TOKEN), "or neither"),
        ((CLIENT_ID, "wrong", TOKEN), "same organization"),
        ((CLIENT_ID, SECRET, TOKEN), r"needs the scope read_products\."),
    ):
        with pytest.raises(SetupError, match=reason):
            await types(*answers)
    assert not await asyncio.to_thread(Path(".env").exists)

    shopify.scopes.append("read_products")
    await types(CLIENT_ID, SECRET, TOKEN)
    await types("", "", TOKEN)
    saved = Settings.load().connection
    assert (saved.key, saved.storefront_token.get_secret_value()) == (None, TOKEN)


@pytest.mark.parametrize(("keys", "pots"), [({}, None), ({"storefront_token": TOKEN}, 5)])
async def test_the_catalog_stays_in_step(shopify, connected, keys, pots):
    store = await connected(**keys)
    catalog = store.shop.catalog

    [teapot] = (await catalog.search(Search("teapot"))).products
    [pot] = teapot.variants
    assert (pot.title, pot.price, pot.list_price, pot.options) == ("Iron Teapot", 2450, 3000, ())
    assert teapot.category == "Home & Garden > Kitchen & Dining > Tableware"
    assert teapot.pictures == ("https://cdn.example/1.jpg", "https://cdn.example/2.jpg")
    assert teapot.url == "https://kettle.example/products/1"
    assert [await store.available(v) for v in (POT, CUP, SMALL, TEA)] == [pots, None, 0, None]
    assert await catalog.products("5") == {}

    shopify.change(11, price="19.99", stock=0)
    del shopify.products[2]
    await store.after(30)
    [pot] = (await catalog.products(POT))[POT].variants
    assert (pot.price, pot.available) == (1999, 0)
    await store.after(30 * 60)
    assert await catalog.products(CUP) == {}


async def test_a_wish_to_pick_up_is_not_answered_with_a_delivery(connected):
    ada = (await connected()).shopper()
    await ada.adds(POT)

    reply = await ada.says("I'll pick it up")

    assert "delivered" not in reply.text
    assert "If the shop offers pickup, choose it at its own checkout." in reply.text


async def test_a_large_catalog_is_read_whole_through_throttling_and_the_paging_limit(
    shopify, connected, monkeypatch
):
    monkeypatch.setattr("store.connections.shopify.catalog.MOST_PAGED", 32)
    shopify.most_paged = 32
    for n in range(100, 150):
        shopify.products[n] = Product(n, f"Mug {n}", [Variant(n * 10, "5.0")], updated_at=n)
    sizes = [Variant(9000 + n, "9.0", size=str(n)) for n in range(40)]
    shopify.products[9] = Product(9, "Ring", sizes)
    shopify.throttle(3)

    found = await (await connected()).shop.catalog.products(*map(str, shopify.products))

    assert len(found) == len(shopify.products) - 1
    assert len(found["9"].variants) == 40


async def test_a_failed_sync_keeps_the_catalog(shopify, connected):
    store = await connected()
    partial = failure("INTERNAL_SERVER_ERROR", "Internal error.", data={"products": None})
    for reply in ((430, {}), (200, partial), (200, {"data": {}}), (503, {})):
        shopify.next_replies.append(reply)
        await store.after(3600)
        assert not shopify.next_replies
    shopify.currency = "EUR"
    await store.after(3600)

    assert (await store.shop.catalog.products(POT))[POT].variants[0].price == 2450
    assert "sells in EUR" in (await store.shop.worker.troubled())[0].last_error


async def test_a_basket_has_shopifys_discounts_and_goes_to_its_checkout(shopify, connected):
    store = await connected()
    ada = store.shopper()
    await ada.adds(POT, 2)
    await ada.adds(CUP, 3)
    reply = await ada.presses("update_checkout", discount_codes=["ten", "NOPE"])

    assert reply.status == "requires_escalation"
    assert reply.totals["subtotal"] == 7300
    assert reply.total == 7300 - 800 - 650
    assert "Enter a valid code" in words(reply)
    reply = await ada.presses("update_checkout", discount_codes=["ten", "SHIP"], note="A gift")
    assert reply.codes == ["merchant_checkout_required"]
    carts = len(shopify.carts)
    await ada.looks()
    assert len(shopify.carts) == carts
    assert not (await ada.pays()).data.get("order")
    assert await store.orders() == []

    assert await goes_on(store, reply) == f"{shopify.url}/cart/c/{carts}?key=dummy"
    assert sum(line["quantity"] for line in shopify.carts[-1]["lines"]) == 5
    assert shopify.carts[-1]["codes"] == ["TEN"]
    assert [cart["note"] for cart in shopify.carts[-2:]] == [None, "A gift"]
    shopify.check_out(await goes_on(store, reply))
    await store.after(30)
    assert await store.orders() == []  # Without the app's credentials, nothing is known of it.


async def test_a_shopper_is_never_sent_on_with_less_than_she_chose(shopify, connected):
    store = await connected()
    ada, ben = store.shopper(), store.shopper()
    assert "at most 5" in (await ben.adds(POT, 6)).text
    reply = await ada.adds(POT, 3)

    shopify.change(11, stock=2)
    assert (await goes_on(store, reply)).startswith("/checkout/")
    assert "at most 2" in words(await ada.looks())

    shopify.change(11, stock=0)
    assert "sold out" in (await store.shopper().adds(POT, 4)).text
    del shopify.products[2]
    assert "Stone Cup" in (await store.shopper().adds(CUP)).text


async def test_while_carts_are_throttled_shoppers_are_told_and_can_try_again(shopify, connected):
    store = await connected()
    ada = store.shopper()
    shopify.throttle()
    assert "shop_unavailable" in (await ada.adds(POT)).codes
    store.clock.skipped += 20
    assert (await ada.looks()).status == "requires_escalation"


async def test_the_order_is_found_and_followed(shopify, connected):
    store = await connected(**ADMIN)
    ada = store.shopper()
    await ada.adds(POT, 3)
    link = await goes_on(store, await ada.presses("update_checkout", discount_codes=["TEN"]))
    shopify.check_out(link, customAttributes=[{"key": "shopkeeper", "value": None}])
    shopify.check_out(link, test=True)
    shopify.check_out(link, presentmentCurrencyCode="CAD")
    await store.after(30)
    assert await store.orders() == []

    placed = shopify.check_out(link)
    shopify.admin_tokens.clear()  # A day has passed.
    await store.after(30)
    [order] = await store.orders()
    assert (order.outside_number, order.is_paid, order.quote.fees) == ("1004", True, ())
    assert order.quote.total == 7350 - 735 + 500 + 200
    assert (await ada.looks()).status == "completed"

    shopify.fulfil(placed, 3, "VOID", status="CANCELLED")
    shopify.fulfil(placed, 2, "1Z999")
    shopify.refund(placed, "22.05")
    for _ in range(2):
        await store.after(200)
    [order] = await store.orders()
    assert (order.status, order.refunded) == (OrderStatus.PARTLY_SHIPPED, 2205)
    assert [parcel.tracking.number for parcel in order.fulfilments] == ["1Z999"]
    assert "https://carrier.example/1Z999" in (await store.http.get(f"/orders/{order.token}")).text

    budget = {"currentlyAvailable": 201, "restoreRate": 100}
    shopify.throttle(extensions={"cost": {"requestedQueryCost": 202, "throttleStatus": budget}})
    shopify.fulfil(placed, 1, "1Z000")
    await store.after(30)
    assert (await store.orders())[0].status is OrderStatus.SHIPPED


async def test_an_order_canceled_in_shopify_is_canceled_here_with_its_one_refund(
    shopify, connected
):
    store = await connected(**ADMIN)
    placed = shopify.check_out(await goes_on(store, await store.shopper().adds(POT)))
    await store.after(30)

    shopify.refund(placed, "31.50")
    shopify.orders[placed].update(
        cancelledAt="2026-01-02T10:00:00Z", displayFinancialStatus="REFUNDED"
    )
    for _ in range(2):
        await store.after(200)

    [order] = await store.orders()
    assert (order.status, order.refunded, len(order.refunds)) == (OrderStatus.CANCELED, 3150, 1)


async def test_the_shops_country_is_that_of_its_market(connected):
    assert (await connected()).shop.connected.home_country == "US"


async def test_the_payer_finds_the_order_in_a_new_chat_by_its_number(shopify, connected):
    store = await connected(**ADMIN)
    link = await goes_on(store, await store.shopper().adds(POT))
    shopify.check_out(link, email="Payer@example.com")
    await store.after(30)
    [order], payer = await store.orders(), store.shopper()

    guessed = await payer.presses("get_order", reference="#1001", email="other@example.com")
    found = await payer.presses("get_order", reference="#1001", email="payer@example.com")

    assert [order.reference in reply.text for reply in (guessed, found)] == [False, True]
