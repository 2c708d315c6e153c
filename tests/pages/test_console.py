"""The staff console, on both databases."""

import csv
import io
import random

import pytest

from store.db import audit, jobs
from store.db.jobs import GiveUp
from store.ids import reference
from tests.pages.browsing import (
    MARKUP,
    form_in,
    start_up_link,
    submits,
    text_of,
)
from tests.support import stripe_fake
from tests.support.shoppers import payment

CARD = (stripe_fake.APPROVED, "stripe_card")


@pytest.fixture
def shop_database_url(database_url):
    return database_url


@pytest.fixture
def staffed(open_a_shop):
    async def start(**settings):
        store = await open_a_shop(**settings)
        await store.http.get(start_up_link(store))
        return store

    return start


async def buys(store, *card, **details):
    shopper = store.shopper()
    await shopper.adds("pot")
    await shopper.gives_details(**details)
    return await shopper.sends(*payment(*card), configuration={"returnImmediately": True})


async def test_orders_are_found_by_buyer_reference_and_status(staffed, monkeypatch):
    monkeypatch.setattr("server.pages.staff.orders.PAGE_SIZE", 2)
    store = await staffed()
    names = ("Émile", "Anne-Marie", "100%")
    first, second, third = [(await buys(store, last_name=name)).order["label"] for name in names]
    await store.shop.orders.ship(second, "sam")

    async def found(**query):
        return text_of(await store.http.get("/staff/orders", params=query), "td.name").split()

    assert await found() == [third, second]
    assert await found(after=second) == [first]
    assert await found(q="éMILE") == await found(q=first.lower()) == [first]
    assert await found(q="%") == [third]
    assert await found(q="mira@", status="placed") == [third, first]
    assert await found(q="nobody\0") == []
    assert (await store.http.get("/staff/orders/AAAAA-AAAAA")).status_code == 404


async def test_the_longest_names_fit_the_search_index(staffed):
    store, draw = await staffed(), random.Random(1)
    first, last = ("".join(chr(draw.randrange(0x20000, 0x2A000)) for _ in range(254)) for _ in "12")
    label = (await buys(store, first_name=first, last_name=last)).order["label"]

    assert label in text_of(await store.http.get("/staff/orders", params={"q": last}))


async def test_an_export_is_whole_and_holds_no_formula_or_key(staffed, monkeypatch):
    monkeypatch.setattr("store.orders.service.EXPORT_BATCH", 2)
    store = await staffed()
    names = ("=1+1", "@SUM(A1)", '-2,"x"', "Zoë")
    for name in names:
        await buys(store, first_name=name, last_name="")

    export = await store.http.get("/staff/orders.csv")

    rows = list(csv.DictReader(io.StringIO(export.content.decode("utf-8-sig"))))
    assert [row["name"] for row in rows] == ["Zoë", '\'-2,"x"', "'@SUM(A1)", "'=1+1"]
    assert {(row["total"], row["test"]) for row in rows} == {("31.95", "yes")}
    assert not any(o.token in export.text or o.id in export.text for o in await store.orders())
    assert [e.action for e in await store.shop.db.read(audit.trail, "orders")] == [
        "orders_exported"
    ]


async def test_a_refund_form_refunds_once_and_never_too_much(staffed):
    store = await staffed()
    path = f"/staff/orders/{(await buys(store)).order['label']}"
    form = form_in(await store.http.get(path), "[name=amount]")

    for typed, reason in (("40", "at most"), ("1,050", "in digits"), ("1.005", "more decimals")):
        refused = await store.http.post(path, data=form | {"amount": typed})
        assert reason in text_of(refused, "#refusal")
    for _ in range(2):
        await store.http.post(path, data=form | {"amount": "10,00"})
    assert (await store.orders())[0].refunded == 1000

    await submits(store, path, "[value=cancel]")
    assert (await store.orders())[0].refunded == 3195
    assert await store.available("pot") == 5


async def test_a_stock_count_is_checked_saved_and_audited(staffed):
    store = await staffed()

    async def counts(typed):
        return await submits(store, "/staff/stock?q=teapot", ".counting", **{"count.pot": typed})

    assert "whole number" in text_of(await counts("-3"), "#refusal")
    await counts("12")
    assert await store.available("pot") == 12
    await counts("")
    assert await store.available("pot") is None
    trail = await store.shop.db.read(audit.trail, "pot")
    assert [(e.detail["before"], e.detail["after"]) for e in trail] == [(5, 12), (12, None)]


