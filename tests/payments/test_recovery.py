import asyncio

import pytest

from store.db import jobs
from store.errors import Conflict, InvalidInput
from store.orders.model import RefundState
from store.payments import repository as attempts
from tests.payments.test_paying import CARD
from tests.support.refusals import refused


async def payment_state(store):
    [order] = await store.orders()
    return (await store.shop.db.read(attempts.get, order.attempt_id)).state


@pytest.mark.parametrize("operation", ["create", "confirm", "capture"])
async def test_a_passing_fault_at_any_step_is_retried_with_the_same_key(ada, stripe, operation):
    stripe.faults[operation] = [409, "lost"]
    quote = await ada.gets_a_quote()

    assert (await ada.pays(*CARD)).status == "completed"
    assert stripe.charged == [quote.total]
    assert len({key for name, key, _ in stripe.requests if name == operation}) == 1


@pytest.mark.parametrize("fault", [["lost"] * 3, ["500 after"]])
@pytest.mark.parametrize("shopper_retries", [True, False])
async def test_a_reply_lost_after_authorizing_ends_in_one_charge(
    store, ada, stripe, fault, shopper_retries
):
    stripe.faults["confirm"] = list(fault)
    quote = await ada.gets_a_quote("pot")

    unknown = await ada.pays(*CARD)
    assert (unknown.status, unknown.order) == ("complete_in_progress", None)
    assert "Do not pay again" in unknown.text
    await (ada.pays(*CARD) if shopper_retries else store.after(6))

    assert (await ada.looks()).status == "completed"
    assert (stripe.charged, len(stripe.intents)) == ([quote.total], 1)
    assert await store.available("pot") == 4


@pytest.mark.parametrize("fault", [["down"] * 3, [500], [429]])
async def test_an_unknown_outcome_holds_stock_until_the_provider_confirms_the_void(
    store, ada, stripe, fault
):
    stripe.faults = {"confirm": list(fault), "cancel": [500, None, None] * 2}
    await ada.gets_a_quote("pot")
    await ada.pays(*CARD)

    await store.after(7 * 3600)
    assert (await ada.looks()).status == "complete_in_progress"
    assert await store.available("pot") == 4
    for _ in range(2):
        await store.after(60)

    assert "Nothing was charged" in (await ada.looks()).text
    assert await store.available("pot") == 5
    assert (await ada.pays(*CARD)).status == "completed"
    assert len(stripe.charged) == 1


async def test_a_provider_that_is_down_before_it_sees_the_card_is_a_plain_failure(
    store, ada, stripe
):
    stripe.faults["create"] = ["down"] * 3
    await ada.gets_a_quote("pot")

    reply = await ada.pays(*CARD)

    assert (reply.status, reply.codes) == ("ready_for_complete", ["payment_failed"])
    assert await store.available("pot") == 5


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("operation", ["create", "confirm", "capture"])
async def test_a_job_that_takes_over_from_a_slow_request_leaves_the_books_right(
    store, ada, stripe, operation, moment
):
    async def overtake(*step):
        if step == (operation, moment):
            stripe.hook = None
            await store.after(46)

    quote = await ada.gets_a_quote("pot")
    stripe.hook = overtake
    await ada.pays(*CARD)
    await store.after(60)

    orders = await store.orders()
    assert (stripe.charged, stripe.held) == ([quote.total] * len(orders), [])
    assert await store.available("pot") == 5 - len(orders)
    assert bool(orders) == (operation == "capture" or (operation, moment) == ("confirm", "after"))


async def test_a_capture_that_met_a_stored_error_is_retried_under_a_new_key(store, ada, stripe):
    stripe.faults["capture"] = [500]
    quote = await ada.gets_a_quote()

    assert (await ada.pays(*CARD)).status == "completed"
    assert await payment_state(store) == "ordered"
    for _ in range(2):
        await store.after(60)

    assert (stripe.charged, await payment_state(store)) == ([quote.total], "captured")


async def test_a_capture_that_fails_for_good_stops_the_shipment(store, ada, stripe):
    stripe.faults["capture"] = ["down"] * 100
    await ada.gets_a_quote("pot")
    await ada.pays(*CARD)
    for _ in range(3):
        await store.after(60)
    [job] = await store.shop.db.read(jobs.troubled)
    assert job.last_error == "Stripe: APIConnectionError"

    stripe.faults.clear()
    next(iter(stripe.intents.values()))["status"] = "canceled"
    await store.after(60)

    [order] = await store.orders()
    assert await payment_state(store) == "capture_failed"
    assert order.status == "unpaid"
    assert "could not be collected" in (await store.http.get(f"/orders/{order.token}")).text
    with refused(Conflict, match="unpaid"):
        await store.shop.orders.ship(order.reference, "sam")
    await store.shop.orders.cancel(order.reference, "sam")
    assert (await store.available("pot"), stripe.refunds) == (5, [])


async def test_refunds_happen_once_and_never_exceed_the_charge(store, ada, stripe):
    await ada.gets_a_quote("pot")
    receipt = await ada.pays(*CARD)
    name, orders = receipt.order["label"], store.shop.orders
    stripe.faults["refund"] = ["lost"] * 3

    await asyncio.gather(*(orders.refund(name, "sam", 1000, "form-1") for _ in range(2)))
    with refused(InvalidInput, match=r"at most the \$21.95 left"):
        await orders.refund(name, "sam", 2196, "form-2")
    await store.after()
    stripe.saved.clear()  # Stripe forgets keys after a day.
    await orders.cancel(name, "sam")
    await store.after(2 * 86400)

    assert [refund["amount"] for refund in stripe.refunds] == [1000, 2195]
    assert {r.state for r in (await orders.by_reference(name)).refunds} == {RefundState.COMPLETED}
    assert await store.available("pot") == 5


async def test_a_refund_outlives_a_stored_error(store, ada, stripe):
    await ada.gets_a_quote()
    name = (await ada.pays(*CARD)).order["label"]
    stripe.faults["refund"] = [500]

    await store.shop.orders.refund(name, "sam", 100, "form-1")
    for _ in range(14):
        await store.after(3600)

    assert [refund["amount"] for refund in stripe.refunds] == [100]


async def test_clearing_a_test_order_adds_nothing_to_a_later_count(store, ada):
    await ada.gets_a_quote("pot", 3)
    await ada.pays(*CARD)
    await store.imports(stock={"pot": 4})

    await store.shop.orders.clear_tests("sam")

    assert await store.available("pot") == 4


async def test_clearing_test_orders_restores_stock_and_discount_uses(store, ada):
    for _ in range(2):
        await ada.gets_a_quote("pot")
        await ada.presses("update_checkout", discount_codes=["FIRST"])
        await ada.pays(*CARD)

    assert await store.shop.orders.clear_tests("sam") == 2

    assert (await store.orders(), await store.available("pot")) == ([], 5)
    await ada.gets_a_quote("pot")
    assert (await ada.presses("update_checkout", discount_codes=["FIRST"])).totals[
        "items_discount"
    ] == -100
