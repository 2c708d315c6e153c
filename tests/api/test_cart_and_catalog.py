import pytest

from tests.api.platforms import BUYER, PROFILE, codes, items, lines, shipping, totals, whole
from tests.support.shoppers import Refused
from tests.support.ucp import EVERYTHING, VERSIONS, profile


@pytest.fixture(params=VERSIONS[:2])
def either_version(request, web):
    web.pages[PROFILE] = profile(request.param, EVERYTHING)


@pytest.mark.usefixtures("either_version")
async def test_a_cart_becomes_a_checkout_and_ends_when_it_is_bought(platform):
    cart = await platform.call("create_cart", line_items=lines(oat=1))
    wanted = {"line_items": lines(pot=1), "buyer": BUYER, "discounts": {"codes": ["TEN", "NOPE"]}}
    updated = await platform.call("update_cart", cart["id"], **wanted)

    checkout = await platform.call("create_checkout", cart_id=cart["id"], line_items=lines(knife=1))

    assert codes(updated) == ["discount_code_invalid"]
    assert (items(checkout), totals(checkout)["items_discount"]) == ({"pot": 1}, -245)
    assert checkout["buyer"]["email"] == BUYER["email"]
    ready = await platform.call("update_checkout", checkout["id"], **whole(pot=2))
    assert items(await platform.call("get_cart", cart["id"])) == {"pot": 2}
    assert (await platform.pays(ready))["status"] == "completed"
    assert codes(await platform.call("get_cart", cart["id"])) == ["not_found"]


async def test_a_cart_is_converted_with_what_it_lacks_and_keeps_what_it_has(rest):
    sent = whole(knife=1) | {"fulfillment": shipping("express"), "discounts": {"codes": ["TEN"]}}
    bare = await rest.call("create_cart", line_items=lines(pot=1))
    named = await rest.call("create_cart", line_items=lines(pot=1), buyer={"email": "a@b.example"})

    ready = await rest.call("create_checkout", cart_id=bare["id"], **sent)
    again = await rest.call("create_checkout", cart_id=bare["id"])
    other = await rest.call("create_checkout", cart_id=named["id"], **sent)

    assert (ready["status"], items(ready)) == ("ready_for_complete", {"pot": 1})
    assert (totals(ready)["fulfillment"], totals(ready)["items_discount"]) == (1500, -245)
    assert again["fulfillment"] == ready["fulfillment"]
    assert other["buyer"]["email"] == "a@b.example"


async def test_asking_for_another_currency_gets_the_shops_own_with_a_warning(rest):
    euros = {"context": {"currency": "EUR"}}

    replies = [
        await rest.call("search_catalog", query="teapot", **euros),
        await rest.call("get_product", id="pot", **euros),
        await rest.call("create_cart", line_items=lines(pot=1), **euros),
        await rest.call("create_checkout", **whole(pot=1), **euros),
        await rest.call("create_checkout", **whole(pot=1), currency="EUR"),
    ]

    assert [codes(reply) for reply in replies] == [["currency_unsupported"]] * 5
    assert replies[-1]["messages"][0]["content"] == "This shop sells in USD only."
    assert codes(await rest.call("create_checkout", **whole(pot=1), currency="usd")) == []


async def test_a_change_to_the_cart_is_not_paid_for_unseen(rest):
    cart = await rest.call("create_cart", line_items=lines(oat=1))
    checkout = await rest.call("create_checkout", cart_id=cart["id"], line_items=[])
    await rest.call("update_checkout", checkout["id"], **whole(oat=1))

    await rest.call("update_cart", cart["id"], line_items=lines(knife=3), buyer=BUYER)

    assert codes(await rest.pays(checkout)) == ["quote_changed"]


async def test_a_cart_outlives_its_canceled_checkout(rest):
    cart = await rest.call("create_cart", line_items=lines(oat=2))
    first = await rest.call("create_checkout", cart_id=cart["id"])
    await rest.call("cancel_checkout", first["id"])

    second = await rest.call("create_checkout", cart_id=cart["id"])

    assert (second["status"], items(second)) == ("incomplete", {"oat": 2})
    assert second["id"] != first["id"]


