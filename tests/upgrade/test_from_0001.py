"""A shop that was stopped in mid-trade on database format 0001 is upgraded, and carries on.

`record_0001.py` made the files in 0001/. These tests reach the shop only as outsiders do.
"""

import json
import re
import time
from pathlib import Path

import pytest

from tests.pages.browsing import text_of
from tests.support.shoppers import Reply
from tests.support.stripe_fake import APPROVED
from tests.upgrade import rows
from tests.upgrade.outside import (
    CARD,
    PASSWORD,
    amounts_in,
    exported,
    gist_of,
    jobs_run,
    page,
    paying_with,
    rest,
    rows_of,
    staff_send,
)


def create_format_0001(connection):
    from alembic import command
    from alembic.config import Config

    from store.db.schema import MIGRATIONS

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "0001")


def recorded(name):
    return json.loads((Path(__file__).with_name("0001") / name).read_text(encoding="utf-8"))


@pytest.fixture
def held(database_url):
    """Restores the old database, and returns what outsiders held when the shop stopped."""
    with rows.connected(database_url) as connection:
        create_format_0001(connection)
        rows.load(connection, recorded(f"{connection.dialect.name}-rows.json"))
        return recorded(f"{connection.dialect.name}-held.json")


@pytest.fixture
def old(held):
    """The checkouts from before the upgrade, by name."""
    return held["checkouts"]


@pytest.fixture
async def store(held, open_a_shop, outside, stripe):
    stripe.intents = held["stripe"]["intents"]
    # Stripe dates every refund. The stand-in that these were recorded with did not.
    stripe.refunds = [{"created": int(held["clock"]), **each} for each in held["stripe"]["refunds"]]
    for key, (request, answer) in held["stripe"]["saved"].items():
        stripe.saved[key] = tuple(request), answer
    store = await open_a_shop(**outside.settings())
    store.clock.skipped = held["clock"] - time.time()
    store.http.cookies.update(held["staff_cookies"])
    return store


async def checkout_now(store, known):
    path = f"/checkout-sessions/{known['id']}"
    return await rest(store, "GET", path, platform=known["platform"])


async def order_now(store, known):
    return await rest(store, "GET", f"/orders/{known['order']['id']}")


async def staff_do(store, known, do, **typed):
    await staff_send(store, f"/staff/orders/{known['reference']}", do=do, **typed)


async def available(store, skus):
    return {sku: await store.available(sku) for sku in skus}


def sender_of(store, message):
    return store.shopper(context_id=message["request"]["message"]["contextId"])


def charged(stripe, known):
    return stripe.intents[known["intent"]]["amount_received"]


def refunded(stripe, known):
    return [r["amount"] for r in stripe.refunds if r["payment_intent"] == known["intent"]]


async def test_old_links_open_and_show_the_same_facts(store, held, old):
    pages = {name: await page(store, known["link"]) for name, known in old.items()}

    for name, known in old.items():
        assert set(known["amounts"]) <= set(amounts_in(pages[name])), name
        if order := known.get("order"):
            assert known["reference"] in pages[name]
            assert await page(store, order["permalink_url"]) == pages[name]
    for name, *facts in (
        ("shipped", "UPS", "1Z999"),
        ("gift", "Noor Haddād", "12 Alder Lane", "+15035550142"),
        ("discounted", "Express", "Oat Cookies"),
        ("changes_requested", "We cannot post knives."),
        ("declined", "declined"),
    ):
        assert [fact for fact in facts if fact not in pages[name]] == []
    assert "fraud" not in pages["rejected"]
    assert "Chocolate Cookies" in await page(store, held["keyed"]["cart"]["reply"]["continue_url"])


async def test_platforms_and_the_export_see_the_same_orders(store, held, old):
    for name, known in old.items():
        now = gist_of(await checkout_now(store, known))
        assert now == {fact: known[fact] for fact in now}, name
        if name in ("refunded", "unpaid"):  # Nothing will be sent, so no delivery is promised.
            known["order"]["fulfillment"]["expectations"] = []
        if "order" in known:
            assert await order_now(store, known) == known["order"], name

    before, after = rows_of(held["export"]), rows_of(await exported(store))
    for row in before:
        if row["refunded"] == row["total"] and row["status"] != "canceled":
            row["status"] = "refunded"  # A status that format 0001 lacked.
    assert [{column: row[column] for column in before[0]} for row in after] == before


