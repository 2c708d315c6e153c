"""What is done at Stripe, without the shop, reaches the shop's books once."""

import asyncio

import pytest

from protocol.ucp.documents.order import order_document
from protocol.ucp.terms import Terms
from store.following.service import ASK_PROVIDER
from store.orders.errors import Disputed, RefundOutOfRange
from tests.approvals.test_approvals import submits
from tests.payments.test_paying import CARD
from tests.support.backups import back_up, restore
from tests.support.mail import arrives, text


@pytest.fixture
def shop_database_url(tmp_path):
    return f"sqlite:///{tmp_path}/shop.db"


@pytest.fixture
def follow(open_a_shop, stripe):
    async def start(**settings):
        store = await open_a_shop(payment=stripe.settings, **settings)
        stripe.clock = store.clock
        await store.shop.worker.start_recurring(ASK_PROVIDER)
        return store

    return start


@pytest.fixture
async def store(follow):
    return await follow()


async def sells(store, stripe):
    """An order for $31.95, and its payment."""
    ada = store.shopper()
    await ada.gets_a_quote("pot")
    name = (await ada.pays(*CARD)).order["label"]
    await store.after()
    return name, [*stripe.intents.values()][-1]


async def catches_up(store):
    for _ in range(3):
        await store.after(61)
    return next(reversed(await store.orders()), None)


async def attention(store):
    return [(trouble.kind, trouble.about) for trouble in await store.shop.staff.troubles()]


async def sales(store):
    return sum(day.sales for day in await store.shop.staff.daily_figures(2, is_test=True))


def adjustments(order):
    listed = order_document(order, Terms("https://shop.example"))["adjustments"]
    return [(one["type"], one["status"], one["totals"][0]["amount"]) for one in listed]


class TestOnBothDatabases:
    @pytest.fixture
    def shop_database_url(self, database_url):
        return database_url

    async def test_dashboard_refunds_are_recorded_once_by_two_workers_after_downtime(
        self, store, follow, stripe
    ):
        other = await follow()
        name, intent = await sells(store, stripe)
        await store.shop.orders.refund(name, "sam", 100, "ours")
        await store.after()
        stripe.happens("refund.updated", stripe.refund_in_dashboard(intent, 500))
        for number in range(120):  # More than a page, of another program on the same account.
            theirs = {"id": f"pi_{number}", "object": "payment_intent", "metadata": {}}
            stripe.happens("payment_intent.succeeded", theirs)
        store.clock.skipped += 20 * 86400

        await asyncio.gather(store.after(), other.after())
        order = await catches_up(store)

        assert adjustments(order) == [("refund", "completed", -100), ("refund", "completed", -500)]
        assert await attention(store) == [("outside_refund", name)]
        [notice] = await store.shop.staff.troubles()
        await store.shop.staff.resolve(notice.id, "sam", dismiss=True)
        stripe.happens("refund.updated", stripe.refunds[-1])
        assert (await catches_up(other), await attention(store)) == (order, [])


async def test_a_refund_that_fails_after_succeeding_is_owed_again(store, stripe):
    name, _ = await sells(store, stripe)
    await store.shop.orders.refund(name, "sam", 3195, "key")
    assert (await catches_up(store)).status == "refunded"

    stripe.happens("refund.failed", stripe.refunds[0], status="failed")
    [message] = await arrives(store, 61)

    [order] = await store.orders()
    assert (order.owed, adjustments(order)) == (3195, [("refund", "failed", -3195)])
    assert "$31.95 has not reached you" in text(message)
    assert await attention(store) == [("refund", name)]
    await store.shop.orders.refund(name, "sam", 3195, "again")
    assert ((await catches_up(store)).owed, await attention(store)) == (0, [])


async def test_a_pending_dashboard_refund_ends_when_stripe_says_so(store, stripe):
    _, intent = await sells(store, stripe)
    refund = stripe.refund_in_dashboard(intent, 500, "pending")
    assert adjustments(await catches_up(store)) == [("refund", "pending", -500)]

    stripe.happens("refund.updated", refund, status="succeeded")
    stripe.events[-1]["created"] -= 300  # Listed late.

    assert adjustments(await catches_up(store)) == [("refund", "completed", -500)]


async def test_a_dashboard_refund_that_staff_also_recorded_counts_once(store, stripe):
    name, intent = await sells(store, stripe)
    stripe.refund_in_dashboard(intent, 500)
    await store.shop.orders.refund(name, "sam", 500, "key", is_paid_back=True)
    assert (await catches_up(store)).refunded == 500

    stripe.refund_in_dashboard(intent, 3195 - 500)

    assert (await catches_up(store)).refunded == 3195


async def test_refunding_in_both_places_at_once_leaves_nothing_owed(store, stripe):
    name, intent = await sells(store, stripe)
    stripe.faults["refund"] = [429] * 2
    await store.shop.orders.cancel(name, "sam")
    stripe.refund_in_dashboard(intent, 3195)

    await catches_up(store)
    order = await catches_up(store)

    assert (order.refunded, order.owed, len(stripe.refunds)) == (3195, 0, 1)
    assert await attention(store) == [("outside_refund", name)]


