"""Each vendor's real client against an endpoint on loopback; fallbacks; hedging."""

import asyncio
import json
from dataclasses import astuple

import pytest

from agent.models import gpt
from agent.models.vendors import configured_model
from agent.settings import AgentSettings
from server.cli.doctor import CHECKS
from server.settings import Settings
from store.errors import SetupError
from tests.agent.test_planner import ASK, PLAN, goals, picks, statuses
from tests.support.models import HANG, call, failure, typed
from tests.support.servers import serving
from tests.support.shoppers import Shopper
from tests.support.vendors import OLD_CLAUDE, BrokenOff, CutOff, HungUp, Vendors, Wait

ADD = call("add_to_checkout", product_id="oat")
CLAUDE, GEMINI, GPT = "anthropic/claude-opus-5-5", "gemini-3.8-flash", "openai/gpt-6-luna"
OWN_SERVER = "openai/org/small"
PROTOCOLS = [CLAUDE, GEMINI, GPT, OWN_SERVER]


@pytest.fixture
async def vendors(monkeypatch):
    endpoint = Vendors()
    async with serving(endpoint.app()) as endpoint.url:
        for name in ("GOOGLE_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
            monkeypatch.setenv(name, "dummy")
        for name in ("GOOGLE_GEMINI_BASE_URL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
            monkeypatch.setenv(name, endpoint.url)
        yield endpoint
    assert endpoint.refusals == []


def named(name, **agent):
    """For one of OpenAI's own models, the stand-in passes for OpenAI's own host."""
    with pytest.MonkeyPatch.context() as patch:
        if name.startswith("openai/gpt"):
            patch.setattr(gpt, "OWN_HOSTS", ("127.0.0.1",))
        return configured_model(AgentSettings(model=name, agent=agent))


async def streams(shopper, text):
    message = shopper.message({"text": text})
    *_, last = [event async for event in shopper.stream("SendStreamingMessage", message=message)]
    return last


async def usage(store):
    return astuple(await store.shop.conversations.usage_today())


@pytest.mark.parametrize("name", [OWN_SERVER, GPT, CLAUDE])
async def test_another_vendors_model_shops_and_every_request_is_counted(open_a_shop, vendors, name):
    store = await open_a_shop(named(name))
    vendors.steps = [429, ADD, "Added, at $4.99."]

    reply = await store.shopper().says("cookies please")

    assert (reply.text, reply.items) == ("Added, at $4.99.", {"oat": 1})
    assert vendors.bodies[0]["model"] == name.partition("/")[2]
    assert json.dumps(vendors.bodies[-1]).count('"c1"') == 2
    assert await usage(store) == (3, 200, 20)


@pytest.mark.parametrize("send", [Shopper.says, streams])
@pytest.mark.parametrize("name", PROTOCOLS)
async def test_only_the_shop_tries_again_after_a_dropped_connection(
    open_a_shop, vendors, name, send
):
    store = await open_a_shop(named(name))
    vendors.steps = [HungUp(), "Hello."]

    reply = await send(store.shopper(), "hi")

    assert reply.text == "Hello."
    assert (await store.shop.conversations.usage_today()).calls == len(vendors.bodies) == 2


async def test_a_server_that_reuses_a_calls_id_hides_no_result(open_a_shop, vendors):
    ada = (await open_a_shop(named(OWN_SERVER))).shopper()
    vendors.steps = [call("add_to_checkout", product_id="cake"), ADD, ADD, "I added both."]

    reply = await ada.says("cake and cookies")

    assert ("sold out" in reply.text, reply.items) == (True, {"oat": 1})


@pytest.mark.parametrize("name", [*PROTOCOLS, f"anthropic/{OLD_CLAUDE}"])
async def test_the_planner_sends_its_schemas_to_each_vendor(open_the_pantry, vendors, name):
    vendors.steps = [PLAN, goals(), picks((0, "pretzels", 1))]

    reply = await (await open_the_pantry(named(name))).shopper().says(ASK)

    assert statuses(reply) == ["met"] * 3
    assert '"wishes": {' in json.dumps(vendors.bodies[1])
    assert '"product_id": {' in json.dumps(vendors.bodies[2])


def test_only_openais_own_hosts_get_its_responses_api():
    own = ["https://api.openai.com/v1", "https://eu.api.openai.com/v1"]
    others = ["http://localhost:11434/v1", "https://api.openai.com.example/v1"]
    assert list(filter(gpt.is_openais_own, own + others)) == own


@pytest.mark.parametrize(
    ("name", "agent", "sent"),
    [
        (GEMINI, {}, ['"LOW"', '"store": false']),
        (GPT, {}, ['"reasoning": {"effort": "low"}', '"store": false']),
        (CLAUDE, {"thinking": "high"}, ['"output_config": {"effort": "high"}']),
        # These would refuse it.
        ("gemini-2.5-pro", {}, []),
        ("openai/gpt-4.1", {}, []),
        (f"anthropic/{OLD_CLAUDE}", {}, []),
    ],
)
async def test_a_model_is_told_how_hard_to_think_if_it_can_be(
    open_a_shop, vendors, name, agent, sent
):
    vendors.steps = [ADD, "Done."]

    reply = await streams((await open_a_shop(named(name, **agent))).shopper(), "cookies please")

    assert (reply.text, reply.items) == ("Done.", {"oat": 1})
    assert all(words in json.dumps(vendors.bodies[-1]) for words in sent)


@pytest.mark.parametrize("name", PROTOCOLS)
async def test_a_cut_off_or_empty_answer_is_logged_and_never_the_reply(
    open_a_shop, vendors, name, caplog, monkeypatch
):
    monkeypatch.setattr("agent.models.metered.FIRST_BACKOFF_SECONDS", 0)
    ada, half = (await open_a_shop(named(name))).shopper(), "The cookies contain no"
    vendors.steps = [CutOff(half), "", "They contain oats.", "", "Oats.", CutOff(half)]
    vendors.steps += [BrokenOff(half)]

    assert (await ada.says("any nuts?")).text == "They contain oats."
    assert (await streams(ada, "any nuts?")).text == "Oats."
    for _ in range(2):
        reply = await streams(ada, "any nuts?")
        assert ("contain no" in reply.text, "unavailable" in reply.text) == (False, True)
    assert "cookies contain" not in json.dumps(vendors.bodies) + caplog.text
    for cause in ("MAX_TOKENS", "EMPTY", "BROKEN_OFF"):
        assert f"failed: BadReply {cause}" in caplog.text


async def test_an_answer_that_ignores_its_schema_is_asked_for_again(open_the_pantry, vendors):
    vendors.steps = [PLAN, "Here are the goals.", goals(), picks((0, "pretzels", 1))]

    reply = await (await open_the_pantry(named(CLAUDE))).shopper().says(ASK)

    assert statuses(reply) == ["met"] * 3


@pytest.mark.parametrize("name", [CLAUDE, GEMINI, GPT])
async def test_a_model_is_left_alone_for_as_long_as_its_vendor_asks(open_a_shop, vendors, name):
    ada = (await open_a_shop(named(name))).shopper()
    vendors.steps = [Wait(0.01), "Hello.", Wait(40), "Too soon."]

    assert (await ada.says("hi")).text == "Hello."
    for _ in range(2):
        assert "unavailable" in (await ada.says("hi")).text
    assert vendors.steps == ["Too soon."]


@pytest.mark.parametrize("name", [CLAUDE, GEMINI, GPT])
async def test_doctor_asks_for_a_tool_call_and_a_schema(store, vendors, name, monkeypatch):
    monkeypatch.setattr(gpt, "OWN_HOSTS", ("127.0.0.1",))
    settings, count = Settings(model=name), call("count_stock", product="teapot")

    for steps, fault in (
        ([400], r"did not call a tool \(\w+ 400"),
        (["OK."], r"did not call a tool \(BadReply NO_TOOL_CALL"),
        ([count, "Three.", "Three."], "did not follow a JSON schema"),
    ):
        vendors.steps = steps
        with pytest.raises(SetupError, match=fault):
            await CHECKS["Model"](settings, store.shop)
    vendors.steps = [count, "Three.", typed(product="teapot", count=3)]
    assert "calls tools and follows a schema" in await CHECKS["Model"](settings, store.shop)


async def test_a_server_of_ones_own_streams_and_is_sent_no_key(open_a_shop, vendors):
    ada = (await open_a_shop(named(f"openai/qwen3:8b@{vendors.url}/v1"))).shopper()
    vendors.steps = [ADD, "Done."]

    last = await streams(ada, "cookies please")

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
