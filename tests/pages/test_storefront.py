"""The chat, in Chromium."""

import asyncio

from aiohttp import web
from playwright.async_api import expect

from store.approvals.model import Decision, Verdict
from tests.pages.browsing import (
    MARKUP,
    accessibility_faults,
    button,
    fills_in_details,
    ready_to_pay,
    says,
    tabs_to,
)
from tests.support.models import call, typed
from tests.support.servers import listener, serving, url_of
from tests.support.shoppers import MIRA

RECORD_DRAFTS = """() => {
  window.drafts = [];
  const note = () => drafts.push(document.getElementById("draft")?.textContent);
  new MutationObserver(note).observe(outbox, { childList: true, subtree: true });
}"""


async def test_a_shopper_buys_through_the_chat_after_a_decline(open_a_shop, page):
    store = await open_a_shop(listening=True)
    await page.goto(store.url)
    await expect(page.locator(".banner")).to_contain_text("Test payments")
    await expect(page.locator(".banner")).to_contain_text("Offline model")
    await says(page, "show me aprons")
    log = page.get_by_role("log")
    await log.get_by_label("Options for Linen Apron").select_option("Large")
    await expect(log).to_contain_text("$32.00")
    await button(log, "Add Linen Apron (Large)").click()
    await button(page, "One more Linen Apron").click(click_count=2)
    await page.get_by_label("Discount code").fill("TEN")
    await button(page, "Apply").click()
    await button(page, "Check out").click()
    await fills_in_details(page, postal_code="1")
    await expect(page.locator("#postal_code-fault")).to_contain_text("not a valid postal code")
    assert await accessibility_faults(page) == []

    await fills_in_details(page)
    await page.get_by_label("Express").check()
    await page.get_by_label("Declined card").check()
    await expect(button(page, "Pay $110.04")).to_be_visible()
    await button(page, "Pay $110.04").click()
    await expect(page.get_by_role("alert")).to_contain_text("The card was declined")
    assert await store.orders() == []
    await page.get_by_label("Approved card").check()
    await button(page, "Pay $110.04").dblclick()
    await log.get_by_role("link", name="View receipt").click()

    [order] = await store.orders()
    assert order.quote.quantities == {"apron:large": 3}
    assert order.quote.total == 11004
    await expect(page.locator("main")).to_contain_text(order.reference)
    assert await accessibility_faults(page) == []


async def test_buying_by_keyboard_on_a_phone_never_calls_the_model(open_a_shop, page, model):
    store = await open_a_shop(model, listening=True)
    await page.set_viewport_size({"width": 375, "height": 667})
    await page.goto(store.url)

    async def presses(name):
        await expect(button(page, name).first).to_be_visible()
        await tabs_to(page, name)
        await page.keyboard.press("Enter")

    for name in ("Add Oat Cookies", "Basket", "Check out"):
        await presses(name)
    await expect(page.get_by_label("Email")).to_be_focused()
    names = ("email", "first_name", "last_name", "phone", "country", "street_address", "flat")
    for name in (*names, "address_locality", "address_region", "postal_code"):
        await page.keyboard.type(MIRA.get(name, ""))
        await page.keyboard.press("Tab")
    await presses("Save details")
    await expect(button(page, "Change")).to_be_focused()
    assert await accessibility_faults(page) == []
    await presses("Pay $10.49")

    await expect(page.locator("#receipt")).to_contain_text("is confirmed")
    assert len(await store.orders()) == 1
    assert model.requests == []


async def test_a_lost_reply_or_a_reload_repeats_nothing(open_a_shop, page):
    store = await open_a_shop(listening=True)
    await page.goto(store.url)
    sent = []

    async def lose_the_first_reply(route):
        if route.request.method != "POST":
            return await route.continue_()
        sent.append(route.request.post_data_json["params"]["message"]["messageId"])
        answer = await route.fetch()
        return await (route.abort() if len(sent) == 1 else route.fulfill(response=answer))

    await page.route(f"{store.url}/", lose_the_first_reply)
    await says(page, "add two oat cookies")
    await expect(page.get_by_role("log")).to_contain_text("Added 2 × Oat Cookies")
    assert sent == [sent[0]] * 2

    await page.unroute_all()
    await page.reload()
    await expect(page.get_by_role("log")).to_contain_text("Added 2 × Oat Cookies")
    await button(page, "One more Oat Cookies").click()
    await expect(page.locator("#foot .subtotal")).to_contain_text("$14.97")


