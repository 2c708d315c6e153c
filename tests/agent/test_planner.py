from dataclasses import replace

import pytest

from agent.specialists.labels import is_free_of
from constants import BASKET_PROPOSAL_KEY
from store.catalog.model import Product, Variant
from store.importing import import_catalog
from tests.agent.test_grounding import under_adk_web
from tests.support.models import call, failure, typed
from tests.support.shoppers import action

ASK = "Snacks for eight under $40, nothing with nuts"
PLAN = call("plan_basket", request="snacks for 8, under 40, no nuts")


def goals(*needs, budget=40, exclude=("nuts",), wishes=()):
    wanted = [
        {"query": q, "people": people, "packs": None} for q, people in needs or [("snacks", 8)]
    ]
    return typed(needs=wanted, budget=budget, exclude=exclude, wishes=wishes)


def picks(*chosen):
    return typed(picks=[{"need": n, "product_id": key, "quantity": q} for n, key, q in chosen])


def statuses(reply):
    return [goal["status"] for goal in reply.data[BASKET_PROPOSAL_KEY]["goals"]]


@pytest.fixture
async def store(open_the_pantry, model):
    return await open_the_pantry(model)


async def test_a_proposal_that_meets_its_goals_is_accepted_with_one_button(ada, model):
    model.will(PLAN, goals(), picks((0, "popcorn", 1), (0, "pretzels", 2)))

    reply = await ada.says(ASK)

    assert reply.data == {
        BASKET_PROPOSAL_KEY: {
            "currency": "USD",
            "total": 957,
            "items": [
                {"product_id": "popcorn", "title": "Salted Popcorn", "quantity": 1, "price": 299},
                {"product_id": "pretzels", "title": "Pretzels", "quantity": 2, "price": 329},
            ],
            "goals": [
                {"text": "snacks for 8", "status": "met"},
                {"text": "within $40.00 (about $15.53 with shipping and tax)", "status": "met"},
                {"text": "no nuts in the listed ingredients", "status": "met"},
            ],
        }
    }
    assert len(model.requests) == 3
    assert "Bakery" in model.prompts[1]
    assert all(not request.tools_dict for request in model.requests[1:])
    assert "empty" in (await ada.looks()).text
    buttons = [
        action("add_to_checkout", product_id=item["product_id"], quantity=item["quantity"])
        for item in reply.data[BASKET_PROPOSAL_KEY]["items"]
    ]
    assert (await ada.sends(*buttons)).totals["subtotal"] == 957


async def test_yes_finds_the_proposal_in_the_note_until_it_has_been_added(ada, model):
    accept = call("add_to_checkout", product_id="popcorn", quantity=2, last_step=True)
    model.will(PLAN, goals(), picks((0, "popcorn", 2)), accept, "Anything else?")
    await ada.says(ASK)

    assert (await ada.says("yes")).items == {"popcorn": 2}
    await ada.says("yes")

    first, second = (request.contents[-1].parts[-2].text for request in model.requests[-2:])
    assert '"proposal":[{"product_id":"popcorn","title":"Salted Popcorn","quantity":2' in first
    assert "proposal" not in second


@pytest.mark.parametrize(
    ("mistake", "feedback"),
    [
        ((0, "peanut-cookies", 1), "excluded ingredient"),
        ((0, "dark-chocolate", 4), "excluded ingredient"),
        ((0, "party-mix", 1), "no ingredient list"),
        ((0, "popcorn", 1), "serves only 4"),
        ((0, "pretzels", 13), "Over budget by $12.05"),
        ((0, "pretzels", 201), "from 1 to 200"),
        ((0, "pretzels", -1), "from 1 to 200"),
        ((0, "chips-paprika", 2), "not among the products"),
        ((0, "knife", 1), "not among the products"),
        ((7, "pretzels", 1), "not among the products"),
    ],
)
async def test_a_failed_goal_is_fed_back_and_repaired(ada, model, mistake, feedback):
    model.will(PLAN, goals(), picks(mistake), picks((0, "pretzels", 1)))

    reply = await ada.says(ASK)

    assert feedback in model.prompts[3]
    assert statuses(reply) == ["met"] * 3
    assert reply.text.startswith("I suggest 1 × Pretzels, for $3.29.")


async def test_after_three_rounds_the_best_try_is_shown_with_what_it_misses(ada, model):
    tries = picks((0, "popcorn", 1)), picks((0, "pretzels", 1)), picks((0, "peanut-cookies", 1))
    model.will(PLAN, goals(budget=2), *tries, "All your goals are met!")

    reply = await ada.says("snacks for 8 under $2, no nuts")

    assert statuses(reply) == ["met", "unmet", "met"]
    assert "Not met: within $2.00" in reply.text
    assert "Peanut" not in reply.text
    assert model.steps == ["All your goals are met!"]


async def test_missing_ingredients_and_unverifiable_wishes_are_unknown(store, model):
    model.will(PLAN, goals(("party mix", 8), wishes=["organic"]), picks((0, "party-mix", 1)))

    reply = await store.shopper(ucp=False).says(ASK)

    assert reply.data == {}
    assert "Unknown: no nuts (no ingredient list for Party Mix)." in reply.text
    assert "Unknown: organic" in reply.text
    assert "- 1 × Party Mix: $1.99 (id party-mix)" in reply.text


