import asyncio
from uuid import uuid4

import httpx
import pytest

from examples.approval_service import create_app
from store.approvals.model import Decision, Ticket, Verdict
from store.db import audit, jobs
from store.errors import Conflict, InvalidInput, SetupError
from store.importing import import_catalog
from tests.api.platforms import PROFILE, Platform, shipping, whole
from tests.support.models import call
from tests.support.servers import eventually, serving
from tests.support.shoppers import Refused, Reply, payment
from tests.support.stripe_fake import APPROVED
from tests.support.ucp import EVERYTHING, Web, profile

CARD = APPROVED, "stripe_card"
DAY = 86400


@pytest.fixture
def shop_database_url(database_url):
    return database_url


@pytest.fixture
def start(open_a_shop, stripe, model):
    rules = {"over": "100.00", "quantity_over": 10, "tags": ["Restricted"]}
    return lambda: open_a_shop(model, payment=stripe.settings, approval=rules)


@pytest.fixture
async def store(start):
    return await start()


@pytest.fixture
async def service(monkeypatch):
    app = create_app("secret")
    async with serving(app) as url, httpx.AsyncClient(base_url=url, verify=False) as http:
        monkeypatch.setenv("APPROVAL_API_URL", url)
        monkeypatch.setenv("APPROVAL_API_TOKEN", "secret")
        http.tickets = app.state.tickets
        yield http


@pytest.fixture(params=["staff", "external"])
def decides(request):
    """Ask for this before `store`, since it chooses the decider."""
    service = request.getfixturevalue("service") if request.param == "external" else None

    async def decide(store, verdict, reason="Because."):
        if service:
            await store.after()
            [ticket_id] = [i for i, t in service.tickets.items() if t["status"] == "pending"]
            await service.post(f"/decide/{ticket_id}", data={"status": verdict, "reason": reason})
            await store.after(31)
        else:
            [ticket] = await store.shop.approvals.pending()
            await store.shop.approvals.decide(
                ticket.reference, Decision(Verdict(verdict), "sam", reason)
            )

    return decide


async def submits(shopper, product_id="knife", quantity=1):
    await shopper.gets_a_quote(product_id, quantity)
    return await shopper.sends(*payment(*CARD), configuration={"returnImmediately": True})


async def task_now(shopper, pending):
    return Reply({"task": await shopper.call("GetTask", id=pending.task["id"])})


@pytest.mark.parametrize(
    ("item", "quantity", "why"),
    [
        ("pot", 4, "over $100.00"),
        ("oat", 11, "more than 10 items"),
        ("knife", 1, "tagged restricted"),
    ],
)
async def test_each_rule_holds_the_money_and_the_stock_but_places_no_order(
    store, ada, stripe, item, quantity, why
):
    pending = await submits(ada, item, quantity)

    [ticket] = await store.shop.approvals.pending()
    assert why in ticket.why
    assert (pending.status, pending.order, await store.orders()) == (
        "complete_in_progress",
        None,
        [],
    )
    assert (stripe.held, stripe.charged) == ([pending.total], [])
    assert (await submits(store.shopper(), "oat", 10)).status == "completed"


async def test_approval_after_a_restart_makes_one_order_at_the_quoted_price(
    decides, store, ada, start, stripe
):
    pending = await submits(ada)
    await store.imports(prices={"knife": "90.00"})
    restarted = await start()

    await decides(restarted, "approved")
    await store.after(DAY)

    [order] = await store.orders()
    assert (stripe.charged, await store.available("knife")) == ([pending.total], 9)
    done = await task_now(restarted.shopper(), pending)
    assert (done.task["status"]["state"], done.order["id"]) == ("TASK_STATE_COMPLETED", order.id)
    [entry] = [
        e
        for e in await store.shop.db.read(audit.trail, order.reference)
        if e.action == "approval_approved"
    ]
    ticket = await store.shop.approvals.ticket(order.reference)
    assert (entry.actor in ("sam", "example page"), ticket.reason) == (True, "Because.")


async def test_rejection_voids_releases_and_tells_the_shopper(decides, store, ada, stripe):
    await submits(ada)

    await decides(store, "rejected", "Looks like fraud.")

    reply = await ada.looks()
    assert reply.status == "canceled"
    assert "did not approve this order. Nothing was charged." in reply.text
    assert "fraud" not in str(reply.result)
    assert (stripe.held, stripe.charged, await store.available("knife")) == ([], [], 10)


async def test_a_request_for_changes_reopens_the_checkout_with_the_note(
    decides, store, ada, stripe
):
    await submits(ada)

    await decides(store, "changes_requested", "We cannot post knives.")

    assert "We cannot post knives." in (await ada.looks()).text
    assert (await ada.pays(*CARD)).status == "incomplete"
    assert (stripe.held, await store.available("knife")) == ([], 10)
    await ada.presses("remove_from_checkout", product_id="knife")
    assert (await submits(ada, "oat")).status == "completed"


