"""What each email says, and to whom."""

import pytest

from store.approvals.model import Decision, Verdict
from store.db import jobs
from store.db.mail import MAIL
from store.payments.model import TAKING_PAYMENTS
from store.payments.provider import Funds, Outcome
from store.payments.sandbox import Sandbox
from store.staff.news import QUIET_SECONDS, STAFF_NEWS
from tests.support.mail import arrives, text
from tests.support.shoppers import payment
from tests.support.shops import PUBLIC

NO_MAIL_SERVER = {"host": "127.0.0.1", "sender": "hi@example.com"}


class Lapsing(Sandbox):
    async def capture(self, payment_id, key):
        return Outcome(Funds.CANCELED)


async def waits_for_approval(store):
    ada = store.shopper()
    await ada.gets_a_quote()
    await ada.sends(*payment(), configuration={"returnImmediately": True})
    return (await store.shop.approvals.pending())[-1].reference


async def test_the_buyer_hears_of_each_parcel_and_refund_with_who_sold_it(open_a_shop):
    seller = {"name": "Okafor & Co", "address": "1 Mill Road\nLeeds", "tax_id": "GB123"}
    links = {"refund_policy": "https://shop.example/returns"}
    store = await open_a_shop(seller=seller, links=links, contact="help@shop.example")
    name = (await store.shopper().buys("pot", 3)).order["label"]
    await store.after()
    orders, [order] = store.shop.orders, await store.orders()

    await orders.ship(
        name, "sam", "UPS", "1Z", "https://ups.example/1Z", {order.quote.lines[0].id: 2}
    )
    [shipped] = await arrives(store)
    await orders.correct_tracking(name, "sam", "shipment_1", "UPS", "2Z", "")
    [corrected] = await arrives(store)
    await orders.refund(name, "sam", 500, "key", "A difficult customer")
    [refunded] = await arrives(store)

    assert shipped["Subject"] == f"[Test] Part of your order {name} has been shipped"
    assert "In this parcel:\n2 x Iron Teapot\n\nStill to come:\n1 x Iron Teapot" in text(shipped)
    assert 'href="https://ups.example/1Z"' in text(shipped, "html")
    assert "UPS 2Z" in text(corrected)
    assert refunded["Subject"] == f"[Test] $5.00 refunded on your order {name}"
    assert "difficult" not in text(refunded)
    assert "Okafor & Co\n1 Mill Road\nLeeds\nTax ID: GB123\nhelp@shop.example" in text(refunded)
    assert "Okafor &amp; Co<br>1 Mill Road" in text(refunded, "html")
    assert "Refund policy: https://shop.example/returns" in text(refunded)
    assert len({message["Message-ID"] for message in (shipped, corrected, refunded)}) == 3


async def test_an_email_tells_of_its_own_news_and_a_new_address_is_news(open_a_shop):
    store = await open_a_shop()
    name, orders = (await store.shopper().buys("pot", 2)).order["label"], store.shop.orders
    await store.after()

    await orders.correct_details(name, "shopper", {"address.street_address": "48 Alder Lane"})
    [moved] = await arrives(store)
    await orders.ship(name, "sam", "UPS", "1Z", lines={"line_1": 1})
    await orders.refund(name, "sam", 500, "key")
    await store.after()
    await orders.ship(name, "sam", "DHL", "2Z")
    [last] = await arrives(store)

    assert moved["Subject"] == f"[Test] Your order {name}: Details corrected"
    assert "48 Alder Lane" in text(moved)
    assert last["Subject"] == f"[Test] Your order {name} has been shipped"
    assert "Your order is on its way. Tracking: DHL 2Z.\n" in text(last)


