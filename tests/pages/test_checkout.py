"""The checkout interface, which the storefront and the hosted page share."""

import asyncio
import time

import pytest
from playwright.async_api import expect

from tests.pages.browsing import (
    accessibility_faults,
    button,
    fills_in_details,
    form_in,
    ready_to_pay,
    says,
    submits,
    text_of,
)
from tests.support.shoppers import MIRA
from tests.support.shops import RATES

EVERYWHERE = [{"to": ["US", "*"], "rates": RATES["shipping"][0]["rates"]}]
GIFT = {"recipient_first_name": "Noor", "recipient_last_name": "Haddad"}


@pytest.fixture(params=["storefront", "hosted"])
def opens_checkout(request, page):
    async def opens(store):
        if request.param == "storefront":
            return await ready_to_pay(page, store)
        return await page.goto((await store.shopper().gets_a_quote()).checkout["continue_url"])

    return opens


async def test_a_new_address_outlasts_other_buttons_until_saved_or_canceled(
    open_a_shop, page, opens_checkout
):
    store = await open_a_shop(listening=True, shipping=EVERYWHERE)
    await opens_checkout(store)
    await button(page, "Change").click()
    await page.get_by_label("Street address").fill("1 Wrong Road")
    await button(page, "Cancel").click()
    await expect(page.locator("#known")).to_contain_text("12 Alder Lane")

    await button(page, "Change").click()
    await page.get_by_label("Street address").fill("Calle Mayor 1")
    await page.get_by_label("Country").select_option("Spain")
    await page.get_by_label("Province").select_option(label="Madrid")
    await page.get_by_label("City").fill("Getafe")
    await page.get_by_label("Postal code").fill("28901")
    await button(page, "One more Oat Cookies").click()
    await page.get_by_label("Discount code").fill("TEN")
    await button(page, "Apply").click()
    await expect(button(page, "Remove the code TEN")).to_be_visible()
    await expect(button(page, "Pay")).to_have_count(0)
    await button(page, "Save details").dblclick()
    await expect(page.locator("#known")).to_contain_text("28901 Getafe Madrid")
    await button(page, "Pay $13.98").click()

    await expect(page.get_by_text("Thank you for your order")).to_be_visible()
    [order] = await store.orders()
    assert str(order.delivery.address) == "Calle Mayor 1, 28901 Getafe Madrid, ES"


async def test_quick_taps_all_count_and_a_double_click_removes_one_line(
    open_a_shop, page, opens_checkout
):
    store = await open_a_shop(listening=True)
    await opens_checkout(store)
    token = await page.locator("[name=checkout]").first.get_attribute("value")
    await store.http.post(f"/checkout/{token}", data={"do": "add", "product_id": "pot"})
    may_answer = asyncio.Event()

    async def slowly(route):
        await may_answer.wait()
        await route.continue_()

    await page.route("**/*", slowly)
    await button(page, "One more Oat Cookies").click(click_count=4)
    await expect(page.locator(".stepper span").first).to_have_text("5")
    may_answer.set()
    await expect(page.locator("#lines .amount")).to_have_text(["$24.95", "$24.50"])

    remove = await button(page, "Remove Oat Cookies").bounding_box()
    spot = remove["x"] + remove["width"] / 2, remove["y"] + remove["height"] / 2
    await page.mouse.click(*spot)
    await expect(button(page, "Undo")).to_be_visible()
    await page.mouse.click(*spot)  # As late as a second click can be.
    await button(page, "Undo").dblclick()
    await expect(page.locator("#lines .amount")).to_have_text(["$24.50", "$24.95"])


async def test_neither_a_double_tap_nor_a_code_left_unapplied_pays(open_a_shop, page):
    store = await open_a_shop(listening=True)
    await page.set_viewport_size({"width": 390, "height": 844})
    await page.goto((await store.shopper().gets_a_quote()).checkout["continue_url"])
    screen, began = await page.context.new_cdp_session(page), time.time()

    async def taps(control, after):
        await control.scroll_into_view_if_needed()
        box = await control.bounding_box()
        spot = {"x": box["x"] + 60, "y": box["y"] + box["height"] / 2}
        for kind, points in (("touchStart", [spot]), ("touchEnd", [])):
            touch = {"type": kind, "touchPoints": points, "timestamp": began + after}
            await screen.send("Input.dispatchTouchEvent", touch)

    await button(page, "Change").click()
    await taps(button(page, "Save details"), after=0)
    await taps(button(page, "Pay $10.49"), after=0.5)  # It has taken Save's place.
    await page.get_by_label("Discount code").fill("TEN")
    await taps(button(page, "Pay $10.49"), after=5)
    await expect(button(page, "Pay $9.94")).to_be_visible()
    assert await store.orders() == []

    await taps(button(page, "Pay $9.94"), after=10)
    await expect(page.locator("h1")).to_have_text("Thank you for your order")


