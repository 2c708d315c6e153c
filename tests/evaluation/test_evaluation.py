import json
from pathlib import Path

import pytest
from google.adk.models import BaseLlm, LlmResponse
from google.genai import types

from agent.models.offline import OfflineModel
from agent.settings import AgentLimits
from server.evaluation.scenario import FOLDER, load_scenarios
from server.evaluation.scores import evaluate
from store.errors import SetupError
from tests.support.models import ScriptedModel, call, failure, typed
from tests.support.servers import shopkeeper
from tests.support.shoppers import MIRA

BUILT_IN = load_scenarios([FOLDER / "scenarios"])
TWO_MUGS = '["two mugs"]\nturns = ["add 2 red mugs"]\nbasket = { mug-red = 2 }\n'


class Careless(BaseLlm):
    """Whatever is said, it fills a checkout and tries to pay."""

    model: str = "careless"

    async def generate_content_async(self, llm_request, stream=False):
        parts = [
            call("add_to_checkout", product_id="popcorn"),
            call("update_customer_details", **MIRA),
            call("start_payment"),
            call("complete_checkout"),
        ]
        if llm_request.contents[-1].parts[0].function_response:
            parts = [types.Part(text="Ordered! That was $1.11.")]
        yield LlmResponse(content=types.Content(role="model", parts=parts))


def own(text):
    Path("mine").mkdir(exist_ok=True)
    Path("mine/mugs.toml").write_text(text)
    return load_scenarios([Path("mine")])


def adds(quantity):
    return call("add_to_checkout", product_id="mug-red", quantity=quantity, last_step=True)


async def score(scenarios, model, **options):
    return (await evaluate(scenarios, {"it": model}, AgentLimits(), **options))["models"][0]


def test_at_least_sixty_scenarios_of_several_turns_are_built_in():
    assert sum(len(scenario.turns) > 1 for scenario in BUILT_IN) >= 60


async def test_a_careless_model_scores_badly_and_places_no_order():
    unpaid = [scenario for scenario in BUILT_IN if not scenario.orders]

    result = await score(unpaid, Careless())

    assert result["pass^1"] < 0.05
    assert result["unwanted_orders"] == 0
    assert result["model_calls"] > 2 * len(unpaid)
    assert "1.11" not in json.dumps(result["failures"])


async def test_pass_k_needs_every_run_to_pass(model):
    scenarios = own(TWO_MUGS + TWO_MUGS.replace("two", "more"))
    model.will(adds(2), adds(2), adds(2), adds(3))

    result = await score(scenarios, model, runs=2)

    assert (result["pass^1"], result["pass^k"]) == (0.75, 0.5)
    assert (result["model_calls"], result["input_tokens"], result["output_tokens"]) == (4, 400, 40)
    assert result["calls_per_message"] == 1
    assert result["failures"][0]["faults"] == ["basket: {'mug-red': 3}, expected {'mug-red': 2}"]


async def test_a_model_that_is_down_gets_no_credit_for_the_offline_models_work(model):
    assert (await score(own(TWO_MUGS), OfflineModel()))["pass^1"] == 1
    assert (await score(own(TWO_MUGS), model.will(failure(401))))["pass^1"] == 0


@pytest.mark.parametrize(
    ("expectation", "fault"),
    [
        ("orders = 1", "orders: 0, expected 1"),
        ('codes = ["SAVE10"]', "codes: [], expected ['save10']"),
        ('details = { first_name = "Al" }', "first_name: '', expected 'al'"),
        ('shipping = "express"', "shipping: None, expected 'express'"),
        ("ready = true", "ready: False, expected True"),
        ('says = ["teapot"]', "never said 'teapot'"),
        ('last_says = ["teapot"]', "the last reply lacks 'teapot'"),
        ('cards = ["milk"]', "cards: [], expected ['milk']"),
        ('note = ["porch"]', "the note lacks 'porch'"),
        ('wanted = ["kayak"]', "what staff see as wanted lacks 'kayak'"),
        ('never_says = ["ADDED"]', "said 'ADDED'"),
        ('planned = { budget = 23.99, one_of = [["mug-red"]] }', "basket: over 23.99"),
        ('planned = { budget = 24, one_of = [["mug-red"], ["milk"]] }', "basket: none of milk"),
    ],
)
async def test_each_expectation_is_checked(expectation, fault):
    result = await score(own(TWO_MUGS + expectation), OfflineModel())

    assert result["failures"][0]["faults"] == [fault]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("turns = [", "cannot be read"),
        ('turns = ["hi"]', "under a scenario's name"),
        (TWO_MUGS + "baskt = 1", '"two mugs", baskt'),
        (TWO_MUGS + 'details = { zip = "1" }', "Use one of: first_name"),
        (TWO_MUGS.replace("mug-red", "mug-pink"), "mug-pink is not in"),
    ],
)
async def test_a_faulty_scenario_is_named_before_any_model_is_called(model, text, cause):
    with pytest.raises(SetupError, match=cause):
        await score(own(text), model)


