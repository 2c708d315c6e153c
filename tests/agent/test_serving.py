"""Budgets, second tries, and a note that makes most questions one call."""

from dataclasses import replace

import pytest

from agent.replies.proof.claims import claims
from agent.specialists.labels import traces_of
from store.catalog.model import Product, Variant
from tests.agent.test_assistant import add, note, sells
from tests.support.models import call, failure, typed
from tests.support.shops import RATES

TO_CANADA = {"to": ["CA"], "rates": [{"id": "post", "title": "Post", "price": 12}]}


@pytest.fixture
async def store(open_the_pantry, model):
    return await open_the_pantry(model, shipping=[*RATES["shipping"], TO_CANADA])


def answer(text, **more):
    return call("answer", text=text, **more)


async def test_a_shopper_hears_at_once_when_the_total_breaks_the_budget(store, ada, model):
    model.will(call("remember", facts=["Has $35 to spend"], budget=35, last_step=True), "Hello.")
    told = await ada.says("ive got 35 for everything")

    pressed, idle = await ada.adds("teapot"), await ada.says("hm")
    final = await ada.gives_details()
    form = {"conversation": ada.context_id, "do": "add", "product_id": "milk"}
    page = await store.http.post("/chat", data=form)
    await ada.presses("remember", forget=["budget"])

    assert "a budget of $35.00" in told.text
    assert "comes to $29.00 before shipping and tax, which depend on" in pressed.text
    assert "Estimated tax" in str(pressed.data)
    assert pressed.text.endswith("the total is $36.90, $1.90 over your budget of $35.00.")
    assert idle.text == "Hello."
    assert note(model)["budget_left_for_items"].startswith("about $0.00")
    assert final.text.endswith("The total of $36.90 is $1.90 over your budget of $35.00.")
    assert "Estimated tax" not in str(final.data)
    assert "$4.86 over your budget" in page.text
    assert "budget" not in (await ada.adds("milk")).text


async def test_a_budget_counts_no_shipping_that_a_code_will_waive(ada, model):
    await ada.presses("remember", budget=35)
    await ada.presses("update_checkout", discount_codes=["SHIP"])
    model.will("Hello.")

    added = await ada.adds("teapot")
    await ada.says("hm")

    assert "over your budget" not in added.text
    assert note(model)["budget_left_for_items"].startswith("about $2.81")
    assert (await ada.gives_details()).total == 3190


async def test_an_answer_that_cannot_be_sent_is_tried_once_more(ada, model):
    model.will(answer("I added the milk."), [add("milk"), answer("I added the milk.")])
    assert (await ada.says("milk")).items == {"milk": 1}
    assert "no call did" in model.prompts[1]

    model.will(answer("Ten are $26.90."), answer("Each is $2.69."))
    assert (await ada.says("and ten?")).text == "Each is $2.69."

    model.will(*[answer("Your order is cancelled.")] * 2, answer("I removed it."), failure(400))
    for heard in ("cancel it", "take it out"):
        assert (await ada.says(heard)).text.startswith("I have changed nothing just now. Your")


async def test_a_model_may_offer_a_way_on_when_stock_is_short(ada, model):
    model.will(add("honey", quantity=5), answer("Would three do?"))
    model.will(add("honey", quantity=5), answer("I added five.", product_ids=["honey"]))

    offered, untrue = await ada.says("five honeys"), await ada.says("five honeys")

    assert note(model)["likely"]["honeys"]["products"][0]["left"] == 3
    assert offered.text == f"Would three do?\n\n{untrue.text}"
    assert untrue.text.startswith("Wildflower Honey: only 3 left.")


