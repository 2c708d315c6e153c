"""Google's checkout and order webhooks, against a stand-in on loopback."""

import asyncio
import logging
from pathlib import Path

import pytest

from protocol.settings import Google
from server.cli.doctor import doctor
from store.following.service import ASK_PROVIDER
from store.importing import import_catalog
from tests.api.platforms import Platform, lines, totals, whole
from tests.pages.browsing import submits, text_of
from tests.pages.staffing import refusal, signed_in
from tests.support.aftersale import EVEN, asks, on_latest
from tests.support.google_fake import PLACE, WEBHOOK_KEY, FakeGoogle
from tests.support.servers import serving

DESTINATION = "$.fulfillment.methods[0].destinations"


@pytest.fixture
async def google():
    fake = FakeGoogle()
    async with serving(fake.app()) as fake.url:
        yield fake


@pytest.fixture
def start(open_a_shop, google, stripe):
    async def start(**settings):
        store = await open_a_shop(payment=stripe.settings, **google.settings() | settings)
        google.shop = store.http
        return store

    return start


async def heard(store, google):
    """What each webhook since the last look reported."""
    known = len(google.orders)
    for _ in range(4):
        await store.after(3)
    return [order["reported"] for order in google.orders[known:]]


def errors(document):
    return {(m["code"], m["path"]) for m in document["messages"] if m["type"] == "error"}


async def test_an_order_goes_from_create_to_delivered_and_refunded(start, google, stripe, caplog):
    caplog.set_level(logging.DEBUG)
    store = await start()
    orders = store.shop.orders

    estimate = await google.creates(oat=2, pot=1)
    assert totals(estimate) == {"subtotal": 3448, "fulfillment": 500, "tax": 345, "total": 4293}
    assert errors(estimate) == {
        ("missing_buyer_info", "$.buyer.email"),
        ("missing_buyer_info", "$.buyer.first_name"),
        ("missing_fulfillment_info", f"{DESTINATION}[0].street_address"),
    }
    [handler] = estimate["ucp"]["payment_handlers"]["com.google.pay"]
    assert handler["schema"].endswith(f"/{handler['version']}/schemas/config.json")
    [card] = handler["config"]["allowed_payment_methods"]
    assert (handler["version"], card["parameters"]["allowed_auth_methods"]) == (
        "2026-01-23",
        ["PAN_ONLY"],
    )

    name = (await google.completes(await google.updates(estimate)))["order"]["label"]
    google.outages = 1
    assert (await heard(store, google), stripe.charged) == (["created"], [4293])

    oat, pot = (line["id"] for line in estimate["line_items"])
    await orders.ship(name, "sam", "UPS", "1Z", "https://ups.example/1Z", {oat: 2})
    await orders.ship(name, "sam", "USPS", "94", "", {pot: 1})
    for parcel in ("shipment_1", "shipment_2"):
        await orders.mark_delivered(name, "sam", parcel)
    assert await heard(store, google) == ["shipped", "shipped", "delivered", "delivered"]
    fulfillment = google.orders[-1]["fulfillment"]
    assert [event["tracking_number"] for event in fulfillment["events"]] == ["1Z", "94"] * 2
    assert [len(part["line_items"]) for part in fulfillment["expectations"]] == [1, 1]

    await orders.refund(name, "sam", 4293, "key")
    assert await heard(store, google) == ["refund pending", "refund completed"]
    [refund] = google.orders[-1]["adjustments"]
    assert refund["totals"] == [{"type": "total", "amount": -4293}]
    assert google.answers == [503] + [200] * 7
    assert WEBHOOK_KEY not in caplog.text + await store.everything_stored()


async def test_cancellations_returns_and_disputes_are_adjustments(start, google, stripe):
    store = await start()
    await store.imports(prices=EVEN)
    orders, returns = store.shop.orders, store.shop.aftersale.returns
    canceled, exchanged = await google.buys(oat=1), await google.buys(**{"apron:small": 1})
    await heard(store, google)

    await orders.cancel(canceled, "sam")
    assert await heard(store, google) == ["cancellation completed", "refund completed"]
    [line], [event] = google.orders[-1]["line_items"], google.orders[-1]["fulfillment"]["events"]
    assert (line["status"], line["quantity"]["total"], event["type"]) == ("removed", 0, "canceled")

    order = await orders.ship(exchanged, "sam", "UPS", "1Z")
    line_id = order.quote.lines[0].id
    order = await asks(store, order, "exchange", {line_id: 1}, variants={line_id: "apron:large"})
    await returns.accept(on_latest(order), "Send it back.")
    await returns.receive(on_latest(order), {line_id: 1}, {})
    await returns.send_replacement(on_latest(order), "UPS", "2Z", "")
    told = await heard(store, google) + await heard(store, google)
    assert told == ["shipped", "return pending", "return completed"]

    stripe.dispute(list(stripe.intents.values())[-1])
    await store.shop.worker.start_recurring(ASK_PROVIDER)
    assert await heard(store, google) == ["dispute pending"]


