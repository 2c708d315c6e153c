"""A stream shows what the shopper's words found while the model is still thinking."""

import asyncio

from constants import LIKELY_PRODUCTS_KEY
from tests.support.models import call


def likely_in(event):
    data = event.data if event.message else {}
    return [card["productID"] for card in data.get(LIKELY_PRODUCTS_KEY, {}).get("results", [])]


def streams(shopper, text):
    return shopper.stream("SendStreamingMessage", message=shopper.message({"text": text}))


async def test_they_come_before_the_models_answer_and_leave_no_trace(open_a_shop, model):
    has_looked = asyncio.Event()

    async def choose():
        await has_looked.wait()
        return call("answer", text="Try these.", product_ids=["oat"])

    store = await open_a_shop(model.will(choose, "Goodbye", "Hello"), listening=True)
    ada = store.shopper()
    async with asyncio.timeout(20):
        async for event in streams(ada, "cookies and a teapot"):
            if likely := likely_in(event):
                shown = likely
                has_looked.set()

    assert (set(shown), shown[1]) == ({"oat", "choc", "pot"}, "pot")
    assert [card["productID"] for card in event.products] == ["oat"]
    await ada.says("bye")
    assert "Teapot" not in model.prompts[-1]
    assert (await ada.says("a teapot")).data == {}
    assert LIKELY_PRODUCTS_KEY not in await store.everything_stored()


async def test_only_a_product_that_is_named_and_can_be_had_is_shown(open_the_pantry, model):
    ada = (await open_the_pantry(model)).shopper()

    async def shown(text):
        model.will("I see.")
        return [key async for event in streams(ada, text) for key in likely_in(event)]

    for text in (
        "thanks",
        "yes please",
        "my name is Olive Smith",
        "Mira Okafor, 12 Cherry Lane, Orange, CA 92866",
        "what is your returns policy?",
    ):
        assert await shown(text) == [], text
    first, second, *_ = await shown("which cookies would my nephew like?")
    await ada.adds(first)
    assert (await shown("which cookies would my nephew like?"))[0] == second
    await ada.presses("remember", avoid=["cookies"])
    assert await shown("cookies") == []
