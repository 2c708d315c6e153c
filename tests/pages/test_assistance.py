"""What the pages show of the assistant's work: products, sources, notes and what was wanted."""

import asyncio
import csv
import io

import pytest
from google.adk.models import Gemini, LlmResponse
from google.genai import types
from playwright.async_api import expect
from pydantic import Field

from constants import SEARCH_SUGGESTIONS_KEY, SOURCES_KEY
from protocol.ucp.documents.merchant_order import merchant_order
from protocol.ucp.terms import Terms
from tests.agent.test_assistant import sells
from tests.pages.browsing import MARKUP, accessibility_faults, button, says, text_of
from tests.pages.staffing import signed_in
from tests.support.models import ScriptedModel, call

SUGGESTIONS = (
    "<style>.chip { color: rgb(1, 2, 3); }</style>"
    '<a class="chip" href="https://www.google.com/search?q=iron">iron teapots</a>'
    "<script>top.document.title = 1</script>"
)
GROUNDING = types.GroundingMetadata.model_validate(
    {
        "webSearchQueries": ["iron teapots"],
        "searchEntryPoint": {"renderedContent": SUGGESTIONS},
        "groundingChunks": [
            {"web": {"uri": "https://tea.example/iron", "title": "tea.example"}},
            {"web": {"uri": "javascript:alert(1)", "title": "Planted"}},
        ],
    }
)


class Grounded(Gemini):
    """Follows a script, except that a request with Google's search tool gets a grounded answer."""

    script: ScriptedModel = Field(default_factory=ScriptedModel)

    async def generate_content_async(self, llm_request, stream=False):
        if any(tool.google_search for tool in llm_request.config.tools):
            said = types.Content(role="model", parts=[types.Part(text="Iron keeps its heat.")])
            yield LlmResponse(content=said, grounding_metadata=GROUNDING)
        else:
            async for response in self.script.generate_content_async(llm_request, stream):
                yield response


@pytest.fixture
async def store(open_a_shop, model):
    return await open_a_shop(model)


async def test_a_shopper_looks_closer_compares_and_is_warned(open_a_shop, page):
    model = Grounded(model="gemini-3.5-flash")
    store = await open_a_shop(model, listening=True, specialists=["research"])
    pictures = "/static/picture.svg, /static/icon.svg"
    rows = [
        f'pot,Teapot,24,"{pictures}",Iron.,900',
        'pesto,Pesto,5,,"Ingredients: basil, cashews.",200',
    ]
    sells(store, ["id,name,price,images,description,grams", *rows])
    answer = call("answer", text="It stays warm.", product_ids=["pesto", "pot"], compare=True)
    research = call("research_product", request="iron teapots")
    model.script.will([call("remember", avoid=["tree nuts"]), research], answer)
    dialog = page.get_by_role("dialog")
    await page.goto(store.url)

    await button(page, "Details of Teapot").click()
    await button(dialog, "Picture 2 of 2").click()
    await expect(dialog.locator(".gallery > .picture img")).to_have_attribute(
        "src", "/static/icon.svg"
    )
    await button(dialog, "Add Teapot").click()
    await expect(page.locator("#lines")).to_contain_text("Teapot")
    for name in ("Teapot", "Pesto"):
        await page.get_by_label(f"Compare {name}").check()
    await button(page, "Compare side by side").click()
    await expect(dialog.get_by_role("row", name="Shipping weight")).to_contain_text("900 g")
    assert await accessibility_faults(page) == []
    await page.keyboard.press("Escape")

    await says(page, "no nuts. Is iron any good?")
    await expect(page.locator("#log .comparison h2")).to_have_text(["1.Pesto", "2.Teapot"])
    await page.get_by_text("1 source").click()
    await expect(page.get_by_role("link", name="tea.example")).to_be_visible()
    chip = page.frame_locator("iframe.suggestions").get_by_role("link", name="iron teapots")
    await expect(chip).to_have_css("color", "rgb(1, 2, 3)")
    assert await page.title() != "1"

    await button(page.locator("#log"), "Add Pesto").click()
    await expect(page.locator("#toast")).to_contain_text("mentions pesto and cashews")
    await expect(page.locator("#lines-notices")).to_contain_text("Take care")
    await button(page, "Forget: no tree nuts").click()
    await expect(page.locator("#lines-notices")).to_be_empty()

    await page.get_by_text("Gift message or delivery note").click()
    await page.get_by_label("Your note").fill("For Nan")
    async with page.expect_response(
        lambda response: "For+Nan" in (response.request.post_data or "")
    ):
        await button(page, "Save note").click()
    await page.reload()
    await expect(page.get_by_label("Your note")).to_have_value("For Nan")


