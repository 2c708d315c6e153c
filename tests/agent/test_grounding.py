from decimal import Decimal

import pytest
from google.adk.agents import RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.runners import InMemoryRunner
from google.genai import types

from agent.factory import build_agent
from agent.replies.proof.amounts import amounts
from agent.settings import AgentSettings
from tests.support.models import call

SOAP = call("search_shopping_catalog", query="soap")


@pytest.fixture
async def store(open_the_pantry, model):
    return await open_the_pantry(model)


async def under_adk_web(store, model, text):
    """ADK's own runner and sessions, streaming, with no executor."""
    runner = InMemoryRunner(build_agent(store.shop, AgentSettings(), model))
    session = await runner.session_service.create_session(app_name=runner.app_name, user_id="u")
    events = runner.run_async(
        user_id="u",
        session_id=session.id,
        new_message=types.Content(role="user", parts=[types.Part(text=text)]),
        run_config=RunConfig(streaming_mode=StreamingMode.SSE),
    )
    return [event async for event in events]


async def streamed(shopper, text):
    message = shopper.message({"text": text})
    events = [event async for event in shopper.stream("SendStreamingMessage", message=message)]
    drafts = [
        e.result["artifactUpdate"]["artifact"] for e in events if "artifactUpdate" in e.result
    ]
    return "".join(part["text"] for draft in drafts for part in draft["parts"]), events[-1].text


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("$4.99, US$ 5 or **$**6.", "4.99 5 6"),
        ("1.234,56 € oder 1 234,50 EUR oder 4,99 Dollar", "1234.56 1234.50 4.99"),
        ("$1,200 or USD30 or 7 bucks or 12 dólares", "1200 30 7 12"),
        ("それは５００円です", "500"),
        ("99 cents, 5¢ or $.50", "0.99 0.05 0.50"),
        ("two hundred and forty-five dollars", "245"),
        ("It costs 3.50.", "3.50"),
        ("2 $4.99 packs", "4.99"),
        ("It opens at 9.30 and closes at 17.45. Order by 14.00. Mondays 9.00 to 12.30", ""),
        ("Size 10.50, version 2.10, v3.11, 26 x 1.95, 8.25 x 11.75, 15.60 inches, 4.75 stars", ""),
        ("We open at 9.30 and entry costs 4.50. The large size is 32.50", "4.50 32.50"),
        ("On Sundays it is only 4.50. Delivery from 3.50. That is 2 x 4.99", "4.50 3.50 4.99"),
        ("We open at $9.30", "9.30"),
        ("2 packs of 0.75 l, 12.50% off, 2 pounds of rice, OR 97201, on 12.05.2027", ""),
    ],
)
def test_amounts_are_found_however_they_are_written(text, found):
    assert [amount.value for amount in amounts(text)] == list(map(Decimal, found.split()))


@pytest.mark.parametrize("text", ["It is $5.25.", "Cuesta 5,25 $.", "It is well under $20."])
async def test_amounts_from_records_or_the_shopper_pass_now_and_later(ada, model, text):
    model.will(SOAP, text, text)

    assert (await ada.says("soap under 20?")).text == text
    assert (await ada.says("say again?")).text == text


@pytest.mark.parametrize(
    "text", ["It is now $0.37.", "Two are $10.50.", "It is €5.25.", "Just two dollars.", "$0.00!"]
)
async def test_any_other_amount_gives_way_to_the_records(store, ada, model, text):
    model.will(SOAP, text, "Bye.")

    assert (await ada.says("price of 2 soaps?")).text == "Here is the one match."
    await ada.says("thanks")

    assert "0.37" in model.prompts[1]
    assert text not in model.prompts[2] + await store.everything_stored()


async def test_a_made_up_total_with_no_step_is_answered_with_the_true_one(ada, model):
    await ada.adds("teapot", 2)
    model.will("That is $58.00 for the teapots.", "About $60.")

    assert (await ada.says("and the teapots?")).text == "That is $58.00 for the teapots."
    assert "Your basket comes to $63.80" in (await ada.says("total?")).text


@pytest.mark.parametrize(
    "pieces",
    [
        tuple("Good news. It is $5.257 today. Enjoy."),
        ("Good news. It is ", "37 ", "cents. ", "Enjoy. "),
        ("Good news. It is thir", "ty-seven ", "dollars"),
    ],
)
async def test_a_stream_stops_before_an_ungrounded_amount(ada, model, pieces):
    model.will(SOAP, pieces)

    assert await streamed(ada, "soap?") == ("Good news. It is ", "Here is the one match.")


async def test_a_grounded_amount_is_streamed(ada, model):
    model.will(SOAP, tuple("It is $5.25 today. "))

    assert await streamed(ada, "soap?") == ("It is $5.25 today. ", "It is $5.25 today.")


async def test_no_event_under_adk_web_holds_an_ungrounded_amount(store, model):
    model.will([types.Part(text="It should be $7.77."), SOAP], "Yes, $7.77. Enjoy.")

    events = await under_adk_web(store, model, "soap?")

    shown = "".join(event.content.model_dump_json() for event in events if event.content)
    assert "7.77" not in shown
    assert "Olive Soap: $5.25" in shown


@pytest.mark.parametrize(
    ("heard", "said"),
    [
        ("soap between 2 and 21", "Here is soap from $2 to $21."),
        ("jabón por menos de 23", "Aquí hay jabón por menos de $23."),
        ("how heavy?", "It weighs 7 pounds and holds 1.25 quarts. We open at 9.30."),
    ],
)
async def test_the_shoppers_limits_and_plain_measures_are_not_taken_for_prices(
    ada, model, heard, said
):
    model.will(call("search_shopping_catalog", query="soap", max_price=23), said)

    assert (await ada.says(heard)).text == said
