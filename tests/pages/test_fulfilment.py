"""Delivery, pickup and packing slips."""

from dataclasses import replace

import pytest

from protocol.ucp.documents.order import order_document
from protocol.ucp.terms import Terms
from store.checkout.model import DeliveryMethod
from store.orders import repository
from store.orders.errors import NotForPickup
from tests.pages.browsing import MARKUP, submits
from tests.pages.staffing import banner, places, reads, signed_in
from tests.support.mail import arrives, text
from tests.support.ucp import assert_valid


@pytest.fixture
async def store(open_a_shop):
    return await signed_in(await open_a_shop(seller={"address": "1 Mill Road"}))


async def as_it_stands(store):
    [order] = await store.orders()
    document = order_document(order, Terms(store.url))
    assert_valid("2026-08-25", "order", document)
    return order.status, [event["type"] for event in document["fulfillment"]["events"]]


async def test_each_parcel_has_a_slip_and_the_last_to_arrive_delivers_the_order(store):
    path, link = await places(store, items=("pot", "oat"), first_name=MARKUP)
    assert await reads(store, f"{path}/slips/next", "td") == "Iron Teapot pot 1 Oat Cookies oat 1"

    await submits(store, path, "[value=ship]", number="1Z", **{"send.line_1": "1"})
    slip = await reads(store, f"{path}/slips/shipment_1")
    await submits(store, path, "[value=delivered]")
    assert "Part of your order was delivered" in await reads(store, link)
    await submits(store, path, "[value=ship]", number="2Z")
    assert (await as_it_stands(store))[0] == "shipped"
    await submits(store, path, "[value=delivered]")

    assert all(fact in slip for fact in (MARKUP, "12 Alder Lane", "1 Mill Road", "The rest of"))
    assert ("Teapot" in slip, "Oat" in slip, "$" in slip) == (True, False, False)
    assert await as_it_stands(store) == ("delivered", ["shipped", "delivered"] * 2)
    assert "Your order was delivered" in await reads(store, link)
    assert (await store.http.get(f"{path}/slips/next")).status_code == 404


async def test_an_order_for_pickup_is_never_said_to_be_on_its_way(store):
    path, link = await places(store)
    [order] = await store.orders()
    with pytest.raises(NotForPickup):
        await store.shop.orders.mark_ready(order.reference, "sam")
    delivery = replace(order.delivery, method=DeliveryMethod.PICKUP)
    await store.shop.db.write(repository.save, replace(order, delivery=delivery))
    await store.after()

    ready = await submits(store, path, "[value=ready]", message="At the side door until 6.")
    [message] = await arrives(store)
    assert await as_it_stands(store) == ("ready_for_pickup", ["ready_for_pickup"])
    await submits(store, path, "[value=ship]")

    assert banner(ready).endswith("is ready for pickup.")
    assert "is ready for pickup. At the side door until 6." in text(message)
    assert await as_it_stands(store) == ("delivered", ["ready_for_pickup", "delivered"])
    assert "Your order was picked up" in await reads(store, link)
    assert await arrives(store) == []
