"""Each vendor's real client against an endpoint on loopback; fallbacks; hedging."""

import asyncio
import json

import pytest
from aiohttp import web
from sqlalchemy import select

from agent.models.vendors import configured_model
from agent.settings import AgentSettings
from store.conversations.tables import model_usage
from store.errors import SetupError
from tests.agent.test_planner import ASK, PLAN, goals, picks, statuses
from tests.support.models import HANG, call, failure
from tests.support.servers import serving

ADD = call("add_to_checkout", product_id="oat")


class Vendors:
    """Answers each request with the next step: text, a call or an HTTP status."""

    def __init__(self):
        self.steps, self.bodies, self.headers = [], [], []

    async def answer(self, request):
        body = await request.json()
        self.bodies.append(body)
        self.headers.append(request.headers)
        step = self.steps.pop(0)
        if isinstance(step, int):
            return web.json_response({"error": {"code": step, "message": "No."}}, status=step)
        if request.path.endswith("/messages"):
            return web.json_response(self.anthropic(step, body))
        if request.path.endswith("/completions"):
            return self.openai(step, body)
        part = {"text": step} if isinstance(step, str) else step.to_json_dict()
        content = {"role": "model", "parts": [part]}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10}
        candidates = [{"content": content, "finishReason": "STOP"}]
        return web.json_response({"candidates": candidates, "usageMetadata": usage})

    def openai(self, step, body):
        if isinstance(step, str):
            message = {"content": step}
        else:
            made = step.function_call
            function = {"name": made.name, "arguments": json.dumps(made.args)}
            message = {"tool_calls": [{"index": 0, "id": "c1", "function": function}]}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        usage["completion_tokens_details"] = {"reasoning_tokens": 4}
        choice = {"delta" if body.get("stream") else "message": message, "finish_reason": "stop"}
        reply = json.dumps({"choices": [choice], "usage": usage})
        if body.get("stream"):
            events = f"data: {reply}\n\ndata: [DONE]\n\n"
            return web.Response(text=events, content_type="text/event-stream")
        return web.json_response(text=reply)

    def anthropic(self, step, body):
        if not isinstance(step, str):
            made = step.function_call
            block = {"type": "tool_use", "id": "c1", "name": made.name, "input": made.args}
        elif step.startswith("{"):
            name = body["tools"][0]["name"]
            block = {"type": "tool_use", "id": "c2", "name": name, "input": json.loads(step)}
        else:
            block = {"type": "text", "text": step}
        usage = {"input_tokens": 100, "output_tokens": 10}
        return {"role": "assistant", "content": [block], "stop_reason": "end_turn", "usage": usage}


