"""The agent as `adk web` runs it: ADK's own runner and sessions, and no executor."""

import subprocess
import sys

import pytest
from google.adk.runners import InMemoryRunner
from google.genai import types

from agent.factory import build_agent
from agent.models.offline import OfflineModel
from agent.settings import AgentSettings
from tests.agent.test_offline import SHIP


@pytest.fixture
async def says(store):
    runner = InMemoryRunner(
        build_agent(store.shop, AgentSettings(), OfflineModel(), test_card=True)
    )
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="user")

    async def send(part):
        message = types.Content(
            role="user", parts=[types.Part(text=part) if isinstance(part, str) else part]
        )
        return [
            e
            async for e in runner.run_async(
                user_id="user", session_id=session.id, new_message=message
            )
        ]

    return send


async def asked_to_confirm(says):
    await says("add two oat cookies")
    await says(SHIP)
    events = await says("place the order")
    [request] = [
        c for e in events for c in e.get_function_calls() if c.name == "adk_request_confirmation"
    ]
    assert request.args["toolConfirmation"]["hint"] == "Pay $15.98 with the sandbox's test card?"

    async def answer(confirmed):
        response = types.FunctionResponse(
            id=request.id, name=request.name, response={"confirmed": confirmed}
        )
        return (await says(types.Part(function_response=response)))[-1].content.parts[0].text

    return answer


@pytest.mark.parametrize(
    ("confirmed", "said"), [(True, "is confirmed"), (False, "Nothing was charged")]
)
async def test_the_test_card_pays_only_after_confirmation(store, says, confirmed, said):
    answer = await asked_to_confirm(says)
    assert await store.orders() == []

    assert said in await answer(confirmed)
    assert len(await store.orders()) == confirmed


async def test_a_confirmation_covers_only_the_total_that_it_named(store, says):
    answer = await asked_to_confirm(says)
    await says("make it five")

    assert "has changed" in await answer(True)
    assert await store.orders() == []


async def test_an_old_dialog_cannot_pay_for_what_a_newer_one_shows(store, says):
    old = await asked_to_confirm(says)
    await says("add one iron teapot")
    await says("place the order")

    assert "has changed" in await old(True)
    assert await store.orders() == []


def test_importing_the_agent_opens_nothing_until_it_is_used():
    script = (
        "import asyncio, os, agent.agent; print(os.listdir());"
        "from agent import root_agent; tools = asyncio.run(root_agent.canonical_tools());"
        "print(root_agent.name, len(tools) >= 8)"
    )

    printed = subprocess.check_output([sys.executable, "-c", script], text=True)

    assert printed.split("\n")[:2] == ["[]", "shopper_agent True"]