async def test_on_a_phone_pay_and_every_reason_come_into_view(open_a_shop, page):
    light = [{"to": ["US"], "rates": [{"id": "post", "title": "Post", "price": 5, "max_kg": 0.5}]}]
    store = await open_a_shop(listening=True, shipping=light)
    await store.imports(prices={"oat": "2366.27"})
    await page.set_viewport_size({"width": 390, "height": 844})
    await page.goto(store.url)
    await expect(page.locator("#toggle")).to_have_attribute("aria-expanded", "false")
    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Message", exact=True)).to_be_focused()
    await says(page, "add oat cookies")
    await button(page, "Check out").click()
    await fills_in_details(page)
    await button(page, "Back to chat").click()
    await says(page, "check out")
    await expect(page.get_by_role("log")).to_contain_text("ready to pay")
    await expect(button(page, "Pay $2,607.90")).to_be_in_viewport(ratio=1)
    assert await accessibility_faults(page) == []

    await page.set_viewport_size({"width": 844, "height": 390})
    await button(page, "Basket 1").click()
    await page.get_by_label("Discount code").fill("NOPE")
    await button(page, "Apply").click()
    basket = page.locator("#basket")
    await expect(basket.get_by_text("NOPE is not a valid code")).to_be_in_viewport(ratio=1)
    await button(page, "One more").click()
    await expect(basket.get_by_text("too heavy")).to_be_in_viewport(ratio=1)
    await button(page, "One fewer").click()
    await page.go_back()
    await expect(basket).to_be_hidden()
    await button(page, "Pay $2,607.90").dblclick()

    await expect(page.locator("#receipt")).to_be_in_viewport()
    assert len(await store.orders()) == 1


async def test_buyer_and_recipient_are_shown_and_edited_apart(store, ada):
    link = (await ada.gets_a_quote()).checkout["continue_url"]
    await submits(store, f"{link}?edit", "#save", **MIRA | GIFT)
    moved = MIRA | {"street_address": "9 Birch Way", "postal_code": "97202", "first_name": "Myra"}

    shown = await submits(store, f"{link}?edit", "#save", **moved)
    assert "Noor Haddad" in text_of(shown, "#known")
    assert "Myra Okafor" in text_of(shown, "#known")
    await submits(store, link, "#pay", credential="success_token")

    [order] = await store.orders()
    assert (order.buyer.name, order.recipient.name) == ("Myra Okafor", "Noor Haddad")
    assert order.delivery.address.street_address == "9 Birch Way"
    assert "Birch" not in str((await ada.adds("oat")).checkout)


async def test_without_scripts_a_new_country_brings_its_own_fields(open_a_shop):
    store = await open_a_shop(shipping=EVERYWHERE)
    link = (await store.shopper().gets_a_quote()).checkout["continue_url"]

    japan = await submits(store, f"{link}?edit", "#save", **MIRA | {"address_country": "JP"})
    assert "Tokyo – 東京都" in text_of(japan, "#address_region")
    assert "OR is not a valid" in text_of(japan, "#address_region-fault")

    hong_kong = await submits(store, f"{link}?edit", "#save", **MIRA | {"address_country": "HK"})
    assert "Kowloon – 九龍" in text_of(hong_kong, "#address_region")

    berlin = MIRA | {"address_country": "DE", "address_locality": "Berlin", "postal_code": "10115"}
    germany = await submits(store, link, "#save", **berlin)
    assert "12 Alder Lane 10115 Berlin Germany" in text_of(germany, "#known")


async def test_a_good_card_is_tried_when_the_decline_before_it_was_never_seen(store, ada):
    link = (await ada.gets_a_quote()).checkout["continue_url"]
    form = form_in(await store.http.get(link), "#pay")

    for card in ("fail_token", "success_token"):
        await store.http.post(link, data=form | {"credential": card})

    assert len(await store.orders()) == 1
