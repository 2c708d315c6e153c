import json
from uuid import uuid4

import jsonschema
import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from mcp import Client, MCPError

from examples.langchain_agent import fill_basket
from store.checkout.model import Access
from tests.api.platforms import card, lines, whole
from tests.support.ucp import assert_valid


@pytest.fixture
async def store(open_a_shop):
    return await open_a_shop(listening=True)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_buys_a_teapot(store, mode):
    async with Client(f"{store.url}/mcp", mode=mode) as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        agent = {"ucp-agent": {"profile": f"{store.url}/.well-known/ucp"}}

        async def call(name, kind, **arguments):
            arguments["meta"] = agent | {"idempotency-key": str(uuid4())}
            jsonschema.validate(arguments, schemas[name])
            document = (await client.call_tool(name, arguments)).structured_content
            assert_valid("2026-08-25", kind, document)
            return document

        found = await call("search_catalog", "search", catalog={"query": "teapot"})
        wanted = whole(**{found["products"][0]["variants"][0]["id"]: 1})
        checkout = await call("create_checkout", "checkout", checkout=wanted)
        paying = {"id": checkout["id"], "checkout": {"payment": {"instruments": [card()]}}}
        for name, arguments, code, cause in (
            ("get_order", {"meta": {"ucp-agent": {"profile": 7}}}, -32001, "Name your profile"),
            ("complete_checkout", paying | {"meta": agent}, -32602, "needs an idempotency-key"),
            (
                "update_checkout",
                paying | {"meta": agent, "checkout": checkout},
                -32602,
                "contain id",
            ),
            ("steal", {"meta": agent}, -32602, "Use one of"),
        ):
            with pytest.raises(MCPError, match=cause) as refusal:
                await client.call_tool(name, arguments)
            assert refusal.value.code == code
        paid = await call("complete_checkout", "checkout", **paying)

    [order] = await store.orders()
    assert (order.id, order.quote.quantities) == (paid["order"]["id"], {"pot": 1})


class ScriptedShopper(BaseChatModel):
    """Searches, carts the first result, then tries to pay."""

    _llm_type = "scripted"

    def bind_tools(self, tools, **_):
        assert all("meta" not in tool.args for tool in tools)
        return self

    def _generate(self, messages, *_, **__):
        def calling(name, **arguments):
            return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": name}])

        match messages[-1].name:
            case None:
                reply = calling("search_catalog", catalog={"query": "oat cookies"})
            case "search_catalog":
                variant = json.loads(messages[-1].content)["products"][0]["variants"][0]
                reply = calling("create_cart", cart={"line_items": lines(**{variant["id"]: 2})})
            case "create_cart":
                reply = calling("complete_checkout")
            case _:
                assert "not a valid tool" in messages[-1].content
                reply = AIMessage("Two packs are in your basket.")
        return ChatResult(generations=[ChatGeneration(message=reply)])


async def test_the_langchain_example_fills_a_basket_and_stops_at_the_link(store, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")

    answer = await fill_basket(ScriptedShopper(), store.url, "two packs of oat cookies")

    words, token = answer.split(f"\nReview and pay: {store.url}/checkout/")
    checkout = await store.shop.checkouts.get(Access("token", token))
    assert (words, checkout.basket.quantities) == ("Two packs are in your basket.", {"oat": 2})
    assert await store.orders() == []