async def test_retry_cannot_pay_twice_a_refund_that_stripe_makes_late(store, stripe):
    name, intent = await sells(store, stripe)
    stripe.faults["refund"] = [500]
    await store.shop.orders.refund(name, "sam", 500, "key")
    await catches_up(store)
    for _ in range(13):
        [trouble] = await store.shop.staff.troubles()
        await store.shop.staff.resolve(trouble.id, "sam")
        await store.after()
    key = next(form["metadata[key]"] for what, _, form in stripe.requests if what == "refund")

    stripe.refund_in_dashboard(intent, 500, key=key)

    assert adjustments(await catches_up(store)) == [("refund", "completed", -500)]
    assert (len(stripe.refunds), await attention(store)) == (1, [])
    stripe.refund_in_dashboard(intent, 500, key=key)
    assert (await catches_up(store)).refunded == 1000
    assert "paid it twice" in (await store.shop.staff.troubles())[0].error


@pytest.mark.parametrize(("end", "status"), [("won", "failed"), ("lost", "completed")])
async def test_a_dispute_stops_refunds_until_it_is_won(store, stripe, end, status):
    name, intent = await sells(store, stripe)
    dispute = stripe.dispute(intent)
    stripe.happens("charge.dispute.updated", dispute, status="under_review")
    assert adjustments(await catches_up(store)) == [("dispute", "pending", -3195)]
    [trouble] = await store.shop.staff.troubles()
    assert trouble.error.startswith("Answer by 17 Mar 2030, 17:46 UTC. $31.95, product not")
    with pytest.raises(Disputed):
        await store.shop.orders.refund(name, "sam", 100, "key", is_paid_back=True)

    stripe.happens("charge.dispute.closed", dispute, status=end)
    order = await catches_up(store)

    assert [event.kind for event in order.events[2:]] == ["dispute_opened", f"dispute_{end}"]
    assert adjustments(order) == [("dispute", status, -3195)]
    assert await sales(store) == (3195 if end == "won" else 0)
    if end == "won":
        assert (order.refundable, await attention(store)) == (3195, [])
    else:
        assert await attention(store) == [("dispute", name)]
        with pytest.raises(RefundOutOfRange):
            await store.shop.orders.refund(name, "sam", 100, "key")


async def test_a_hold_that_lapses_while_staff_decide_frees_the_stock(follow, stripe):
    store = await follow(approval={"over": 1})
    await submits(store.shopper(), "knife", 10)
    [ticket], [intent] = await store.shop.approvals.pending(), stripe.intents.values()
    stripe.happens("payment_intent.canceled", intent, status="canceled")

    [message] = await arrives(store, 61)

    assert message["Subject"].endswith("was not placed")
    assert (await store.shop.approvals.pending(), await store.available("knife")) == ([], 10)
    assert await attention(store) == [("hold_lapsed", ticket.reference)]


@pytest.mark.parametrize(("left", "is_listed"), [(0, False), (500, False), (500, True)])
async def test_a_hold_that_is_captured_in_the_dashboard_becomes_an_order_paid_that_much(
    follow, stripe, left, is_listed
):
    store = await follow(approval={"over": 1})
    await submits(store.shopper(), "knife", 10)
    [intent] = stripe.intents.values()
    taken = intent["amount"] - left

    stripe.happens("payment_intent.succeeded", intent, status="succeeded", amount_received=taken)
    if is_listed:  # As by older versions of the API.
        stripe.refund_in_dashboard(intent, left)
    order = await catches_up(store)

    assert (order.is_paid, order.refundable, await sales(store)) == (True, taken, taken)
    assert await attention(store) == [("outside_refund", order.reference)] * bool(left)
    stripe.refund_in_dashboard(intent, 500)
    assert (await catches_up(store)).refundable == taken - 500


async def test_the_buyer_is_not_emailed_of_a_refund_that_was_made_long_ago(store, stripe):
    name, intent = await sells(store, stripe)
    stripe.refund_in_dashboard(intent, 500)
    store.clock.skipped += 20 * 86400
    stripe.refund_in_dashboard(intent, 700)

    [message] = await arrives(store)

    assert message["Subject"] == f"[Test] $7.00 refunded on your order {name}"
    assert (await catches_up(store)).refunded == 1200


async def test_a_payment_that_a_restore_lost_is_shown_to_staff(store, stripe):
    await sells(store, stripe)
    await store.shop.orders.clear_tests("sam")
    backup = back_up(store.shop.db, "bookmarks")
    name, intent = await sells(store, stripe)
    await catches_up(store)
    assert await attention(store) == []

    restore(store.shop.db, backup)
    await catches_up(store)

    [trouble] = await store.shop.staff.troubles()
    assert trouble.error == f"Money was taken for order {name}. Look up {intent['id']}."


async def test_staff_are_told_when_stripe_cannot_be_followed_or_was_not(store, stripe):
    await store.after()
    stripe.faults["events"] = [429] * 100
    await catches_up(store)
    assert await attention(store) == [(ASK_PROVIDER, "")]
    stripe.faults.clear()

    await store.after(31 * 86400)

    assert await attention(store) == [("news_missed", "")]
