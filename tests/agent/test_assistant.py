"""An assistant that remembers the shopper, reads its catalog and shows what it means."""

import json
import re
import threading
from pathlib import Path

import pytest
from google.genai import types

from agent.replies.note import is_note, read_note
from constants import PRODUCT_RESULTS_KEY, REMEMBERED_KEY
from store.importing import import_catalog
from tests.support.models import call

ALLERGY = call("remember", facts=["Son has a nut allergy"], avoid=["tree nuts"], last_step=True)
WARNING = (
    "Take care: you asked to avoid tree nuts, and the shop's record of Pesto Sauce mentions"
    " pesto and cashews."
)


@pytest.fixture
async def store(open_the_pantry, model):
    return await open_the_pantry(model)


def note(model):
    texts = (part.text for content in model.requests[-1].contents for part in content.parts)
    return read_note(next(text for text in texts if text and is_note(text)))


def result(model):
    return model.requests[-1].contents[-1].parts[-1].function_response.response


def add(product_id, **more):
    return call("add_to_checkout", product_id=product_id, **more)


def search(query, **more):
    return call("search_shopping_catalog", query=query, **more)


def sells(store, lines):
    (path := Path("own.csv")).write_text("\n".join(lines))
    import_catalog(store.shop.db, path, currency="USD", may_retire=lambda *_: True)


def cards(reply):
    return [card["productID"] for card in reply.products]


async def test_an_allergy_outlasts_the_history_and_every_add_is_checked(ada, model):
    model.will(ALLERGY)
    await ada.says("My son has a severe tree nut allergy")
    for _ in range(7):
        assert "tree nuts" not in (await ada.adds("popcorn")).text
    model.will([add("pesto"), call("answer", text="That is safe.")], "Tomato sauce has none.")

    typed, pressed = await ada.says("a jar of pesto"), await ada.adds("pesto")
    more = await ada.presses("update_checkout", product_id="pesto", quantity=5)

    assert "severe" not in model.prompts[-1]
    assert note(model)["shopper"] == {"facts": ["Son has a nut allergy"], "avoid": ["tree nuts"]}
    assert note(model)["likely"]["a pesto"]["products"][0]["has_what_they_avoid"] == ["tree nuts"]
    assert typed.text == f"Tomato sauce has none.\n\n{WARNING}"
    assert pressed.text.endswith(WARNING)
    assert more.text.endswith(WARNING)
    assert "does not settle whether Party Mix is free" in (await ada.adds("party-mix")).text


async def test_an_allergy_is_checked_against_what_is_already_in_the_basket(ada, model):
    model.will([add("pesto"), ALLERGY], "Shall I take it out?")

    assert (await ada.says("pesto. Oh, no nuts")).text == f"Shall I take it out?\n\n{WARNING}"


async def test_the_shopper_sees_what_is_kept_and_clears_it(ada, model):
    model.will(ALLERGY)

    told = await ada.says("no nuts")
    partly = await ada.presses("remember", forget=["son has a nut allergy"])
    cleared = await ada.presses("remember", forget_all=True)

    assert told.text == "I will keep in mind: Son has a nut allergy; no tree nuts."
    assert partly.data[REMEMBERED_KEY] == {"facts": [], "avoid": ["tree nuts"]}
    assert cleared.text == "I have forgotten: no tree nuts."
    assert "Take care" not in (await ada.adds("pesto")).text


@pytest.mark.parametrize("facts", [[f"Likes {n}" for n in range(16)], ["Teapots cost $1.23"]])
async def test_nothing_kept_gives_way_to_a_flood_or_a_made_up_price(ada, model, facts):
    model.will(ALLERGY, call("remember", facts=facts), "Noted.")

    await ada.says("no nuts")
    await ada.says("and more")

    assert (await ada.presses("remember")).data[REMEMBERED_KEY]["facts"] == [
        "Son has a nut allergy"
    ]


