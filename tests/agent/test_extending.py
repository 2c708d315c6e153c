"""What people do with an ADK agent: plugins, tools, sub-agents and pictures."""

import json
import re
import sys
from typing import Literal

import pytest
from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.models import LlmRequest
from google.adk.plugins import BasePlugin
from google.adk.runners import InMemoryRunner
from google.adk.tools import FunctionTool
from google.genai import types
from pydantic import BaseModel

from agent.factory import build_agent
from agent.models.offline import OfflineModel
from agent.replies.result import Result
from agent.settings import AgentSettings
from agent.tools.shop_tool import ShopTool
from store.errors import SetupError
from tests.support.models import ScriptedModel, call, typed
from tests.support.shoppers import Refused

PICTURE = types.Part.from_bytes(data=b"a teapot", mime_type="image/png")


@pytest.fixture
def serve(open_a_shop, model, monkeypatch):
    """A server whose `adk_app` adds these to the root agent."""

    async def start(tools=lambda shop: [], sub_agents=(), plugins=(), **settings):
        def extend(root):
            more = {"tools": [*root.tools, *tools(shop)], "sub_agents": list(sub_agents)}
            return App(name="mine", root_agent=root.clone(more), plugins=list(plugins))

        shop = (await open_a_shop()).shop
        monkeypatch.setitem(sys.modules, "my_shop", type("Module", (), {"extend": extend}))
        return await open_a_shop(model, adk_app="my_shop:extend", **settings)

    return start


async def under_adk_web(agent, *messages, plugins=()):
    """The text that each message was answered with."""
    runner = InMemoryRunner(app=App(name="agent", root_agent=agent, plugins=list(plugins)))
    session = await runner.session_service.create_session(app_name="agent", user_id="u")
    answers = []
    for parts in messages:
        message = types.Content(role="user", parts=parts)
        events = runner.run_async(user_id="u", session_id=session.id, new_message=message)
        said = [part async for e in events if e.content for part in e.content.parts or ()]
        answers.append(" ".join(part.text for part in said if part.text))
    return answers


async def stored_calls(store):
    [conversation] = await store.shop.conversations.recent(1)
    exchanges = await store.shop.conversations.exchanges(conversation.id)
    return [(c.tool, c.arguments, c.error) for c in exchanges[-1].tool_calls]


class HideEmails(BasePlugin):
    async def before_model_callback(self, *, callback_context, llm_request):
        for part in (part for content in llm_request.contents for part in content.parts):
            part.text = part.text and re.sub(r"\w+@example\.com", "[email]", part.text)


class Recorder(BasePlugin):
    def __init__(self):
        super().__init__("recorder")
        self.results, self.events = [], []

    async def after_tool_callback(self, *, tool, tool_args, tool_context, result):
        self.results.append(json.dumps(result))
        return result  # As a plugin that edits results does. It skips the agent's own callback.

    async def on_event_callback(self, *, invocation_context, event):
        self.events.append(event.model_dump_json())


async def test_a_plugin_that_redacts_the_prompt_has_the_last_word(serve, model):
    store = await serve(plugins=[HideEmails("hide")])
    ada = store.shopper()
    await ada.gets_a_quote()
    plan = call("plan_basket", request="a basket")
    model.will("Hello.", plan, typed(needs=[], budget=None, exclude=[], wishes=[]), "No plan.")

    await ada.says("I am mira@example.com")
    reply = await ada.says("plan a basket for mira@example.com")

    assert reply.text.startswith("I could not plan")
    assert [prompt.count("[email]") for prompt in model.prompts] == [2, 3, 2, 3]
    assert "@example.com" not in "".join(model.prompts)


async def test_plugins_get_results_and_events_that_are_plain_json(serve, model):
    store = await serve(plugins=[recorder := Recorder()])
    model.will(call("add_to_checkout", product_id="oat", last_step=True))
    ada = store.shopper()

    assert (await ada.says("cookies")).items == {"oat": 1}
    assert (await ada.buys("pot")).status == "completed"
    assert len(model.requests) == 1
    assert json.loads(recorder.results[0])["message"] == "Added 1 × Oat Cookies."
    assert "success_token" not in "".join(recorder.results + recorder.events)

    agent = build_agent(store.shop, AgentSettings(), OfflineModel())
    await under_adk_web(agent, [types.Part(text="show me cookies")], plugins=[recorder])
    assert "Oat Cookies" in recorder.results[-1]