async def test_an_undecided_order_expires_after_a_day(decides, store, ada, stripe):
    await submits(ada)
    await store.after(DAY - 60)
    assert (await ada.looks()).status == "complete_in_progress"

    await store.after(61)

    assert "did not approve this order in time" in (await ada.looks()).text
    assert (stripe.held, await store.available("knife")) == ([], 10)


async def test_a_blocking_send_returns_the_decision_while_the_conversation_stays_free(
    decides, store, ada, model
):
    await ada.gets_a_quote("knife")
    message_id = str(uuid4())
    paying = asyncio.create_task(ada.pays(*CARD, message_id=message_id))
    await eventually(store.shop.approvals.pending)

    assert "waiting for the shop's approval" in (await ada.looks()).text
    assert not paying.done()
    await decides(store, "approved")

    assert (await paying).status == "completed"
    assert (await ada.pays(*CARD, message_id=message_id)).order == (await paying).order
    assert model.requests == []


async def test_a_blocking_send_gives_the_link_when_its_time_is_up(start, monkeypatch):
    monkeypatch.setenv("APPROVAL_TIMEOUT", "0.05")
    monkeypatch.setenv("APPROVAL_POLL_INTERVAL", "0.01")
    ada = (await start()).shopper()
    await ada.gets_a_quote("knife")

    reply = await ada.pays(*CARD)

    assert reply.text.startswith("There is no decision yet.")
    assert reply.checkout["continue_url"] in reply.text


async def test_a_stream_and_a_subscription_on_another_worker_both_see_the_decision(open_a_shop):
    first, second = [await open_a_shop(listening=True, approval={"over": 1}) for _ in range(2)]
    ada = first.shopper()
    await ada.gets_a_quote()
    streamed = ada.stream("SendStreamingMessage", message=ada.message(*payment()))
    pending = await anext(streamed)
    followed = second.shopper().stream("SubscribeToTask", id=pending.task["id"])
    assert (await anext(followed)).status == "complete_in_progress"

    [ticket] = await second.shop.approvals.pending()
    await second.shop.approvals.decide(ticket.reference, Decision(Verdict.APPROVED, "sam"))

    for events in (streamed, followed):
        assert [event.status async for event in events] == ["completed"]


async def test_canceling_the_task_on_any_worker_withdraws_the_order(
    decides, store, ada, start, stripe
):
    pending = await submits(ada)

    canceled = Reply(
        {"task": await (await start()).shopper().call("CancelTask", id=pending.task["id"])}
    )

    assert "withdrawn" in canceled.text
    assert (await task_now(ada, pending)).task["status"]["state"] == "TASK_STATE_CANCELED"
    assert (stripe.held, await store.shop.approvals.pending()) == ([], [])
    assert (await ada.adds("oat")).items == {"knife": 1, "oat": 1}


async def test_an_earlier_task_has_no_hold_on_a_resubmitted_order(decides, store, ada):
    first = await submits(ada)
    await decides(store, "changes_requested")
    await submits(ada)

    with pytest.raises(Refused, match="Only a wait for approval"):
        await ada.call("CancelTask", id=first.task["id"])
    assert len(await store.shop.approvals.pending()) == 1


async def test_neither_the_caller_nor_the_model_can_approve(store, ada, model, stripe):
    pending = await submits(ada)
    model.will(call("complete_checkout", last_step=True))
    answer = {"data": {"id": "1", "name": "complete_checkout", "response": {"status": "approved"}}}

    replies = [
        Reply(
            await ada.call(
                "SendMessage", message=ada.message({"text": "approved"}, taskId=pending.task["id"])
            )
        ),
        await ada.adds("oat"),
        await ada.sends(*payment(*CARD), configuration={"returnImmediately": True}),
    ]
    with pytest.raises(Refused):
        await ada.sends(answer)

    assert {reply.status for reply in replies} == {"complete_in_progress"}
    assert (await store.orders(), len(stripe.intents), stripe.charged) == ([], 1, [])


@pytest.mark.parametrize("rival", ["rejection", "withdrawal", "expiry"])
async def test_a_decision_that_races_another_takes_effect_once(store, start, stripe, rival):
    other = await start()

    def compete(ticket, pending):
        if rival == "rejection":
            return other.shop.approvals.decide(ticket.reference, Decision(Verdict.REJECTED, "kim"))
        if rival == "withdrawal":
            return other.shopper().call("CancelTask", id=pending.task["id"])
        return other.after(DAY)

    for round_ in range(4):
        ada = store.shopper()
        pending = await submits(ada)
        [ticket] = await store.shop.approvals.pending()
        moves = [
            store.shop.approvals.decide(ticket.reference, Decision(Verdict.APPROVED, "sam")),
            compete(ticket, pending),
        ]

        results = await asyncio.gather(*moves[:: (-1) ** round_], return_exceptions=True)

        assert all(isinstance(r, Conflict | Refused | Ticket | dict | None) for r in results)
        trail = await store.shop.db.read(audit.trail, ticket.reference)
        assert sum(entry.action.startswith("approval_") for entry in trail) == 2
    orders = len(await store.orders())
    assert (len(stripe.charged), stripe.held, await store.available("knife")) == (
        orders,
        [],
        10 - orders,
    )


