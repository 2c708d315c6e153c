"""Discounts on some goods, on sets, and once for each customer."""

import asyncio

import pytest
from pydantic import ValidationError

from language.errors import describe
from store.aftersale.errors import DropChangesPrice, OtherPrice
from store.importing import import_catalog
from store.pricing.model import customer_key
from store.settings.rates import Discount
from tests.store.test_receipts import quote
from tests.support.aftersale import EVEN, asks, now, orders
from tests.support.stripe_fake import APPROVED, CHALLENGED, DECLINED

TEA, MUG = {"price": 400, "tags": ("Tea",)}, {"price": 1000, "sku": "MUG"}
FREE = {"percent": 100}
ONCE = [{"title": "Welcome", "code": "HI", "amount": 1, "once_per_customer": True}]


@pytest.mark.parametrize(
    ("terms", "teas", "mugs", "outcome"),
    [
        ({"tags": ["tea"], "percent": 10}, 2, 1, [80, 0]),
        ({"products": ["MUG"], "amount": 50}, 2, 1, [0, 1000]),
        ({"tags": ["tea"], "buy": 2, "get": 1, **FREE}, 8, 1, [800, 0]),
        ({"buy": 1, "get": 1, "percent": 50}, 1, 3, [200, 500]),
        (
            {"tags": ["tea"], "buy": 1, "get": 1, "buy_from": {"products": ["v1"]}, **FREE},
            3,
            2,
            [800, 0],
        ),
        ({"buy": 1, "get": 1, "buy_from": {"tags": ["tea"]}, **FREE}, 1, 1, [0, 1000]),
        ({"tags": ["tea"], "buy": 2, "get": 1, **FREE}, 2, 5, "needs more of the items"),
        ({"tags": ["coffee"], "free_shipping": True}, 1, 1, "not for anything in this basket"),
        ({"tags": ["tea"], "percent": 10, "minimum": 5}, 1, 1, "needs $5.00 of the items"),
    ],
)
def test_each_line_carries_its_own_share_or_the_code_says_why_not(terms, teas, mugs, outcome):
    offer = {"title": "Offer", "code": "OFF", **terms}

    receipt = quote([(teas, TEA), (mugs, MUG)], {}, ["off"], discounts=[offer])

    if isinstance(outcome, str):
        assert outcome in describe(receipt.warnings[0])
        assert not receipt.discounts
    else:
        assert [line.discount for line in receipt.lines] == outcome
        assert receipt.total == teas * 400 + mugs * 1000 - sum(outcome)


@pytest.mark.parametrize("terms", [{"buy": 2}, {"get": 1}, {"buy_from": {}}, {"tags": []}])
def test_half_an_offer_is_refused(terms):
    with pytest.raises(ValidationError):
        Discount(title="Offer", percent=10, **terms)


async def test_a_category_holds_those_under_it(open_a_shop, tmp_path):
    store = await open_a_shop(discounts=[{"title": "Tea", "categories": ["TEA"], "percent": 50}])
    file = tmp_path / "teas.csv"
    file.write_text("sku,name,price,category\ng,Sencha,4,Drinks > Tea > Green\np,Pot,20,Teapots\n")
    await asyncio.to_thread(
        import_catalog, store.shop.db, file, currency="USD", may_retire=lambda *_: True
    )
    ada = store.shopper()
    await ada.adds("g")

    assert (await ada.adds("p")).totals["items_discount"] == -200


async def test_what_earned_a_discount_cannot_be_dropped_or_swapped_away(open_a_shop):
    gift = {"products": ["oat"], "buy": 1, "get": 1, "buy_from": {"products": ["apron:small"]}}
    store = await open_a_shop(discounts=[{"title": "Gift", **gift, **FREE}])
    await store.imports(prices=EVEN)
    order = await orders(store.shopper(), store, small=1, oat=1, choc=1)

    with pytest.raises(DropChangesPrice):
        await asks(store, order, "drop", {"line_1": 1})
    with pytest.raises(OtherPrice):
        await asks(store, order, "swap", {"line_1": 1}, variants={"line_1": "apron:large"})
    await asks(store, order, "drop", {"line_3": 1})

    assert [refund.amount for refund in (await now(store, order)).refunds] == [549 + 55]


async def test_a_customer_gets_it_once_however_their_checkouts_race(open_a_shop, stripe):
    store = await open_a_shop(payment=stripe.settings, discounts=ONCE)
    emails = ("mira@example.com", "Mira+2@Example.com", "mira@example.com", "bo@example.com")
    failing, *racing = shoppers = [store.shopper() for _ in emails]
    for shopper, email in zip(shoppers, emails, strict=True):
        await shopper.adds("ebook")
        await shopper.presses("update_checkout", discount_codes=["HI"])
        await shopper.gives_details(email=email)

    await failing.pays(DECLINED, "stripe_card")
    replies = await asyncio.gather(*(one.pays(APPROVED, "stripe_card") for one in racing))

    assert sorted(bool(reply.order) for reply in replies[:2]) == [False, True]
    assert replies[2].order
    assert len(stripe.charged) == 2
    again = await failing.looks()
    assert (again.total, "you have used it" in again.text) == (990, True)


async def test_canceling_the_order_gives_the_customer_their_use_back(open_a_shop):
    store = await open_a_shop(discounts=ONCE)
    await asks(store, await orders(store.shopper(), store, "HI", oat=1), "cancel")

    assert (await orders(store.shopper(), store, "HI", oat=1)).quote.items_discount == 100


async def test_a_payment_that_waits_for_the_bank_cannot_use_it_a_second_time(open_a_shop, stripe):
    store = await open_a_shop(payment=stripe.settings, discounts=ONCE)
    slow, quick = store.shopper(), store.shopper()
    for shopper in (slow, quick):
        await shopper.gets_a_quote("ebook")
        await shopper.presses("update_checkout", discount_codes=["HI"])
    await slow.pays(CHALLENGED, "stripe_card")
    [waiting] = stripe.intents.values()

    assert (await quick.pays(APPROVED, "stripe_card")).order
    waiting["status"] = "requires_capture"
    await store.after(120)
    await store.after(120)

    assert (waiting["status"], len(stripe.charged)) == ("canceled", 1)


async def test_erasing_a_customer_forgets_their_use(open_a_shop):
    store = await open_a_shop(discounts=ONCE)
    await orders(store.shopper(), store, "HI", ebook=1)
    assert customer_key("mira@example.com") in await store.everything_stored()

    await store.shop.customers.erase("mira@example.com", "sam")

    assert customer_key("mira@example.com") not in await store.everything_stored()