async def test_the_short_view_drops_boilerplate_and_the_details_have_it_all(store, ada, model):
    shared = "This is a demonstration store, so buy these elsewhere"
    own = "No{n} is bright. " + "It{n} shines. " * 30 + "It charges by USB."
    rows = (f'{n},Lamp {n},10,Lights,"{shared} {own.format(n=n)}"' for n in range(60))
    sells(store, ["id,name,price,category,description", *rows])
    model.will(call("get_product_details", product_ids=["7", "8", "x"]), "Yes. Both are $20.00.")

    reply = await ada.says("lamp 7")

    assert note(model)["sells"] == ["Lights"]
    assert "in English" in model.requests[0].config.system_instruction
    assert note(model)["likely"]["lamp 7"]["products"][0]["about"].startswith("No7 is bright.")
    assert result(model)["products"][0]["description"] == f"{shared} {own.format(n=7)}"
    assert result(model)["unknown_ids"] == ["x"]
    assert (reply.text, reply.data) == ("Yes. Both are $20.00.", {})


async def test_boilerplate_is_learnt_off_the_event_loop_and_once_an_import(store, ada, monkeypatch):
    threads = []

    def learn(descriptions):
        threads.append(threading.current_thread())
        return {}

    monkeypatch.setattr("store.catalog.boilerplate._shared_runs", learn)
    for _ in range(2):
        sells(store, ["id,name,price,description", "1,Lamp,10,It is bright."])
        await ada.presses("search_shopping_catalog", query="lamp")
        await ada.presses("search_shopping_catalog", query="lamp")

    assert len(threads) == 2
    assert threading.current_thread() not in threads


async def test_the_model_chooses_the_cards_and_numbers_follow_what_was_shown(ada, model):
    chosen = ["peanut-cookies", "oat-cookies"]
    answer = call("answer", text="Peanut is $2.49.", product_ids=chosen, compare=True)
    model.will([answer, search("cookies")], search("mug", last_step=True), "Which?")

    reply = await ada.says("something sweet")
    await ada.says("mugs")
    await ada.says("the second of the biscuits")

    assert (reply.text, cards(reply)) == ("Peanut is $2.49.", chosen)
    assert reply.data[PRODUCT_RESULTS_KEY]["compare"]
    assert [(item["n"], item["title"]) for item in note(model)["search_results"]] == [(1, "Mug")]
    [earlier] = note(model)["earlier_lists"]
    assert earlier[1] == {"n": 2, "title": "Oat Cookies", "product_id": "oat-cookies"}


async def test_the_shop_works_out_a_difference_in_price(store, ada, model):
    sells(store, ["sku,name,price,compare at price", "a,Road Bike,450,", "b,City Bike,329,429"])
    words = "It is $121.00 more."
    model.will(
        call("get_product_details", product_ids=["a", "b"]),
        call("answer", text=words),
        search("city bike", last_step=True),
    )

    assert (await ada.says("how much more is the road bike?")).text == words
    assert result(model)["dearest_less_cheapest"] == "$121.00"
    assert "$329.00, was $429.00" in (await store.shopper(ucp=False).says("city bike")).text


async def test_the_shop_works_out_what_is_saved_and_what_is_left_to_spend(store, ada, model):
    sells(store, ["sku,name,price,compare at price,stock", "a,Bell,10,14,9", "b,Horn,5,,40"])
    words = "You save $8.00, and have $30.00 left."
    model.will(
        [
            call("remember", facts=["Budget $50", "Rides about 90 minutes"]),
            add("a", quantity=2, last_step=True),
        ],
        call("get_product_details", product_ids=["a", "b"]),
        words,
    )
    await ada.says("two bells, 50 max")

    assert (await ada.says("what do I save, what is left, and have you six horns?")).text == words
    assert note(model)["basket_against_amounts_kept"] == {
        "$50.00": {"items_alone": "$30.00 under", "with_tax_and_shipping": "$23.00 under"}
    }
    assert [p["variants"][0]["in_stock"] for p in result(model)["products"]] == [9, "over 10"]


async def test_a_material_is_warned_of_only_where_a_product_has_it(store, ada):
    rows = ["a,Shoe,90,With a suede upper.", "b,Saddle,99,Rubber instead of leather.", "c,Hat,9,"]
    sells(store, ["sku,name,price,description", *rows])
    await ada.presses("remember", avoid=["leather"])

    assert "mentions suede" in (await ada.adds("a")).text
    assert "leather" not in (await ada.adds("b")).text + (await ada.adds("c")).text