async def test_a_need_that_the_shop_cannot_fill_costs_no_further_round(ada, model):
    model.will(PLAN, goals(("spaghetti", 4), ("zeppelin", None)), picks((0, "spaghetti", 1)))

    assert statuses(await ada.says(ASK)) == ["met", "unmet", "met", "met"]
    assert len(model.requests) == 3


async def test_a_budget_that_the_shopper_never_gave_is_not_reported_as_met(ada, model):
    model.will(PLAN, goals(budget=77, wishes=["worth $88"]), picks((0, "pretzels", 1)))

    reply = await ada.says(ASK)

    assert statuses(reply) == ["met", "unknown", "met", "unknown"]
    assert "77" not in reply.text
    assert "88" not in reply.text


async def test_an_allergy_mentioned_earlier_reaches_the_planner(ada, model):
    model.will("Noted.", call("plan_basket", request="snacks"), goals(), picks((0, "pretzels", 1)))

    await ada.says("My son is allergic to nuts")
    await ada.says("Plan some snacks")

    assert "allergic to nuts" in model.prompts[2]


async def test_the_planner_works_under_adk_web(store, model):
    model.will(PLAN, goals(), picks((0, "pretzels", 1)))

    *_, last = await under_adk_web(store, model, ASK)

    assert last.content.parts[0].text.startswith("I suggest 1 × Pretzels")


async def test_the_checker_uses_the_price_of_the_moment(store, ada, model, tmp_path):
    async def while_the_price_rises():
        (path := tmp_path / "new.csv").write_text("id,name,price\npretzels,Pretzels,45.00")
        import_catalog(store.shop.db, path, currency="USD", may_retire=lambda *_: True)
        return picks((0, "pretzels", 1))

    model.will(PLAN, goals(exclude=[]), while_the_price_rises, "no JSON")

    reply = await ada.says(ASK)

    assert reply.data[BASKET_PROPOSAL_KEY]["total"] == 4500
    assert statuses(reply)[-1] == "unmet"


@pytest.mark.parametrize("trouble", [["nonsense"] * 3, [failure(400)], [goals(), failure(400)]])
async def test_a_planner_whose_model_fails_says_so(ada, model, trouble):
    model.will(PLAN, *trouble, "I planned it perfectly.")

    reply = await ada.says(ASK)

    assert reply.text.startswith("I could not plan a basket")
    assert reply.data == {}


async def test_the_planners_calls_count_in_the_days_budget(open_the_pantry, model):
    ada = (await open_the_pantry(model, agent={"daily_calls": 3})).shopper()
    model.will(PLAN, goals(), picks((0, "popcorn", 1)), picks((0, "popcorn", 2)), "Hello.")

    assert statuses(await ada.says(ASK))[0] == "unmet"
    assert "unavailable" in (await ada.says("hi")).text
    assert len(model.requests) == 3


async def test_the_planner_has_a_budget_of_its_own_within_the_turn(open_the_pantry, model):
    ada = (await open_the_pantry(model, agent={"calls_per_turn": 50})).shopper()
    model.will([PLAN] * 3, *[goals(), *[picks((0, "popcorn", 1))] * 3] * 3)

    await ada.says(ASK)

    assert len(model.requests) == 1 + 6


@pytest.mark.parametrize(
    ("description", "excluded", "status"),
    [
        ("Ingredients: sugar, Hazelnuts.", "nuts", "unmet"),
        ("Made in a facility with almonds. Ingredients: sugar.", "nuts", "unmet"),
        ("Ingredients: coconut, nutmeg. Nut-free.", "nuts", "met"),
        ("Nut-free!", "nuts", "unknown"),
        ("Ingredients: see packaging.", "nuts", "unknown"),
        ("Ingrédients : noisettes.", "nuts", "unknown"),
        ("Ingredients: cocoa butter. Dairy free.", "dairy", "met"),
        ("Not nut-free. Ingredients: sugar.", "nuts", "unmet"),
        ("With whole hazelnuts. Ingredients: chocolate.", "nuts", "unknown"),
        pytest.param("Ingredients: sugar".rjust(5000), "nuts", "unknown", id="cut short"),
        ("Ingredients: sugar, whey.", "dairy", "unmet"),
        ("Ingredients: peanut butter.", "nuts", "unmet"),
        ("Ingredients: honey.", "animal products", "unmet"),
        ("Ingredients: raisins.", "raisin", "unmet"),
        ("Ingredients: tomatoes.", "cashews", "met"),
        ("Ingredients: mixed nuts.", "cashews", "unknown"),
        ("Ingredients: tomatoes.", "nightshades", "unknown"),
        ("Ingredients: oats, almonds Free from artificial colours", "nuts", "unmet"),
        ("Ingredients: Sugar Rice Milk", "dairy", "unmet"),
        ("INGREDIENTS : sucre, noisettes, lait", "nuts", "unknown"),
        ("Key ingredients: oats, honey", "nuts", "unknown"),
        ("Ingredients: basil, pine kernels, oil", "nuts", "unknown"),
        ("Ingredients: potatoes. Filling: pollock, salt.", "fish", "unknown"),
    ],
)
def test_only_an_ingredient_list_clears_a_product(description, excluded, status):
    product = Product("bar", "Bar", (Variant("bar", "bar", "Bar", 100),))

    assert is_free_of(replace(product, description=description), excluded) == status
