"""Orders that the buyer collects, through every interface."""

import csv

import pytest
from pydantic import ValidationError

from store.addresses import Address
from store.basket import Basket, add, with_method
from store.catalog.model import Variant
from store.errors import SetupError
from store.orders.errors import IsForPickup
from store.orders.model import OrderSearch
from store.pricing.estimates import room_for_goods
from store.pricing.service import price
from tests.api.platforms import BUYER, PROFILE, Platform, codes, lines, shipping, totals
from tests.pages.browsing import MARKUP, submits, text_of
from tests.pages.staffing import reads, signed_in
from tests.support import ucp
from tests.support.aftersale import asks, on_latest
from tests.support.mail import arrives, text
from tests.support.shops import PUBLIC, RATES

MILL = {
    "id": "mill",
    "name": "Mill Road",
    "street": "1 Mill Road",
    "city": "Seattle",
    "region": "Washington",
    "postal_code": "98101",
    "country": "US",
    "instructions": "Open 9 to 5",
}
QUAY = MILL | {"id": "quay", "name": "The Quay", "street": "2 Quay St", "instructions": MARKUP}
TAX = {"rates": [{"place": "US", "percent": 10}, {"place": "US-WA", "percent": 20}]}
SHOP = {"pickup": [MILL, QUAY], "tax": TAX}
KEY = "warehouse-key-0123456789abcdef0123"


def collecting(place=None, **more):
    method = {"type": "pickup", "selected_destination_id": place, **more}
    return {"line_items": lines(pot=1), "buyer": BUYER, "fulfillment": {"methods": [method]}}


async def test_pickup_is_chosen_in_the_chat_and_taxed_where_it_is_collected(open_a_shop):
    store = await open_a_shop(**SHOP)
    ada = store.shopper()
    await ada.adds("pot")
    asked = await ada.says("check out")
    abroad = await ada.gives_details(address_country="FR", postal_code="75001")
    at_home = await ada.gives_details()
    unplaced = await ada.says("I'll pick it up")
    at_the_mill = await ada.says("pick it up at mill road")
    browsing = await ada.looks()
    sent = await ada.says("deliver it instead")
    await ada.presses("update_checkout", shipping_option="mill")
    paid = await ada.pays()

    assert all("also pick it up: Mill Road, The Quay" in reply.text for reply in (asked, abroad))
    assert (abroad.status, unplaced.status) == ("incomplete", "incomplete")
    assert at_home.totals == {"subtotal": 2450, "fulfillment": 500, "tax": 245, "total": 3195}
    assert "Choose where to pick it up" in unplaced.text
    assert at_the_mill.totals == {"subtotal": 2450, "fulfillment": 0, "tax": 490, "total": 2940}
    assert ("shipping is free" in browsing.text, "shipping is free" in sent.text) == (False, True)
    assert (sent.totals, paid.total) == (at_home.totals, 2940)
    assert "1 Mill Road, Seattle, WA 98101, United States. Open 9 to 5." in paid.text
    assert "Mill" not in str((await ada.adds("oat")).checkout["fulfillment"]["methods"])