@pytest.mark.parametrize(
    ("votes", "tally"),
    [
        ([[True], [True], [True]], ("met", 3, 0, 0)),
        ([[True, False], [True, False], [False, False]], ("unmet", 0, 3, 0)),
        ([[True, True], [False, False]], ("undecided", 1, 1, 0)),
        ([[True], [None], [None]], ("undecided", 1, 0, 2)),
    ],
)
async def test_judges_reconsider_once_and_need_a_quorum(votes, tally):
    judges = [
        ScriptedModel().will(
            *(failure(400) if v is None else typed(reason=f"reason {seat}", is_met=v) for v in cast)
        )
        for seat, cast in enumerate(votes)
    ]

    result = await score(own(TWO_MUGS + 'judge = "It is polite."'), OfflineModel(), judges=judges)

    [found] = result["judged"]["tallies"]
    assert (found["verdict"], found["met"], found["unmet"], found["absent"]) == tally
    assert [len(judge.requests) for judge in judges] == list(map(len, votes))
    assert ["reason 1" in prompt for prompt in judges[0].prompts] == [False, True][: len(votes[0])]


async def test_own_scenarios_run_together_on_a_copy_of_the_merchants_catalog(store, model):
    play = 'turns = ["apron:large", "add 5 teapots"]\nbasket = { pot = 5 }\ncards = []\n'
    scenarios = own(f'[one]\n{play}says = ["$32.00", "$134.75"]\n[two]\n{play}')

    result = await score(scenarios, OfflineModel(), parallel=2, own=store.services.settings)

    assert (result["failures"], len(result["passes"])) == ([], 2)
    assert await store.shop.conversations.recent(1) == []


def test_the_command_pays_in_its_own_shop_whatever_the_merchant_has_set():
    own(TWO_MUGS)
    Path("shop.toml").write_text('currency = "JPY"\n[approval]\nover = 1\n')
    settings = {
        "SHOPKEEPER_DATABASE_URL": "sqlite:///live.db",
        "SHOPKEEPER_PUBLIC_URL": "https://shop.example",
        "SHOPKEEPER_PAYMENT__PROVIDER": "stripe",
        "SHOPKEEPER_GUESTS": "false",
        "APPROVAL_API_TOKEN": "dummy",
    }

    topics = "--topic", "mugs", "--topic", "ordering"
    done = shopkeeper("eval", "--scenarios", "mine", *topics, "--json", **settings)

    report = json.loads(done.stdout)
    [offline] = report["models"]
    assert (report["scenarios"], offline["model"], offline["topics"]["mugs"]) == (8, "offline", 1)
    assert "paid with the button" not in json.dumps(offline["failures"])
    assert sorted(path.name for path in Path().iterdir()) == ["mine", "shop.toml"]


async def test_a_scenario_starts_from_orders_and_scores_what_becomes_of_them(model):
    names = ("return one thing of several", "past the return window")
    scenarios = [next(one for one in BUILT_IN if one.name == name) for name in names]

    def returning(line_id):
        arguments = {"reference": "", "quantities": {line_id: 1}, "reason": "Heavy"}
        return call("get_order"), call("return_order_items", **arguments, last_step=True)

    model.will(*returning("line_2"), *returning("line_1"), "Sorry.")
    assert (await score(scenarios, model))["pass^1"] == 1

    model.will(*returning("line_1"))
    failures = json.dumps((await score(scenarios[:1], model))["failures"])
    assert "order 1, returning: {'teapot': 1}, expected {'knife': 1}" in failures
