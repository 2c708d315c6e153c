import csv
import json
from html import escape
from pathlib import Path

from playwright.async_api import expect
from starlette.responses import HTMLResponse

from store.importing import import_catalog
from tests.pages.browsing import MARKUP, button
from tests.support.chat_hosts import ChatHost
from tests.support.servers import serving

HOST_PAGE = Path(__file__).with_name("chat_host.html").read_text()


def sells_aprons(store):
    rows = [
        ("id", "name", "color", "size", "price", "stock", "image"),
        ("small", "Apron", "", "Small", "30.00", 4, "/static/icon.svg"),
        ("large", "Apron", "", "Large", "32.00", 2, "/static/icon.svg"),
        ("mug", f"Mug {escape(MARKUP)}", "", "", "8.00", 9, "https://Pictures.example/mug.jpg"),
        ("jug", "Jug", "Washed indigo", "S", "9.00", 9, "https://x.example;script-src/jug.jpg"),
        ("big-jug", "Jug", "Washed indigo", "L", "9.00", 9, ""),
    ]
    with Path("aprons.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    import_catalog(store.shop.db, Path("aprons.csv"), currency="USD", may_retire=lambda *_: True)


async def test_the_view_declares_its_pictures_sites_and_speaks_the_shoppers_language(store):
    sells_aprons(store)
    host = ChatHost(store.http)
    uri = (await host.tools())["search_catalog"]["_meta"]["ui"]["resourceUri"]

    [view] = (await host.ask("resources/read", uri=uri))["contents"]
    drawn = await host.call("draw_view", products=["mug", "gone", "jug"], language="de-AT")

    assert view["mimeType"] == "text/html;profile=mcp-app"
    assert view["_meta"]["ui"]["csp"]["resourceDomains"] == [store.url, "https://pictures.example"]
    assert "8,00" in drawn["html"]
    assert ">L / Washed indigo<" in drawn["html"]
    assert "&lt;b id=planted" in drawn["html"]
    assert "<b id=planted" not in drawn["html"]


async def test_a_shopper_fills_one_basket_from_two_views_and_opens_its_checkout(open_a_shop, page):
    store = await open_a_shop(listening=True)
    sells_aprons(store)
    host, replies_to_lose = ChatHost(store.http), []

    async def mcp(method, params):
        result = await host.ask(method, **params)
        if replies_to_lose and params.get("name") == "press_in_view":
            raise replies_to_lose.pop()
        return result

    async def model_searches(query):
        await page.evaluate("query => modelCalls('search_catalog', {catalog: {query}})", query)

    await page.expose_function("mcp", mcp)
    async with serving(HTMLResponse(HOST_PAGE)) as url:
        await page.goto(url)
    first, second = (page.locator("iframe").nth(n).content_frame for n in range(2))

    await model_searches("apron")
    await first.get_by_label("Options for Apron").select_option("large")
    await expect(first.locator(".buy b")).to_have_text("$32.00")
    await button(first, "Add Apron").click()
    await button(first, "One more Apron").dblclick()
    await expect(first.get_by_role("alert")).to_contain_text("only 2 left")
    await expect(first.locator(".line img")).not_to_have_js_property("naturalWidth", 0)
    await expect(first.locator("body")).to_have_css("background-color", "rgb(30, 30, 27)")

    await model_searches("mug")
    replies_to_lose.append(TimeoutError())
    await button(second, "Add Mug").click()
    await button(second, "Try again").click()
    await expect(first.locator(".stepper span")).to_have_text(["2", "1"])
    await first.get_by_role("link", name="Go to checkout").click()

    await page.wait_for_function("heard['ui/open-link']")
    heard = await page.evaluate("heard")
    told = json.loads(heard["ui/update-model-context"]["content"][0]["text"].splitlines()[1])
    cart = await host.call("get_cart", id=told["cart_id"])
    assert [(item["id"], item["quantity"]) for item in told["items"]] == [("large", 2), ("mug", 1)]
    assert heard["ui/open-link"]["url"] == cart["continue_url"]
    assert await first.locator("html").evaluate(
        "({scrollWidth, scrollHeight}) => scrollWidth <= innerWidth && scrollHeight <= innerHeight"
    )
