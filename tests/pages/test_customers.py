"""Exporting and erasing a person."""

import asyncio
import json
import re
from email.message import EmailMessage

import pytest
from sqlalchemy import func, select

from store.approvals.model import Decision, Verdict
from store.conversations.tables import a2a_tasks
from store.customers.mentions import Mentions
from store.errors import Conflict, NotFound
from store.following.books import Books
from store.orders.subscribers import MERCHANT_WEBHOOK
from store.payments import repository as attempts
from store.payments.reports import ReportedDispute
from tests.api.platforms import PROFILE, LivePayments, Platform, whole
from tests.pages.browsing import form_in, submits
from tests.pages.staffing import banner, buys, reads, refusal, signed_in
from tests.support.aftersale import asks, now, on_latest, orders
from tests.support.mail import files, written
from tests.support.servers import shopkeeper
from tests.support.ucp import EVERYTHING, Web, profile

MIRA = "mira@example.com"
TRACES = re.compile(
    r"(?<!a)mira\b|okafor|alder lane|elm st|portland|97201|1Z99|noor", re.IGNORECASE
)
AMIRA = {
    "email": "amira@example.com",
    "first_name": "Amira",
    "last_name": "Khan",
    "street_address": "3 Oak Road",
    "address_locality": "Salem",
    "postal_code": "97301",
}


class TestOnBothDatabases:
    @pytest.fixture
    def shop_database_url(self, database_url):
        return database_url

    async def test_erasing_leaves_no_trace_of_a_person_and_every_amount(self, open_a_shop):
        store = await open_a_shop(
            approval={"over": 60},
            provider=LivePayments(),
            transport=Web({PROFILE: profile("2026-08-25", EVERYTHING)}).transport(),
            order_webhook={"url": "http://127.0.0.1:9/never-called"},
        )
        shop = store.shop
        del shop.worker.handlers[MERCHANT_WEBHOOK]  # So that its jobs wait, each with the order.
        name = (await buys(store, email="Mira@Example.com")).order["label"]
        changes = {"address.street_address": "9 Elm St", "recipient.first_name": "Noor"}
        await shop.orders.correct_details(name, "sam", changes)
        await shop.orders.ship(name, "sam", "UPS", "1Z99")
        await shop.orders.refund(name, "sam", 500, "key", "Ms Okafor rang")
        await buys(store, items=("knife",))
        [ticket] = await shop.approvals.pending()
        await store.after()
        changes = Decision(Verdict.CHANGES_REQUESTED, "sam", "Is Mira 18?")
        await shop.approvals.decide(ticket.reference, changes)
        await shop.orders.correct_tracking(name, "sam", "shipment_1", "UPS", "1Z99 2", "")
        await Platform(store.http).call("create_checkout", **whole(oat=1))
        await store.shopper().says("I am Mira Okafor,\nmira@example.com. Hello?")
        await shop.aftersale.inbox.write_on_order((await store.orders())[0], "It is for Noor.")
        await buys(store, **AMIRA)
        [before, hers] = await store.orders()

        exported = json.loads(await shop.customers.export(MIRA, "sam"))
        await shop.customers.erase(MIRA, "sam")

        stored = await store.everything_stored()
        assert [stored[m.start() - 200 : m.end()] for m in TRACES.finditer(stored)] == []
        await store.after(600)
        assert {message["To"] for message in written()} == {AMIRA["email"]}
        [after, untouched] = await store.orders()
        assert (after.quote, after.status, after.refunded) == (before.quote, "shipped", 500)
        assert (untouched, await shop.staff.troubles()) == (hers, [])
        assert stored.count(MERCHANT_WEBHOOK) == 7
        with pytest.raises(NotFound):
            await shop.customers.holdings(MIRA)
        assert [order["reference"] for order in exported["orders"]] == [name]
        for fact in ("12 Alder Lane", "Ms Okafor rang", "Is Mira 18?", "It is for Noor."):
            assert fact in str(exported)
        for other in (before.token, before.id, before.checkout_id, "Khan"):
            assert other not in str(exported)

    @pytest.mark.parametrize(
        ("email", "said"),
        [
            (MIRA, "MIRA@Example.COM wrote to you"),
            (MIRA, "Not amira@example.com or a@b.example, but\nMira@example.com, @ home"),
            (MIRA, "Grüße, 日本「mira@example.com」"),
            ("o'neil_1%@example.com", "It is O'Neil_1%@example.com."),
            ("zoë@example.com", "It is ZOË@example.com."),
            ("ëva.berg@example.com", "It is ËVA.Berg@example.com."),
            ("mira@bücherei-am-markt.de", "It is Mira@BÜCHEREI-am-markt.de."),
        ],
    )
    async def test_an_address_is_found_however_it_was_written(self, store, email, said):
        await store.shopper().says(said)
        await store.shopper().says(f"I am jo{email}")

        held = await store.shop.customers.erase(email, "sam")

        assert held.conversations + held.mentions == 1

    async def test_a_capital_outside_ascii_is_found_if_the_database_can_lower_it(self, store):
        await buys(store)
        await store.shopper().says("MİRA@EXAMPLE.COM wrote to you")
        lowered = await store.shop.db.read(lambda db: db.scalar(select(func.lower("İ"))))

        held = await store.shop.customers.holdings(MIRA)

        assert held.mentions == int(lowered == "i")

    async def test_a_shopper_carries_on_while_the_shop_is_searched(self, store, monkeypatch):
        await buys(store)
        amira, loop, rows = store.shopper(), asyncio.get_running_loop(), Mentions.rows
        await amira.adds("pot")
        await amira.presses("update_checkout", note=f"Ask {MIRA}")  # So erasing locks her checkout.
        replies = []

        def rows_once_she_has_added_more(*arguments):
            adding = asyncio.run_coroutine_threadsafe(amira.adds("oat"), loop)
            replies.append(adding.result(timeout=30))
            return rows(*arguments)

        monkeypatch.setattr(Mentions, "rows", rows_once_she_has_added_more)
        await store.shop.customers.erase(MIRA, "sam")

        assert replies[-1].items == {"pot": 1, "oat": len(replies)}

    async def test_answers_stored_between_the_search_and_the_erasure_go_too(
        self, open_a_shop, monkeypatch
    ):
        web = Web({PROFILE: profile("2026-08-25", EVERYTHING)})
        store = await open_a_shop(transport=web.transport())
        platform, mira, db = Platform(store.http), store.shopper(), store.shop.db
        checkout = await platform.call("create_checkout", **whole(oat=1))
        await mira.gets_a_quote()
        write = db.write

        def count_tasks(connection):
            return connection.scalar(select(func.count(a2a_tasks.c.id)))

        async def write_after_two_requests(*arguments):
            monkeypatch.setattr(db, "write", write)
            await platform.call("update_checkout", checkout["id"], **whole(oat=2))
            message = mira.message({"text": "show my checkout"})
            async for _ in mira.stream("SendStreamingMessage", message=message):
                pass
            assert await db.read(count_tasks) == 1
            return await write(*arguments)

        monkeypatch.setattr(db, "write", write_after_two_requests)
        await store.shop.customers.erase(MIRA, "sam")

        assert TRACES.findall(await store.everything_stored()) == []
        assert await db.read(count_tasks) == 0


