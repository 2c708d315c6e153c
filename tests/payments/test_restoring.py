"""The provider remembers what a restored database does not."""

import pytest

from store.approvals.model import Decision, Verdict
from tests.approvals.test_approvals import submits
from tests.payments.test_paying import CARD
from tests.support.backups import back_up, restore
from tests.support.stripe_fake import DECLINED


async def to_check(store):
    troubles = await store.shop.staff.troubles()
    return [(trouble.about, trouble.can_be_dismissed) for trouble in troubles]


async def test_an_order_approved_after_the_backup_is_not_refunded(open_a_shop, stripe):
    store = await open_a_shop(payment=stripe.settings, approval={"over": 1})
    ada = store.shopper()
    await submits(ada, "knife", 10)
    [ticket], backup = await store.shop.approvals.pending(), back_up(store.shop.db)
    await store.shop.approvals.decide(ticket.reference, Decision(Verdict.APPROVED, "sam"))

    restore(store.shop.db, backup)
    await store.after(2 * 86400)

    now = await ada.looks()
    assert (now.order["label"], "Nothing was charged" in now.text) == (ticket.reference, False)
    assert (stripe.refunds, await store.available("knife")) == ([], 0)
    assert await to_check(store) == [(ticket.reference, True)]


@pytest.mark.parametrize("card", [CARD[0], "pm_card_mastercard"])
async def test_a_checkout_paid_after_the_backup_is_not_charged_again(store, ada, stripe, card):
    await ada.gets_a_quote("pot")
    backup = back_up(store.shop.db)
    first = await ada.pays(*CARD)

    restore(store.shop.db, backup)
    second = await ada.pays(card, "stripe_card")

    assert (second.order["id"], stripe.charged) == (first.order["id"], [first.total])
    assert await to_check(store) == [(first.order["label"], True)]


async def test_nor_is_it_charged_again_at_another_total(store, ada, stripe):
    await ada.gets_a_quote("pot")
    backup = back_up(store.shop.db)
    first = await ada.pays(*CARD)

    restore(store.shop.db, backup)
    await ada.adds("oat")
    second = await ada.pays(*CARD)

    assert (second.status, stripe.charged) == ("canceled", [first.total])
    assert "may have been paid already" in second.text
    assert "Nothing was charged" not in second.text
    assert await to_check(store) == [(first.order["label"], True)]


async def restarted(open_a_shop, stripe, ada):
    store = await open_a_shop(payment=stripe.settings)
    return store, store.shopper(context_id=ada.context_id)


@pytest.mark.parametrize("first_try", ["paid", "declined", "never arrived"])
async def test_nor_when_stripe_has_no_use_for_the_key(open_a_shop, store, ada, stripe, first_try):
    await ada.gets_a_quote("pot")
    backup = back_up(store.shop.db)
    if first_try != "paid":
        stripe.faults["create"] = ["down"] * 3 * (first_try == "never arrived")
        await ada.pays(DECLINED, "stripe_card")
    paid = await ada.pays(*CARD)
    stripe.saved.clear()

    restore(store.shop.db, backup)
    store, ada = await restarted(open_a_shop, stripe, ada)
    again = await ada.pays(*CARD)

    assert stripe.charged == [paid.total]
    assert again.status == ("completed" if first_try == "paid" else "canceled")
    [trouble] = await store.shop.staff.troubles()
    assert paid.order["label"] in trouble.about + trouble.error


async def test_only_a_checkout_from_before_a_restart_waits_for_a_search(open_a_shop, ada, stripe):
    await ada.gets_a_quote("pot")
    store, ada = await restarted(open_a_shop, stripe, ada)
    stripe.faults["search"] = [500] * 9
    bo = store.shopper()
    await bo.gets_a_quote()

    assert (await bo.pays(*CARD)).order
    assert not (await ada.pays(*CARD)).order
    stripe.faults["search"], stripe.can_search = [], False
    assert (await ada.pays(*CARD)).order
