"""An order is its events: parcels and refunds by line, and a status worked out from them."""

import pytest

from store.errors import Conflict, InvalidInput
from tests.api.platforms import Platform
from tests.support.refusals import refused
from tests.support.ucp import assert_valid


@pytest.fixture
def shop_database_url(database_url):
    return database_url


def platform(store):
    return Platform(store.http, profile=f"{store.url}/.well-known/ucp")


@pytest.fixture
async def order(store):
    """Two teapots on line_1, and cookies on line_2."""
    await platform(store).buys(pot=2, oat=1)
    [placed] = await store.orders()
    return placed


async def document(store, order):
    found = await platform(store).call("get_order", order.id)
    assert_valid("2026-08-25", "order", found)
    return found


async def test_an_order_goes_out_in_two_parcels(store, order):
    orders, name = store.shop.orders, order.reference

    first = await orders.ship(name, "sam", "UPS", "1Z1", lines={"line_1": 1})
    assert (first.status, first.unfulfilled) == ("partly_shipped", {"line_1": 1, "line_2": 1})
    lines = (await document(store, order))["line_items"]
    assert [line["status"] for line in lines] == ["partial", "processing"]
    with refused(InvalidInput, "at most the 1 left"):
        await orders.ship(name, "sam", lines={"line_1": 2})
    with refused(Conflict, "already partly shipped"):
        await orders.cancel(name, "sam")

    assert (await orders.ship(name, "sam", "UPS", "1Z2")).status == "shipped"
    events = (await document(store, order))["fulfillment"]["events"]
    assert [(e["tracking_number"], len(e["line_items"])) for e in events] == [
        ("1Z1", 1),
        ("1Z2", 2),
    ]
    page = (await store.http.get(f"/orders/{order.token}")).text
    assert page.index("1Z1") < page.index("1Z2")


async def test_no_item_is_refunded_twice(store, order):
    orders, name = store.shop.orders, order.reference

    await orders.refund(name, "sam", 549, "first", lines={"line_2": 1})
    with refused(InvalidInput, "at most the 0 left"):
        await orders.refund(name, "sam", 549, "second", lines={"line_2": 1})

    [refund] = (await document(store, order))["adjustments"]
    assert refund["line_items"] == [{"id": "line_2", "quantity": -1}]


async def test_a_fully_refunded_order_is_not_shipped_but_can_still_be_canceled(store, order):
    orders, name = store.shop.orders, order.reference

    assert (await orders.refund(name, "sam", order.quote.total, "all")).status == "refunded"
    await store.after()
    with refused(Conflict, "already refunded"):
        await orders.ship(name, "sam")

    canceled = await orders.cancel(name, "sam", "A duplicate")
    assert [event.kind for event in canceled.events] == [
        *("order_placed", "payment_captured", "refund_started", "refund_completed"),
        "order_canceled",
    ]
    assert (canceled.cancellation.reason, await store.available("pot")) == ("A duplicate", 5)