async def test_old_message_ids_and_idempotency_keys_replay(store, held, stripe):
    for name, message in held["messages"].items():
        first = Reply(message["reply"])
        again = Reply(await sender_of(store, message).call("SendMessage", **message["request"]))
        assert (again.text, again.data) == (first.text, first.data), name
    for name, call in held["keyed"].items():
        assert await rest(store, "POST", **call["request"]) == call["reply"], name

    assert (await sender_of(store, held["messages"]["add"]).looks()).items == {"pot": 1}
    assert stripe.requests == []


async def test_quotes_shown_before_are_paid_without_another_review(store, held, old, stripe):
    before = len(stripe.charged)

    in_chat = await sender_of(store, held["messages"]["add"]).pays(*CARD)
    path = f"/checkout-sessions/{old['ready']['id']}/complete"
    over_rest = await rest(store, "POST", path, paying_with())
    form = held["forms"]["pay"] | {"do": "pay", "credential": APPROVED}
    await store.http.post(old["hosted"]["link"], data=form)

    on_page = await checkout_now(store, old["hosted"])
    assert [in_chat.status, over_rest["status"], on_page["status"]] == ["completed"] * 3
    assert stripe.charged[before:] == [old[name]["total"] for name in ("chat", "ready", "hosted")]


async def test_the_conversation_and_the_cart_go_on(store, held):
    search = held["messages"]["search"]
    ada, first = sender_of(store, search), Reply(search["reply"]).products[0]["productID"]

    shown = await store.http.post("/chat", data={"conversation": ada.context_id, "do": "show"})
    assert Reply(search["reply"]).products[0]["name"] in text_of(shown, "#log .product")
    # Their authors are unknown, so no old words may pass for the shop's records.
    assert Reply(search["reply"]).text in text_of(shown, "#log .prose")
    assert text_of(shown, "#log .record") == ""
    added = await ada.says("add two of the first one")

    assert (added.items, added.status) == ({"pot": 1, first: 2}, "ready_for_complete")
    assert (await ada.says("show me cookies")).products == Reply(search["reply"]).products
    assert [found["productID"] for found in (await ada.says("show me teapott")).products] == ["pot"]
    body = {"cart_id": held["keyed"]["cart"]["reply"]["id"]}
    [line] = (await rest(store, "POST", "/checkout-sessions", body))["line_items"]
    assert (line["item"]["id"], line["quantity"]) == ("choc", 2)


async def test_the_pending_approval_is_approved_and_its_task_ends(store, held, old, stripe):
    waiting, known = held["messages"]["waiting"], old["in_review"]
    assert known["reference"] in await page(store, "/staff/approvals")

    await staff_send(store, "/staff/approvals", reference=known["reference"], verdict="approved")
    await store.after(60)

    task = await sender_of(store, waiting).call("GetTask", id=waiting["reply"]["task"]["id"])
    assert task["status"]["state"] == "TASK_STATE_COMPLETED"
    assert Reply({"task": task}).order["label"] == known["reference"]
    assert charged(stripe, known) == known["total"]
    assert await store.available("knife") == held["available"]["knife"]


async def test_payments_and_refunds_in_flight_settle_once(store, held, old, stripe):
    intents = set(stripe.intents)
    assert await available(store, held["available"]) == held["available"]
    stripe.intents[old["challenged"]["intent"]]["status"] = "requires_capture"

    await jobs_run(store)

    for known in (old["uncaptured"], old["unknown"], old["challenged"]):
        assert (await checkout_now(store, known))["order"]["label"] == known["reference"]
        assert charged(stripe, known) == known["total"]
    assert stripe.intents[old["voiding"]["intent"]]["status"] == "canceled"
    assert (await checkout_now(store, old["voiding"]))["status"] == "ready_for_complete"
    assert (set(stripe.intents), stripe.held) == (intents, [old["in_review"]["total"]])
    # Stripe had already paid the gift's refund, but its answer was lost.
    for known, amount in ((old["digital"], 200), (old["gift"], 100)):
        [refund] = (await order_now(store, known))["adjustments"]
        assert (refund["status"], refunded(stripe, known)) == ("completed", [amount])
    assert refunded(stripe, old["refund_refused"]) == []
    assert await available(store, held["available"]) == held["next"]["available"]