async def test_a_failed_payment_is_told_only_while_it_is_true(open_a_shop):
    store = await open_a_shop(provider=Lapsing())
    first = (await store.shopper().buys()).order["label"]
    [failed] = await arrives(store)
    await store.shop.orders.cancel(first, "sam", "Looks like fraud")
    [canceled] = await arrives(store)
    second = (await store.shopper().buys()).order["label"]
    await store.shop.orders.mark_paid(second, "sam", "Cash")

    [confirmed] = await arrives(store)

    assert failed["Subject"] == f"[Test] The payment for your order {first} failed"
    assert "was canceled.\n\nNothing was charged." in text(canceled)
    assert "fraud" not in text(canceled)
    assert "Thank you" in text(confirmed)


@pytest.mark.parametrize(
    ("verdict", "subject", "reopens"),
    [(Verdict.REJECTED, "was not placed", False), (Verdict.CHANGES_REQUESTED, "changes", True)],
)
async def test_the_shopper_hears_a_decision(open_a_shop, verdict, subject, reopens):
    store = await open_a_shop(approval={"over": 5})
    name = await waits_for_approval(store)
    await store.shop.approvals.decide(name, Decision(verdict, "sam", "Too many."))

    [message] = await arrives(store)

    assert (message["To"], message["Subject"].endswith(subject)) == ("mira@example.com", True)
    assert "The hold on your card is released" in text(message)
    assert ("Too many." in text(message), "/checkout/" in text(message)) == (reopens, reopens)


async def test_a_public_shop_tells_nobody_of_tests(open_a_shop, monkeypatch):
    sent = []
    monkeypatch.setattr("server.jobs.mail._send", lambda *mail: sent.append(mail))
    store = await open_a_shop(approval={"over": 5}, email=NO_MAIL_SERVER, **PUBLIC)
    await store.shop.worker.start_recurring(STAFF_NEWS)
    for verdict in (Verdict.REJECTED, Verdict.APPROVED):
        name = await waits_for_approval(store)
        await store.after(QUIET_SECONDS)
        await store.shop.approvals.decide(name, Decision(verdict, "sam"))
    await store.shop.orders.ship(name, "sam")

    await store.after(QUIET_SECONDS)

    assert sent == await store.shop.staff.troubles() == []


async def test_staff_hear_of_each_thing_once_and_of_a_rush_in_one_email(open_a_shop):
    store = await open_a_shop(approval={"over": 5})

    async def news(seconds):
        return [mail for mail in await arrives(store, seconds) if mail["To"] == "shop@localhost"]

    await store.shop.worker.start_recurring(STAFF_NEWS)
    assert await news(0) == []
    names = [await waits_for_approval(store)]
    [first] = await news(30)
    names += [await waits_for_approval(store), await waits_for_approval(store)]
    for name in names[:2]:
        await store.shop.approvals.decide(name, Decision(Verdict.APPROVED, "sam"))
    await store.shop.db.write(jobs.report, TAKING_PAYMENTS, TAKING_PAYMENTS, "No key.")
    assert await news(30) == []
    [second] = await news(QUIET_SECONDS)

    assert first["Subject"] == "Waiting for approval: 1"
    assert second["Subject"] == "Needs attention: 1. Waiting for approval: 1. New orders: 2"
    assert all(f"{name}: $10.49" in text(second) for name in names)
    assert "mira" not in text(second).lower()
    assert await news(QUIET_SECONDS) == await news(QUIET_SECONDS) == []


async def test_an_email_to_staff_that_fails_breeds_no_other(open_a_shop, monkeypatch):
    recipients = set()

    def refuse(settings, envelope, message):
        recipients.update(envelope.recipients)
        raise ConnectionRefusedError

    monkeypatch.setattr("server.jobs.mail._send", refuse)
    staff = ["sam@example.com", "kim@example.com"]
    store = await open_a_shop(email=NO_MAIL_SERVER | {"staff": staff})
    await store.shop.db.write(jobs.report, TAKING_PAYMENTS, TAKING_PAYMENTS, "No key.")
    await store.shop.worker.start_recurring(STAFF_NEWS)

    for _ in range(9):
        await store.after(QUIET_SECONDS)

    assert [t.kind for t in await store.shop.staff.troubles()] == [TAKING_PAYMENTS, MAIL]
    assert recipients == set(staff)
