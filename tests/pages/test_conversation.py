"""The server holds the conversation: other tabs, lost replies, and a frame with no storage."""

import asyncio

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.pages.browsing import MARKUP, button, ready_to_pay, says, text_of
from tests.support.models import call
from tests.support.servers import listener, serving, url_of
from tests.support.shops import PUBLIC

KEY = "3f1c9a7e5b2d4c6f8a0e1d2c3b4a5968"

BLOCK_STORAGE_IN_FRAMES = """
if (self !== top) Object.defineProperty(window, "localStorage", {
  get() { throw new DOMException("Access is denied", "SecurityError"); },
});
"""


async def comes_back(page):
    await page.evaluate("dispatchEvent(new Event('focus'))")


class BadNetwork:
    """While it is down, the shop acts on each form but the browser never hears."""

    is_down, lost = True, 0

    async def carry(self, route):
        answer = await route.fetch()
        self.lost += self.is_down
        await (route.abort() if self.is_down else route.fulfill(response=answer))

    async def recovers(self, page, after_losing):
        """Each "online" event cuts the page's pause short."""
        timer = await page.evaluate("setInterval(() => dispatchEvent(new Event('online')), 20)")
        while self.lost < after_losing:
            await page.wait_for_event("requestfailed")
        await page.evaluate("timer => clearInterval(timer)", timer)
        self.is_down = False
        await page.evaluate("dispatchEvent(new Event('online'))")


async def test_every_tab_shows_one_conversation_and_follows_starting_over(open_a_shop, page):
    store = await open_a_shop(listening=True)
    older = await page.context.new_page()
    await older.goto(store.url)
    await ready_to_pay(page, store)

    await says(older, "show me teapots")
    await expect(button(older, "Pay $10.49")).to_be_visible()
    await button(older, "One more Oat Cookies").click()
    await expect(button(older, "Pay $15.98")).to_be_visible()
    await button(page, "Pay $10.49").click()
    await expect(page.get_by_role("alert")).to_contain_text("has changed")
    await expect(page.get_by_role("log")).to_contain_text("Iron Teapot")
    assert await store.orders() == []

    await button(page, "Pay $15.98").click()
    await button(page.get_by_role("log"), "Add Iron Teapot").click()
    await expect(page.locator("#lines")).to_contain_text("Iron Teapot")
    await button(older, "Remove Oat Cookies").click()  # The first line of the last checkout.
    await expect(older.locator("#lines")).to_contain_text("Iron Teapot")
    await expect(older.get_by_role("log").get_by_role("link", name="View receipt")).to_be_visible()
    await expect(older.locator("#count")).to_have_text("1")

    page.on("dialog", lambda dialog: dialog.accept())
    await button(page, "Start over").click()
    for tab in (page, older):
        await expect(tab.locator("#empty")).to_be_visible()
        await expect(tab.locator("body")).not_to_contain_text("Mira")
    [kept] = await page.evaluate("Object.values(localStorage).map(JSON.parse)")
    assert set(kept) == {"contextId", "savedAt"}


async def test_a_lost_reply_adds_once_and_an_order_paid_offline_is_shown(open_a_shop, page):
    store = await open_a_shop(listening=True)
    await ready_to_pay(page, store)
    network = BadNetwork()
    await page.route(f"{store.url}/chat", network.carry)
    for _ in range(3):
        await button(page, "Add Iron Teapot").click()
    await expect(button(page, "Add Iron Teapot")).to_have_attribute("aria-busy", "true")
    await network.recovers(page, after_losing=1)
    await expect(button(page, "Pay $37.44")).to_be_visible()

    await page.unroute_all(behavior="wait")
    await page.route(f"{store.url}/chat", (network := BadNetwork()).carry)
    await button(page, "Pay $37.44").click()
    await expect(page.locator("#toast")).to_contain_text("Reconnecting")
    await network.recovers(page, after_losing=8)

    await expect(page.locator("#receipt")).to_contain_text("is confirmed")
    [order] = await store.orders()
    assert order.quote.quantities == {"oat": 1, "pot": 1}
    await page.unroute_all(behavior="wait")


