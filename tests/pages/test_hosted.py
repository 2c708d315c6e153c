"""The hosted checkout and the order page."""

import pytest
from playwright.async_api import expect
from pydantic import ValidationError

from server.settings import Settings
from store.approvals.model import Decision, Verdict
from tests.pages.browsing import (
    MARKUP,
    accessibility_faults,
    button,
    fills_in_details,
    form_in,
    submits,
    tabs_to,
    text_of,
)
from tests.support import stripe_fake
from tests.support.shops import PUBLIC

# Stands in for Stripe.js: the "card number" typed is the PaymentMethod id that it returns.
STRIPE_JS = """
window.Stripe = () => ({
  elements: () => ({ create() {
    const input = Object.assign(document.createElement("input"), { ariaLabel: "Card number" });
    return { input, mount: (slot) => slot.append(input), destroy: () => input.remove() };
  } }),
  createPaymentMethod: async ({ card }) => card.input.value
    ? { paymentMethod: { id: card.input.value } }
    : { error: { message: "Your card number is incomplete." } },
  handleNextAction: ({ clientSecret }) => window.passChallenge(clientSecret),
});
"""


async def stands_in_for_stripe_js(page):
    await page.route(
        "https://js.stripe.com/**",
        lambda r: r.fulfill(body=STRIPE_JS, content_type="text/javascript"),
    )


async def link_for(shopper):
    return (await shopper.gets_a_quote()).checkout["continue_url"]


async def test_a_conversation_is_finished_on_the_hosted_page(open_a_shop, page):
    store = await open_a_shop(listening=True)
    ada = store.shopper()
    await page.goto((await ada.adds("pot")).checkout["continue_url"])
    await page.get_by_label("Phone (optional)", exact=True).fill("555 0100")
    await button(page, "One more Iron Teapot").click()
    await expect(page.locator(".sums .subtotal")).to_contain_text("$49.00")
    assert await accessibility_faults(page) == []
    await fills_in_details(page)
    await page.get_by_label("Express").check()
    await expect(button(page, "Pay $68.90")).to_be_visible()

    in_chat = await ada.looks()
    assert (in_chat.items, in_chat.total) == ({"pot": 2}, 6890)
    assert in_chat.checkout["buyer"]["phone_number"] == "555 0100"

    await page.get_by_label("Declined card").check()
    await button(page, "Pay $68.90").click()
    await expect(page.get_by_role("alert")).to_have_text(
        "The card was declined. Nothing was charged."
    )
    assert await accessibility_faults(page) == []
    await tabs_to(page, "Declined card")
    await page.keyboard.press("ArrowUp")
    await tabs_to(page, "Pay $68.90")
    await page.keyboard.press("Enter")

    await expect(page.locator("h1")).to_have_text("Thank you for your order")
    assert page.url == (await ada.looks()).order["permalink_url"]


async def test_stripe_takes_the_card_and_the_banks_challenge(open_a_shop, page, stripe):
    store = await open_a_shop(listening=True, payment=stripe.settings)

    def pass_challenge(secret):
        assert secret in [intent["client_secret"] for intent in stripe.intents.values()]
        stripe.finish_challenge()

    await page.expose_function("passChallenge", pass_challenge)
    await stands_in_for_stripe_js(page)
    await page.goto(store.url)
    await button(page, "Add Oat Cookies").click()
    await button(page, "Check out").click()
    await fills_in_details(page)
    await page.get_by_role("link", name="Pay $10.49").click()

    for card, refusal in (("", "incomplete"), (stripe_fake.DECLINED, "declined")):
        await page.get_by_label("Card number").fill(card)
        await button(page, "Pay $10.49").click()
        await expect(page.get_by_role("alert")).to_contain_text(refusal)
    await page.get_by_label("Card number").fill(stripe_fake.CHALLENGED)
    await page.get_by_label("Express").check()
    await button(page, "Pay $20.49").click()

    await expect(page.locator("h1")).to_have_text("Thank you for your order")
    assert stripe.charged == [2049]
    await page.goto(store.url)
    await expect(page.locator("#receipt")).to_contain_text("is confirmed")


async def test_a_bank_check_that_cannot_start_or_fails_says_so(open_a_shop, page, stripe):
    store = await open_a_shop(listening=True, payment=stripe.settings)
    link = await link_for(store.shopper())
    await submits(store, link, "#pay", credential=stripe_fake.CHALLENGED)
    await page.expose_function("passChallenge", lambda _: stripe.finish_challenge(passed=False))
    await stands_in_for_stripe_js(page)
    await page.set_viewport_size({"width": 844, "height": 390})
    stripe.faults["retrieve"] = [429] * 50
    await page.goto(link)

    await button(page, "Confirm with your bank").click()
    await expect(page.get_by_text("could not be started")).to_be_focused()
    stripe.faults.clear()
    await button(page, "Confirm with your bank").click()

    await expect(page.get_by_text("The bank could not confirm")).to_be_in_viewport(ratio=1)
    assert stripe.charged == []


