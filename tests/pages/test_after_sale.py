"""From a new chat to a refund, and to a person and back, in a browser."""

import re

from playwright.async_api import expect

from tests.pages.browsing import accessibility_faults, button, says, start_up_link
from tests.support import mail
from tests.support.aftersale import now, orders


async def staff_tab(page, store):
    tab = await page.context.new_page()
    await tab.goto(start_up_link(store))
    await tab.get_by_role("link", name="Inbox 1").click()
    return tab


async def test_where_is_my_order_leads_through_a_return_to_its_refund(open_a_shop, page):
    store = await open_a_shop(listening=True)
    order = await orders(store.shopper(), store, "TEN", pot=2)
    await store.shop.orders.ship(order.reference, "sam", "UPS", "1Z99")
    await page.goto(store.url)

    await says(page, "Where is my order?")
    await page.get_by_label("Order reference").fill(order.reference.lower())
    await page.get_by_label("Email address of the order").fill("mira@example.com")
    await button(page, "Find my order").click()
    await expect(page.get_by_role("log")).to_contain_text("Tracking: UPS 1Z99")
    assert order.token not in await page.content()
    await button(page, "Email me the link").click()
    await expect(page.get_by_role("log")).to_contain_text("sending to the order's email address")
    await page.goto(await emailed_link(page))

    await page.get_by_text("Return items").click()
    await page.locator("#return").get_by_label("Iron Teapot").fill("1")
    await page.locator("#return").get_by_label("Reason").fill("One is enough")
    assert await accessibility_faults(page) == []
    await button(page, "See what will happen").click()
    await expect(page.locator("main")).to_contain_text("refunds $24.25")
    await button(page, "Send this request").click()
    await expect(page.locator("main")).to_contain_text("Return requested")

    staff = await staff_tab(page, store)
    await staff.get_by_role("link", name=order.reference).click()
    await staff.get_by_label("Where and how to send it").fill("Post it to 1 Depot Road.")
    await button(staff, "Accept").click()
    await staff.get_by_text("Receive the return").click()
    await button(staff, "Mark as received").click()
    await staff.get_by_text("Refund the return").click()
    await button(staff, "Refund these items").click()
    await expect(staff.get_by_role("status")).to_contain_text("$24.25")

    await until(page, lambda one: "$24.25 refunded" in one["Subject"])
    await page.reload()
    await expect(page.locator("main")).to_contain_text("$24.25 refunded")
    assert ((await now(store, order)).refunded, await store.available("pot")) == (2425, 4)


async def until(page, is_awaited):
    """The first such email. The shop runs its own jobs."""
    for _ in range(200):
        if found := next(filter(is_awaited, mail.written()), None):
            return found
        await page.wait_for_timeout(100)
    raise AssertionError("The email never came.")


async def emailed_link(page):
    letter = await until(page, lambda one: "The link to your order" in one["Subject"])
    return re.search(r"http\S+/orders/\S+", mail.text(letter))[0]


async def test_a_shopper_is_handed_to_staff_and_back_and_cancels_by_button(open_a_shop, page):
    store = await open_a_shop(listening=True)
    await page.goto(store.url)
    log = page.get_by_role("log")

    await button(page, "Talk to a person").click()
    await page.get_by_label("Your message to the shop's staff").fill("Can you engrave a teapot?")
    await page.get_by_label("Email address for the answer").fill("ada@example.com")
    await button(page, "Send to the shop").click()
    await expect(log).to_contain_text("Your message is with the shop's staff")
    staff = await staff_tab(page, store)
    await staff.get_by_role("link", name="ada@example.com").click()
    await expect(staff.locator("#answer")).to_contain_text("Can you engrave a teapot?")
    await staff.get_by_label("Your answer").fill("Sorry, <b>we cannot</b>.")
    await button(staff, "Send the answer").click()

    await expect(log).to_contain_text("Sorry, <b>we cannot</b>.")
    assert await accessibility_faults(page) == []
    [thread] = await store.shop.aftersale.inbox.listed(is_waiting=False)
    assert thread.unread == []

    order = await orders(store.shopper(context_id=await conversation_of(page)), store, pot=1)
    await says(page, "cancel my order")
    await expect(log).to_contain_text("Nothing was changed. Use the order's buttons")
    await button(page, "Cancel the order").click()
    await expect(log).to_contain_text("$31.95 goes back the way you paid")
    assert await now(store, order) == order
    await button(page, "Yes, cancel the order").dblclick()
    await expect(log).to_contain_text("This order was canceled")
    await expect(button(page, "Yes, cancel the order")).to_have_count(0)
    assert (await now(store, order)).refunded == 3195


async def conversation_of(page):
    return await page.evaluate("import('/static/memory.js').then((m) => m.conversationId())")
