"""What one guest can cost in card attempts, held stock and discount uses."""

import asyncio

from tests.payments.test_paying import CARD
from tests.support.stripe_fake import CHALLENGED, DECLINED


async def test_a_checkout_takes_five_declines_an_hour(store, ada, stripe):
    await ada.gets_a_quote()

    replies = [await ada.pays(DECLINED, "stripe_card") for _ in range(6)]

    assert (len(stripe.intents), "limit_exceeded" in replies[-1].codes) == (5, True)
    await store.after(3601)
    assert (await ada.pays(*CARD)).status == "completed"


async def test_new_checkouts_give_a_guest_no_more_tries(open_a_shop, stripe):
    store = await open_a_shop(
        payment=stripe.settings, public_url="https://shop.example", guest_failed_payments=2
    )
    for _ in range(2):
        buyer = store.shopper()
        await buyer.gets_a_quote()
        assert (await buyer.pays(*CARD)).order
    windows = [store.shopper() for _ in range(4)]
    for window in windows:
        await window.gets_a_quote()

    await asyncio.gather(*(window.pays(DECLINED, "stripe_card") for window in windows))

    assert len(stripe.intents) == 2 + 2


async def test_a_challenge_holds_stock_only_for_a_small_first_try(store, ada, stripe):
    await ada.gets_a_quote("choc", 20)
    await ada.pays(CHALLENGED, "stripe_card")
    assert await store.available("choc") == 20
    stripe.finish_challenge()
    await store.after(6)
    assert (len(stripe.charged), await store.available("choc")) == (1, 0)

    await ada.adds("pot", 5)
    for left in (0, 5):
        await ada.pays(CHALLENGED, "stripe_card")
        assert await store.available("pot") == left
        await store.after(16 * 60)
    assert await store.available("pot") == 5


async def test_a_challenge_uses_up_no_code_and_cannot_exceed_its_limit(store, ada, stripe):
    for shopper, card in [(ada, CHALLENGED), *((store.shopper(), CARD[0]) for _ in range(2))]:
        await shopper.gets_a_quote()
        await shopper.presses("update_checkout", discount_codes=["FIRST"])
        assert (await shopper.pays(card, "stripe_card")).totals["items_discount"] == -100

    stripe.finish_challenge()
    await store.after(6)

    assert "discount was used up" in (await ada.looks()).text
    assert (len(stripe.charged), stripe.held) == (2, [])


async def test_stock_that_runs_out_during_a_challenge_is_not_sold(store, ada, stripe):
    await ada.gets_a_quote("pot", 3)
    await ada.pays(CHALLENGED, "stripe_card")
    await store.imports(stock={"pot": 0})

    stripe.finish_challenge()
    await store.after(6)

    assert "sold out while the payment was waiting" in (await ada.looks()).text
    assert (await store.orders(), stripe.charged, stripe.held) == ([], [], [])
    assert (await store.shop.inventory.levels(["pot"]))["pot"].on_hand == 0
