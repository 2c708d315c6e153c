import asyncio
import json

import httpx
import jwt
import pytest
from aiohttp import web as aiohttp

from store.checkout.model import Access
from store.db import jobs
from store.payments.provider import Funds, Outcome, Payment
from tests.api.platforms import BUYER, PROFILE, WEBHOOK, LivePayments, Platform, lines, whole
from tests.api.signing import verified_key_id
from tests.support.servers import eventually, serving, shopkeeper
from tests.support.ucp import EVERYTHING, VERSIONS, assert_valid, profile


class Receiver:
    def __init__(self):
        self.status, self.requests = 200, []

    async def __call__(self, request):
        self.requests.append(request)
        return httpx.Response(self.status)

    @property
    def bodies(self):
        return [json.loads(request.content) for request in self.requests]


@pytest.fixture
def receiver(web):
    web.pages[PROFILE] = profile("2026-08-25", EVERYTHING, WEBHOOK)
    web.pages[WEBHOOK] = receiver = Receiver()
    return receiver


@pytest.fixture
async def merchant():
    """The merchant's own system, on loopback."""
    received = []

    async def take(request):
        body = await request.read()
        received.append(
            httpx.Request("POST", str(request.url), headers=request.headers, content=body)
        )
        return aiohttp.Response()

    app = aiohttp.Application()
    app.router.add_post("/orders", take)
    async with serving(app) as url:
        yield {"url": f"{url}/orders", "token": "erp-token"}, received


async def published_keys(store):
    return (await store.http.get("/.well-known/ucp")).json()["keys"]


async def until_all_is_sent(store):
    for _ in range(4):
        await store.after(2)


@pytest.mark.parametrize("version", VERSIONS)
async def test_the_platform_gets_the_whole_signed_order_at_each_step(
    store, rest, web, receiver, version
):
    web.pages[PROFILE] = profile(version, EVERYTHING, WEBHOOK)
    shipped, canceled = [(await rest.buys(oat=2, ebook=1))["order"] for _ in range(2)]
    await store.shop.orders.ship(shipped["label"], "sam", "UPS", "1Z", "https://ups.example/1 Z")
    await store.shop.orders.refund(shipped["label"], "sam", 300, "key", "Suspected fraud")
    await store.shop.orders.cancel(canceled["label"], "sam")

    await until_all_is_sent(store)

    keys = await published_keys(store)
    for request, body in zip(receiver.requests, receiver.bodies, strict=True):
        assert_valid(version, "order", body)
        verified_key_id(request, keys)
        assert request.headers["ucp-agent"] == 'profile="https://shop.example/.well-known/ucp"'
        assert b"fraud" not in request.content
        if version < "2026-04-08":
            assert body["event_id"] == request.headers["webhook-id"]
            detached = request.headers["request-signature"]
            jwt.PyJWS().decode(
                detached, jwt.PyJWK(keys[0]), ["ES256"], detached_payload=request.content
            )

    def history(order):
        return [
            (body["line_items"][0]["status"], [entry["status"] for entry in body["adjustments"]])
            for body in receiver.bodies
            if body["id"] == order["id"]
        ]

    last = [body for body in receiver.bodies if body["id"] == shipped["id"]][-1]
    oat, ebook = (line["id"] for line in last["line_items"])
    assert [
        (event["type"], event["line_items"], event.get("carrier"))
        for event in last["fulfillment"]["events"]
    ] == [
        ("shipped", [{"id": oat, "quantity": 2}], "UPS"),
        ("delivered", [{"id": ebook, "quantity": 1}], None),
    ]
    assert history(shipped) == [
        ("processing", []),
        ("fulfilled", []),
        ("fulfilled", ["pending"]),
        ("fulfilled", ["completed"]),
    ]
    gone = "removed" if version >= "2026-04-08" else "processing"
    assert history(canceled)[-1] == (gone, ["completed", "completed"])
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 7


async def test_an_order_placed_over_a2a_is_announced_too(store, receiver):
    order = (await store.shopper(profile=PROFILE).buys()).order

    await store.after()

    assert [body["id"] for body in receiver.bodies] == [order["id"]]


async def test_an_order_paid_on_a_new_carts_page_is_announced_too(store, rest, receiver):
    cart = await rest.call("create_cart", line_items=lines(ebook=1), buyer=BUYER)
    page = Access("token", cart["continue_url"].rpartition("/")[2])
    shown = (await store.shop.checkouts.get(page)).purchase.fingerprint

    card = Payment("example_payment_provider", "success_token", fingerprint=shown)
    paid = await store.shop.payments.complete(page, card)
    await store.after()

    assert [body["id"] for body in receiver.bodies] == [paid.order.id]