async def test_erasing_deletes_an_email_whose_encoding_hides_the_address(store):
    await buys(store, **AMIRA)
    await buys(store)
    await store.after(600)
    message = EmailMessage()
    message.set_content(f"Grüße an {MIRA}", cte="base64")
    message.add_alternative("<p>Grüße</p>", subtype="html")
    files()[0].with_name("note.eml").write_bytes(message.as_bytes())

    await store.shop.customers.erase(MIRA, "sam")

    assert {message["To"] for message in written()} == {AMIRA["email"]}


async def test_erasing_removes_a_note_from_checkouts_and_payments_too(store):
    mira = store.shopper()
    await mira.gets_a_quote()
    await mira.presses("update_checkout", note="Leave it with Noor")
    await mira.pays()
    await mira.adds("oat")
    await mira.presses("update_checkout", note="Noor has moved", discount_codes=[MIRA])

    await store.shop.customers.erase(MIRA, "sam")

    assert TRACES.findall(await store.everything_stored()) == []


async def test_erasing_removes_an_address_from_someone_elses_note(store):
    amira = store.shopper()
    await amira.adds("pot")
    await amira.gives_details(**AMIRA)
    await amira.presses("update_checkout", note=f"Ring twice, or write to {MIRA}")
    await amira.pays()

    await store.shop.customers.erase(MIRA, "sam")

    stored = await store.everything_stored()
    assert (TRACES.findall(stored), "Ring twice" in stored) == ([], True)


