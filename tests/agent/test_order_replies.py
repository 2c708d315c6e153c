"""What is said of an order comes from the order as it stands."""

from pathlib import Path

import pytest

from protocol.ucp.documents.order import order_document
from protocol.ucp.terms import Terms
from store.approvals.model import Decision, Verdict
from store.payments.provider import Funds, Outcome, OutcomeUnknown
from store.payments.sandbox import Sandbox
from tests.support.mail import parsed, text
from tests.support.shoppers import Reply, payment


class SlowToCapture(Sandbox):
    outcome = None

    async def capture(self, payment_id, key):
        if self.outcome is None:
            raise OutcomeUnknown
        return self.outcome


def late_email(receipt):
    return text(parsed(Path(f"shop-data/mail/{receipt.order['label']}.eml").read_bytes()))


@pytest.mark.parametrize(
    ("step", "arguments", "said"),
    [
        ("cancel", (), "This order was canceled. $10.49 has been refunded."),
        ("refund", (1049, "key"), "This order was refunded."),
        ("ship", ("UPS", "1Z99"), "Your order is on its way. Tracking: UPS 1Z99"),
    ],
)
async def test_replies_follow_the_order(store, ada, step, arguments, said):
    receipt = await ada.buys()
    await getattr(store.shop.orders, step)(receipt.order["label"], "sam", *arguments)
    await store.after()

    for reply in (await ada.looks(), await ada.says("where is my order?")):
        assert said in reply.text
        assert "confirmed" not in reply.text
        assert said in reply.checkout["messages"][0]["content"]
    await ada.adds("pot")
    assert said in (await ada.says("where is my order?")).text
    assert "is confirmed" in receipt.text
    assert late_email(receipt).startswith(f"Order {receipt.order['label']}, for $10.49: ")


async def test_an_order_is_not_confirmed_until_its_money_is_collected(open_a_shop, model):
    provider = SlowToCapture()
    store = await open_a_shop(model, provider)
    ada = store.shopper()

    assert "Your payment is being collected" in (await ada.buys()).text

    provider.outcome = Outcome(Funds.CANCELED)
    await store.after(600)
    model.will("Let me see.")
    await ada.says("where is my order?")

    assert "could not be collected" in (await ada.looks()).text
    assert "could not be collected" in model.prompts[0]
    [order] = await store.orders()
    document = order_document(order, Terms(store.url))
    assert document["fulfillment"]["expectations"] == []


async def test_a_waiting_task_reports_the_order_as_it_is_when_asked(open_a_shop):
    store = await open_a_shop(approval={"over": 5})
    ada = store.shopper()
    await ada.gets_a_quote()
    waiting = await ada.sends(*payment(), configuration={"returnImmediately": True})
    [ticket] = await store.shop.approvals.pending()
    await store.shop.approvals.decide(ticket.reference, Decision(Verdict.APPROVED, "sam"))
    await store.after()
    [order] = await store.orders()
    await store.shop.orders.cancel(order.reference, "sam")

    task = Reply({"task": await ada.call("GetTask", id=waiting.task["id"])})

    assert "This order was canceled" in task.text
