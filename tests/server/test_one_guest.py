"""What one address can cost in memory and in model calls."""

import asyncio
from contextlib import ExitStack

import httpx
import pytest

from server.http import bodies
from tests.support.models import call
from tests.support.servers import eventually
from tests.support.shoppers import Refused, Shopper
from tests.support.shops import PUBLIC

SEARCH = call("search_shopping_catalog", query="cookies")


def from_address(store, address):
    transport = httpx.ASGITransport(store.app, client=(address, 1))
    return Shopper(httpx.AsyncClient(base_url=store.url, transport=transport), store.url, ucp=False)


async def test_stalled_posts_are_few_and_are_not_waited_for(open_a_shop, monkeypatch):
    store, answers = await open_a_shop(listening=True, **PUBLIC), []

    async def stall(path, framing):
        reader, writer = await asyncio.open_connection("127.0.0.1", store.http.base_url.port)
        stack.callback(writer.close)
        writer.write(f"POST {path} HTTP/1.1\r\nHost: shop.example\r\n{framing}".encode())
        answer = await reader.read()  # Until the shop hangs up.
        answers.append(int(answer.split()[1]))

    declared = "Content-Length: 1000000\r\n\r\n{"
    chunked = "Transfer-Encoding: chunked\r\n\r\nfffff\r\n" + " " * 70_000
    monkeypatch.setattr(bodies, "READ_SECONDS", 1)
    with ExitStack() as stack:
        await stall("/healthz", declared)
        stalled = asyncio.gather(*(stall("/", framing) for framing in [declared, chunked] * 3))
        await eventually(lambda: len(answers) >= 3)
        assert (await store.shopper(ucp=False).adds("oat")).text.startswith("Added")
        await stalled
        await stall("/", declared)

    assert answers == [413, 429, 429, 408, 408, 408, 408, 408]


async def test_looping_turns_at_once_stay_within_the_minutes_model_calls(open_a_shop, model):
    store = await open_a_shop(
        model.will(*[SEARCH] * 99), per_minute={"guest_model_calls": 6}, **PUBLIC
    )

    turns = (store.shopper(ucp=False).says("cookies") for _ in range(5))
    replies = await asyncio.gather(*turns, return_exceptions=True)

    assert len(model.requests) == 6
    assert all(isinstance(r, Refused) or "Oat Cookies" in r.text for r in replies)


async def test_a_first_message_id_that_only_looks_random_opens_nobody_elses_basket(open_a_shop):
    store, message_id = await open_a_shop(**PUBLIC), "shop-first-message-3fa9c2d1"
    ada, bo = from_address(store, "192.0.2.1"), from_address(store, "192.0.2.2")
    ada.context_id = bo.context_id = ""
    sent = [(ada, "oat"), (ada, "oat"), (ada, "pot"), (bo, "oat")]

    first, retry, *others = [await who.adds(item, 1, message_id) for who, item in sent]

    assert first == retry
    assert len({reply.message["contextId"] for reply in (first, *others)}) == 3


class TestOnBothDatabases:
    @pytest.fixture
    def shop_database_url(self, database_url):
        return database_url

    async def test_one_address_gets_only_its_share_of_the_day(self, open_a_shop, model):
        first, second = [
            await open_a_shop(model, agent={"daily_calls": 200}, **PUBLIC) for _ in range(2)
        ]
        model.will(*[SEARCH] * 10, "Hello.", "Good morning.")

        for worker in (first, second):
            await from_address(worker, "192.0.2.1").says("cookies")
        assert len(model.requests) == 10
        assert "unavailable" in (await from_address(first, "192.0.2.1").says("hi")).text
        assert (await from_address(first, "192.0.2.2").says("hi")).text == "Hello."
        await first.after(86400)
        assert (await from_address(first, "192.0.2.1").says("hi")).text == "Good morning."
