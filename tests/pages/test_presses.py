"""The pages' buttons send no message, yet staff, the model and a proposal all know of them."""

import json

import pytest
from selectolax.lexbor import LexborHTMLParser

from agent.replies.history import heard_earlier
from tests.pages.browsing import submits, text_of
from tests.pages.staffing import reads, signed_in
from tests.support.models import call, typed
from tests.support.shoppers import MIRA


@pytest.fixture
def shop_database_url(database_url):
    return database_url


async def presses(store, shopper, do, **fields):
    form = {"conversation": shopper.context_id, "do": do, **fields}
    return await store.http.post("/chat", data=form)


async def orders_by_button(store, shopper):
    await presses(store, shopper, "add", product_id="cake")
    for _ in range(2):  # The first reply was lost.
        page = await presses(store, shopper, "add", product_id="pot", nonce="once")
    token = LexborHTMLParser(page.text).css_first("[name=checkout]").attributes["value"]
    await presses(store, shopper, "details", checkout=token, **MIRA)
    for card in ("fail_token", "success_token"):
        await submits(store, f"/checkout/{token}", "#pay", credential=card)
    [order] = await store.orders()
    return order


async def test_staff_and_the_model_read_each_press_once(open_a_shop, model):
    store = await signed_in(await open_a_shop(model.will("Hello", "Goodbye")))
    ada = store.shopper()
    order = await orders_by_button(store, ada)

    [found] = await store.shop.conversations.recent(5, text=order.reference)
    told = await reads(store, f"/staff/conversations/{found.id}", ".exchanges .words")
    assert told.startswith("(pressed Add) Lemon Cake")
    assert told.endswith(
        "(pressed Add) The basket now has 1 × Iron Teapot."
        " (pressed Save details) The details were saved."
        " (pressed Pay) The card was declined. Nothing was charged."
        f" (pressed Pay) Order {order.reference} was placed."
    )

    for words in ("hi", "bye"):
        await ada.says(words)
    assert [prompt.count("now has 1 × Iron Teapot") for prompt in model.prompts] == [1, 1]
    assert text_of(await presses(store, ada, "show"), ".mine") == "hi bye"


async def test_a_press_between_two_messages_keeps_its_place_among_them(open_a_shop, model):
    store = await open_a_shop(model.will("Hello", "Goodbye"))
    ada = store.shopper()

    await ada.says("hi")
    await presses(store, ada, "add", product_id="pot")
    await ada.adds("oat")
    await ada.says("bye")

    history = model.requests[-1].contents[0].parts[0].text
    assert heard_earlier(history) == ["hi", "(pressed Add)", "(pressed add_to_checkout)"]


async def test_what_a_card_added_is_taken_off_the_proposal(open_a_shop, model):
    needs = [{"query": query, "people": None, "packs": 2} for query in ("oat cookies", "teapot")]
    picks = [{"need": n, "product_id": key, "quantity": 2} for n, key in enumerate(("oat", "pot"))]
    goals = typed(needs=needs, budget=None, exclude=[], wishes=["cosy"])
    model.will(call("plan_basket", request="a tea party"), goals, typed(picks=picks), "Done")
    store = await open_a_shop(model)
    ada = store.shopper()
    await ada.says("plan a tea party")

    for item in ("oat", "oat", "pot"):
        page = await presses(store, ada, "add", product_id=item)
    await ada.says("yes")

    rest = LexborHTMLParser(page.text).css_first(".proposal [data-actions]")
    assert rest.text() == "Add the rest to basket"
    assert json.loads(rest.attributes["data-actions"]) == [
        {"action": "add_to_checkout", "product_id": "pot", "quantity": 1}
    ]
    note = model.requests[-1].contents[-1].parts[-2].text
    assert '"proposal":[{"product_id":"pot","title":"Iron Teapot","quantity":1,' in note


async def test_the_storefront_follows_what_staff_did_to_the_order(store, ada):
    order = await orders_by_button(store, ada)
    right = {"buyer.first_name": "Myra", "address.street_address": "9 Elm St"}
    await store.shop.orders.correct_details(order.reference, "sam", right)
    await store.shop.orders.cancel(order.reference, "sam")

    canceled = text_of(await presses(store, ada, "show"), "#receipt, #log")
    again = await presses(store, ada, "add", product_id="oat")

    assert "was canceled" in canceled
    assert ("Thank" in canceled, "confirmed" in canceled) == (False, False)
    assert "Myra Okafor 9 Elm St" in text_of(again, "#known")
