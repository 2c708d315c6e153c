"""What a guest sends by mistake, or to fill the disk, is not kept."""

import json

import pytest

from protocol.redaction import without_credentials
from tests.api.platforms import Platform, lines, shipping, whole
from tests.support.shops import PRODUCTS

CARD = "5200828282828210"


@pytest.mark.parametrize("gap", ["", " ", " - ", " \u2013 ", " / ", "   ", "."])
def test_a_card_number_is_found_however_it_is_spaced(gap):
    typed = gap.join(["5200", "8282", "8282", "8210"])

    assert without_credentials(f"use {typed}, thanks") == "use [card number removed], thanks"


async def test_a_card_number_in_an_action_is_neither_stored_nor_shown_to_the_model(
    open_a_shop, model
):
    store = await open_a_shop(model)
    ada = store.shopper()
    await ada.adds("oat")

    as_code = await ada.presses("update_checkout", discount_codes=[CARD])
    await ada.presses("update_customer_details", phone_number=int(CARD))
    await ada.presses("update_customer_details", first_name="Mira", consent={CARD: True})
    await ada.presses("search_shopping_catalog", query=CARD)
    await ada.presses("get_checkout", **{CARD: 1})
    await ada.presses("remove_from_checkout", product_id=CARD)
    await ada.adds(CARD)
    model.will("Hello.")
    await ada.says("5200 - 8282 - 8282 - 8210")

    assert "discount code looks like a card number" in as_code.text
    kept = model.prompts[0] + await store.everything_stored()
    assert CARD not in kept
    assert "8282 - " not in kept


@pytest.mark.parametrize(
    "fields",
    [
        {"discounts": {"codes": [CARD]}},
        {"buyer": {"first_name": CARD}},
        {"fulfillment": shipping(extended_address=CARD)},
        {"line_items": lines(**{CARD: 1})},
    ],
)
async def test_a_card_number_in_a_rest_field_is_not_stored(store, fields):
    platform = Platform(store.http, profile=f"{store.url}/.well-known/ucp")
    checkout = await platform.call("create_checkout", **whole(oat=1))

    answer = await platform.call("update_checkout", checkout["id"], **whole(oat=1) | fields)

    assert "card number" in json.dumps(answer["messages"])
    assert CARD not in await store.everything_stored()


async def test_a_product_whose_id_looks_like_a_card_number_still_sells(store, ada, monkeypatch):
    monkeypatch.setitem(PRODUCTS, CARD, (CARD, "Door Mat", "", "9.00", None, "", True))
    await store.imports()

    assert (await ada.buys(CARD)).status == "completed"


async def test_a_large_ignored_argument_is_not_stored(store, ada):
    await ada.adds("oat")
    before, large = len(await store.everything_stored()), "x" * 20_000

    await ada.presses("get_checkout", last_step=large)
    await ada.presses("get_checkout", **{large: None})
    await ada.presses("update_customer_details", first_name="Mira", consent={large: True})

    assert len(await store.everything_stored()) - before < len(large)