async def test_a_pickup_goes_from_the_page_to_the_counter_with_no_address(open_a_shop):
    store = await signed_in(await open_a_shop(**SHOP, merchant_api_key=KEY))
    page = (await store.shopper().adds("pot")).checkout["continue_url"]
    assert "Street address" in await reads(store, page)
    chosen = await submits(store, page, "[name=option]", option="quay")
    assert "Street address" not in text_of(chosen)
    await submits(store, page, "#email", **BUYER)
    receipt = await submits(store, page, "#pay", credential="success_token")
    letters = [text(letter) for letter in await arrives(store) if "mira@" in letter["To"]]
    [order] = await store.orders()
    desk = f"/staff/orders/{order.reference}"

    for shown in (text_of(receipt), await reads(store, desk), *letters):
        assert "2 Quay St" in shown
    assert all(MARKUP in shown for shown in (text_of(receipt), letters[0]))
    assert "Pickup: The Quay" in await reads(store, f"{desk}/slips/next")
    with pytest.raises(IsForPickup):
        await store.shop.orders.correct_details(order.reference, "sam", {"address.postal_code": ""})

    api = await store.http.put(
        f"/api/v1/orders/{order.reference}/ready",
        json={"message": "Ring twice."},
        headers={"Authorization": f"Bearer {KEY}"},
    )
    [ready] = [text(letter) for letter in await arrives(store) if "mira@" in letter["To"]]
    assert "Ring twice. Pickup: The Quay, 2 Quay St" in ready
    document = api.json()["order"]
    assert (document["status"], document["pickup"]["id"]) == ("ready_for_pickup", "quay")
    [expected] = document["fulfillment"]["expectations"]
    assert (expected["method_type"], expected["destination"]["address_region"]) == ("pickup", "WA")

    await submits(store, desk, "[value=ship]")
    too_late = await store.http.post(f"/orders/{order.token}", data={"do": "cancel"})
    assert "has been picked up, so it cannot" in text_of(too_late)
    exported = "".join([part async for part in store.shop.orders.export(OrderSearch(), "sam")])
    [row] = csv.DictReader(exported.splitlines())
    assert (row["status"], row["delivery_method"], row["tax"]) == ("delivered", "pickup", "4.90")


async def for_pickup(store, *items):
    ada = store.shopper()
    for item in items:
        await ada.adds(item)
    await ada.presses("update_customer_details", first_name="Ada", email="ada@example.com")
    await ada.presses("start_payment")
    return await store.shop.orders.by_reference((await ada.pays()).order["label"])


async def test_an_exchange_of_what_was_collected_is_handed_over(open_a_shop):
    store = await signed_in(await open_a_shop(pickup=[MILL], shipping=[]))
    order, returns = await for_pickup(store, "pot"), store.shop.aftersale.returns
    await store.shop.orders.ship(order.reference, "sam")
    order = await asks(store, order, "exchange", {"line_1": 1}, variants={"line_1": "pot"})
    await returns.receive(on_latest(order), {"line_1": 1}, {})
    desk = f"/staff/orders/{order.reference}"
    assert "Hand over the replacement" in await reads(store, desk)

    done = await submits(store, desk, "[value=return_exchanged]")

    assert "replacement picked up" in text_of(done)
    assert "Replacement picked up" in await reads(store, f"/orders/{order.token}")
    assert "Iron Teapot was picked up." in " ".join(map(text, await arrives(store)))


async def test_a_download_is_not_picked_up_and_a_ready_order_can_be_canceled(open_a_shop):
    store = await open_a_shop(pickup=[MILL], shipping=[])
    mixed, ready = await for_pickup(store, "pot", "ebook"), await for_pickup(store, "pot")

    await store.shop.orders.ship(mixed.reference, "sam", lines={"line_2": 1})
    await store.shop.orders.mark_ready(ready.reference, "sam")

    page = await reads(store, f"/orders/{mixed.token}")
    assert ("Sent" in page, "Picked up" in page, "was picked up" in page) == (True, False, False)
    assert (await asks(store, ready, "cancel")).status == "canceled"