async def test_old_cards_have_todays_prices_and_an_expired_basket_says_so(open_a_shop, page):
    store = await open_a_shop(listening=True)
    await page.goto(store.url)
    await says(page, "show me cookies")
    log = page.get_by_role("log")
    await button(log, "Add Oat Cookies").click()
    await expect(page.locator("#count")).to_have_text("1")

    await store.imports(prices={"oat": "7.00"}, without=["choc"])
    await button(log, "Add Chocolate Cookies").click()
    await expect(page.locator("#toast")).to_have_text("That item is not in the shop’s catalog.")
    await expect(log.locator(".buy b")).to_have_text(["$7.00"])

    await store.after(7 * 3600)
    await comes_back(page)
    await expect(page.locator("#standing")).to_contain_text("has expired")


async def test_a_message_that_failed_never_looks_sent(open_a_shop, page):
    store = await open_a_shop(listening=True)
    await page.goto(store.url)
    await page.route(f"{store.url}/", lambda route: route.fulfill(status=500), times=2)
    for text in ("show me teapots", "show me aprons"):
        await says(page, text)
    await expect(page.locator(".sending.failed")).to_have_count(2)

    await button(page, "Try again").first.click()
    await expect(page.locator(".sending")).to_have_count(1)
    await page.reload()

    await expect(page.locator(".mine")).to_have_text(["show me teapots"])


async def test_the_embedding_page_keeps_the_id_when_the_frame_may_not(open_a_shop, page):
    port = listener()
    store = await open_a_shop(listening=True, origins=[url_of(port)])
    await page.add_init_script(BLOCK_STORAGE_IN_FRAMES)
    await page.set_viewport_size({"width": 844, "height": 390})

    async def site_page(_):
        tag = f'<script src="{store.url}/static/embed.js" defer></script>'
        return web.Response(text=f"<!doctype html><h1>Our site</h1>{tag}", content_type="text/html")

    site = web.Application()
    site.router.add_get("/{name}", site_page)
    async with serving(site, port) as url:
        chat = page.frame_locator("iframe")
        for name, count in (("one", "1"), ("two", "2")):
            await page.goto(f"{url}/{name}")
            await button(page, "Shop by chat").click()
            await expect(chat.locator("#toggle")).to_have_attribute("aria-expanded", "false")
            await button(chat, "Add Recipe Book").click()
            await expect(chat.locator("#count")).to_have_text(count)

        await button(chat, "Basket 2").click()
        await button(chat, "Check out").click()
        await chat.get_by_label("Email").fill("mira@example.com")
        await chat.get_by_label("State").select_option("OR")
        await button(chat, "Save details").click()
        await expect(button(chat, "Change")).to_be_focused()
        await page.mouse.wheel(0, 2000)
        await expect(button(chat, "Pay $19.80")).to_be_in_viewport(ratio=1)


async def test_buttons_do_not_wait_for_a_slow_model(open_a_shop, page, model):
    may_answer = asyncio.Event()

    async def slow_answer():
        await may_answer.wait()
        return "Hello"

    store = await open_a_shop(model.will(slow_answer), listening=True)
    await ready_to_pay(page, store)
    await says(page, "hello")
    await button(page, "Add Iron Teapot").click()
    await button(page, "Pay $37.44").click()

    await expect(page.locator("#receipt")).to_contain_text("is confirmed")
    await button(page, "Talk to a person").click()
    await expect(page.get_by_role("log").locator("form")).to_be_visible()
    may_answer.set()
    await expect(page.locator(".prose")).to_have_text("Hello")
    await expect(page.locator("#receipt")).to_contain_text("is confirmed")


