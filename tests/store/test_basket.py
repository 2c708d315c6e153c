import asyncio

import pytest


@pytest.fixture
def shop_database_url(database_url):
    return database_url


async def test_a_bad_quantity_is_refused_and_the_basket_is_unchanged(ada):
    await ada.adds("oat", 2)

    for quantity in (-3, 1.5, "two", 1e30, True, 1000):
        for tool in ("add_to_checkout", "update_checkout"):
            reply = await ada.presses(tool, product_id="oat", quantity=quantity)
            assert "quantity must be a whole number" in reply.text
            assert reply.items == {"oat": 2}
    assert "from 1 to 999" in (await ada.adds("oat", 0)).text
    assert "from 1 to 999" in (await ada.adds("oat", 998)).text
    assert (await ada.adds("oat", 2.0)).items == {"oat": 4}


async def test_an_item_that_is_not_there_is_named(ada):
    assert "sells nothing with the id NOPE" in (await ada.adds("NOPE")).text
    await ada.adds("oat")

    removed = await ada.presses("remove_from_checkout", product_id="pot")
    changed = await ada.presses("update_checkout", product_id="pot", quantity=2)

    for reply in (removed, changed):
        assert "pot is not in the basket" in reply.text
        assert reply.items == {"oat": 1}


async def test_asking_for_more_than_there_is_says_how_many_are_left(ada):
    assert "sold out: 0 left" in (await ada.adds("cake")).text
    await ada.adds("pot", 4)

    reply = await ada.adds("pot", 2)

    assert "only 5 left" in reply.text
    assert reply.items == {"pot": 4}
    assert "out_of_stock" in reply.codes


async def test_two_first_adds_at_once_on_two_workers_make_one_checkout(ada, open_a_shop):
    elsewhere = (await open_a_shop()).shopper(context_id=ada.context_id)

    await asyncio.gather(ada.adds("oat"), elsewhere.adds("pot"), ada.adds("oat"))

    assert (await ada.looks()).items == {"oat": 2, "pot": 1}


async def test_changing_the_basket_after_giving_an_address_reprices_shipping(ada):
    assert (await ada.gets_a_quote("oat")).totals["fulfillment"] == 500

    assert (await ada.adds("knife")).totals["fulfillment"] == 0
    await ada.adds("ebook")
    reply = await ada.presses("remove_from_checkout", product_id="knife")

    assert reply.totals["fulfillment"] == 500
    [method] = reply.checkout["fulfillment"]["methods"]
    oat_line = reply.checkout["line_items"][0]["id"]
    assert method["line_item_ids"] == method["groups"][0]["line_item_ids"] == [oat_line]


async def test_a_code_is_applied_once_however_often_the_basket_changes(ada):
    await ada.gets_a_quote("pot")
    await ada.presses("update_checkout", discount_codes=["ten", "TEN", "NOPE"])

    for quantity in (2, 1, 2):
        reply = await ada.presses("update_checkout", product_id="pot", quantity=quantity)

    # 49.00 less 4.90, 5.00 shipping, and 10% tax on 44.10.
    assert reply.totals == {
        "subtotal": 4900,
        "items_discount": -490,
        "fulfillment": 500,
        "tax": 441,
        "total": 5351,
    }
    assert reply.codes == ["discount_code_invalid"]
    assert "NOPE is not a valid code" in reply.text


async def test_details_given_in_pieces_are_kept_and_nothing_is_invented(ada):
    await ada.presses("update_customer_details", email="mira@example.com")
    await ada.adds("oat")

    reply = await ada.presses(
        "update_customer_details", street_address="12 Alder Lane", address_country="usa"
    )

    assert reply.checkout["buyer"]["email"] == "mira@example.com"
    [destination] = reply.checkout["fulfillment"]["methods"][0]["destinations"]
    assert destination == {
        "id": "destination_1",
        "type": "shipping_address",
        "street_address": "12 Alder Lane",
        "address_country": "US",
    }
    assert reply.status == "incomplete"
    for missing in ("your name", "city", "state or region", "postal code"):
        assert missing in reply.text