async def test_platforms_of_every_version_choose_a_place_by_its_id(open_a_shop, monkeypatch):
    def assert_valid(version, kind, document):
        """Before 2026-08-25, every place fits both branches of the destinations' `oneOf`."""
        if version != ucp.VERSIONS[0] and "fulfillment" in document:
            [method] = document["fulfillment"]["methods"]
            if method["type"] == "pickup":
                assert all(set(p) == {"id", "name", "address"} for p in method["destinations"])
                methods = [method | {"destinations": []}]
                document = document | {
                    "fulfillment": document["fulfillment"] | {"methods": methods}
                }
        ucp.assert_valid(version, kind, document)

    monkeypatch.setattr("tests.api.platforms.assert_valid", assert_valid)
    web = ucp.Web({f"{PROFILE}/{v}": ucp.profile(v) for v in ucp.VERSIONS})
    store = await open_a_shop(transport=web.transport(), **PUBLIC | SHOP)
    for binding, version in zip(("rest", "mcp", "rest", "rest"), ucp.VERSIONS, strict=True):
        platform = Platform(store.http, binding, f"{PROFILE}/{version}")
        listed = await platform.call("create_checkout", **collecting())
        [method] = listed["fulfillment"]["methods"]
        chosen = collecting("quay", type=None, id=method["id"])
        paid = await platform.pays(await platform.call("update_checkout", listed["id"], **chosen))

        assert [place["id"] for place in method["destinations"]] == ["mill", "quay"]
        assert codes(listed) == ["missing"]
        assert paid["fulfillment"]["methods"][0]["selected_destination_id"] == "quay"
        assert (paid["status"], totals(paid)["total"]) == ("completed", 2940)

    new = await platform.call("create_checkout", line_items=lines(oat=1))
    wrong = await platform.call("update_checkout", new["id"], **collecting("standard"))
    assert [other["type"] for other in new["fulfillment"]["available_methods"]] == ["pickup"]
    assert (wrong["fulfillment"], wrong["line_items"]) == (new["fulfillment"], new["line_items"])
    assert wrong["messages"][0]["path"] == "$.fulfillment.methods[0].selected_destination_id"


async def test_a_shop_with_only_pickup_selects_it_but_never_in_place_of_a_delivery(open_a_shop):
    newest, bare = ucp.VERSIONS[0], f"{PROFILE}/bare"
    web = ucp.Web({PROFILE: ucp.profile(newest), bare: ucp.profile(newest, ["checkout"])})
    settings = PUBLIC | {"pickup": [MILL], "shipping": None}
    platform = Platform((await open_a_shop(transport=web.transport(), **settings)).http)
    wanted = {"line_items": lines(pot=1), "buyer": BUYER}

    assert (await platform.call("create_checkout", **wanted))["status"] == "ready_for_complete"
    refused = await platform.call("create_checkout", **wanted, fulfillment=shipping())
    assert "does not deliver" in refused["messages"][0]["content"]
    without_fulfillment = await Platform(platform.http, profile=bare).call(
        "create_checkout", **wanted
    )
    assert "Pickup: Mill Road, 1 Mill Road" in without_fulfillment["messages"][0]["content"]


async def test_a_budget_leaves_room_for_the_places_tax_and_none_for_shipping(open_a_shop):
    store = await open_a_shop(**SHOP)
    rates, basket = store.shop.checkouts.rates, with_method(add(Basket(), "x", 1), True, "mill")
    quote = price(basket, {"x": Variant("x", "x", "Tea", 1000)}, rates, {}, 0)

    assert room_for_goods(rates, Address(), quote, budget=2400) == 1000


async def test_a_rate_that_sounds_like_pickup_is_not_preselected(open_a_shop):
    collect = {"id": "pickup", "title": "Collect in store", "price": 0}
    zone = {"to": ["US"], "rates": [collect, *RATES["shipping"][0]["rates"]]}
    ada = (await open_a_shop(shipping=[zone])).shopper()

    assert (await ada.gets_a_quote()).totals["fulfillment"] == 500
    chosen = await ada.presses("update_checkout", shipping_option="pickup")
    assert chosen.totals["fulfillment"] == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"region": "Wessex"}, "Its region is not valid"),
        ({"id": "express"}, "id express is listed twice"),
        ({"country": "DE", "postal_code": "10115"}, 'no rate for the place "DE"'),
    ],
)
async def test_a_place_that_is_unclear_stops_the_start(open_a_shop, change, cause):
    with pytest.raises((SetupError, ValidationError), match=cause):
        await open_a_shop(**PUBLIC, pickup=[MILL | change])