async def test_likely_products_give_way_to_the_answer_but_not_under_a_finger(
    open_a_shop, page, model
):
    may_answer = asyncio.Event()

    async def slow_answer():
        await may_answer.wait()
        return call("answer", text="These go well with tea.", product_ids=["oat", "choc"])

    store = await open_a_shop(model.will(slow_answer), listening=True)
    await page.set_viewport_size({"width": 375, "height": 667})
    screen = await page.context.new_cdp_session(page)
    await screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    await page.goto(store.url)
    await says(page, "a teapot and cookies")
    likely = page.locator(".likely")
    await expect(likely.locator(".product")).to_have_count(3)
    await expect(likely.locator(".number")).to_have_count(0)
    asked_at = await page.locator(".mine").bounding_box()

    redraws = asyncio.Queue()
    await page.route(f"{store.url}/chat", redraws.put, times=1)
    may_answer.set()
    answer = await (redraw := await redraws.get()).fetch()
    box = await button(likely, "Add Iron Teapot").bounding_box()
    finger = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    await screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    async with page.expect_request_finished():
        await redraw.fulfill(response=answer)
    await page.evaluate("new Promise(requestAnimationFrame)")
    assert await likely.count() == 1
    await screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    await expect(page.get_by_role("log").locator(".number")).to_have_text(["1.", "2."])
    await expect(likely).to_have_count(0)
    await expect(page.locator("#lines .line")).to_contain_text(["Iron Teapot"])
    assert await page.locator(".mine").bounding_box() == pytest.approx(asked_at, abs=1)


async def test_an_unknown_path_is_a_page_for_a_browser_and_json_for_a_program(store):
    browser = {"Accept": "text/html,*/*;q=0.8"}
    for path in ("/shoes", "/static/gone.css"):
        page, answer = await store.http.get(path, headers=browser), await store.http.get(path)
        assert (page.status_code, answer.status_code) == (404, 404)
        assert "no page at this address" in text_of(page)
        assert answer.headers["content-type"] == "application/json"


async def test_a_models_markdown_is_drawn_and_cannot_pass_for_the_shop(open_a_shop, model):
    words = f"# Done\n**Added** it. [Pay](https://pay.example) ![](https://x.example/p)\n- {MARKUP}"
    model.will(call("add_to_checkout", product_id="pot"), words)
    store = await open_a_shop(model)
    ada = store.shopper()
    await ada.says("a teapot please")

    page = await store.http.post("/chat", data={"conversation": ada.context_id, "do": "show"})

    assert text_of(page, ".prose strong") == "Done Added"
    assert text_of(page, ".prose li") == MARKUP
    assert ".example" not in page.text.split('class="bubble prose"')[1].split("</div>")[0]
    assert text_of(page, ".record") == "From the shop’s records: Added 1 × Iron Teapot."


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"product_id": "sku_4471"}, "That item is not in the shop’s catalog."),
        ({"product_id": "pot", "colour": "red"}, "I could not do that."),
    ],
)
async def test_a_models_slip_is_told_without_its_ids(open_a_shop, model, arguments, told):
    store = await open_a_shop(model.will(call("add_to_checkout", **arguments), None))
    assert (await store.shopper().says("a red teapot")).text.startswith(told)


async def test_the_chat_opens_only_a_guests_own_conversation(open_a_shop):
    platform = {"name": "acme", "api_key": "k" * 32}
    store = await open_a_shop(**PUBLIC, platforms=[platform])
    theirs = store.shopper(headers={"X-API-Key": platform["api_key"]})
    await theirs.adds("pot")
    closed = await open_a_shop(guests=False)

    for shop, key in ((store, theirs.context_id), (store, "1"), (closed, KEY)):
        form = {"conversation": key, "do": "add", "product_id": "oat"}
        assert (await shop.http.post("/chat", data=form)).status_code == 403
    assert (await theirs.looks()).items == {"pot": 1}