async def test_staff_approve_reject_and_ask_for_changes(staffed):
    store = await staffed(approval={"over": 5})
    for _ in range(3):
        await buys(store)
    path, having = "/staff/approvals", "[name=verdict]"
    stale = form_in(await store.http.get(path), having)

    refused = await submits(store, path, having, verdict="changes_requested")
    assert "Say what" in text_of(refused, "#refusal")
    for verdict in ("approved", "rejected", "changes_requested"):
        last = await submits(store, path, having, verdict=verdict, note="Fewer, please")
    late = await store.http.post(path, data=stale | {"verdict": "rejected"})

    assert "changes requested. The payment is released." in text_of(last, "[role=status]")
    assert "No order is waiting" in text_of(await store.http.get(path))
    assert "already settled: approved" in text_of(late, "#refusal")
    assert [order.reference for order in await store.orders()] == [stale["reference"]]
    assert await store.available("pot") == 4


async def test_the_overview_adds_up_sales_and_conversion(staffed):
    store = await staffed()
    kept, canceled = [(await buys(store)).order["label"] for _ in range(2)]
    await store.shop.orders.cancel(canceled, "sam")
    await store.shop.orders.refund(kept, "sam", 195, "key")
    for _ in range(2):
        await store.shopper().adds("oat")

    assert text_of(await store.http.get("/staff"), ".figure strong") == "$30.00 25% 0"


async def test_a_conversation_shows_its_tool_calls_and_no_keys(staffed):
    store = await staffed()
    ada = store.shopper()
    await ada.says(f"show me {MARKUP}")
    await ada.adds("cake")
    quote = (await ada.gets_a_quote()).checkout

    listing = await store.http.get("/staff/conversations")
    conversation_id = listing.text.split("/staff/conversations/")[1].split('"')[0]
    page = await store.http.get(f"/staff/conversations/{conversation_id}")

    assert reference(conversation_id) in text_of(listing)
    assert MARKUP in text_of(page, ".mine")
    assert "add_to_checkout (product_id: cake" in text_of(page, ".call")
    assert text_of(page, ".call .tag") == "Out of stock"
    for key in (ada.context_id, quote["id"], quote["continue_url"].rpartition("/")[2]):
        assert key not in listing.text + page.text


async def test_a_dead_job_is_shown_without_its_keys_and_can_be_retried(staffed):
    store, runs = await staffed(), []

    async def deliver(job):
        runs.append(job.key)
        if len(runs) == 1:
            raise GiveUp("The mailbox is full.")

    store.shop.worker.handlers["letter"] = deliver
    await store.shop.db.write(jobs.add, "letter", "secret-key", 0, "secret-payload")
    await store.after()

    page = await store.http.get("/staff/attention")
    assert "The mailbox is full." in text_of(page)
    assert "secret-" not in page.text
    await submits(store, "/staff/attention", "[name=id]")
    await store.after()

    assert len(runs) == 2
    assert "All is well" in text_of(await store.http.get("/staff/attention"))


async def test_stuck_payments_and_failed_refunds_need_attention(staffed, stripe):
    store = await staffed(payment=stripe.settings)

    async def attention():
        return text_of(await store.http.get("/staff/attention"))

    paid = (await buys(store, *CARD)).order["label"]
    next(iter(stripe.intents.values()))["amount_received"] = 0
    await store.shop.orders.refund(paid, "sam", 500, "key")
    await store.after()
    assert f"{paid} The provider refused a refund" in await attention()
    await submits(store, "/staff/attention", "[name=id]")

    async def lapse(operation, moment):
        if (operation, moment) == ("capture", "before"):
            [*stripe.intents.values()][-1]["status"] = "canceled"

    stripe.hook = lapse
    unpaid = (await buys(store, *CARD)).order["label"]
    assert "could not be captured" in await attention()
    await submits(store, f"/staff/orders/{unpaid}", "[value=cancel]")

    stripe.faults["confirm"] = [500]
    await buys(store, *CARD)
    assert "All is well" in await attention()
    store.clock.skipped += 601
    assert "has not said whether it went through" in await attention()
