import asyncio
import json
import logging
from uuid import uuid4

import pytest

from constants import UCP_PAYMENT_KEY
from server.logs import SafeFormatter
from store.db import audit
from store.errors import InvalidInput
from store.ids import digest, reference
from tests.support import refusals
from tests.support.shoppers import Refused, action, payment
from tests.support.stripe_fake import APPROVED, CHALLENGED, DECLINED, UNKNOWN_CARD
from tests.support.ucp import assert_valid

CARD = APPROVED, "stripe_card"


async def test_paying_charges_the_quote_once_and_takes_the_stock(store, ada, stripe):
    quote = await ada.gets_a_quote("pot", 2)

    receipts = await asyncio.gather(ada.pays(*CARD), ada.pays(*CARD))

    [order] = await store.orders()
    assert [receipt.order["id"] for receipt in receipts] == [order.id] * 2
    assert stripe.charged == [quote.total]
    assert await store.available("pot") == 3
    assert (await ada.looks()).order == receipts[0].order
    actions = [entry.action for entry in await store.shop.db.read(audit.trail, order.reference)]
    assert actions == ["payment_started", "payment_ordered", "payment_captured"]
    assert order.id not in str(stripe.requests)
    assert_valid("2026-08-25", "checkout", receipts[0].checkout)


async def test_nothing_reaches_the_provider_until_the_checkout_can_be_paid(store, ada, stripe):
    assert "basket is empty" in (await ada.pays(*CARD)).text
    await ada.adds("oat")
    assert "a shipping address" in (await ada.pays(*CARD)).text
    await ada.gives_details()

    assert "no payment came" in (await ada.presses("complete_checkout")).text
    assert "has a token" in (await ada.pays("", "stripe_card")).text
    assert "not offered. Use: stripe_card, google_pay" in (await ada.pays("success_token")).text
    assert (
        "must be a Stripe PaymentMethod id"
        in (await ada.pays("4242424242424242", "stripe_card")).text
    )
    with pytest.raises(Refused, match="can only come with complete_checkout"):
        await ada.sends(action("add_to_checkout", product_id="pot"), payment(*CARD)[1])
    await ada.presses("remove_from_checkout", product_id="oat")
    assert "basket is empty" in (await ada.pays(*CARD)).text
    assert (stripe.requests, await store.orders()) == ([], [])


async def test_a_double_click_cannot_pay_a_price_that_was_never_shown(store, ada, stripe):
    old = await ada.gets_a_quote("pot")
    await store.imports(prices={"pot": "29.00"})

    for refused in (await ada.pays(*CARD), await ada.pays(*CARD), await ada.looks()):
        assert (refused.status, refused.totals["subtotal"]) == ("incomplete", 2900)
        assert refused.codes == ["quote_changed"]
    new = await ada.presses("start_payment")
    assert "has changed" in (await ada.pays(*CARD, total=old.total)).text
    assert stripe.requests == []

    await ada.pays(*CARD, total=new.total)
    assert stripe.charged == [new.total]


async def test_a_window_pays_only_for_what_it_showed_even_at_the_same_total(store, ada, stripe):
    in_window_a = await ada.gets_a_quote("pot")
    in_window_b = await ada.gives_details(street_address="9 Birch Road")
    assert in_window_a.total == in_window_b.total

    refused = await ada.pays(*CARD, fingerprint=in_window_a.checkout["fingerprint"])
    assert (refused.codes, stripe.requests) == (["quote_changed"], [])

    assert (await ada.pays(*CARD, fingerprint=in_window_b.checkout["fingerprint"])).order
    await ada.adds("pot")
    again = await ada.pays(*CARD, fingerprint=in_window_b.checkout["fingerprint"])
    assert (again.codes, stripe.charged) == (["quote_changed"], [in_window_b.total])


async def test_an_old_completion_gives_the_old_receipt_and_leaves_the_new_basket(
    store, ada, stripe, open_a_shop
):
    message_id = str(uuid4())
    await ada.gets_a_quote()
    receipt = await ada.pays(*CARD, message_id=message_id)
    assert (await ada.adds("pot")).status == "ready_for_complete"
    restarted = (await open_a_shop(payment=stripe.settings)).shopper(context_id=ada.context_id)

    assert await restarted.pays(*CARD, message_id=message_id) == receipt
    with pytest.raises(Refused, match="already used for another message"):
        await restarted.pays("pm_other", "stripe_card", message_id=message_id)
    assert stripe.charged == [receipt.total]
    assert (await ada.looks()).items == {"pot": 1}


@pytest.mark.parametrize(
    ("card", "said"), [(DECLINED, "was declined"), (UNKNOWN_CARD, "cannot be used")]
)
async def test_a_decline_frees_the_stock_and_another_card_works(store, ada, stripe, card, said):
    quote = await ada.gets_a_quote("pot", 5)

    declined = await ada.pays(card, "stripe_card")

    assert said in declined.text
    assert (declined.status, declined.codes) == ("ready_for_complete", ["payment_failed"])
    assert await store.available("pot") == 5
    assert (await ada.pays(*CARD)).status == "completed"
    assert stripe.charged == [quote.total]


@pytest.mark.parametrize("token", ["tok_1", json.dumps({"id": "tok_1", "object": "token"})])
async def test_google_pay_tokens_are_accepted_wrapped_or_bare(ada, stripe, token):
    await ada.gets_a_quote()

    assert (await ada.pays(token, "google_pay")).status == "completed"
    assert stripe.requests[1][2]["payment_method_data[card][token]"] == "tok_1"