async def test_a_new_address_takes_nothing_from_the_old_one(ada):
    await ada.adds("oat")
    await ada.gives_details(extended_address="Flat 4")

    corrected = await ada.presses("update_customer_details", street_address="14 Alder Lane")
    moved = await ada.presses(
        "update_customer_details", street_address="1 Pine St", address_locality="Seattle"
    )

    assert "Flat 4" in str(corrected.checkout)
    assert corrected.status == "ready_for_complete"
    assert "Flat 4" not in str(moved.checkout)
    assert "'97201'" not in str(moved.checkout)
    await ada.gives_details(extended_address="Flat 4")
    nearby = await ada.presses("update_customer_details", street_address="900 Oak Street")
    assert "Flat 4" not in str(nearby.checkout)
    assert moved.status == "incomplete"


async def test_addresses_are_read_as_people_write_them_and_checked(ada):
    await ada.adds("oat")

    written = await ada.gives_details(address_region="oregon", address_country="USA")
    mistaken = await ada.gives_details(postal_code="10001", email="mira@")
    abroad = await ada.gives_details(
        street_address="1 High St",
        address_locality="Leeds",
        address_region="",
        postal_code="ls1 4dy",
        address_country="uk",
    )

    assert written.status == "ready_for_complete"
    assert "10001 is not a valid postal code" in mistaken.text
    assert "mira@ is not a valid email address" in mistaken.text
    assert abroad.codes == ["address_undeliverable"]
    assert "does not ship to United Kingdom" in abroad.text


async def test_a_region_is_asked_for_where_the_rates_depend_on_it(open_a_shop):
    post = [{"id": "post", "title": "Post", "price": 5}]
    zones = [{"to": ["IE"], "rates": post}, {"to": ["IE-Co. Donegal"], "rates": []}]
    ada = (await open_a_shop(shipping=zones)).shopper()
    await ada.adds("oat")
    address = {"address_locality": "Letterkenny", "postal_code": "", "address_country": "Ireland"}

    assert "region is needed" in (await ada.gives_details(address_region="", **address)).text
    assert (
        "does not ship" in (await ada.gives_details(address_region="Co. Donegal", **address)).text
    )


async def test_the_cheapest_shipping_is_preselected_and_only_offered_ones_can_be_chosen(ada):
    assert (await ada.gets_a_quote()).totals["fulfillment"] == 500

    refused = await ada.presses("update_checkout", shipping_option="drone")
    chosen = await ada.presses("update_checkout", shipping_option="express")

    assert "Choose from: standard, express" in refused.text
    assert (refused.totals["fulfillment"], chosen.totals["fulfillment"]) == (500, 1500)


async def test_digital_goods_need_only_an_email_address(ada):
    await ada.adds("ebook")

    quote = await ada.presses("update_customer_details", email="mira@example.com")

    assert quote.status == "ready_for_complete"
    assert "fulfillment" not in quote.checkout
    assert (await ada.pays()).totals == {"subtotal": 900, "tax": 90, "total": 990}


async def test_a_retired_product_stays_visible_until_it_is_removed(store, ada):
    await ada.adds("pot")
    await ada.gets_a_quote("oat")
    await store.imports(without=["pot"])

    assert "Iron Teapot is no longer sold" in (await ada.pays()).text
    assert (
        await ada.presses("remove_from_checkout", product_id="pot")
    ).status == "ready_for_complete"


async def test_an_idle_checkout_expires_and_the_next_add_starts_afresh(store, ada):
    await ada.gets_a_quote("pot")
    await store.after(7 * 3600)

    assert (await ada.pays()).status == "canceled"
    fresh = await ada.adds("oat")

    assert fresh.items == {"oat": 1}
    assert fresh.status == "ready_for_complete"
    assert await store.orders() == []


async def test_a_mistyped_code_does_not_remove_a_good_one(ada):
    await ada.gets_a_quote("pot")
    await ada.presses("update_checkout", discount_codes=["TEN"])

    mistyped = await ada.presses("update_checkout", discount_codes=["SHIPP"])
    swapped = await ada.presses("update_checkout", discount_codes=["SHIP"])

    assert (mistyped.totals["items_discount"], mistyped.codes) == (-245, ["discount_code_invalid"])
    assert swapped.checkout["discounts"]["codes"] == ["SHIP"]
