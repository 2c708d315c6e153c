"""Changes and returns on the order's page, and staff's side of them in the console."""

import asyncio

import pytest

from store.importing import import_catalog
from tests.pages.browsing import MARKUP, form_in, submits, text_of
from tests.pages.staffing import banner, reads, refusal, signed_in
from tests.support import mail
from tests.support.aftersale import EVEN, now, orders


async def previews(store, order, **fields):
    return await store.http.post(f"/orders/{order.token}", data=fields)


async def confirms(store, order, preview):
    form = form_in(preview, "[name=fingerprint]")
    return await store.http.post(f"/orders/{order.token}", data=form, follow_redirects=True)


async def does(store, order, **fields):
    return await confirms(store, order, await previews(store, order, **fields))


async def works(store, order, step, **typed):
    path = f"/staff/orders/{order.reference}"
    return await submits(store, path, f"[name=do][value=return_{step}]", **typed)


async def test_an_order_is_changed_only_as_it_was_shown_and_only_once(store, ada):
    await store.imports(prices=EVEN)
    order = await orders(ada, store, "TEN", small=1, choc=3)

    preview = await previews(store, order, **{"do": "drop", "quantity.line_2": "1"})
    assert "Take 1 × Chocolate Cookies off" in text_of(preview)
    assert "$5.43 goes back the way you paid" in text_of(preview)
    link = await store.http.get(f"/orders/{order.token}", params=form_in(preview, "button"))
    assert text_of(link) == text_of(preview)
    assert await now(store, order) == order

    assert "Items taken off" in text_of(await confirms(store, order, preview))
    assert "has changed since it was shown" in refusal(await confirms(store, order, preview))
    await does(store, order, **{"do": "swap", "variant.line_1": "apron:large"})
    moved = await does(store, order, **{"do": "address", "address.street_address": "48 Alder Lane"})

    assert "48 Alder Lane" in text_of(moved)
    stock = [await store.available(item) for item in ("choc", "apron:small", "apron:large")]
    assert (stock, (await now(store, order)).refunded) == ([18, 4, 3], 543)
    packing = await reads(await signed_in(store), f"/staff/orders/{order.reference}")
    assert "Still to send 1 × Linen Apron (Large) 2 × Chocolate Cookies" in packing

    await does(store, order, do="cancel")
    stock = [await store.available(item) for item in ("choc", "apron:small", "apron:large")]
    assert (stock, (await now(store, order)).refunded) == ([20, 4, 4], order.quote.total)


async def test_a_swap_does_not_rename_what_was_taken_off_before_it(store, ada):
    await store.imports(prices=EVEN)
    order = await orders(ada, store, small=3)
    await does(store, order, **{"do": "drop", "quantity.line_1": "1"})
    swap = await previews(store, order, **{"do": "swap", "variant.line_1": "apron:large"})

    receipt, second_tab = [await confirms(store, order, swap) for _ in range(2)]

    assert refusal(second_tab) == "The order already has Linen Apron (Large)."
    console = await reads(await signed_in(store), f"/staff/orders/{order.reference}")
    for said in (text_of(receipt), (await ada.says("where is my order?")).text):
        assert "Taken off the order: 1 × Linen Apron (Small)." in said
    assert "since taken off: 1 × Linen Apron (Small)." in console
    assert "1 × Linen Apron (Large)" not in console + text_of(receipt)
    assert "Use the order's buttons" in (await ada.says("cancel that")).text


async def test_a_change_that_would_cost_something_else_is_refused_with_the_reason(store, ada):
    order = await orders(ada, store, small=1, pot=1)

    for fields, why in (
        ({"do": "drop", "quantity.line_2": "1"}, "the shipping or a discount would change"),
        ({"do": "drop", "quantity.line_2": "2"}, "Iron Teapot: choose from 1 to 1"),
        ({"do": "drop", "quantity.line_2": "-1"}, "must be a whole number"),
        ({"do": "drop", "quantity.line_9": "1"}, "not on this order"),
        ({"do": "drop"}, "Choose at least one item"),
        ({"do": "swap", "variant.line_1": "apron:large"}, "has another price"),
        ({"do": "swap", "variant.line_1": "knife"}, "one of its own variants"),
        ({"do": "address", "address.street_address": "12 Alder Lane"}, "already goes to"),
        ({"do": "address", "address.postal_code": "1"}, "postal code"),
        ({"do": "return", "quantity.line_1": "1", "reason": "Big"}, "not been shipped yet"),
    ):
        assert why in refusal(await previews(store, order, **fields))
    assert await now(store, order) == order


@pytest.mark.parametrize("why", ["time for changing", "has been shipped"])
async def test_a_cancel_that_was_shown_in_time_cannot_be_confirmed_too_late(store, ada, why):
    order = await orders(ada, store, pot=2)
    preview = await previews(store, order, do="cancel")
    if why == "has been shipped":
        await store.shop.orders.ship(order.reference, "sam", lines={"line_1": 1})
    else:
        await store.after(3600)

    page = await confirms(store, order, preview)

    assert why in refusal(page)
    assert "Cancel the order" not in text_of(page)
    assert await store.available("pot") == 3


