import asyncio
from uuid import uuid4

import httpx
import pytest

from protocol.randomness import looks_random
from store.db import idempotency
from tests.api.platforms import Platform, codes, items, lines, whole
from tests.support.shoppers import Refused

KEY = "3f2b8c1e-9d4a-4e6b-8a7c-5d1f0e9b2c43"


@pytest.fixture
def shop_database_url(database_url):
    return database_url


async def test_a_repeat_gets_the_first_reply_on_any_worker(open_to_platforms, binding):
    workers = [Platform((await open_to_platforms()).http, binding) for _ in range(2)]

    created = await asyncio.gather(
        *(worker.call("create_checkout", key=KEY, **whole(oat=1)) for worker in workers * 2)
    )
    checkout_id = created[0]["id"]
    first = await workers[0].call("update_checkout", checkout_id, KEY, **whole(oat=2))
    await workers[0].call("update_checkout", checkout_id, **whole(oat=3))

    assert created == [created[0]] * 4
    assert await workers[1].call("update_checkout", checkout_id, KEY, **whole(oat=2)) == first
    assert items(await workers[1].call("get_checkout", checkout_id)) == {"oat": 3}


async def test_a_key_reused_on_another_body_or_checkout_is_a_conflict(store, rest):
    one, other = [await rest.call("create_checkout", **whole(oat=1)) for _ in range(2)]
    await rest.pays(one, key=KEY)

    for checkout, token in ((one, "mock_token_2"), (other, "success_token")):
        with pytest.raises(Refused, match="409 idempotency_conflict"):
            await rest.pays(checkout, token, key=KEY)
    assert len(await store.orders()) == 1


async def test_a_weak_key_never_replays_another_guests_reply(rest):
    with pytest.raises(Refused, match=r"400 invalid_request: .* could be guessed"):
        await rest.call("create_checkout", key="1", **whole(oat=1))
    hers, his = [await rest.call("create_checkout", **whole(oat=1)) for _ in range(2)]

    paid = [await rest.pays(checkout, key="1") for checkout in (hers, his, hers)]

    assert hers["id"] != his["id"]
    assert paid[0] == paid[2]
    assert paid[0]["order"] != paid[1]["order"]


@pytest.mark.parametrize(
    ("key", "is_random"),
    [
        (KEY.upper(), True),
        ("q7RkT2mZx9LbV4cWn8YsJ3hPd6GfA1uE", True),
        ("wqkzjrhtxbmvcnpdlsgfyueoaiqzkwrt", True),
        ("01KE5XZQWM8TB3N7RHV2C9DJ4F", True),
        ("Vx3_kQ9m-LzT7bRw2NpYc", True),
        ("create:tz4a98xxat96iws9zmbrgj3a", True),
        ("x7Kq2", False),
        ("a" * 40, False),
        ("abcdefghijklmnopqrstuvwxyz", False),
        ("00000000-0000-4000-8000-000001234567", False),
        ("550e8400-e29b-41d4-a716-446655440001", False),
        ("create-checkout-order-48213", False),
        ("createCheckoutSession48213", False),
        ("checkout_2027-01-02T11:50:23.481Z", False),
    ],
)
def test_a_random_key_is_told_from_one_that_was_made_up(key, is_random):
    assert looks_random(key) == is_random


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_a_guests_create_is_replayed_to_that_guest_alone(store, rest):
    nanoid = "Vx3_kQ9m-LzT7bRw2NpYc"
    elsewhere = httpx.ASGITransport(store.app, client=("203.0.113.9", 1))
    stranger = Platform(httpx.AsyncClient(base_url=store.http.base_url, transport=elsewhere))

    first, again = [await rest.call("create_checkout", key=nanoid, **whole(oat=1)) for _ in "12"]
    newcomer = store.shopper(context_id="")

    assert again == first
    assert await newcomer.adds("oat", 1, nanoid) == await newcomer.adds("oat", 1, nanoid)
    with pytest.raises(Refused, match="409 idempotency_conflict"):
        await stranger.call("create_checkout", key=nanoid, **whole(oat=1))


async def test_completions_at_once_place_one_order(store, rest):
    checkout = await rest.call("create_checkout", **whole(pot=1))

    await asyncio.gather(*(rest.pays(checkout, key=key) for key in (KEY, KEY, KEY, str(uuid4()))))

    [order] = await store.orders()
    assert (await rest.pays(checkout, key=KEY))["order"]["id"] == order.id
    assert await store.available("pot") == 4


@pytest.mark.parametrize("token", ["success_token", "fail_token"])
async def test_a_crash_before_the_reply_is_stored_still_charges_once(
    store, rest, monkeypatch, token
):
    checkout = await rest.call("create_checkout", **whole(pot=1))
    authorize, charges = store.shop.provider.authorize, []
    monkeypatch.setattr(
        store.shop.provider, "authorize", lambda *call: charges.append(call) or authorize(*call)
    )
    with monkeypatch.context() as patch:
        patch.setattr(idempotency, "remember", lambda *_: 1 / 0)
        with pytest.raises(Refused, match="500 internal_error"):
            await rest.pays(checkout, token, key=KEY)

    retried = await rest.pays(checkout, token, key=KEY)

    assert codes(retried) == ([] if token == "success_token" else ["payment_failed"])
    assert len(charges) == 1


async def test_replies_are_kept_two_days_and_old_carts_are_forgotten(store, rest):
    async def repeat_after(hours):
        store.clock.skipped += hours * 3600
        await store.shop.housekeeping.run_job(None, retention_days=1)
        return await rest.call("create_cart", key=KEY, line_items=lines(oat=1))

    first = await repeat_after(0)

    assert await repeat_after(47) == first
    assert (await repeat_after(2))["id"] != first["id"]
    assert first["id"] not in await store.everything_stored()


async def test_a_cart_has_one_checkout_however_many_ask_at_once(rest):
    cart = await rest.call("create_cart", line_items=lines(oat=1))

    made = await asyncio.gather(
        *(rest.call("create_checkout", cart_id=cart["id"]) for _ in range(3))
    )

    assert len({checkout["id"] for checkout in made}) == 1


async def test_over_mcp_a_key_in_the_header_counts(store):
    mcp = Platform(store.http, "mcp", headers={"Idempotency-Key": KEY})

    first, again = [await mcp.call("create_checkout", key="", **whole(oat=1)) for _ in range(2)]

    assert first == again
    assert (await mcp.pays(first, key=""))["status"] == "completed"