async def test_a_cart_keeps_a_line_that_cannot_be_had_and_says_so(platform):
    cart = await platform.call("create_cart", line_items=lines(pot=1))

    short = await platform.call("update_cart", cart["id"], line_items=lines(oat=2, pot=9))

    assert (items(short), codes(short)) == ({"oat": 2, "pot": 9}, ["out_of_stock"])
    assert short["messages"][0]["path"] == "$.line_items[1]"
    assert "out_of_stock" in codes(await platform.call("create_checkout", cart_id=cart["id"]))
    assert "id" not in await platform.call("create_cart", line_items=lines(cake=1))


async def test_a_canceled_or_expired_cart_is_not_found(store, platform):
    one, other = [await platform.call("create_cart", line_items=lines(pot=1)) for _ in range(2)]

    assert items(await platform.call("cancel_cart", one["id"])) == {"pot": 1}
    assert codes(await platform.call("get_cart", one["id"])) == ["not_found"]
    store.clock.skipped += 7 * 3600
    assert codes(await platform.call("update_cart", other["id"], line_items=[])) == ["not_found"]


@pytest.mark.usefixtures("either_version")
async def test_search_pages_through_what_passes_the_filters(platform):
    cheap = {"filters": {"price": {"max": 1000}}}
    first = await platform.call("search_catalog", **cheap, pagination={"limit": 2})
    cursor = first["pagination"]["cursor"]

    rest = await platform.call("search_catalog", **cheap, pagination={"cursor": cursor})

    found = [product["variants"][0]["id"] for product in first["products"] + rest["products"]]
    assert sorted(found) == ["choc", "ebook", "oat"]
    assert rest["pagination"] == {"has_next_page": False}
    assert (await platform.call("search_catalog", query="xylophone"))["products"] == []
    with pytest.raises(Refused, match="needs a query or a filter"):
        await platform.call("search_catalog")


async def test_a_price_filter_in_another_currency_is_not_misread(rest):
    asked = {"filters": {"price": {"max": 100}}, "context": {"currency": "JPY"}}

    found = await rest.call("search_catalog", query="teapot", **asked)

    assert (len(found["products"]), codes(found)) == (1, ["filter_ignored"])


@pytest.mark.usefixtures("either_version")
async def test_lookup_says_which_id_led_to_which_variant(platform):
    found = await platform.call("lookup_catalog", ids=["apron", "apron:large", "apron", "nothing"])

    [apron] = found["products"]
    assert {variant["id"]: variant["inputs"] for variant in apron["variants"]} == {
        "apron:small": [{"id": "apron", "match": "featured"}],
        "apron:large": [{"id": "apron:large", "match": "exact"}],
    }
    assert [apron["price_range"][end]["amount"] for end in ("min", "max")] == [3000, 3200]
    with pytest.raises(Refused, match="400 request_too_large"):
        await platform.call("lookup_catalog", ids=list(map(str, range(101))))


@pytest.mark.usefixtures("either_version")
async def test_a_product_is_narrowed_by_what_is_selected(store, rest):
    await store.imports(stock={"apron:small": 0})
    large, purple = {"name": "Size", "label": "Large"}, {"name": "Colour", "label": "Purple"}

    relaxed = await rest.call(
        "get_product", id="apron", selected=[purple, large], preferences=["Size"]
    )
    named = await rest.call("get_product", id="apron:small", selected=[large])

    assert relaxed["product"]["selected"] == [large]
    assert [variant["id"] for variant in relaxed["product"]["variants"]] == ["apron:large"]
    assert relaxed["product"]["options"][0]["values"] == [
        {"label": "Small", "exists": True, "available": False},
        {"label": "Large", "exists": True, "available": True},
    ]
    assert named["product"]["variants"][0]["id"] == "apron:small"
    assert codes(await rest.call("get_product", id="nothing")) == ["not_found"]


async def test_a_cart_follows_prices_after_its_checkout_is_canceled(store, rest):
    cart = await rest.call("create_cart", line_items=lines(oat=1))
    await rest.call(
        "cancel_checkout", (await rest.call("create_checkout", cart_id=cart["id"]))["id"]
    )
    await store.imports(prices={"oat": "9.99"})

    assert totals(await rest.call("get_cart", cart["id"]))["subtotal"] == 999


async def test_half_a_kilo_is_not_read_as_five_hundred_packs(platform):
    grams = {"id": "oat", "quantity_unit": {"unit": "KGM", "scale": 3, "display_text": "kg"}}

    refused = await platform.call("create_checkout", line_items=[{"item": grams, "quantity": 500}])

    assert "whole items only" in refused["messages"][0]["content"]
