"""The console under double clicks, stale tabs, an ended session and a printer."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.pages.browsing import PASSWORD, button, hires, start_up_link
from tests.pages.staffing import buys, places

pytestmark = pytest.mark.usefixtures("cheap_hashes")

PUT_AT = """(link, { x, y }) => {
  Object.assign(link.style, { position: "fixed", left: `${x}px`, top: `${y}px` });
  document.addEventListener("click", (e) => (window.wasFollowed = !e.defaultPrevented), true);
}"""


async def clicks_again_once_the_page_has_changed(page, control):
    """The worst double click: its second half lands on the page that its first half loaded."""
    await control.scroll_into_view_if_needed()
    box = await control.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    async with page.expect_navigation():
        await page.mouse.click(*spot)
    await page.mouse.click(*spot)


async def test_a_double_click_or_tap_decides_one_order_even_on_a_stale_page(open_a_shop, page):
    store = await open_a_shop(listening=True, approval={"over": 5})
    for _ in range(4):
        await buys(store)
    first, second, *rest = [ticket.reference for ticket in await store.shop.approvals.pending()]
    await page.goto(start_up_link(store))
    stale = await page.context.new_page()
    await stale.goto(f"{store.url}/staff/approvals")

    for tab, label, says in (
        (page, "Approve", f"Order {first}: approved. It is placed and paid."),
        (page, "Reject", f"Order {second}: rejected. The payment is released."),
        (stale, "Reject", f"Order {first} is already settled: approved."),
    ):
        if tab is page:
            await page.goto(f"{store.url}/staff/approvals")
        await clicks_again_once_the_page_has_changed(tab, button(tab, label).first)
        await expect(tab.locator("main")).to_contain_text(says)
        await expect(tab.locator("main button")).to_have_count(0)

    assert [ticket.reference for ticket in await store.shop.approvals.pending()] == rest

    # A finger's second tap is not counted as one.
    screen = await page.context.new_cdp_session(page)
    await screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    await page.clock.set_fixed_time(store.clock())  # However slow the machine, the taps are quick.
    await page.goto(f"{store.url}/staff/approvals")
    box = await button(page, "Approve").first.bounding_box()

    async def taps():
        for kind, points in (
            ("touchStart", [{"x": box["x"] + 9, "y": box["y"] + 9}]),
            ("touchEnd", []),
        ):
            await screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    async with page.expect_navigation():
        await taps()
    # On some screens, a link of the next page lies just there.
    await page.get_by_role("link", name="Back to the").evaluate(PUT_AT, box)
    await taps()

    await page.wait_for_function("window.wasFollowed !== undefined")
    assert await page.evaluate("wasFollowed") is False
    await expect(page.get_by_role("status")).to_contain_text("approved. It is placed and paid.")


async def test_an_order_is_acted_on_once_as_it_was_seen_and_prints_no_notes(open_a_shop, page):
    store = await open_a_shop(listening=True)
    path, _ = await places(store, items=("pot", "pot", "pot"))
    await page.goto(start_up_link(store))
    await page.goto(store.url + path)
    stale = await page.context.new_page()
    await stale.goto(store.url + path)

    await page.get_by_label("Iron Teapot").fill("1")
    await page.get_by_label("Carrier").fill("UPS")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("Give the tracking number")
    await page.get_by_label("Tracking number").fill("1Z1")
    await clicks_again_once_the_page_has_changed(page, button(page, "Mark as shipped"))
    await stale.get_by_label("Tracking number").fill("1Z2")
    await stale.keyboard.press("Enter")
    await expect(stale.get_by_role("alert")).to_contain_text("has changed")

    async def slowly(route):
        await asyncio.sleep(0.3)
        await route.continue_()

    await page.goto(store.url + path)
    await page.get_by_text("Refund", exact=True).click()
    await page.get_by_label("Reason").fill("Rude on the phone")
    await page.route("**/staff/orders/*", slowly, times=1)
    await button(page, "Refund this amount").dblclick(delay=50)
    await expect(page.get_by_role("status")).to_contain_text("refunded")

    [order] = await store.orders()
    assert [(p.lines, p.tracking.carrier) for p in order.fulfilments] == [({"line_1": 1}, "UPS")]
    assert len(order.refunds) == 1
    await expect(page.get_by_text("Rude on the phone")).to_be_visible()
    await page.emulate_media(media="print")
    printed = await page.locator("body").inner_text()
    assert ("Do not ship it" in printed, "Rude" in printed) == (True, False)


async def test_stock_counts_outlast_an_ended_session_and_overwrite_no_sale(open_a_shop, page):
    store = await open_a_shop(listening=True)
    await hires(store)
    await page.goto(start_up_link(store))
    await page.goto(f"{store.url}/staff/stock")
    for title, count in (("Iron Teapot", "8"), ("Chef Knife", "11"), ("Lemon Cake", "3")):
        await page.get_by_label(f"On hand: {title}").fill(count)
    await buys(store, items=("pot", "choc"))
    await page.context.clear_cookies()

    await button(page, "Save counts").click()
    await expect(page.get_by_role("alert")).to_contain_text("the form was not saved")
    await page.get_by_label("Name").fill("sam")
    await page.get_by_label("Password").fill(PASSWORD)
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("On hand: Chef Knife")).to_have_value("11")
    await button(page, "Save counts").click()
    await expect(page.get_by_role("alert")).to_contain_text("Iron Teapot changed")
    await expect(page.get_by_text("You typed 8")).to_be_visible()
    await button(page, "Save counts").click()
    await expect(page.get_by_role("alert")).to_contain_text("nothing to save")

    counts = [await store.available(sku) for sku in ("pot", "knife", "cake", "choc")]
    assert counts == [4, 11, 3, 19]