async def test_progress_shows_and_survives_a_reload_and_words_stay_text(open_a_shop, page, model):
    may_answer = asyncio.Event()

    async def slow_answer():
        await may_answer.wait()
        return f"Try these {MARKUP}"

    model.will(call("search_shopping_catalog", query="cookies"), slow_answer)
    store = await open_a_shop(model, listening=True, name=MARKUP)
    await page.goto(store.url)
    await says(page, MARKUP)
    await expect(page.locator(".sending .progress")).to_have_text("Searching the catalog…")
    await page.reload()
    await expect(page.get_by_role("log")).to_have_text("Working on it…")
    may_answer.set()

    await expect(page.locator(".reply .prose")).to_have_text(f"Try these {MARKUP}")
    await expect(page.locator(".reply .product")).to_have_count(2)
    await expect(page.locator("#planted")).to_have_count(0)
    assert len(model.requests) == 2

    model.will("You are welcome")
    await page.evaluate(RECORD_DRAFTS)
    await says(page, "thanks")
    await expect(page.locator(".reply .prose").last).to_have_text("You are welcome")
    assert "You are " in await page.evaluate("drafts")


async def test_the_chat_shows_a_decision_by_itself(open_a_shop, page):
    store = await open_a_shop(listening=True, approval={"over": 5})
    await ready_to_pay(page, store)
    await button(page, "Pay $10.49").click()
    await expect(page.locator("#standing")).to_contain_text("Waiting for the shop’s approval")
    await page.reload()

    [ticket] = await store.shop.approvals.pending()
    await store.shop.approvals.decide(ticket.reference, Decision(Verdict.APPROVED, "sam"))

    await expect(page.get_by_role("log")).to_contain_text(f"{ticket.reference} for $10.49 is conf")


async def test_a_new_price_is_shown_before_it_can_be_paid(open_a_shop, page):
    store = await open_a_shop(listening=True)
    await ready_to_pay(page, store)
    await store.imports(prices={"oat": "6.00"})

    await button(page, "Pay $10.49").click()

    await expect(page.get_by_role("alert")).to_contain_text("has changed")
    await expect(button(page, "Pay $11.60")).to_be_visible()
    assert await store.orders() == []


async def test_a_proposal_is_accepted_in_one_message_in_iso_units(open_a_shop, page, model):
    needs = [{"query": query, "people": None, "packs": 1} for query in ("oat cookies", "teapot")]
    picks = [{"need": n, "product_id": key, "quantity": 1} for n, key in enumerate(("oat", "pot"))]
    goals = typed(needs=needs, budget=40, exclude=[], wishes=["cosy"])
    model.will(call("plan_basket", request="a tea party"), goals, typed(picks=picks))
    # Browsers give the Iraqi dinar no decimals, where ISO 4217 gives it three.
    store = await open_a_shop(model, listening=True, currency="IQD")
    await page.goto(store.url)
    await says(page, "plan a tea party")
    await expect(page.locator(".proposal .total")).to_contain_text("29.490")
    assert await accessibility_faults(page) == []

    async with page.expect_request(f"{store.url}/") as sent:
        await button(page, "Add all to basket").click()

    assert len((await sent.value).post_data_json["params"]["message"]["parts"]) == 2
    await expect(page.locator("#foot .subtotal")).to_contain_text("29.490")


async def test_one_script_tag_embeds_the_chat_on_listed_origins_only(open_a_shop, page):
    port = listener()
    store = await open_a_shop(listening=True, origins=[url_of(port)])

    async def home(_):
        tag = f'<script src="{store.url}/static/embed.js" defer></script>'
        return web.Response(text=f"<!doctype html><h1>Our site</h1>{tag}", content_type="text/html")

    async def slowly(route):
        await asyncio.sleep(0.5)
        await route.continue_()

    site = web.Application()
    site.router.add_get("/", home)
    await page.route("**/storefront.js", slowly)  # The cards are drawn well before it arrives.
    async with serving(site, port) as url:
        await page.goto(url)
        await button(page, "Shop by chat").click()
        chat = page.frame_locator("iframe")
        await button(chat, "Add Oat Cookies").click()
        await expect(chat.locator("#count")).to_have_text("1")

    policy = (await store.http.get("/")).headers["content-security-policy"]
    assert policy.endswith(f"frame-ancestors 'self' {url}")