async def test_what_google_refuses_is_not_sent_again_and_staff_are_told(start, google):
    store = await start(**google.settings(webhook_key="dummy-wrong-key"))
    name = await google.buys(oat=1)
    await store.after()
    await store.after(3600)

    [trouble] = await store.shop.staff.troubles()
    assert (google.answers, trouble.due_at) == ([403], None)
    assert "HTTP 403. Check google.partner_id and google.webhook_key" in trouble.error

    store = await start()
    await store.shop.orders.ship(name, "sam")
    assert await heard(store, google) == []
    assert any("tracking number" in trouble.error for trouble in await store.shop.staff.troubles())
    await store.shop.orders.correct_tracking(name, "sam", "shipment_1", "UPS", "1Z", "")
    await heard(store, google)

    assert google.answers == [403, 400, 200]
    [event] = google.orders[-1]["fulfillment"]["events"]
    assert (event["type"], event["tracking_number"]) == ("shipped", "1Z")


def test_a_missing_webhook_key_is_named_as_the_merchant_sets_it():
    with pytest.raises(ValueError, match="SHOPKEEPER_GOOGLE__WEBHOOK_KEY"):
        Google(partner_id="4711")


async def test_the_key_is_not_sent_for_a_stranger_who_names_googles_address(start, google):
    store = await start(platforms=[{"name": "google", "api_key": "k" * 24}])
    stranger = Platform(store.http, profile=f"{google.url}/ucp.json")

    await stranger.pays(
        await stranger.call("create_checkout", **whole(oat=1)), "pm_card_visa", "stripe_card"
    )
    await store.after()

    assert len(google.unkeyed) == len(google.answers) == 1


@pytest.mark.parametrize("version", ["2026-04-08", "2026-01-23"])
async def test_refusals_have_googles_codes_and_a_path(start, google, version):
    google.version, store = version, await start()

    for quantities, expected in (
        ({"cake": 1}, ("out_of_stock", "$.line_items[0]")),
        ({"oat": 1, "cake": 1}, ("out_of_stock", "$.line_items[1]")),
        ({"nothing": 1}, ("item_unavailable", "$.line_items[0]")),
        ({"oat": 10**6}, ("quantity_invalid_limit_exceeded", "$.line_items[0]")),
    ):
        assert expected in errors(await google.creates(**quantities))
    paris = {"address_locality": "Paris", "postal_code": "75001", "address_country": "FR"}
    assert ("address_undeliverable", DESTINATION) in errors(await google.creates(paris, oat=1))
    checkout = await google.creates(PLACE, oat=1)
    assert errors(await google.completes(checkout)) == errors(checkout)
    assert errors(await google.updates(checkout, postal_code="nowhere")) == {
        ("address_unverifiable", f"{DESTINATION}[0].postal_code")
    }

    await google.updates(checkout)
    unknown = await google.completes(checkout, handler_id="other")
    declined = await google.completes(checkout, "tok_chargeDeclined")
    await store.imports(prices={"oat": "5.99"})
    dearer = await google.completes(checkout)

    assert errors(unknown) == {("payment_ineligible", "$.payment")}
    assert errors(declined) == {("payment_failed", "$.payment")}
    assert ("totals_changed", "$.totals") in errors(dearer)
    [warning] = (await google.updates(checkout))["messages"]
    assert (warning["type"], warning["code"]) == ("warning", "totals_changed")