async def test_a_size_is_read_whole_in_order_and_stays_picked(open_a_shop, page, model):
    may_answer, long = asyncio.Event(), "Large with a longer back and sleeves"

    async def slow_answer():
        await may_answer.wait()
        return call("answer", text="Here.", product_ids=["top-m", "cap"], compare=True)

    store = await open_a_shop(model.will(slow_answer), listening=True)
    sizes = {"s": "S", "m": "M", "l": long}
    rows = [f"top-{key},top,Jersey,40,{size},{'Warm. ' * 90}" for key, size in sizes.items()]
    sells(store, ["id,item_group_id,title,price,size,description", *rows, "cap,cap,Cap,9,,"])
    await page.set_viewport_size({"width": 375, "height": 667})
    await page.goto(store.url)
    await says(page, "bitte jersey")
    await expect(page.locator(".likely button.primary")).to_have_text("Hinzufügen")
    await page.locator(".likely select").select_option(label=long)
    label = page.locator(".likely .picker span")
    await expect(label).to_have_text(long)
    assert await label.evaluate("label => label.scrollWidth <= label.clientWidth")
    await button(page, "Add Cap").click()
    await expect(page.locator("#toast")).to_contain_text("Cap")

    may_answer.set()
    await expect(page.locator(".likely")).to_have_count(0)
    await expect(page.locator(".comparison select")).to_have_value("top-l")
    await expect(page.get_by_role("row", name="Size")).to_contain_text(f"S, M, {long}")
    await expect(page.locator("#next-in-chat")).to_be_visible()
    await expect(page.get_by_text("Here.", exact=True)).to_be_in_viewport()


async def test_warnings_stay_beside_a_phones_pay_button(store, ada):
    sells(store, ["id,name,price,description", "oat,Bar,2,", "pesto,Pesto,5,With cashews."])
    await ada.presses("remember", avoid=["tree nuts"])
    await ada.gets_a_quote()
    form = {"conversation": ada.context_id, "do": "add", "product_id": "pesto"}

    page = await store.http.post("/chat", data=form)

    for place in ("#lines-notices", ".next-step"):
        assert "mentions pesto and cashews" in text_of(page, place)
        assert "does not settle whether Bar is free of tree nuts" in text_of(page, place)


async def test_research_gives_any_caller_its_sources_and_googles_suggestions(open_a_shop):
    model = Grounded(model="gemini-3.5-flash")
    store = await open_a_shop(model, specialists=["research"])
    model.script.will(*[call("research_product", request="iron"), "It stays warm."] * 2)

    data = (await store.shopper().says("iron?")).data
    words = (await store.shopper(ucp=False).says("iron?")).text

    assert data[SOURCES_KEY] == [{"title": "tea.example", "url": "https://tea.example/iron"}]
    assert data[SEARCH_SUGGESTIONS_KEY] == {"html": SUGGESTIONS, "queries": ["iron teapots"]}
    assert "https://tea.example/iron" in words
    assert "https://www.google.com/search?q=iron+teapots" in words


async def test_a_note_reaches_staff_the_export_and_the_webhook_as_text(store, ada, model):
    note = f"=1+1 {MARKUP}"
    before = await ada.gets_a_quote()
    model.will(call("update_checkout", note=note, last_step=True))
    model.will(call("update_checkout", shipping_option="standard", note="", last_step=True))
    await ada.says("it is a gift")
    await ada.says("standard is fine")

    assert not (await ada.pays(fingerprint=before.checkout["fingerprint"])).order
    await ada.presses("start_payment")
    await ada.pays()

    [order] = await (await signed_in(store)).orders()
    assert note in text_of(await store.http.get(f"/staff/orders/{order.reference}"))
    assert note in text_of(await store.http.get(f"/orders/{order.token}"))
    [row] = csv.DictReader(io.StringIO((await store.http.get("/staff/orders.csv")).text))
    assert row["note"] == f"'{note}"
    assert merchant_order(order, store.shop.orders.seller, Terms(store.url))["note"] == note
    assert (
        "Your note"
        not in (await store.shopper(ucp=False, context_id=ada.context_id).adds("oat")).text
    )


async def test_staff_see_what_was_wanted_with_each_shopper_counted_once(store, ada, model):
    bo = store.shopper()
    for shopper, query in [(ada, "kayaks"), (bo, "Kayak"), *[(bo, MARKUP)] * 3, (bo, "teapot")]:
        await shopper.presses("search_shopping_catalog", query=query)
    await ada.adds("cake")
    ask = call("answer_policy_question", request="parking")
    model.will(ask, call("answer", text="I do not know.", unanswered="Is there parking?"))
    await ada.says("can I park?")
    assert (await store.http.get("/staff/conversations/wanted")).status_code != 200

    await signed_in(store)
    page = await store.http.get("/staff/conversations/wanted")

    assert text_of(page, "td.prose") == f"Kayak {MARKUP} Lemon Cake Is there parking?"
    assert text_of(page, "td.amount") == "2 1 1 1"
