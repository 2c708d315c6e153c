import pytest

from constants import SOURCES_KEY
from store import demo
from store.catalog.policies import MAX_BYTES, PASSAGE_LENGTH, read_passages
from store.errors import SetupError
from tests.support.models import call, failure

SHOP = {"policy_dir": demo.FOLDER / "policies", "contact": "ask@shop.example"}
FREE = "From Shipping > Free shipping: “US Standard shipping is free on orders of $50.00 or more.”"
ASK = call("answer_policy_question", request="free shipping", last_step=True)


@pytest.fixture
async def store(open_a_shop, model):
    return await open_a_shop(model, **SHOP)


def answer(text):
    return call("answer", text=text, sources=["Shipping > Free shipping", "Made up"])


async def test_an_answer_cites_its_passage_whose_amounts_then_count_as_records(ada, model):
    model.will(ASK, answer("Ab 50 $ ist er kostenlos."), "Ja, ab $50.")

    reply = await ada.says("Versand gratis?")

    assert reply.text == "Ab 50 $ ist er kostenlos."
    [source] = reply.data[SOURCES_KEY]
    assert f"From {source['title']}: “{source['text']}”" == FREE
    assert len(model.requests) == 2
    assert (await ada.says("Wirklich?")).text == "Ja, ab $50."


async def test_a_plain_question_takes_one_call_and_names_its_source_in_words(store, model):
    model.will(answer("From $50.00."))

    reply = await store.shopper(ucp=False).says("When is shipping free?")

    assert reply.text == "From $50.00.\n\nSource: Shipping > Free shipping"
    assert "on orders of $50.00 or more" in model.prompts[0]


@pytest.mark.parametrize("reading", [answer("From $17."), "From $17.", failure(400)])
async def test_the_passage_stands_in_when_the_answer_cannot_be_used(ada, model, reading):
    model.will(ASK, reading)

    assert (await ada.says("is shipping free?")).text.startswith(FREE)


async def test_a_question_that_no_policy_covers_is_the_models_to_answer(ada, model):
    ask = call("answer_policy_question", request="zeppelin", last_step=True)
    model.will(ask, "Small fits up to 90 cm.", ask, failure(400))

    answered, unanswered = await ada.says("Which size should I get?"), await ada.says("Parking?")

    assert (answered.text, answered.data) == ("Small fits up to 90 cm.", {})
    assert "Invent none" in model.prompts[1]
    assert "ask@shop.example" in model.prompts[1]
    assert unanswered.text.startswith("I do not know")
    assert "ask@shop.example" in unanswered.text


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        ("What is your return policy?", "within 30 days"),
        ("do you have a retrun policy", "within 30 days"),
        ("How much is delivery to Canada?", "costs $12.00"),
        ("How long does express shipping take?", "1 to 2 working days"),
        ("Do you price match?", "ask@shop.example"),
    ],
)
async def test_offline_the_passage_itself_is_shown(open_a_shop, question, shown):
    assert shown in (await (await open_a_shop(**SHOP)).shopper().says(question)).text


async def test_the_shopper_can_tell_when_the_offline_model_stands_in(ada, model):
    model.will(failure(403))

    reply = await ada.says("When is shipping free?")

    assert reply.text.startswith(f"{FREE}\n\nThe assistant is unavailable")
    assert len(model.requests) == 1


async def test_a_real_shop_reads_its_own_folder_and_never_the_demos(open_a_shop, tmp_path):
    assert "do not know" in (await (await open_a_shop()).shopper().says("return policy")).text
    (tmp_path / "policies").mkdir()
    (tmp_path / "policies/returns.MD").write_bytes(
        b"\xef\xbb\xbf---\r\ndraft: no\r\n---\r\nWithin a year. <!-- staff only -->\r\n"
    )

    reply = await (await open_a_shop()).shopper().says("return policy")

    assert reply.text == "From Returns: “Within a year.”"


def test_a_long_section_is_cut_between_sentences_and_nothing_is_lost(tmp_path):
    text = " ".join(f"Rule {number} applies." for number in range(200))
    (tmp_path / "terms.md").write_text(f"# Terms\n## Rules\n{text}")

    passages = read_passages(tmp_path)

    assert " ".join(passage.text for passage in passages) == text
    assert all(len(p.text) <= PASSAGE_LENGTH and p.text.endswith(".") for p in passages)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"caf\xe9", "not UTF-8"), (b"a" * (MAX_BYTES + 1), "exceed")],
    ids=[1, 2],
)
def test_an_unusable_file_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "faq.md").write_bytes(content)

    with pytest.raises(SetupError, match=cause):
        read_passages(tmp_path)


async def test_an_answer_found_in_the_catalog_outlives_an_empty_policy_search(ada, model):
    model.will(
        call("answer_policy_question", request="zeppelin"),
        call("search_shopping_catalog", query="teapot"),
        "It is iron, so wash it by hand.",
    )

    assert (await ada.says("dishwasher?")).text == "It is iron, so wash it by hand."