async def test_queued_messages_go_out_as_the_old_release_would_have_sent_them(
    store, held, old, outside
):
    def by_order(webhooks):
        queued = (webhook for webhook in webhooks if webhook["at"] <= held["clock"])
        return sorted(queued, key=lambda webhook: (webhook["to"], webhook["body"]["id"]))

    await jobs_run(store)

    # The merchant's copy has since gained the seller and the tax, which had no rates then.
    for body in (webhook["body"] for webhook in outside.webhooks if webhook["to"] == "merchant"):
        assert all(tax["percent"] is None for tax in body.pop("taxes"))
        del body["seller"], body["tax_included"]
        for line in body["line_items"]:
            del line["tax"], line["tax_percent"]
    assert by_order(outside.webhooks) == by_order(held["next"]["webhooks"])
    confirmations = (mail for mail in outside.mail if "Subtotal" in mail["text"])
    assert sorted(mail["to"] for mail in confirmations) == held["next"]["mailed"]
    [text] = [mail["text"] for mail in outside.mail if mail["to"] == "queued@example.com"]
    assert old["queued"]["order"]["permalink_url"] in text
    assert "$32.45" in text


async def test_later_events_on_old_orders_get_new_ids_and_wait_their_turn(
    store, held, old, outside
):
    used = {*held["webhook_ids"], *(webhook["id"] for webhook in held["next"]["webhooks"])}
    await staff_do(store, old["part_refunded"], "ship", carrier="UPS", number="1Z000")
    await staff_do(store, old["queued"], "refund", amount="1.00")

    await jobs_run(store)

    for receiver in ("merchant", "current.example"):
        sent = [webhook for webhook in outside.webhooks if webhook["to"] == receiver]
        assert len({webhook["id"] for webhook in sent}) == len(sent)
        for name, are_old in (("part_refunded", [False]), ("queued", [True, True, False, False])):
            events = [w for w in sent if w["body"]["id"] == old[name]["order"]["id"]]
            assert [event["id"] in used for event in events] == are_old


async def test_staff_sign_in_and_find_the_history_and_what_needs_them(store, old):
    store.http.cookies.clear()

    await store.http.post("/staff/sign-in", data={"name": "sam", "password": PASSWORD})

    assert old["gift"]["reference"] in await page(store, "/staff/orders?q=gift@example.com")
    untouched = await page(store, f"/staff/orders/{old['discounted']['reference']}")
    for name, reason in (("part_refunded", "Chipped lid"), ("canceled", "Ordered twice")):
        history = await page(store, f"/staff/orders/{old[name]['reference']}")
        assert reason in history
        assert old[name]["intent"] in history
        assert history.count("sam") > untouched.count("sam")
    attention = await page(store, "/staff/attention")
    troubled = {name for name, known in old.items() if known.get("reference", "\0") in attention}
    assert troubled == {"unpaid", "refund_refused"}
    listing = (await store.http.get("/staff/conversations")).text
    links = set(re.findall(r"/staff/conversations/\w+", listing))
    assert "show me cookies" in "".join([await page(store, link) for link in links])


async def test_a_used_up_code_stays_used_until_its_order_is_canceled(store, old):
    async def discounts():
        body = {"line_items": [{"item": {"id": "pot"}, "quantity": 1}]}
        cart = await rest(store, "POST", "/carts", body | {"discounts": {"codes": ["TEN"]}})
        return [discount["amount"] for discount in cart["discounts"].get("applied", [])]

    assert await discounts() == []
    await staff_do(store, old["discounted"], "cancel")
    assert await discounts() == [245]


async def test_old_orders_are_refunded_and_canceled_for_what_is_left(store, held, old, stripe):
    part = old["part_refunded"]
    resent = await store.http.post(
        f"/staff/orders/{part['reference']}", data=held["forms"]["refund"]
    )

    for name in ("part_refunded", "refunded", "refund_refused", "unpaid"):
        await staff_do(store, old[name], "cancel")
    assert await store.available("pot") == held["available"]["pot"] + 4
    await store.after(60)

    assert (resent.status_code, refunded(stripe, part)) == (303, [300, part["total"] - 300])
    for name in ("refunded", "refund_refused"):
        assert refunded(stripe, old[name]) == [old[name]["total"]]
    assert refunded(stripe, old["unpaid"]) == []
