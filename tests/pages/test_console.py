"""The staff console, on both databases."""

import csv
import io
import random
import re

import pytest

from store.db import audit, jobs
from store.db.jobs import GiveUp
from store.ids import reference
from tests.pages.browsing import (
    MARKUP,
    form_in,
    submits,
    text_of,
)
from tests.pages.staffing import CARD, banner, buys, holds_lapse, reads, signed_in


@pytest.fixture
def shop_database_url(database_url):
    return database_url


@pytest.fixture
def staffed(open_a_shop):
    async def start(**settings):
        return await signed_in(await open_a_shop(**settings))

    return start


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
    assert banner(await counts("12")) == "Saved. Iron Teapot: 12."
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


async def test_a_decision_says_what_became_of_the_payment_and_can_be_found(staffed, stripe):
    store = await staffed(approval={"over": 5}, payment=stripe.settings)
    for _ in range(3):
        await buys(store, *CARD)
    slow, rejected, lapsed = [ticket.reference for ticket in await store.shop.approvals.pending()]

    async def decides(verdict):
        typed = {"verdict": verdict, "note": "A reseller"}
        return banner(await submits(store, "/staff/approvals", "[name=verdict]", **typed))

    stripe.faults = {"capture": [429] * 9, "cancel": [429] * 9}
    assert f"{slow}: approved. The payment is not captured yet" in await decides("approved")
    assert f"{rejected}: rejected. The payment is not released yet" in await decides("rejected")
    stripe.faults.clear()
    holds_lapse(stripe)
    assert f"{lapsed}: approved. The payment could not be captured" in await decides("approved")

    assert await reads(store, "/staff/approvals/not-approved", "td.name") == rejected
    assert rejected in await reads(store, f"/staff/orders?q={rejected}", ".notice a")
    assert "A reseller" in await reads(store, f"/staff/approvals/{rejected}")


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
    conversation_id = re.search(r"/staff/conversations/(\w{32})", listing.text)[1]
    page = await store.http.get(f"/staff/conversations/{conversation_id}")

    assert reference(conversation_id) in text_of(listing)
    assert MARKUP in text_of(page, ".mine")
    assert "add_to_checkout (product_id: cake" in text_of(page, ".call")
    assert text_of(page, ".call .tag") == "Out of stock"
    for key in (ada.context_id, quote["id"], quote["continue_url"].rpartition("/")[2]):
        assert key not in listing.text + page.text


async def test_a_conversation_is_found_by_shopper_or_order_and_shows_what_was_offered(staffed):
    store = await staffed()
    label = (await buys(store)).order["label"]
    browser = store.shopper(ucp=False)
    await browser.says("show me cookies")
    await browser.adds("oat")
    await browser.gives_details(first_name="Émile", last_name="Roy", email="roy@example.org")

    async def found(text):
        return await store.http.get("/staff/conversations", params={"q": text})

    for text in (label.lower(), "mira okafor"):
        assert text_of(await found(text), "td small") == f"mira@example.com {label}"
    for text in ("Émile Roy", "ROY@"):
        assert text_of(await found(text), "td small") == "roy@example.org"
    assert "No conversations found" in text_of(await found("%"))
    link = re.search(r"/staff/conversations/\w{32}", (await found("roy")).text)[0]
    assert "Oat Cookies $4.99" in await reads(store, link, ".offered")
    order_page = await store.http.get(f"/staff/orders/{label}")
    assert label in await reads(store, re.search(r"/staff/conversations/\w+", order_page.text)[0])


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

    holds_lapse(stripe)
    unpaid = (await buys(store, *CARD)).order["label"]
    assert "could not be captured" in await attention()
    await submits(store, f"/staff/orders/{unpaid}", "[value=cancel]")

    stripe.faults["confirm"] = [500]
    await buys(store, *CARD)
    assert "All is well" in await attention()
    store.clock.skipped += 601
    assert "has not said whether it went through" in await attention()