class TestOnBothDatabases:
    @pytest.fixture
    def shop_database_url(self, database_url):
        return database_url

    async def test_a_retry_is_the_same_event_and_is_not_overtaken(self, store, rest, receiver):
        receiver.status = 500
        order = (await rest.buys(oat=1))["order"]
        await store.after()
        await store.shop.orders.ship(order["label"], "sam")
        await store.after(3)
        receiver.status = 204

        await until_all_is_sent(store)

        *tries, shipment = [
            (request.headers["webhook-id"], request.headers["webhook-timestamp"], request.content)
            for request in receiver.requests
        ]
        assert len(tries) >= 3
        assert set(tries) == {tries[0]}
        assert b'"shipped"' in shipment[2]

    async def test_a_platform_that_hangs_holds_up_no_other(
        self, store, rest, web, receiver, monkeypatch
    ):
        monkeypatch.setattr(jobs, "AT_ONCE", 2)
        hanging, stopping = [], asyncio.Event()

        async def hang(request):
            hanging.append(request)
            await stopping.wait()
            return httpx.Response(200)

        slow = Platform(store.http, profile="https://slow.example/ucp.json")
        web.pages[slow.profile] = profile("2026-08-25", EVERYTHING, "https://slow.example/orders")
        web.pages["https://slow.example/orders"] = hang
        for platform in (slow, slow, slow, rest):
            await platform.buys(oat=1)

        working = asyncio.create_task(store.shop.worker.run_until(stopping, 0.01))
        try:
            await eventually(lambda: receiver.requests and len(hanging) == 2)
        finally:
            stopping.set()
            await working

    async def test_a_new_key_is_published_before_it_signs_and_the_old_one_lingers(
        self, open_to_platforms, receiver
    ):
        store, other_worker = await open_to_platforms(), await open_to_platforms()
        [old] = await published_keys(other_worker)

        async def signer_after(seconds):
            await store.after(seconds)
            await Platform(store.http).buys(oat=1)
            await store.after()
            return verified_key_id(receiver.requests[-1], await published_keys(other_worker))

        await store.shop.signing_keys.rotate()
        new, _ = await published_keys(store)

        assert "d" not in new
        assert [await signer_after(0), await signer_after(601)] == [old["kid"], new["kid"]]
        await store.after(6 * 86400)
        assert await published_keys(store) == [new, old]
        await store.after(86400)
        assert await published_keys(store) == [new]


async def test_an_undeliverable_event_is_shown_to_staff_until_its_test_order_is_cleared(
    store, rest, receiver
):
    receiver.status = 410
    order = (await rest.buys(oat=1))["order"]
    await store.shop.orders.ship(order["label"], "sam")
    await until_all_is_sent(store)

    dead = await store.shop.db.read(jobs.troubled)

    error = f"Order {order['label']} did not reach the platform: it answered HTTP 410."
    assert [(job.is_dead, job.last_error) for job in dead] == [(True, error)] * 2
    await store.shop.orders.clear_tests("sam")
    assert await store.shop.db.read(jobs.troubled) == []


async def test_a_webhook_goes_only_to_a_public_address(store, rest, web, receiver):
    web.pages[PROFILE] = profile("2026-08-25", EVERYTHING, "https://inside.example/orders")
    web.addresses["inside.example"] = ["10.0.0.5"]
    await rest.buys(oat=1)

    for _ in range(3):
        await store.after(10)

    [job] = await store.shop.db.read(jobs.troubled)
    assert "does not resolve to a public address" in job.last_error
    assert [request.method for request in web.requests] == ["GET"]


async def test_only_live_orders_reach_the_merchants_system(open_to_platforms, merchant):
    endpoint, received = merchant
    trial = await open_to_platforms(order_webhook=endpoint)
    store = await open_to_platforms(order_webhook=endpoint, provider=LivePayments())
    await Platform(trial.http).buys(pot=1)
    order = (await Platform(store.http).buys(oat=1))["order"]
    await store.shop.orders.ship(order["label"], "sam")

    await until_all_is_sent(store)

    placed, shipped = (json.loads(request.content) for request in received)
    assert (placed["event_type"], shipped["event_type"]) == ("order_placed", "order_shipped")
    assert (placed["buyer"]["email"], placed["line_items"][0]["item"]["sku"]) == (
        BUYER["email"],
        "oat",
    )
    assert_valid("2026-08-25", "order", placed)
    assert received[0].headers["authorization"] == "Bearer erp-token"
    verified_key_id(received[0], await published_keys(store))


async def test_a_failed_capture_and_what_staff_then_do_are_sent(
    open_to_platforms, merchant, receiver
):
    class LapsedHolds(LivePayments):
        async def capture(self, payment_id, key):
            return Outcome(Funds.CANCELED)

    endpoint, received = merchant
    store = await open_to_platforms(order_webhook=endpoint, provider=LapsedHolds())
    rest = Platform(store.http)
    await rest.pays(await rest.call("create_checkout", **whole(oat=1)))

    orders, name = store.shop.orders, (await store.orders())[0].reference
    await orders.mark_paid(name, "sam", "Cash from a friend")
    await orders.correct_details(name, "sam", {"buyer.last_name": "Roy"})
    await orders.ship(name, "sam", "UPS", "WRONG")
    await orders.correct_tracking(name, "sam", "shipment_1", "UPS", "RIGHT", "")
    await orders.refund(name, "sam", 100, "key", is_paid_back=True)

    for _ in range(3):
        await until_all_is_sent(store)

    bodies = [json.loads(request.content) for request in received]
    assert [body["event_type"] for body in bodies] == [
        *("order_placed", "payment_failed", "paid_another_way", "details_corrected"),
        *("order_shipped", "tracking_corrected", "refund_started", "refund_completed"),
    ]
    assert [body["messages"][0]["code"] for body in bodies[1:3]] == [
        "payment_failed",
        "paid_another_way",
    ]
    assert [body["buyer"]["last_name"] == "Roy" for body in bodies[2:4]] == [False, True]
    assert len(receiver.bodies) == len(bodies)
    assert receiver.bodies[-1]["fulfillment"]["events"][-1]["tracking_number"] == "RIGHT"
    assert "friend" not in str([bodies, receiver.bodies])


async def test_the_command_revokes_a_leaked_key_at_once(store, shop_database_url):
    [leaked] = await published_keys(store)

    ran = shopkeeper("keys", "rotate", "--revoke", SHOPKEEPER_DATABASE_URL=shop_database_url)

    [new] = await published_keys(store)
    assert new["kid"] != leaked["kid"]
    assert ran.stdout.startswith(f"{new['kid']}  signing since")
