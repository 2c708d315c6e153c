"""What staff do to an order, and what the shopper, the platform and the export then say."""

import csv
import io

import pytest

from tests.api.platforms import Platform
from tests.pages.browsing import MARKUP, form_in, submits, text_of
from tests.pages.staffing import (
    CARD,
    banner,
    holds_lapse,
    places,
    reads,
    refund_is_refused,
    refusal,
    signed_in,
)
from tests.support.shops import RATES
from tests.support.ucp import assert_valid

SHIP, TRACKING, DETAILS = "[value=ship]", "[value=tracking]", "[value=details]"
PAID, REFUND, CANCEL = "[value=paid]", "[value=refund]", "[value=cancel]"


@pytest.fixture
async def store(open_a_shop):
    return await signed_in(await open_a_shop())


@pytest.fixture
async def on_stripe(open_a_shop, stripe):
    return await signed_in(await open_a_shop(payment=stripe.settings))


async def exported(store):
    export = await store.http.get("/staff/orders.csv")
    return next(csv.DictReader(io.StringIO(export.content.decode("utf-8-sig"))))


async def document(store):
    [order] = await store.orders()
    platform = Platform(store.http, profile=f"{store.url}/.well-known/ucp")
    found = await platform.call("get_order", order.id)
    assert_valid("2026-08-25", "order", found)
    return found


async def test_part_of_an_order_is_shipped_and_its_tracking_corrected(store):
    path, link = await places(store, items=("pot", "pot", "oat"))
    name = path.rpartition("/")[2]

    async def ships(pots, cookies, **typed):
        lines = {"send.line_1": pots, "send.line_2": cookies}
        return await submits(store, path, SHIP, carrier="UPS", **lines, **typed)

    assert "Give the tracking number" in refusal(await ships("2", "1"))
    assert "at least one item" in refusal(await ships("0", "", number="1Z"))
    assert "Iron Teapot: at most 2" in refusal(await ships("3", "0", number="1Z"))
    assert banner(await ships("1", "0", number="WRONG")) == (
        f"Order {name} is partly shipped. Not sent: 1 × Iron Teapot, 1 × Oat Cookies."
    )
    fixed = await submits(store, path, TRACKING, carrier="DHL", number="RIGHT")

    assert banner(fixed) == f"Order {name}: the tracking is now DHL RIGHT."
    progress = await reads(store, link, ".timeline")
    assert "1 × Iron Teapot DHL RIGHT" in progress
    assert "WRONG" not in progress
    assert progress.endswith("Not shipped yet 1 × Iron Teapot, 1 × Oat Cookies")
    assert (await exported(store))["tracking_number"] == "RIGHT"
    found = await document(store)
    assert [(e["type"], e["tracking_number"]) for e in found["fulfillment"]["events"]] == [
        ("shipped", "WRONG"),
        ("tracking_corrected", "RIGHT"),
    ]
    assert found["line_items"][0]["quantity"]["fulfilled"] == 1
    assert banner(await ships("1", "1", untracked="on")) == f"Order {name} is shipped."


async def test_the_buyer_and_the_recipient_are_corrected_apart(store, tmp_path):
    path, link = await places(store)

    async def corrects(**parts):
        typed = {name.replace("__", "."): text for name, text in parts.items()}
        return await submits(store, path, DETAILS, **typed)

    await corrects(recipient__first_name="Noor", recipient__last_name=MARKUP)
    await corrects(address__street_address="9 Elm St", address__postal_code="97202")
    done = await corrects(buyer__email="right@example.com")
    await store.after()

    assert banner(done).endswith("corrected the email address.")
    assert "The street address was 12 Alder Lane." in text_of(done, ".history")
    assert f"Mira Okafor right@example.com Recipient Noor {MARKUP} 9 Elm" in text_of(
        done, ".people"
    )
    assert "9 Elm St" in await reads(store, link)
    row = await exported(store)
    assert (row["name"], row["recipient"]) == ("Mira Okafor", f"Noor {MARKUP}")
    destination = (await document(store))["fulfillment"]["expectations"][0]["destination"]
    assert (destination["first_name"], destination["postal_code"]) == ("Noor", "97202")
    assert "right@" in await reads(store, "/staff/orders?q=right@", "td")
    [mail] = tmp_path.rglob("*.eml")
    assert mail.read_text().startswith("To: right@example.com")


async def test_a_correction_cannot_change_the_price_or_a_parcel_that_has_gone(open_a_shop):
    rates = [*RATES["tax"]["rates"], {"place": "US-CA", "percent": 20}]
    store = await signed_in(await open_a_shop(tax={"home": "US", "rates": rates}))
    path, _ = await places(store)
    [before] = await store.orders()

    for typed, reason in (
        ({"address.address_region": "CA", "address.postal_code": "94105"}, "other shipping rates"),
        ({"address.postal_code": "1"}, "not a valid"),
        ({"buyer.email": "nobody"}, "not a valid email"),
        ({"recipient.first_name": "", "recipient.last_name": ""}, "name is needed"),
        ({"buyer.first_name": "Mira"}, "Nothing was changed"),
    ):
        assert reason in refusal(await submits(store, path, DETAILS, **typed))
    assert await store.orders() == [before]

    await submits(store, path, SHIP, number="1Z")
    late = await submits(store, path, DETAILS, **{"address.street_address": "9 Elm St"})
    assert "already shipped" in refusal(late)


