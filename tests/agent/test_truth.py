"""A model's words never stand in for what the shop did."""

from uuid import uuid4

import pytest

from constants import AUTHORS_KEY
from tests.support.models import call


@pytest.fixture
async def store(open_a_shop, model):
    return await open_a_shop(model)


def authors(reply):
    [text] = [part for part in reply.message["parts"] if "text" in part]
    return text["metadata"][AUTHORS_KEY]


async def test_the_shops_account_of_a_change_is_kept_apart_from_the_models_words(ada, model):
    model.will(call("add_to_checkout", product_id="pot"), "I added two.", "I added a third.")
    message_id = str(uuid4())

    first, again = await ada.says("teapot", message_id), await ada.says("teapot", message_id)
    idle, pressed = await ada.says("one more"), await ada.adds("oat")

    assert authors(first) == {"model": "I added two.", "shop": "Added 1 × Iron Teapot."}
    assert authors(again) == authors(first)
    assert authors(idle) == {"model": "I added a third.", "shop": ""}
    assert authors(pressed) == {"model": "", "shop": pressed.text}