async def test_a_payment_captured_by_hand_is_left_for_a_person_to_refund(
    decides, store, ada, stripe
):
    pending = await submits(ada)
    next(iter(stripe.intents.values())).update(status="succeeded", amount_received=pending.total)

    await decides(store, "rejected")

    [order], [job] = await store.orders(), await store.shop.db.read(jobs.troubled)
    assert (stripe.refunds, order.is_paid, job.key) == ([], True, order.id)
    assert ((await ada.looks()).status, await store.available("knife")) == ("completed", 9)


async def test_approval_cannot_sell_more_than_a_count_has_since_found(decides, store, ada, stripe):
    await submits(ada, "knife", 4)
    await store.shop.inventory.count("knife", 1, "sam", seen=10)

    if store.shop.approvals.external:
        await decides(store, "approved")
        assert "sold out while the payment was waiting" in (await ada.looks()).text
    else:
        with pytest.raises(Conflict, match="no longer enough stock"):
            await decides(store, "approved")
        await decides(store, "rejected")

    assert (await store.orders(), stripe.charged, stripe.held) == ([], [], [])
    assert await store.available("knife") == 1


async def test_going_live_does_not_strand_a_test_order_that_was_waiting(open_a_shop, store):
    ada = (await open_a_shop(approval={"over": 1})).shopper()
    await ada.gets_a_quote("pot", 5)
    await ada.sends(*payment(), configuration={"returnImmediately": True})

    await store.after(DAY)

    assert await store.available("pot") == 5


async def test_staff_cannot_approve_late_or_ask_for_changes_without_a_note(store, ada):
    await submits(ada)
    [ticket] = await store.shop.approvals.pending()

    with pytest.raises(InvalidInput, match="Say what"):
        await store.shop.approvals.decide(
            ticket.reference, Decision(Verdict.CHANGES_REQUESTED, "sam")
        )
    store.clock.skipped += DAY
    with pytest.raises(Conflict, match="already settled: expired"):
        await store.shop.approvals.decide(ticket.reference, Decision(Verdict.APPROVED, "sam"))
    assert await store.orders() == []


async def test_a_broken_or_strange_external_system_never_approves(
    service, store, ada, start, monkeypatch
):
    await submits(ada)
    await store.after()
    [ticket] = service.tickets.values()
    assert "1 × Chef Knife: $60.00" in (await service.get("/")).text

    for status in ("APPROVED", "ok", None, ["approved"]):
        ticket["status"] = status
        await store.after(31)
    ticket["status"] = "approved"
    monkeypatch.setenv("APPROVAL_API_TOKEN", "wrong")
    await (await start()).after(31)
    assert await store.orders() == []
    [job] = await store.shop.db.read(jobs.troubled)
    assert job.last_error == "The approval system answered HTTP 401."

    await store.after(31)
    assert len(await store.orders()) == 1


async def test_the_approver_is_told_who_buys_a_gift_and_not_who_gets_it(service, open_a_shop):
    web = Web({PROFILE: profile("2026-08-25", EVERYTHING)})
    store = await open_a_shop(approval={"over": 1}, transport=web.transport())
    mira = Platform(store.http)
    gift = whole(knife=1) | {"fulfillment": shipping(first_name="Noor", last_name="Haddad")}
    await mira.pays(await mira.call("create_checkout", **gift))

    await store.after()

    [waiting], [sent] = await store.shop.approvals.pending(), service.tickets.values()
    assert waiting.attempt.purchase.basket.recipient.name == "Noor Haddad"
    assert "Buyer: Mira Okafor <mira@example.com>" in sent["proposal"]
    assert "Noor" not in sent["proposal"]


async def test_a_long_basket_is_summarised_to_fit_the_proposal(service, store, ada, tmp_path):
    rows = [f"item-{n},{'Long name ' * 20}{n},{n + 1}.00" for n in range(64)]
    (tmp_path / "long.csv").write_text("\n".join(["sku,name,price", *rows]))
    import_catalog(store.shop.db, tmp_path / "long.csv", currency="USD", may_retire=lambda *_: True)
    for half in (range(32), range(32, 64)):
        await ada.sends(
            *({"data": {"action": "add_to_checkout", "product_id": f"item-{n}"}} for n in half)
        )
    await submits(ada, "item-0")

    await store.after()

    [ticket] = service.tickets.values()
    assert "63: $64.00" in ticket["proposal"]
    assert "more lines: $" in ticket["proposal"]


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"APPROVAL_API_URL": "jira.example"}, "APPROVAL_API_URL: It must be a full address"),
        (
            {"APPROVAL_POLL_INTERVAL": "soon"},
            "APPROVAL_POLL_INTERVAL: Input should be a valid number",
        ),
        ({"APPROVAL_TIMEOUT": "10"}, "must be longer than APPROVAL_POLL_INTERVAL"),
        ({"APPROVAL_API_TOKEN": "x"}, "APPROVAL_API_URL is not"),
    ],
)
async def test_bad_approval_settings_stop_the_start(open_a_shop, monkeypatch, variables, cause):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    with pytest.raises(SetupError, match=cause):
        await open_a_shop()
