"""Orders in the states that staff meet them in."""

from tests.pages.browsing import start_up_link, text_of
from tests.support import stripe_fake
from tests.support.shoppers import payment

CARD = (stripe_fake.APPROVED, "stripe_card")


async def signed_in(store):
    await store.http.get(start_up_link(store))
    return store


async def buys(store, *card, items=("pot",), **details):
    shopper = store.shopper()
    for item in items:
        await shopper.adds(item)
    await shopper.gives_details(**details)
    return await shopper.sends(*payment(*card), configuration={"returnImmediately": True})


async def places(store, *card, **options):
    """The new order's page in the console, and its page for the shopper."""
    order = (await buys(store, *card, **options)).order
    return f"/staff/orders/{order['label']}", order["permalink_url"]


def holds_lapse(stripe):
    """From now on, every authorization has run out by the time that it is captured."""

    async def lapse(operation, moment):
        if (operation, moment) == ("capture", "before"):
            [*stripe.intents.values()][-1]["status"] = "canceled"

    stripe.hook = lapse


async def refund_is_refused(store, stripe, path, amount):
    intent = [*stripe.intents.values()][-1]
    intent["amount_received"] = 0
    await store.shop.orders.refund(path.rpartition("/")[2], "sam", amount, f"refused {amount}")
    await store.after()
    intent["amount_received"] = intent["amount"]


async def reads(store, link, selector="main"):
    return text_of(await store.http.get(link), selector)


def banner(response):
    return text_of(response, "[role=status]")


def refusal(response):
    return text_of(response, "#refusal")
