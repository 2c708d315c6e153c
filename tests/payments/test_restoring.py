"""The provider remembers what a restored database does not."""

import pytest

from store.approvals.model import Decision, Verdict
from tests.approvals.test_approvals import submits
from tests.payments.test_paying import CARD
from tests.support.backups import back_up, restore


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