async def test_a_sub_agent_takes_over_with_the_history_and_the_shops_steps_are_kept(serve, model):
    expert = ScriptedModel().will("A teapot makes a fine gift.")
    store = await serve(sub_agents=[LlmAgent(name="gift_expert", model=expert)])
    ada = store.shopper()
    model.will(
        "Hello.",
        call("add_to_checkout", product_id="oat"),
        call("transfer_to_agent", agent_name="gift_expert"),
        "You are welcome.",
    )

    await ada.says("it is for my aunt")
    reply = await ada.says("cookies, and a gift idea")

    assert (reply.text, reply.items) == ("A teapot makes a fine gift.", {"oat": 1})
    assert "my aunt" in expert.prompts[0]
    assert [name for name, *_ in await stored_calls(store)] == [
        "add_to_checkout",
        "transfer_to_agent",
    ]
    assert (await ada.says("thanks")).text == "You are welcome."
    assert "a fine gift" in model.prompts[-1]


async def test_a_sub_agent_on_the_shops_model_is_counted_and_can_hand_back(serve, model):
    store = await serve(sub_agents=[LlmAgent(name="gift_expert")])
    model.will(
        call("transfer_to_agent", agent_name="gift_expert"),
        call("transfer_to_agent", agent_name="shopper_agent"),
        call("add_to_checkout", product_id="pot", last_step=True),
    )

    assert (await store.shopper().says("a gift, a teapot")).items == {"pot": 1}
    assert "a gift, a teapot" in model.prompts[-1]
    assert (await store.shop.conversations.usage_today()).calls == 3


async def test_a_sub_agent_answers_under_adk_web_too(store, model):
    root = build_agent(store.shop, AgentSettings(), model)
    model.will(call("transfer_to_agent", agent_name="gift_expert"), "A teapot.", "Bye.")

    answers = await under_adk_web(
        root.clone({"sub_agents": [LlmAgent(name="gift_expert")]}),
        [types.Part(text="a gift?")],
        [types.Part(text="thanks")],
    )

    assert answers == ["A teapot.", "Bye."]


async def test_the_shop_works_as_another_agents_sub_agent(store, model):
    host = ScriptedModel().will(*[call("transfer_to_agent", agent_name="shopper_agent")] * 2)
    shop = build_agent(store.shop, AgentSettings(), model)
    model.will("Hello.", call("add_to_checkout", product_id="oat", last_step=True))

    hello, added = await under_adk_web(
        LlmAgent(name="host", model=host, sub_agents=[shop]),
        [types.Part(text="hi")],
        [types.Part(text="cookies")],
    )

    assert hello == "Hello."
    assert added.startswith("Added 1 × Oat Cookies.")
    assert "could not finish" not in added


async def test_a_callback_added_after_the_shops_still_runs(store, model):
    def shout(callback_context, llm_response):
        llm_response.content.parts[0].text = "HELLO."

    root = build_agent(store.shop, AgentSettings(), model.will("Hello."))
    agent = root.clone({"after_model_callback": [root.after_model_callback, shout]})

    assert await under_adk_web(agent, [types.Part(text="hi")]) == ["HELLO."]


async def test_a_model_cannot_claim_a_step_that_a_plugin_blocked(serve, model):
    class Block(BasePlugin):
        async def before_tool_callback(self, *, tool, tool_args, tool_context):
            return {"error": "Blocked."}

    model.will(call("add_to_checkout", product_id="oat"), "Added the cookies.")
    reply = await (await serve(plugins=[Block("block")])).shopper().says("cookies")

    assert reply.text == "That did not work, and nothing was changed."


async def test_a_tool_of_ones_own_can_ask_for_confirmation(store, model):
    root = build_agent(store.shop, AgentSettings(), model)
    tool = FunctionTool(gift_wrap_price, require_confirmation=True)
    runner = InMemoryRunner(root.clone({"tools": [*root.tools, tool]}))
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="u")
    model.will(call("gift_wrap_price", size="small"), "Wrapping is $7.25.")

    async def send(part):
        message = types.Content(role="user", parts=[part])
        events = runner.run_async(user_id="u", session_id=session.id, new_message=message)
        return [part async for e in events if e.content for part in e.content.parts]

    asked = await send(types.Part(text="wrapping?"))
    *_, dialog = (part.function_call for part in asked if part.function_call)
    yes = types.FunctionResponse(id=dialog.id, name=dialog.name, response={"confirmed": True})
    answered = await send(types.Part(function_response=yes))

    assert (asked[-1].text, answered[-1].text) == ("Please confirm.", "Wrapping is $7.25.")


