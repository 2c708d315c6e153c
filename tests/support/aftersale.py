"""Orders that a shopper goes on to change or return."""

from store.aftersale.model import Change, Request
from store.aftersale.returns import OnReturn

# Two aprons at one price, so that one can replace the other.
EVEN = {"apron:large": "30.00"}


async def orders(shopper, store, *codes, **quantities):
    """Line ids follow the order of `quantities`. `small` stands for the small apron."""
    for name, quantity in quantities.items():
        await shopper.adds({"small": "apron:small"}.get(name, name), quantity)
    if codes:
        await shopper.presses("update_checkout", discount_codes=list(codes))
    await shopper.gives_details()
    return await store.shop.orders.by_reference((await shopper.pays()).order["label"])


async def now(store, order):
    return await store.shop.orders.by_token(order.token)


async def asks(store, order, change, lines=None, **more):
    """Sees the plan and confirms it."""
    changes, order = store.shop.aftersale.changes, await now(store, order)
    request = Request(Change(change), lines or {}, **{"reason": "Too big"} | more)
    plan = await changes.plan(order, request)
    return (await changes.confirm(order, request, plan.fingerprint))[1]


def on_latest(order):
    return OnReturn(order.reference, order.returns[-1].id, "sam")
