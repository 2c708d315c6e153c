"""A model's words never stand in for what the shop did."""

from functools import partial
from uuid import uuid4

import pytest

from constants import AUTHORS_KEY
from tests.agent.test_grounding import streamed
from tests.support.models import call
from tests.support.shoppers import action


@pytest.fixture
async def store(open_a_shop, model):
    return await open_a_shop(model)


def authors(reply):
    [text] = [part for part in reply.message["parts"] if "text" in part]
    return text["metadata"][AUTHORS_KEY]


async def test_the_shops_account_of_a_change_is_kept_apart_from_the_models_words(ada, model):
    model.will(call("add_to_checkout", product_id="pot"), "I added two.", "A fine pot.")
    message_id = str(uuid4())

    first, again = await ada.says("teapot", message_id), await ada.says("teapot", message_id)
    idle, pressed = await ada.says("one more"), await ada.adds("oat")

    assert authors(first) == {"model": "I added two.", "shop": "Added 1 × Iron Teapot."}
    assert authors(again) == authors(first)
    assert authors(idle) == {"model": "A fine pot.", "shop": ""}
    assert authors(pressed) == {"model": "", "shop": pressed.text}


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([call("add_to_checkout", product_id="cake")], "Lemon Cake is sold out"),
        (
            [call("add_to_checkout", product_id="chips"), call("get_checkout")],
            "not in the shop’s catalog",
        ),
        (
            [call("add_to_checkout", product_id=name) for name in ("chips", "pot")],
            "not in the shop’s catalog",
        ),
        (
            [
                call("add_to_checkout", product_id=i, quantity=n)
                for i, n in (("oat", 0), ("pot", 1))
            ],
            "The quantity must be",
        ),
        (
            [
                call("update_checkout", shipping_option="drone"),
                call("update_checkout", discount_codes=["TEN"]),
            ],
            "shipping option",
        ),
        ([call("update_checkout", discount_codes=["NOPE"])], "NOPE is not a valid code"),
        ([call("add_to_cart", product_id="oat")], "nothing was changed"),
        ([call("start_payment")], "ready to pay"),
        ([call("complete_checkout")], "No order is placed until you pay"),
    ],
)
async def test_after_a_failure_or_a_call_for_payment_only_the_shop_speaks(ada, model, steps, said):
    await ada.gets_a_quote()
    model.will(*steps, "All done and paid.")

    draft, text = await streamed(ada, "go on")

    assert said in text
    assert "All done" not in draft + text


async def test_a_model_that_corrects_its_slip_may_speak(ada, model):
    wrong, right = (call("add_to_checkout", product_id=name) for name in ("teapot", "pot"))
    model.will(wrong, right, call("get_checkout"), "A fine choice.")

    assert (await ada.says("a teapot")).text == "A fine choice."


async def test_an_order_reference_must_be_on_record(ada, model):
    for made_up in ("Order number ABCDE-23456", "See ABCDE-FGHJK", "It is order #1001"):
        model.will(f"Confirmed. {made_up}. Thanks!")
        draft, text = await streamed(ada, "where is ABCDE-23456?")
        assert made_up not in draft
        assert text == "I have no record of such an order in this conversation."

    true = f"Your order number is {(await ada.buys()).order['label']}. Order 1000 more!"
    model.will(true)
    assert (await ada.says("what was my number?")).text == true


@pytest.mark.parametrize(
    "leak",
    [
        '{"name": "add_to_checkout", "arguments": {"product_id": "pot"}} I added two teapots.',
        "<tool_call><function=add_to_checkout><parameter=product_id>pot",
        'add_to_checkout(product_id="pot", quantity=2)',
    ],
)
async def test_a_tool_call_written_as_text_is_a_failed_reply(ada, model, leak):
    model.will(leak, "Which teapot?", tuple(f"Sure. {leak}"))

    assert (await ada.says("two teapots")).text == "Which teapot?"
    draft, text = await streamed(ada, "teapots")

    assert draft == "Sure. "
    assert text.startswith("Here is the one match.")


async def test_an_add_that_a_model_repeats_in_one_turn_counts_once(ada, model):
    add = partial(call, "add_to_checkout", product_id="oat")
    model.will([add(), add()], add(quantity=1.0, last_step=True))

    looped = await ada.says("oat cookies")

    assert (looped.items, looped.text.count("Added")) == ({"oat": 1}, 1)
    model.will(add(), call("remove_from_checkout", product_id="oat"), add(), "There.")
    assert (await ada.says("again")).items == {"oat": 1}
    pressed = action("add_to_checkout", product_id="oat")
    assert (await ada.sends(pressed, pressed)).items == {"oat": 3}