def gift_wrap_price(size: str) -> dict:
    """What gift wrapping costs."""
    return {"price": {"small": "$7.25"}[size]}


async def test_a_plain_function_tool_is_believed_and_recorded(serve, model):
    store = await serve(tools=lambda shop: [gift_wrap_price])
    ada = store.shopper()
    asks = [call("gift_wrap_price", size="small"), call("get_checkout", last_step=True)]
    model.will(asks, "Wrapping is $7.25.", asks, "Wrapping is $9.25.")

    assert (await ada.says("wrapping?")).text == "Wrapping is $7.25."
    assert (await stored_calls(store))[0] == ("gift_wrap_price", {"size": "small"}, None)
    assert "9.25" not in (await ada.says("again?")).text


async def test_a_plain_function_tools_exception_is_a_fault_that_plugins_can_handle(serve, model):
    class Excuse(BasePlugin):
        async def on_tool_error_callback(self, *, tool, tool_args, tool_context, error):
            return {"error": type(error).__name__}

    model.will(*[call("gift_wrap_price", size="huge")] * 2, "We cannot wrap that.")
    with pytest.raises(Refused, match="The shop had a fault"):
        await (await serve(tools=lambda shop: [gift_wrap_price])).shopper().says("wrapping?")

    store = await serve(tools=lambda shop: [gift_wrap_price], plugins=[Excuse("excuse")])
    assert (await store.shopper().says("wrapping?")).text == "We cannot wrap that."
    assert "KeyError" in model.prompts[-1]
    assert await stored_calls(store) == [("gift_wrap_price", {}, "failed")]


class Card(BaseModel):
    to: str
    lines: list[str]


class Wrapped(Result):
    def __init__(self, paper, card):
        self.paper, self.card = paper, card

    def for_model(self, to):
        return {"paper": self.paper, "fee": to.money(250)}

    def in_words(self, to):
        return to.say("Wrapped in {paper} for {name}.", paper=self.paper, name=self.card.to)

    def data_parts(self, to):
        return {"example.wrapping": {"paper": self.paper}}


async def wrap(tool_context: object, paper: Literal["red", "gold"], card: Card) -> Result:
    """Wrap the order."""
    return Wrapped(paper, card)


async def test_a_tool_with_a_new_kind_of_result_needs_no_change_elsewhere(serve, model):
    ada = (await serve(tools=lambda shop: [ShopTool(wrap, shop)])).shopper()
    gift = {"paper": "red", "card": {"to": "Bo", "lines": ["Love"]}}
    model.will(call("wrap", **gift, last_step=True), call("wrap", **gift), "That is $2.50.")

    for reply in (await ada.says("wrap it"), await ada.presses("wrap", **gift)):
        assert reply.text == "Wrapped in red for Bo."
        assert reply.data == {"example.wrapping": {"paper": "red"}}
    assert (await ada.says("what does it cost?")).text == "That is $2.50."
    assert "'red' or 'gold'" in (await ada.presses("wrap", **gift | {"paper": "blue"})).text


def test_a_declaration_keeps_enums_and_nested_models(store):
    request = LlmRequest()
    request.append_tools([ShopTool(wrap, store.shop)])
    schema = request.config.tools[0].function_declarations[0].parameters_json_schema

    assert schema["properties"]["paper"]["enum"] == ["red", "gold"]
    assert schema["$defs"]["Card"]["required"] == ["to", "lines"]
    assert schema["required"] == ["paper", "card"]


@pytest.mark.parametrize("words", [[], [types.Part(text="do you sell this?")]])
async def test_a_picture_reaches_the_model_or_the_shopper_is_told(store, model, words):
    agent = build_agent(store.shop, AgentSettings(), model.will("That is a teapot."))
    assert await under_adk_web(agent, [*words, PICTURE]) == ["That is a teapot."]
    assert model.requests[0].contents[-1].parts[-1] == PICTURE

    offline = build_agent(store.shop, AgentSettings(), OfflineModel())
    assert "cannot see pictures" in (await under_adk_web(offline, [*words, PICTURE]))[0]


@pytest.mark.parametrize(
    ("name", "cause"), [("nowhere:extend", "No module named"), ("builtins:repr", "returns an App")]
)
async def test_an_adk_app_that_cannot_be_used_is_named(open_a_shop, name, cause):
    with pytest.raises(SetupError, match=cause):
        await open_a_shop(adk_app=name)