@pytest.fixture
async def vendors(monkeypatch):
    endpoint, app = Vendors(), web.Application()
    app.router.add_post("/{path:.*}", endpoint.answer)
    async with serving(app) as endpoint.url:
        for name in ("GOOGLE_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
            monkeypatch.setenv(name, "dummy")
        for name in ("GOOGLE_GEMINI_BASE_URL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
            monkeypatch.setenv(name, endpoint.url)
        yield endpoint


def named(name):
    return configured_model(AgentSettings(model=name))


async def usage(store):
    counted = select(*model_usage.c["calls", "input_tokens", "output_tokens"])
    return await store.shop.db.read(lambda connection: tuple(connection.execute(counted).one()))


@pytest.mark.parametrize("name", ["openai/org/small", "anthropic/org/small"])
async def test_another_vendors_model_shops_and_every_request_is_counted(open_a_shop, vendors, name):
    store = await open_a_shop(named(name))
    vendors.steps = [429, ADD, "Added, at $4.99."]

    reply = await store.shopper().says("cookies please")

    assert (reply.text, reply.items) == ("Added, at $4.99.", {"oat": 1})
    assert vendors.bodies[0]["model"] == "org/small"
    assert json.dumps(vendors.bodies[-1]["messages"]).count('"c1"') == 2
    assert await usage(store) == (3, 200, 20)


@pytest.mark.parametrize("name", ["openai/small", "anthropic/small", "gemini-3.5-flash"])
async def test_the_planner_sends_its_schemas_to_each_vendor(open_the_pantry, vendors, name):
    vendors.steps = [PLAN, goals(), picks((0, "pretzels", 1))]

    reply = await (await open_the_pantry(named(name))).shopper().says(ASK)

    assert statuses(reply) == ["met"] * 3
    assert '"wishes": {' in json.dumps(vendors.bodies[1])
    assert '"product_id": {' in json.dumps(vendors.bodies[2])


async def test_a_server_of_ones_own_streams_and_is_sent_no_key(open_a_shop, vendors):
    ada = (await open_a_shop(named(f"openai/qwen3:8b@{vendors.url}/v1"))).shopper()
    vendors.steps = [ADD, "Done."]

    message = ada.message({"text": "cookies please"})
    *_, last = [event async for event in ada.stream("SendStreamingMessage", message=message)]

    assert (last.text, last.items) == ("Done.", {"oat": 1})
    assert "dummy" not in vendors.headers[0]["Authorization"]


async def test_fallbacks_take_over_in_order_in_the_middle_of_a_turn(open_a_shop, vendors):
    fallbacks = ["anthropic/second", "openai/third"]
    ada = (await open_a_shop(named("gemini-first"), fallback_models=fallbacks)).shopper()
    vendors.steps = [ADD, 503, 401, call("get_checkout"), "Done.", "Hello."]

    reply = await ada.says("cookies please")

    assert (reply.text, reply.items) == ("Done.", {"oat": 1})
    asked, answered = vendors.bodies[3]["messages"][-2:]
    assert asked["tool_calls"][0]["id"] == answered["tool_call_id"] != ""
    await ada.says("hi")
    models = [body.get("model", "gemini") for body in vendors.bodies]
    assert models == ["gemini", "gemini", "second", "third", "third", "gemini"]


async def test_gemini_as_a_fallback_gets_a_signature_on_anothers_call(open_a_shop, vendors):
    store = await open_a_shop(named("openai/first"), fallback_models=["gemini-3.5-flash"])
    vendors.steps = [ADD, 500, "Done."]

    assert (await store.shopper().says("cookies please")).text == "Done."
    assert vendors.bodies[-1]["contents"][-2]["parts"][0]["thoughtSignature"]


@pytest.mark.parametrize(
    ("setting", "tool", "built_in"),
    [
        ("research", "research_product", "googleSearch"),
        ("quantities", "work_out_quantity", "codeExecution"),
    ],
)
async def test_an_opt_in_specialist_has_its_one_tool_and_sets_no_price(
    open_a_shop, vendors, setting, tool, built_in
):
    gemini = named("gemini-3.5-flash")
    store = await open_a_shop(gemini, specialists=[setting])
    ask = call(tool, request="How much tea for 30?", last_step=True)
    vendors.steps = [ask, "Three tins, at $1.23.", "Three tins.", ask, "$1.23", "$1.23", "Hello."]

    first = await store.shopper().says("tea for 30, I am Mira")
    second = await store.shopper().says("and the price?")
    await (await open_a_shop(gemini)).shopper().says("hi")

    assert vendors.bodies[1]["tools"] == [{built_in: {}}]
    assert "Mira" not in json.dumps(vendors.bodies[1])
    assert "Three tins" in json.dumps(vendors.bodies[2])
    assert first.text.startswith("Three tins.")
    assert "1.23" not in second.text
    assert tool not in json.dumps(vendors.bodies[-1])
    assert (await usage(store))[0] == 7


async def test_the_opt_in_specialists_need_gemini(open_a_shop, model):
    with pytest.raises(SetupError, match="need Gemini"):
        await open_a_shop(model, specialists=["research"])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("openai/a", "OPENAI_API_KEY"), ("anthropic/a", "ANTHROPIC_API_KEY"), ("gpt-5", "openai/M")],
)
def test_a_model_that_cannot_work_is_refused_at_the_start(name, cause):
    with pytest.raises(SetupError, match=cause):
        named(name)


async def test_a_hedge_overtakes_a_stalled_request_and_both_count(open_a_shop, model):
    store = await open_a_shop(model, agent={"hedge_after_seconds": 0.01})
    was_cancelled = asyncio.Event()

    async def stall():
        try:
            await asyncio.Event().wait()
        finally:
            was_cancelled.set()

    model.will(stall, call("add_to_checkout", product_id="oat", last_step=True))

    assert (await store.shopper().says("cookies")).items == {"oat": 1}
    assert (await usage(store))[0] == 2
    assert was_cancelled.is_set()


@pytest.mark.parametrize("hedge", [failure(500), HANG, "Second."])
async def test_only_one_answer_is_used_whatever_becomes_of_the_hedge(open_a_shop, model, hedge):
    ada = (await open_a_shop(model, agent={"hedge_after_seconds": 0.01})).shopper()
    is_hedged = asyncio.Event()

    async def first():
        await is_hedged.wait()
        return "First."

    async def second():
        is_hedged.set()
        return hedge

    model.will(first, second)

    assert (await ada.says("hi")).text == (hedge if isinstance(hedge, str) else "First.")
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    "limits", [{"hedge_after_seconds": 10}, {"hedge_after_seconds": 0.001, "daily_calls": 1}]
)
async def test_no_hedge_is_sent_in_good_time_or_past_the_budget(open_a_shop, model, limits):
    async def slowly():
        await asyncio.sleep(0.02)
        return "Hello."

    ada = (await open_a_shop(model.will(slowly), agent=limits)).shopper()

    assert (await ada.says("hi")).text == "Hello."
    assert len(model.requests) == 1
