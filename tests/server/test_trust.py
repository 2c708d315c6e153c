import json
from pathlib import Path

import pytest

from store.errors import SetupError
from tests.support.shoppers import Refused, payment
from tests.support.shops import PUBLIC
from tests.support.ucp import Web, profile

ACME_KEY, ZED_KEY = "acme-" + "k" * 24, "zed-" + "k" * 24
ACME_PROFILE = "https://acme.example/ucp.json"
PLATFORMS = [
    {"name": "acme", "api_key": ACME_KEY, "profile_url": ACME_PROFILE, "profile_file": "acme.json"},
    {"name": "zed", "api_key": ZED_KEY},
]


@pytest.fixture
def shop_database_url(database_url):
    return database_url


@pytest.fixture
def web():
    return Web()


@pytest.fixture
def start(open_a_shop, web):
    Path("acme.json").write_text(json.dumps(profile("2026-04-08")))
    return lambda **more: open_a_shop(
        transport=web.transport(), platforms=PLATFORMS, **PUBLIC | more
    )


def acme(store, **options):
    return store.shopper(profile=ACME_PROFILE, headers={"X-API-Key": ACME_KEY}, **options)


async def test_a_platforms_conversations_are_separate_and_its_profile_is_pinned(start, web):
    store = await start()
    first, second = acme(store, context_id="chat-1"), acme(store, context_id="chat-2")
    zed = store.shopper(context_id="chat-1", headers={"X-API-Key": ZED_KEY})

    replies = [await first.adds("oat"), await second.adds("pot"), await zed.adds("choc")]

    assert [reply.items for reply in replies] == [{"oat": 1}, {"pot": 1}, {"choc": 1}]
    assert (replies[0].checkout["ucp"]["version"], web.requests) == ("2026-04-08", [])


async def test_nobody_else_can_reach_a_platforms_conversation_or_task(start):
    store = await start(approval={"over": 1})
    owner, guest = acme(store), store.shopper()
    for shopper in (guest, owner):
        await shopper.gets_a_quote()
        task = (await shopper.sends(*payment(), configuration={"returnImmediately": True})).task

    for headers in ({}, {"X-API-Key": ZED_KEY}):
        stranger = store.shopper(context_id=owner.context_id, headers=headers)
        with pytest.raises(Refused, match="no such conversation"):
            await stranger.looks()
        for method in ("GetTask", "CancelTask"):
            with pytest.raises(Refused, match="not found"):
                await stranger.call(method, id=task["id"])
        assert (await stranger.call("ListTasks"))["tasks"] == []
        assert (await stranger.call("ListTasks", contextId=owner.context_id))["tasks"] == []
    assert [found["id"] for found in (await owner.call("ListTasks"))["tasks"]] == [task["id"]]
    assert (await guest.call("ListTasks", contextId=guest.context_id))["totalSize"] == 1


async def test_a_key_and_a_listed_profile_go_together(start):
    store = await start()

    with pytest.raises(Refused, match="does not know that API key"):
        await store.shopper(headers={"X-API-Key": "wrong"}).looks()
    for shopper in (
        store.shopper(profile=ACME_PROFILE),
        store.shopper(headers={"X-API-Key": ACME_KEY}),
    ):
        with pytest.raises(Refused, match=r"API key|signature"):
            await shopper.looks()


async def test_a_key_may_come_as_a_bearer_token(start):
    store = await start()
    await acme(store, context_id="chat-1").adds("oat")

    same = store.shopper(
        context_id="chat-1", profile=ACME_PROFILE, headers={"Authorization": f"bearer {ACME_KEY}"}
    )

    assert (await same.looks()).items == {"oat": 1}
    with pytest.raises(Refused, match="does not know that bearer token"):
        await store.shopper(headers={"Authorization": "Bearer wrong"}).looks()


async def test_a_shop_can_turn_guests_away_and_still_be_discovered(start):
    store = await start(guests=False)

    with pytest.raises(Refused, match="needs an API key") as refusal:
        await store.shopper().looks()

    assert refusal.value.code == 401
    assert (await acme(store).adds("oat")).items == {"oat": 1}
    assert (await store.http.get("/.well-known/agent-card.json")).json()["securityRequirements"]


async def test_a_guest_past_its_allowance_is_told_when_to_come_back(start):
    store = await start(per_minute={"guest_requests": 2})
    ada = store.shopper()
    await ada.adds("oat")
    await ada.adds("oat")

    response = await store.http.send(ada.request("SendMessage", {}))

    assert (response.status_code, 0 < int(response.headers["retry-after"]) <= 30) == (429, True)
    assert (await acme(store).adds("pot")).items == {"pot": 1}
    assert (await store.http.get("/healthz")).is_success
    await store.after(31)
    assert (await ada.looks()).items == {"oat": 2}


async def test_past_its_model_allowance_a_guests_buttons_still_work(start, model):
    ada = (await start(model=model.will("Hello."), per_minute={"guest_model_calls": 1})).shopper()
    await ada.says("hi")

    with pytest.raises(Refused, match="Too many messages"):
        await ada.says("hi again")
    assert (await ada.buys()).status == "completed"


async def test_one_guest_cannot_hold_all_the_stock(start):
    store = await start(approval={"over": 1}, guest_held_units=10)
    replies = []
    for shopper in (store.shopper(), store.shopper(), acme(store)):
        await shopper.gets_a_quote("choc", 6)
        replies.append(await shopper.sends(*payment(), configuration={"returnImmediately": True}))

    assert [reply.codes for reply in replies] == [
        ["approval_pending"],
        ["limit_exceeded"],
        ["approval_pending"],
    ]
    assert await store.available("choc") == 8


async def test_local_mode_serves_only_this_machine(store):
    async def status(**headers):
        response = await store.http.get(
            "/.well-known/ucp", headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        assert response.is_success or "public_url" in response.text
        return response.status_code

    assert (
        await status(host="localhost:3000", origin="http://[::1]:3000", x_forwarded_for="127.0.0.1")
        == 200
    )
    assert await status(host="rebound.example") == 403
    assert await status(origin="https://other.example") == 403
    assert await status(x_forwarded_for="203.0.113.7, 127.0.0.1") == 403
    assert await status(forwarded='for="[2001:db8::1]:4711";proto=https') == 403


async def test_cors_is_closed_unless_an_origin_is_listed(start):
    async def allowed(store, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return (await store.http.options("/", headers=headers)).headers.get(
            "access-control-allow-origin"
        )

    closed, listed = await start(), await start(origins=["https://www.shop.example/"])

    assert await allowed(closed, "https://www.shop.example") is None
    assert await allowed(listed, "https://other.example") is None
    assert await allowed(listed, "https://www.shop.example") == "https://www.shop.example"


async def test_only_a_local_trial_borrows_the_demos_rates(open_a_shop, stripe):
    unset = {"shipping": None, "tax": None}

    assert (await open_a_shop(**unset)).shop.borrowed == ("shipping", "tax")
    with pytest.raises(SetupError, match=r"must set: shipping, tax, payment\.provider"):
        await open_a_shop(public_url="https://shop.example", **unset)
    with pytest.raises(SetupError, match="must set: shipping, tax"):
        await open_a_shop(payment=stripe.settings, **unset)
    with pytest.raises(SetupError, match="setting is EUR, but the catalog is priced in USD"):
        await open_a_shop(currency="EUR")
