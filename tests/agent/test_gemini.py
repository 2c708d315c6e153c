"""Google's real client, against a scripted endpoint on loopback."""

import os

import aiohttp
import pytest

from agent.models.vendors import configured_model
from agent.settings import AgentSettings
from bench.journey import Conversation, serve_profile
from bench.model_standin import StandIn
from store.errors import SetupError
from tests.support.databases import free_port
from tests.support.servers import serving


@pytest.fixture
async def standin(monkeypatch):
    endpoint = StandIn()
    async with serving(endpoint.app()) as url:
        monkeypatch.setenv("GOOGLE_API_KEY", "dummy")
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", url)
        yield endpoint


@pytest.mark.parametrize(("sets_last_step", "calls"), [(True, 2), (False, 4)])
async def test_the_sample_clients_journey_takes_two_model_calls(
    open_a_shop, standin, sets_last_step, calls
):
    standin.sets_last_step = sets_last_step
    store = await open_a_shop(configured_model(AgentSettings()), listening=True)

    async with serve_profile(free_port()) as profile, aiohttp.ClientSession() as http:
        order_id = await Conversation(http, store.url, profile).journey("cookies")

    assert [order.id for order in await store.orders()] == [order_id]
    assert standin.calls == calls
    assert standin.prompt_bytes / calls < 9500


@pytest.mark.parametrize("listening", [False, True])
async def test_any_model_id_streams_and_survives_a_rate_limit(open_a_shop, standin, listening):
    standin.fail_status, standin.fail_count = 429, 1
    model = configured_model(AgentSettings(model="gemini-3-flash-preview"))
    ada = (await open_a_shop(model, listening=listening)).shopper()

    message = ada.message({"text": "show me teapots then add 2 of it"})
    *_, last = [event async for event in ada.stream("SendStreamingMessage", message=message)]

    assert last.items == {"pot": 2}
    assert standin.calls == 3


async def test_a_server_reaches_google_through_the_proxy_that_its_machine_names(
    open_a_shop, standin, monkeypatch
):
    # The stand-in plays the proxy, and nothing listens at the model's own address.
    monkeypatch.setenv("http_proxy", os.environ["GOOGLE_GEMINI_BASE_URL"])
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    store = await open_a_shop(configured_model(AgentSettings()), listening=True)

    async with serve_profile(free_port()) as profile, aiohttp.ClientSession() as http:
        await Conversation(http, store.url, profile).send([{"kind": "text", "text": "hello"}])

    assert standin.calls == 1


def test_the_model_is_offline_without_a_key_and_a_named_one_needs_it():
    assert configured_model(AgentSettings()).model == "offline"
    with pytest.raises(SetupError, match="needs GOOGLE_API_KEY"):
        configured_model(AgentSettings(model="gemini-3.5-flash"))