async def test_nothing_is_done_from_a_page_that_no_longer_holds(store):
    path, _ = await places(store)
    stale = await store.http.get(path)
    await submits(store, path, REFUND, amount="5")
    [before] = await store.orders()

    for having in (SHIP, DETAILS, REFUND, CANCEL):
        form = form_in(stale, having) | {"number": "1Z", "amount": "5", "buyer.last_name": "X"}
        answer = await store.http.post(path, data=form)
        assert (answer.status_code, "has changed" in refusal(answer)) == (409, True)

    assert await store.orders() == [before]
    assert await reads(store, f"{path}?done=order_canceled", "[role=status]") == ""


async def test_a_cancellation_keeps_its_reason_and_says_what_went_back_on_the_shelf(store):
    path, link = await places(store, items=("pot", "choc", "choc"))
    await store.shop.inventory.count("pot", 9, "sam", seen=4)

    done = await submits(store, path, CANCEL, reason="Looks like fraud")

    assert "is canceled. Back in stock: 2. Not put back: 1," in banner(done)
    assert banner(done).endswith("$44.03 is being refunded.")
    assert "Canceled" in text_of(done, ".history li:has(p)")
    assert "staff:(local) Looks like fraud" in text_of(done, ".history")
    assert (await exported(store))["cancel_reason"] == "Looks like fraud"
    assert "fraud" not in await reads(store, link)


async def test_a_fully_refunded_order_is_not_offered_for_shipping_or_awaited(store):
    path, link = await places(store)
    await submits(store, path, REFUND, amount="31.95")
    assert (await reads(store, link, ".sums")).endswith("Refund under way -$31.95")
    await store.after()

    assert "Ship" not in (await reads(store, path, "summary")).split()
    assert "Do not ship it" in await reads(store, path, ".warning")
    assert "Not shipped yet" not in await reads(store, link)
    assert (await reads(store, link, ".sums")).endswith("Total $31.95 Refunded -$31.95")
    assert await reads(store, link, ".timeline b") == (
        "Order placed Paid Refund of $31.95 started $31.95 refunded"
    )


@pytest.mark.parametrize(("how", "through_stripe"), [({}, [500]), ({"paid_back": "on"}, [])])
async def test_a_refused_refund_is_owed_until_it_is_paid_and_no_longer(
    on_stripe, stripe, how, through_stripe
):
    store = on_stripe
    path, link = await places(store, *CARD)
    await refund_is_refused(store, stripe, path, 500)
    assert "Refund it again" in await reads(store, "/staff/attention")
    assert "$5.00 has not reached you" in await reads(store, link)
    assert "Refunded" not in await reads(store, link, ".sums")

    await submits(store, path, REFUND, amount="5", **how)
    await store.after()

    assert "All is well" in await reads(store, "/staff/attention")
    assert "Refund it again" not in await reads(store, path)
    assert "A later refund replaces it" in await reads(store, link)
    assert (await reads(store, link, ".sums")).endswith("Refunded -$5.00")
    assert [refund["amount"] for refund in stripe.refunds] == through_stripe


@pytest.mark.parametrize("fault", [500, "500 after"])
async def test_one_retry_gets_a_refund_past_a_stored_error_and_pays_it_once(
    on_stripe, stripe, fault
):
    store = on_stripe
    path, _ = await places(store, *CARD)
    stripe.faults["refund"] = [fault]
    await submits(store, path, REFUND, amount="5")
    await store.after()
    stripe.faults["list"] = [429] * 100
    for _ in range(2):
        await store.after(60)
    stripe.faults.clear()
    name = path.rpartition("/")[2]
    assert await reads(store, "/staff/attention", f"a[href='{path}'], td b, td.amount") == (
        f"{name} A refund has not gone through yet $5.00"
    )

    store.clock.skipped += 3600
    retried = await submits(store, "/staff/attention", "[value=retry]")
    await store.after()

    assert banner(retried) == f"Order {name}: this is being tried again."
    assert text_of(retried, "main button") == ""
    assert "is off the list" in await reads(store, retried.url)
    assert [refund["amount"] for refund in stripe.refunds] == [500]


async def test_an_order_paid_another_way_ships_and_is_never_refunded_by_the_provider(
    on_stripe, stripe
):
    store = on_stripe
    holds_lapse(stripe)
    await places(store, *CARD)
    [order] = await store.orders()
    path, link = f"/staff/orders/{order.reference}", f"/orders/{order.token}"

    assert "Say how" in refusal(await submits(store, path, PAID))
    paid = await submits(store, path, PAID, how="Bank transfer 77")

    assert "Ship" in text_of(paid, "summary").split()
    assert "All is well" in await reads(store, "/staff/attention")
    assert (await exported(store))["paid"] == "another way"
    assert [m["code"] for m in (await document(store))["messages"]] == [
        "paid_another_way",
        "test_order",
    ]
    shown = await reads(store, link)
    assert ("Paid another way" in shown, "nothing will be sent" in shown) == (True, False)

    assert "$31.95 is yours to pay back" in banner(await submits(store, path, CANCEL))
    await store.after()
    assert "A refund is yours to pay" in await reads(store, "/staff/attention")
    assert (await document(store))["adjustments"][0]["status"] == "pending"

    assert "$31.95 is refunded" in banner(await submits(store, path, "[value=paid_back]"))
    assert (await document(store))["adjustments"][0]["status"] == "completed"
    assert "All is well" in await reads(store, "/staff/attention")
    assert "refund" not in [operation for operation, *_ in stripe.requests]


async def test_an_order_is_not_paid_another_way_while_its_capture_is_still_tried(on_stripe, stripe):
    stripe.faults["capture"] = [429] * 100
    path, _ = await places(on_stripe, *CARD)

    await submits(on_stripe, path, DETAILS, do="paid", how="Cash")

    assert not (await on_stripe.orders())[0].is_paid
    assert "Do not ship it until it is" in await reads(on_stripe, path, ".warning")