async def test_a_consumer_notice_is_beside_its_item_and_stays_text(start, google):
    store, text = await start(), "Has lead <img src=x onerror=alert(1)>"
    feed = Path("notices.csv")
    await asyncio.to_thread(
        feed.write_text, f"id,consumer_notice\npot,prop_65:{text.replace('<', '&lt;')}\n"
    )
    await asyncio.to_thread(import_catalog, store.shop.db, feed, currency=None, update=True)
    rest = Platform(store.http, profile=f"{store.url}/.well-known/ucp")

    checkout = await google.updates(await google.creates(oat=1, pot=1))
    cart = await rest.call("create_cart", line_items=lines(pot=1))
    found = await rest.call("search_catalog", query="teapot")
    pages = [await store.http.get(url) for url in (checkout["continue_url"], "/products?id=pot")]
    pages.append(await store.http.get((await google.completes(checkout))["order"]["permalink_url"]))

    notice = {"type": "warning", "code": "prop_65", "content": text, "presentation": "disclosure"}
    assert checkout["messages"] == [notice | {"path": "$.line_items[1]"}]
    assert cart["messages"] == [notice | {"path": "$.line_items[0]"}]
    assert found["messages"] == [notice | {"path": "$.products[0].variants[0]"}]
    for page in pages:
        assert "Has lead &lt;img src=x" in page.text
        assert "<img src=x" not in page.text
    await store.after()
    [mail] = await asyncio.to_thread(lambda: list(Path("shop-data/mail").glob("*.eml")))
    assert "Iron Teapot: Has lead" in await asyncio.to_thread(mail.read_text)


async def test_an_item_that_the_feed_withholds_is_sold_to_anyone_but_google(start, google, stripe):
    store, feed = await start(), Path("withheld.csv")
    ready = await google.updates(await google.creates(oat=1, pot=1))
    await asyncio.to_thread(feed.write_text, "id,native_commerce\npot,false\n")
    await asyncio.to_thread(import_catalog, store.shop.db, feed, currency=None, update=True)
    other = Platform(store.http, profile=f"{store.url}/.well-known/ucp")

    assert errors(await google.completes(ready)) == {("item_ineligible", "$.line_items[1]")}
    assert errors(await google.updates(ready)) == {("item_ineligible", "$.line_items[1]")}
    assert stripe.charged == []
    assert (await other.call("create_checkout", **whole(pot=1)))["status"] == "ready_for_complete"


async def test_staff_and_warehouse_hear_of_googles_tracking_rule_before_they_ship(start, google):
    store = await signed_in(await start(merchant_api_key="w" * 32))
    name = await google.buys(oat=2)
    await heard(store, google)
    page, parcels = f"/staff/orders/{name}", f"/api/v1/orders/{name}/shipments"

    async def warehouse(method, path, **body):
        headers = {"Authorization": f"Bearer {'w' * 32}", "Idempotency-Key": str(body)}
        return await store.http.request(method, path, json=body, headers=headers)

    assert "Google, which requires" in text_of(await store.http.get(page), "#ship")
    linked = await submits(store, page, "[value=ship]", url="https://ups.example/1Z")
    assert "Give the tracking number" in refusal(linked)
    assert "came from Google" in (await warehouse("POST", parcels)).json()["content"]

    parcel = (await warehouse("POST", parcels, tracking_number="1Z", lines={"line_1": 1})).json()
    for _ in range(2):
        assert (await warehouse("PUT", f"{parcels}/{parcel['id']}/delivered")).is_success
    assert await heard(store, google) == ["shipped", "delivered"]
    assert (await warehouse("PUT", f"{parcels}/other/delivered")).status_code == 404
    assert (await warehouse("POST", parcels, untracked=True)).json()["order"]["status"] == "shipped"


async def test_doctor_lists_what_google_still_needs(open_a_shop, stripe, shop_database_url, capsys):
    await open_a_shop()
    payment = "".join(f'{name} = "{value}"\n' for name, value in stripe.settings.items())
    text = f'database_url = "{shop_database_url}"\nshipping = []\n[tax]\n[payment]\n{payment}'
    text += '[links]\nprivacy_policy = "https://shop.example/privacy"\n'
    text += '[[platforms]]\nname = "google"\napi_key = "dummy-key-of-enough-letters"\n'
    text += f'[google]\npartner_id = 4711\nwebhook_key = "{WEBHOOK_KEY}"\n'
    text += 'api_url = "http://127.0.0.1:9"\n'
    await asyncio.to_thread(Path("shop.toml").write_text, text)

    assert not await asyncio.to_thread(doctor, for_google=True)

    printed = capsys.readouterr().out
    fixes = [line[5:].partition(":")[0] for line in printed.splitlines() if line.startswith("FIX")]
    assert fixes == ["Google's way in", "Google's links", "Google's shipping"]
    assert "Set links.terms_of_service, which" in printed
    assert "/partners/4711/events/order" in printed
    assert WEBHOOK_KEY not in printed