async def test_a_question_needs_no_second_call_to_read_the_records(store, ada, model):
    long = "It is strong. " * 40 + "Theft protection up to $1,500. Covered, and now costs $2."
    rows = [f'a,Lock,30,"{long}"', "b,Mud Soap,5,", "c,Wide Bars,9,"]
    sells(store, ["sku,name,price,description", *rows])
    quoted = 'It has "theft protection up to $1,500".'
    model.will(answer("This one.", product_ids=["a"]), quoted, '"Covered, and now costs $2"', "No.")

    await ada.says("how good is the lock")
    [lock] = note(model)["likely"]["good is the lock"]["products"]
    assert (lock["description"], lock["stock"][:9]) == (long, "uncounted")
    assert (await ada.says("is it insured")).text == quoted
    assert note(model)["card_details"] == [{"n": 1, "title": "Lock", "description": long}]
    assert "$2" not in (await ada.says("so?")).text

    await ada.says("mum wants tents, any for a wife?")
    assert "likely" not in note(model)
    assert note(model)["all_that_is_sold"] == ["Lock", "Mud Soap", "Wide Bars"]
    assert "published none" in note(model)["policies"]
    assert note(model)["today"]


async def test_a_question_asked_while_checking_out_is_answered_above_the_quote(ada, model):
    await ada.adds("teapot")
    await ada.gives_details()
    lie = [call("start_payment"), answer("Your payment went through.")]
    model.will([call("start_payment"), answer("Yes, in US dollars.")], lie, lie)

    asked, lied_to = await ada.says("is that USD? ready to pay"), await ada.says("pay")

    assert asked.text.startswith("Yes, in US dollars.\n\nYour total is $36.90")
    assert lied_to.text.startswith("Your total is $36.90")


async def test_an_order_number_alone_gets_an_answer_and_a_request_for_the_email(ada, model):
    model.will(call("get_order", reference="10482"), answer("Staff decide on exchanges."))

    assert (await ada.says("can I exchange order 10482?")).text == (
        "Staff decide on exchanges.\n\n"
        "To find that order I need the email address that it was placed with."
    )


@pytest.mark.parametrize(
    ("amount", "is_right"),
    [("$87.00", True), ("$31.69", True), ("$26.31", True), ("$86.00", False)],
)
async def test_sums_about_the_cards_are_checked(ada, model, amount, is_right):
    model.will(*[answer(f"That is {amount}.", product_ids=["teapot", "milk"])] * 2)

    assert (amount in (await ada.says("what would three teapots be?")).text) is is_right


async def test_a_wrong_code_is_told_of_once_and_silences_no_later_answer(ada, model):
    await ada.adds("teapot")
    tries = [call("update_checkout", discount_codes=["CLUB10"]), answer("That is on.")]
    model.will(tries, answer("We have no club discount."), [add("milk"), answer("It is fresh.")])

    asked, later = await ada.says("club discount? CLUB10"), await ada.says("milk, is it fresh?")

    assert asked.text.startswith("We have no club discount.\n\nThe code CLUB10 is not a valid")
    assert later.text == "It is fresh."


async def test_a_swap_says_what_it_saves_and_the_basket_can_be_asked_about(store, ada, model):
    sells(store, ["sku,name,price,description", "a,Lamp,30,Bright.", "b,Torch,12,Has end caps."])
    await ada.adds("a")
    swap = [add("b"), call("remove_from_checkout", product_id="a")]
    model.will(swap, "That saves $18.00.", "Yes.")

    assert (await ada.says("the cheaper one instead")).text == "That saves $18.00."
    await ada.says("will caps be included")
    assert "Has end caps." in model.prompts[-1]