async def test_returns_keep_to_the_merchants_window_and_exclusions(open_a_shop):
    store = await open_a_shop(orders={"return_days": 14, "no_returns": ["Restricted"]})
    order = await orders(store.shopper(), store, pot=1, knife=1, ebook=1)
    await store.shop.orders.ship(order.reference, "sam")

    async def refused(line, reason="Unwanted"):
        fields = {"do": "return", f"quantity.line_{line}": "1", "reason": reason}
        return refusal(await previews(store, order, **fields))

    assert "Chef Knife cannot be returned" in await refused(2)
    assert "Recipe Book cannot be returned" in await refused(3)
    assert "Say why" in await refused(1, " ")
    assert await refused(1) == ""
    await store.after(14 * 86400)
    assert "could be returned for 14 days" in await refused(1)


async def test_any_of_a_products_categories_can_rule_out_a_return(open_a_shop, tmp_path):
    store = await open_a_shop(orders={"no_returns": ["Clearance"]})
    file = tmp_path / "woo.csv"
    file.write_text(
        "ID,Type,SKU,Name,Published,Regular price,Categories\n"
        '1,simple,pot,Iron Teapot,1,24.50,"Kitchen > Tea, Offers > Clearance"\n'
    )
    await asyncio.to_thread(
        import_catalog, store.shop.db, file, currency="USD", may_retire=lambda *_: True
    )
    order = await orders(store.shopper(), store, pot=1)
    await store.shop.orders.ship(order.reference, "sam")

    fields = {"do": "return", "quantity.line_1": "1", "reason": "Unwanted"}
    assert "cannot be returned" in refusal(await previews(store, order, **fields))


async def test_staff_refund_what_came_back_and_restock_what_can_be_sold(store, ada):
    order = await orders(ada, store, "TEN", choc=3)
    await store.shop.orders.ship(order.reference, "sam")
    await store.shop.inventory.count("choc", 10, "sam", seen=17)
    fields = {"do": "return", "quantity.line_1": "3", "reason": MARKUP}
    await does(store, order, **fields)
    assert "already part of a return" in refusal(await previews(store, order, **fields))
    assert MARKUP in await reads(await signed_in(store), "/staff/inbox")
    await store.after()

    await works(store, order, "accepted", message="Send it to 1 Depot Road.")
    assert ["1 Depot Road" in mail.text(one) for one in await mail.arrives(store)] == [True]
    await works(store, order, "received", **{"fit.line_1": "1", "unfit.line_1": "1"})
    assert "at most the $10.86" in refusal(await works(store, order, "refunded", amount="10.87"))
    done = await works(store, order, "refunded", amount="10.86")

    assert "$10.86 is being refunded" in banner(done)
    assert await store.available("choc") == 11
    assert "Nobody is waiting" in await reads(store, "/staff/inbox")
    last = await previews(store, order, **fields | {"quantity.line_1": "1"})
    assert "refunds $5.44" in text_of(last)  # With $10.86, the line's $14.82 and $1.48 of tax.


async def test_an_exchange_moves_stock_and_no_money(store, ada):
    await store.imports(prices=EVEN)
    order = await orders(ada, store, small=2)
    await store.shop.orders.ship(order.reference, "sam")
    fields = {"quantity.line_1": "1", "variant.line_1": "apron:large", "reason": "Tight"}
    await does(store, order, do="exchange", **fields)
    await works(await signed_in(store), order, "declined", message="It was worn.")
    assert "It was worn." in text_of(await does(store, order, do="exchange", **fields))

    await works(store, order, "received", **{"fit.line_1": "1"})
    await store.shop.inventory.count("apron:large", 0, "sam", seen=4)
    assert "sold out" in refusal(await works(store, order, "exchanged"))
    await store.shop.inventory.count("apron:large", 2, "sam", seen=0)
    await works(store, order, "exchanged", carrier="UPS", number="1Z7")

    assert [await store.available(f"apron:{size}") for size in ("small", "large")] == [3, 1]
    assert (await now(store, order)).refunds == []
    assert "1 × Linen Apron (Large) UPS 1Z7" in await reads(store, f"/orders/{order.token}")


async def test_the_window_runs_from_delivery_and_a_broken_item_can_be_sent_again(store, ada):
    order = await orders(ada, store, pot=1)
    [parcel] = (await store.shop.orders.ship(order.reference, "sam")).fulfilments
    await store.after(10 * 86400)
    await store.shop.orders.mark_delivered(order.reference, "sam", parcel.id)
    await store.after(25 * 86400)

    fields = {"quantity.line_1": "1", "variant.line_1": "pot", "reason": "Cracked"}
    page = await does(store, order, do="exchange", **fields)

    assert "Exchange requested" in text_of(page)


async def test_a_message_from_the_order_page_is_answered_there_and_by_email(store, ada):
    order, sent = await orders(ada, store, pot=1), {"do": "write", "message": MARKUP}
    await store.after()
    for _ in range(2):
        await previews(store, order, **sent)
    [thread] = await store.shop.aftersale.inbox.listed(is_waiting=True)
    assert [message.text for message in thread.messages] == [MARKUP]
    await mail.arrives(store)

    path = f"/staff/inbox/{thread.id}"
    assert MARKUP in await reads(await signed_in(store), path)
    assert banner(await submits(store, path, "textarea", message="On Monday.")) == "Answered."

    [email] = await mail.arrives(store)
    assert (email["To"], "On Monday." in mail.text(email)) == ("mira@example.com", True)
    assert "On Monday." in await reads(store, f"/orders/{order.token}")