async def test_an_address_that_was_given_by_mistake_leaves_the_order_to_its_buyer(store):
    name = (await buys(store, **AMIRA | {"email": "zoë@example.com"})).order["label"]
    await store.shop.orders.correct_details(name, "sam", {"buyer.email": AMIRA["email"]})

    exported = await store.shop.customers.export("ZOË@example.com", "sam")
    await store.shop.customers.erase("ZOË@example.com", "sam")

    [order] = await store.orders()
    assert b"Khan" not in exported
    assert not re.search(r"zo(ë|\\+u00eb)@", await store.everything_stored())
    assert (order.buyer.email, order.delivery.address.postal_code) == (AMIRA["email"], "97301")


async def test_nobody_is_erased_while_money_or_goods_are_on_their_way(open_a_shop):
    store = await open_a_shop(approval={"over": 5}, provider=LivePayments())
    shop = store.shop

    async def is_refused(reason):
        before = await store.everything_stored()
        with pytest.raises(Conflict, match=reason):
            await shop.customers.erase(MIRA, "sam")
        assert await store.everything_stored() == before

    await buys(store)
    [ticket] = await shop.approvals.pending()
    await is_refused("still under way")
    await shop.approvals.decide(ticket.reference, Decision(Verdict.APPROVED, "sam"))
    await is_refused("still to be sent")
    await shop.orders.cancel(ticket.reference, "sam")
    await is_refused("refund that is not paid")
    await store.after()

    assert (await shop.customers.erase(MIRA, "sam")).orders == (ticket.reference,)


async def test_nobody_is_erased_until_their_return_and_dispute_are_closed(open_a_shop):
    store = await open_a_shop(provider=LivePayments())
    shop = store.shop
    order = await orders(store.shopper(), store, pot=1)
    await shop.orders.ship(order.reference, "sam")
    order = await asks(store, order, "return", {"line_1": 1})

    async def the_bank_says(state):
        attempt = await shop.db.read(attempts.get, order.attempt_id)
        disputes = [ReportedDispute("du_1", 500, state, "general", None, is_inquiry=False)]
        agree = Books(shop.orders.refunds).agree
        await shop.db.write(agree, await now(store, order), attempt, [], disputes)

    with pytest.raises(Conflict, match="has an open return"):
        await shop.customers.erase(MIRA, "sam")
    await shop.aftersale.returns.decline(on_latest(order), "Sorry, Mira.")
    await the_bank_says("dispute_opened")
    with pytest.raises(Conflict, match="has an open dispute"):
        await shop.customers.erase(MIRA, "sam")
    assert (await now(store, order)).buyer == order.buyer
    await the_bank_says("dispute_lost")

    await shop.customers.erase(MIRA, "sam")

    assert not TRACES.search(await store.everything_stored())
    assert (await now(store, order)).charged_back == 500


async def test_staff_export_and_erase_what_the_console_showed(open_a_shop):
    store, page = await signed_in(await open_a_shop()), "/staff/customers"
    order = (await buys(store)).order

    async def sends(shown, action):
        form = form_in(shown, f"[value={action}]") | {"sure": "on"}
        return await store.http.post(page, data=form)

    stale = await submits(store, page, "[value=find]", email=MIRA)
    assert (await sends(stale, "export")).json()["orders"][0]["buyer"]["last_name"] == "Okafor"
    await buys(store)
    assert "records have changed" in refusal(await sends(stale, "erase"))
    erased = await sends(await submits(store, page, "[value=find]", email=MIRA), "erase")

    assert banner(erased).startswith("Erased, with the amounts kept. Orders: 2.")
    for link in (order["permalink_url"], f"/staff/orders/{order['label']}", "/staff/orders"):
        said = await reads(store, link)
        assert ("$31.95" in said, TRACES.findall(said)) == (True, [])


async def test_the_commands_export_and_ask_before_erasing(store, shop_database_url):
    await buys(store)

    def run(*arguments, typed=""):
        url = {"SHOPKEEPER_DATABASE_URL": shop_database_url}
        return shopkeeper("customers", *arguments, MIRA, typed=typed, **url)

    assert run("erase", typed="n\n").returncode == 1
    assert len(json.loads(run("export").stdout)["orders"]) == 1
    assert "Erased" in run("erase", "--yes").stdout
    assert not TRACES.search(await store.everything_stored())