async def test_a_waiting_order_can_be_withdrawn_and_follows_the_decision(open_a_shop, page):
    store = await open_a_shop(listening=True, approval={"over": 5})
    await page.goto(await link_for(store.shopper()))
    await button(page, "Pay $10.49").click()
    await button(page, "Withdraw the order").click()
    await expect(page.locator("#pay-notices")).to_contain_text("The order was withdrawn")

    for verdict, shown in ((Verdict.CHANGES_REQUESTED, MARKUP), (Verdict.APPROVED, "Thank you")):
        await button(page, "Pay $10.49").click()
        await expect(page.locator("main")).to_contain_text("Waiting for the shop’s approval")
        [ticket] = await store.shop.approvals.pending()
        await store.shop.approvals.decide(ticket.reference, Decision(verdict, "sam", MARKUP))
        await expect(page.locator("main")).to_contain_text(shown)


@pytest.mark.parametrize("change", ["price", "address", "no fingerprint"])
async def test_the_page_pays_only_for_what_it_displayed(store, ada, change):
    link = await link_for(ada)
    form = form_in(await store.http.get(link), "#pay") | {"credential": "success_token"}
    if change == "price":
        await store.imports(prices={"oat": "9.00"})
    elif change == "address":
        await ada.gives_details(street_address="1 Other Road")
    else:
        del form["fingerprint"]

    for _ in range(2):
        assert "has changed" in text_of(await store.http.post(link, data=form), "#refusal")
    assert await store.orders() == []


async def test_sending_the_pay_form_twice_makes_one_order(store, ada):
    link = await link_for(ada)
    form = form_in(await store.http.get(link), "#pay") | {"credential": "success_token"}

    answers = [await store.http.post(link, data=form) for _ in range(2)]

    [order] = await store.orders()
    assert [answer.headers["location"] for answer in answers] == [f"/orders/{order.token}"] * 2


async def test_a_free_order_needs_no_card(open_a_shop, stripe):
    free = [{"title": "Gift", "percent": 100}]
    store = await open_a_shop(payment=stripe.settings, discounts=free)
    link = (await store.shopper().gets_a_quote("ebook")).checkout["continue_url"]

    assert "Thank you" in text_of(await submits(store, link, "#pay"))
    assert stripe.requests == []


@pytest.mark.parametrize(
    ("quantity", "reason"), [("-1", "whole number"), ("1.5", "whole number"), ("6", "only 5 left")]
)
async def test_a_bad_quantity_is_refused_with_the_reason(store, ada, quantity, reason):
    link = (await ada.adds("pot")).checkout["continue_url"]

    refused = await submits(store, link, "[name=quantity]", quantity=quantity)

    assert reason in text_of(refused, "#refusal")
    assert (await ada.looks()).items == {"pot": 1}


async def test_codes_come_and_go_and_a_wrong_one_says_so(store, ada):
    link = await link_for(ada)
    assert "-$0.50" in text_of(await submits(store, link, "#code", code="TEN"), ".sums")
    assert "NOPE" in text_of(await submits(store, link, "#code", code="NOPE"), ".notices")

    await submits(store, link, "[value=remove_code]", code="NOPE")

    assert (await ada.looks()).checkout["discounts"]["codes"] == ["TEN"]


async def test_links_that_are_keys_stay_private_and_details_stay_text(open_a_shop, caplog):
    caplog.set_level("INFO", "server")
    store = await open_a_shop(**PUBLIC)
    ada = store.shopper()
    await ada.adds("oat")
    link = (await ada.gives_details(first_name=MARKUP)).checkout["continue_url"]
    pages = [await store.http.get(link), await store.http.get(f"{link}?edit")]
    pages.append(await store.http.get((await ada.pays()).order["permalink_url"]))

    logged = str([vars(record) for record in caplog.records if record.name.startswith("server")])
    for page in pages:
        assert page.is_success
        assert "<b id=planted>" not in page.text
        assert page.headers["referrer-policy"] == "strict-origin"
        assert page.headers["cache-control"] == "no-store"
        assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
        assert page.url.path.split("/")[2] not in logged
    assert "http.route" in logged


async def test_unknown_and_expired_links_say_so(store, ada):
    link = await link_for(ada)
    for path in ("/checkout/nothing", "/checkout/%00/status", "/orders/nothing"):
        assert (await store.http.get(path)).status_code == 404

    await store.after(7 * 3600)

    assert "This checkout is closed" in text_of(await store.http.get(link))


async def test_a_shop_without_guests_says_so(open_a_shop):
    store = await open_a_shop(guests=False)
    assert "has no chat for guests" in text_of(await store.http.get("/"))


async def test_the_look_comes_from_settings(open_a_shop):
    look = {"color": "#ffe600", "logo": "https://shop.example/l.png", "suggestions": ["Any tea?"]}
    store = await open_a_shop(name="Tea Room", storefront=look)

    home = await store.http.get("/")

    assert (text_of(home, ".brand"), text_of(home, ".say")) == ("Tea Room", "Any tea?")
    assert look["logo"] in home.text
    assert "#ffe600; --on-brand: #000" in (await store.http.get("/static/theme.css")).text
    with pytest.raises(ValidationError, match="six hex digits"):
        Settings(storefront={"color": "red; } body { display: none"})


async def test_the_storefront_opens_with_todays_prices_and_products(store):
    before = await store.http.get("/")
    await store.imports(prices={"oat": "7.77"}, without=["pot"])

    after = await store.http.get("/")

    assert ("Iron Teapot" in before.text, "Iron Teapot" in after.text) == (True, False)
    assert "$7.77" in text_of(after, ".buy")