async def test_two_sizes_of_one_shirt_make_one_card(store, ada, model):
    sells(store, ["sku,name,size,price", "s,Shirt,S,9", "m,Shirt,M,9"])
    model.will(call("answer", text="It comes in two sizes.", product_ids=["m", "s"]))

    assert cards(await ada.says("which sizes?")) == ["m"]


async def test_an_answer_is_held_to_the_records_like_any_words(ada, model):
    model.will(
        call("answer", text="See this.", product_ids=["zeppelin"]),
        *[call("answer", text="Only $1.11.", product_ids=["milk"])] * 2,
        [add("chocolate-cake"), call("answer", text="Cake added.")],
        "Cake added.",
    )

    priced, sold_out = await ada.says("hello"), await ada.says("cake")

    assert priced.text.startswith("I could not check my answer")
    assert cards(priced) == ["milk"]
    assert sold_out.text.startswith("Chocolate Cake is sold out")
    assert "Cake added" not in sold_out.text


async def test_an_add_shows_no_other_cards_and_asks_for_no_address(ada, model):
    model.will([search("cookies"), search("mug")], add("oat-cookies", last_step=True), "Yes.")

    reply = await ada.says("oat cookies")
    await ada.says("hm")

    assert cards(reply) == ["oat-cookies"]
    assert reply.text == "Added 1 × Oat Cookies. Your basket comes to $5.49 so far."
    assert "search_results" not in note(model)
    assert "To check out I need your name" in (await ada.presses("start_payment")).text


async def test_a_swap_names_what_went_in_and_what_came_out(ada, model):
    await ada.adds("milk")
    model.will([add("pretzels"), call("remove_from_checkout", product_id="milk", last_step=True)])

    reply = await ada.says("pretzels instead")

    assert re.match(r"Added 1 × Pretzels\. Removed [\w ]*Milk\.", reply.text)


async def test_the_note_has_each_thing_named_so_that_an_add_takes_one_call(ada, model):
    model.will([add("milk", quantity=2), add("pretzels", last_step=True)])

    reply = await ada.says("add two milks and a bag of pretzels, thanks")

    best = [found["products"][0]["product_id"] for found in note(model)["likely"].values()]
    assert best[:2] == list(reply.items) == ["milk", "pretzels"]
    assert PRODUCT_RESULTS_KEY not in reply.data


async def test_a_street_is_not_looked_for_among_the_products(ada, model):
    model.will([add("pretzels", last_step=True)])

    await ada.says("add pretzels and ship to 12 Milk Street, Portland")

    assert list(note(model)["likely"]) == ["pretzels"]


async def test_the_shop_does_the_sums_before_and_after_an_address(ada, model):
    await ada.adds("teapot")
    model.will("Goods are $29.00. Express is $15.00, and Standard is free after $21.00 more.")

    assert (await ada.says("how much to send it?")).text.startswith("Goods are")
    rates = note(model)["shipping_rates"]["US"]
    assert rates["standard"] == "$5.00, 4 days, free from $50.00, $21.00 to go"
    await ada.gives_details()
    coded = await ada.presses("update_checkout", discount_codes=["TEN"])
    assert "Add $23.90 more and Standard shipping is free." in coded.text
    assert "shipping is free" not in (await ada.adds("teapot")).text


async def test_a_model_that_reuses_a_call_id_loses_no_step(ada, model):
    def numbered(product_id, **more):
        arguments = {"product_id": product_id, **more}
        asked = types.FunctionCall(id="call_0", name="add_to_checkout", args=arguments)
        return types.Part(function_call=asked)

    model.will(numbered("chocolate-cake"), [numbered("milk"), numbered("honey", last_step=True)])

    reply = await ada.says("cake, milk, honey")

    assert reply.text.startswith("Chocolate Cake is sold out")
    assert "Added 1 × Whole Milk. Added 1 × Wildflower Honey." in reply.text


async def test_the_fixed_part_of_the_prompt_is_the_same_for_every_shopper(store, ada, model):
    model.will(ALLERGY, "Hello.")

    await ada.says("no nuts in my cookies")
    await store.shopper().says("hi")

    first, second = (json.dumps(r.config.model_dump(), default=str) for r in model.requests)
    assert first == second