async def test_stripe_is_told_who_buys_and_where_it_goes(ada, stripe):
    await ada.gets_a_quote()

    await ada.pays("tok_1", "google_pay")

    assert stripe.requests[1][2].items() >= {
        ("receipt_email", "mira@example.com"),
        ("payment_method_data[billing_details][name]", "Mira Okafor"),
        ("shipping[name]", "Mira Okafor"),
        ("shipping[address][line1]", "12 Alder Lane"),
        ("shipping[address][country]", "US"),
    }


async def test_three_decimal_amounts_reach_stripe_in_tens(open_a_shop, stripe):
    store = await open_a_shop(payment=stripe.settings, currency="KWD")

    ada = store.shopper()
    await ada.gets_a_quote()
    receipt = await ada.pays(*CARD)

    # 4.990, tax of 0.499 and 5.000 for shipping make 10.489.
    assert stripe.charged == [receipt.total] == [10_480]
    assert [d["title"] for d in receipt.checkout["discounts"]["applied"]] == ["Rounding"]
    with refusals.refused(InvalidInput, match="multiple of KWD.?0.010"):
        await store.shop.orders.refund(receipt.order["label"], "sam", 1005, "form-1")


async def test_a_bank_challenge_sends_the_buyer_to_the_page_and_ends_in_one_order(
    store, ada, stripe
):
    await ada.gets_a_quote("pot")

    waiting = await ada.pays(CHALLENGED, "stripe_card")

    assert waiting.status == "requires_escalation"
    assert waiting.checkout["messages"][0]["severity"] == "requires_buyer_input"
    assert "/checkout/" in waiting.checkout["continue_url"]
    assert "checkout_locked" in (await ada.adds("oat")).codes
    assert await store.available("pot") == 4
    stripe.finish_challenge()
    await store.after(6)
    assert (await ada.looks()).status == "completed"
    assert stripe.charged == [waiting.total]
    assert "_secret_" not in await store.everything_stored()


@pytest.mark.parametrize("fails", [True, False])
async def test_a_failed_or_abandoned_challenge_is_canceled_and_frees_the_stock(
    store, ada, stripe, fails
):
    await ada.gets_a_quote("pot")
    await ada.pays(CHALLENGED, "stripe_card")

    if fails:
        stripe.finish_challenge(passed=False)
    await store.after(6 if fails else 16 * 60)

    assert "Nothing was charged" in (await ada.looks()).text
    assert [intent["status"] for intent in stripe.intents.values()] == ["canceled"]
    assert await store.available("pot") == 5


async def test_the_last_units_and_the_last_discount_uses_go_to_only_some(
    store, stripe, open_a_shop
):
    workers = [store, await open_a_shop(payment=stripe.settings)]
    racing = [workers[n % 2].shopper() for n in range(8)]
    saving = [workers[n % 2].shopper() for n in range(6)]
    for shopper in racing:
        await shopper.gets_a_quote("pot")
    for shopper in saving:
        await shopper.gets_a_quote("oat")
        await shopper.presses("update_checkout", discount_codes=["FIRST"])

    replies = await asyncio.gather(*(shopper.pays(*CARD) for shopper in racing + saving))

    assert sum(bool(reply.order) for reply in replies[:8]) == 5
    assert sum(bool(reply.order) for reply in replies[8:]) == 2
    assert len(stripe.charged) == 7
    assert await store.available("pot") == 0


async def test_a_free_order_asks_the_provider_for_nothing(open_a_shop, stripe):
    store = await open_a_shop(
        payment=stripe.settings, discounts=[{"title": "Gift", "percent": 100}]
    )
    ada = store.shopper()
    await ada.gets_a_quote("ebook")

    receipt = await ada.pays(*CARD)

    assert (receipt.status, receipt.total, stripe.requests) == ("completed", 0, [])


async def test_a_credential_is_in_no_reply_prompt_log_or_row(open_a_shop, stripe, model, caplog):
    store = await open_a_shop(model, payment=stripe.settings)
    ada, marker = store.shopper(), "MARKER_7f3a"
    caplog.set_level(logging.INFO)
    good, bad = (
        payment(f"pm_{marker}", "stripe_card"),
        payment(f"{UNKNOWN_CARD}{marker}", "stripe_card"),
    )
    await ada.gets_a_quote()
    model.will("You are welcome.")

    replies = [
        (await store.http.send(ada.request(method, {"message": message}))).text
        for method, message in [
            ("SendMessage", ada.message(*bad)),
            ("SendMessage", ada.message(*good, role=7.5)),
            ("message/send", {"parts": good}),
            ("SendMessage", ada.message({"text": json.dumps(bad[0]["data"] | bad[1]["data"])})),
            ("SendMessage", ada.message({"data": {"other": good[1]["data"][UCP_PAYMENT_KEY]}})),
            ("SendStreamingMessage", ada.message({"text": "buy it"}, *good)),
            ("SendMessage", ada.message({"text": "thanks"})),
        ]
    ]

    assert len(await store.orders()) == 1
    logs = "".join(map(SafeFormatter().format, caplog.records))
    assert marker not in "".join([*replies, *model.prompts, logs, await store.everything_stored()])
    for private in ("Alder Lane", "mira@example.com", ada.context_id):
        assert private not in logs


async def test_tool_calls_are_audited_without_their_arguments(store, ada):
    await ada.gets_a_quote()
    await ada.adds("cake")

    trail = await store.shop.db.read(audit.trail, reference(digest(ada.context_id)))

    assert [entry.detail for entry in trail] == [
        {"tool": "add_to_checkout", "error": None},
        {"tool": "update_customer_details", "error": None},
        {"tool": "add_to_checkout", "error": "out_of_stock"},
    ]
