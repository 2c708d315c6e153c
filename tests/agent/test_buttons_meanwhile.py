"""A button is answered while the model is still thinking, and neither undoes the other."""

import asyncio
from contextlib import asynccontextmanager
from uuid import uuid4

import pytest

from agent.replies.history import heard_earlier
from constants import ORDER_CHANGES_KEY, ORDERS_KEY, REMEMBERED_KEY
from tests.support.models import call
from tests.support.shoppers import Refused


@pytest.fixture
def shop_database_url(database_url):
    return database_url


@pytest.fixture
async def store(open_a_shop, model):
    return await open_a_shop(model)


@pytest.fixture
async def elsewhere(ada, open_a_shop):
    """Ada again, on another worker."""
    return (await open_a_shop()).shopper(context_id=ada.context_id)


@pytest.fixture
def thinking(ada, model):
    """Ada types, and the model takes the steps `before`. The rest wait until the block ends."""

    @asynccontextmanager
    async def hold(text, step, *later, before=(), message_id=None):
        is_held, may_go_on = asyncio.Event(), asyncio.Event()

        async def gate():
            is_held.set()
            await may_go_on.wait()
            return step

        model.will(*before, gate, *later)
        typed = asyncio.create_task(ada.says(text, message_id))
        try:
            async with asyncio.timeout(20):
                await is_held.wait()
                yield typed
        finally:
            may_go_on.set()
            await typed

    return hold


async def test_neither_turn_loses_the_others_changes(store, ada, elsewhere, model, thinking):
    await ada.presses("remember", facts=["size small", "for Sam"])
    typed_id, pressed_id = str(uuid4()), str(uuid4())
    steps = [
        call("remember", facts=["likes tea"], forget=["for Sam"]),
        call("add_to_checkout", product_id="pot"),
        call("search_shopping_catalog", query="knife", last_step=True),
    ]
    async with thinking("a teapot, for me", steps, message_id=typed_id) as typed:
        pressed = await elsewhere.adds("oat", 2, pressed_id)
        assert await ada.adds("oat", 2, pressed_id) == pressed
        await ada.presses("search_shopping_catalog", query="apron")
        await elsewhere.presses("remember", facts=["has a cat"], forget=["size small"])
        with pytest.raises(Refused, match="already used"):
            await elsewhere.adds("ebook", 1, typed_id)

    reply = typed.result()
    assert (pressed.items, reply.items) == ({"oat": 2}, {"oat": 2, "pot": 1})
    assert reply.checkout["id"] == pressed.checkout["id"]
    assert reply.data[REMEMBERED_KEY]["facts"] == ["has a cat", "likes tea"]
    assert await elsewhere.says("a teapot, for me", typed_id) == reply

    model.will("Goodbye")
    await ada.says("bye")
    history, note, _ = [part.text for part in model.requests[-1].contents[0].parts]
    [conversation] = await store.shop.conversations.recent(5)
    stored = [turn.heard for turn in await store.shop.conversations.exchanges(conversation.id)]
    tools = ("remember", "add_to_checkout", "search_shopping_catalog", "remember")
    heard = heard_earlier(history)
    assert heard == stored[:-1] == [*(f"(pressed {t})" for t in tools), "a teapot, for me"]
    assert '"facts":["has a cat","likes tea"]' in note
    assert '"earlier_lists":[[{"n":1,"title":"Linen Apron"' in note
    assert '"search_results":[{"n":1,"title":"Chef Knife"' in note


async def test_later_steps_see_a_press_and_the_reply_is_as_things_stand(
    store, ada, model, thinking
):
    await ada.adds("oat", 2)
    search = call("search_shopping_catalog", query="knife")
    async with thinking("any knives?", search, search, "With the teapot, that is $34.48.") as typed:
        form = {"conversation": ada.context_id, "do": "add", "product_id": "pot"}
        await store.http.post("/chat", data=form)

    assert [prompt.count("now has 1 × Iron Teapot") for prompt in model.prompts] == [0, 1, 1]
    assert typed.result().text == "With the teapot, that is $34.48."
    assert typed.result().items == {"oat": 2, "pot": 1}

    async with thinking("what is my total?", "It comes to $34.48.") as typed:
        await ada.adds("ebook")

    assert "$34.48" not in typed.result().text
    assert "$47.83" in typed.result().text
    assert typed.result().text.endswith("Your basket changed while I was answering.")


async def test_a_step_after_pay_changes_no_order_and_starts_no_other(store, elsewhere, thinking):
    quote = await elsewhere.gets_a_quote()
    add = call("add_to_checkout", product_id="pot", last_step=True)
    async with thinking("and a teapot", add, add, "Added it!") as typed:
        paid = await elsewhere.pays(fingerprint=quote.checkout["fingerprint"])

    [order] = await store.orders()
    assert order.quote.quantities == {"oat": 1}
    assert typed.result().text.startswith("You checked out while I was answering, so I did not")
    assert typed.result().order == paid.order == (await elsewhere.looks()).order

    cancel = {"reference": order.reference}
    [change] = (await elsewhere.presses("cancel_order", **cancel)).data[ORDER_CHANGES_KEY]
    async with thinking("where is my order?", "It will ship soon.") as typed:
        await elsewhere.sends({"data": change["confirm"]})

    assert "ship soon" not in typed.result().text
    assert typed.result().data[ORDERS_KEY][0]["status"] == "canceled"


async def test_pay_never_buys_what_the_model_added_but_has_not_shown(store, ada, thinking):
    quote = await ada.gets_a_quote()
    add = call("add_to_checkout", product_id="pot")
    async with thinking("and a teapot", "Ready to pay?", before=[add]) as typed:
        unnamed = await ada.pays()
        named = await ada.pays(fingerprint=quote.checkout["fingerprint"])
        assert ("quote_changed" in unnamed.codes, "quote_changed" in named.codes) == (True, True)
        assert await store.orders() == []
        paid = await ada.pays()  # The refusals showed the teapot.

    assert paid.items == {"oat": 1, "pot": 1}
    assert typed.result().order == paid.order
    assert typed.result().text.endswith("You checked out while I was answering.")


async def test_a_code_and_an_allergy_given_by_button_outlast_the_models_step(ada, thinking):
    await ada.adds("pot")
    steps = [
        call("add_to_checkout", product_id="choc"),
        call("update_checkout", discount_codes=["TEN"], last_step=True),
    ]
    async with thinking("cookies, with code TEN", steps) as typed:
        await ada.presses("update_checkout", discount_codes=["SHIP"])
        await ada.presses("remember", avoid=["chocolate"])

    assert typed.result().checkout["discounts"]["codes"] == ["TEN", "SHIP"]
    assert "you asked to avoid chocolate" in typed.result().text


async def test_asking_for_a_thing_and_pressing_its_add_is_one_wish(store, ada, model, thinking):
    async def presses_add(product_id, quantity=1):
        form = {"do": "add", "product_id": product_id, "quantity": quantity}
        await store.http.post("/chat", data={"conversation": ada.context_id, **form})

    await presses_add("ebook")
    wanted = {"ebook": 1, "pot": 1, "oat": 3, "choc": 1}
    adds = [
        call("add_to_checkout", product_id=key, quantity=count, last_step=True)
        for key, count in wanted.items()
    ]
    async with thinking("another e-book, a teapot, 3 oat and a chocolate", adds) as typed:
        for press in [("pot",), ("oat",), ("choc", 2)]:
            await presses_add(*press)

    assert typed.result().items == {"ebook": 2, "pot": 1, "oat": 3, "choc": 2}
    assert "You now have 2 × Chocolate" in typed.result().text