async def test_a_size_of_two_numbers_is_that_size_and_no_other(store, ada, model):
    sizes = [(waist, leg) for waist in range(24, 34) for leg in (30, 32)]
    rows = [
        f"jeans,Jeans,Size,{w} x {leg},shopify,{int((w, leg) != (32, 30))},80" for w, leg in sizes
    ]
    headings = "Option1 Name,Option1 Value,Variant Inventory Tracker,Variant Inventory Qty"
    sells(store, [f"Handle,Title,{headings},Variant Price", *rows])
    model.will("Yes.", "No.")

    await ada.says("jeans 32x32")
    [[found]] = [hits["products"] for hits in note(model)["likely"].values()]
    assert found["title"] == "Jeans (32 x 32)"

    await ada.says("jeans 32 x 30")
    [[found]] = [hits["products"] for hits in note(model)["likely"].values()]
    assert found["also_sold_out"] == "32 x 30"
    assert len(found["variants"]) + len(found["also_in_stock_search_for_id"].split(", ")) == 19


async def test_amounts_are_written_as_the_shoppers_language_writes_them(ada, model):
    model.will(answer("Sie kostet $29.00.", product_ids=["teapot"]))

    assert (await ada.says("Hallo, ich suche eine Teekanne")).text == "Sie kostet 29,00\xa0$."


def test_a_deed_is_told_from_an_offer_a_denial_or_a_rule():
    deeds = {
        "added": "I've added it.|Done! Added 2 mugs.|Cake added.|Ich habe die Tasse hinzugefügt."
        "|J’ai ajouté le gilet.|He añadido dos gorras.|The mug is now in your basket.",
        "canceled": "Your order has been cancelled.|Ihre Bestellung wurde storniert."
        "|Votre commande est annulée.|Su pedido ha sido cancelado.",
        "placed": "No problem, your order is placed.",
    }
    talk = (
        "Shall I add it? I haven't added it. Tax is added at checkout. Nothing has been added."
        " If your order is cancelled, we refund it. No added sugar. The battery can be removed."
        " Ich habe nichts hinzugefügt. It is in your basket. Cancelled orders are refunded."
    )

    for deed, texts in deeds.items():
        assert [text for text in texts.split("|") if claims(text) != {deed}] == []
    assert claims(talk) == set()


@pytest.mark.parametrize(
    ("language", "label", "avoided", "found"),
    [
        ("de", "Zutaten: Zucker, Haselnusskerne.", "tree nuts", ["Haselnusskerne"]),
        ("de", "Kann Spuren von Erdnüssen enthalten.", "peanuts", ["Erdnüssen"]),
        ("de", "Ein Genuss mit Kokosnuss. Nussfrei.", "nuts", []),
        ("de", "Kakaobutter, Vollmilchpulver", "dairy", ["Vollmilchpulver"]),
        ("de", "Nicht glutenfrei.", "gluten", ["glutenfrei"]),
        ("de", "Aus Baumwolle.", "wool", []),
        ("de", "Aus Schurwolle.", "wool", ["Schurwolle"]),
        ("fr", "Pâte d'amande, noix de coco", "nuts", ["amande"]),
        ("fr", "Farine de riz, œufs. Sans gluten.", "gluten", []),
        ("fr", "Farine de riz, œufs. Sans gluten.", "eggs", ["œufs"]),
        ("es", "Puede contener sésamo.", "sesame", ["sésamo"]),
        ("es", "Leche de coco. Sin lactosa.", "dairy", []),
    ],
)
def test_labels_are_read_in_the_catalogs_language(language, label, avoided, found):
    product = Product("p", "P", (Variant("p", "p", "P", 100),))

    assert traces_of(replace(product, description=label), avoided, language) == found


async def test_a_proposal_lapses_when_the_shopper_chooses_something_else(ada, model):
    goals = typed(
        needs=[{"query": "pretzels", "people": None, "packs": None}],
        budget=None,
        exclude=[],
        wishes=[],
    )
    picks = typed(picks=[{"need": 0, "product_id": "pretzels", "quantity": 1}])
    model.will(
        call("plan_basket", request="snacks"), goals, picks, add("milk", last_step=True), "Hm."
    )

    await ada.says("plan some snacks")
    await ada.says("no, milk")
    assert "proposal" in note(model)
    await ada.says("yes")
    assert "proposal" not in note(model)
