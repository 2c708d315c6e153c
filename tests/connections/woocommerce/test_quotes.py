import asyncio
from urllib.parse import parse_qs, urlsplit

from language.staff.orders import trouble_words
from protocol.ucp.discovery import REST_PATH
from store.connections.offers import PAUSE_SECONDS
from store.connections.sync import POLL_SECONDS
from store.connections.woocommerce.client import STORE
from tests.connections.woocommerce.shopping import (
    BERLIN,
    VIENNA,
    console_page,
    gets_a_quote,
    options,
)
from tests.support.woocommerce.pricing import ZONES


async def test_tax_and_shipping_are_the_shops_and_wait_for_an_address(woo, pot, connect):
    ada = (await connect()).shopper()

    unplaced = await ada.adds(pot, 2)
    at_home = await ada.gives_details(**BERLIN | {"address_region": "Bavaria"})
    abroad = await ada.gives_details(**VIENNA)
    by_courier = await ada.presses("update_checkout", shipping_option=options(abroad)["Courier"])

    assert unplaced.totals == {"subtotal": 4900, "total": 4900}
    assert "tax)" not in unplaced.checkout["totals"][-1]["display_text"]
    assert at_home.totals == {"subtotal": 4900, "fulfillment": 490, "total": 5390}
    assert "€8.60 tax" in at_home.checkout["totals"][-1]["display_text"]
    assert list(options(at_home)) == ["DHL"]
    assert abroad.totals == {"subtotal": 4942, "fulfillment": 998, "total": 5940}
    assert by_courier.totals["fulfillment"] == 401


async def test_local_pickup_is_not_preselected_even_as_the_first_rate(pot, connect, monkeypatch):
    monkeypatch.setitem(ZONES, "DE", ZONES["DE"][::-1])
    quote = await gets_a_quote((await connect()).shopper(), pot)

    assert quote.totals["fulfillment"] == 490
    assert quote.checkout["fulfillment"]["available_methods"][0]["type"] == "pickup"


async def test_a_changed_basket_costs_two_calls_and_a_read_none(pot, connect, line):
    ada = (await connect()).shopper()

    await ada.adds(pot)
    assert line.calls == ["GET cart", "POST batch"]
    await ada.looks()
    await ada.presses("start_payment")
    await ada.presses("update_customer_details", first_name="Ada", email="ada@example.com")
    assert len(line.calls) == 2


async def test_what_woocommerce_silently_ignores_is_told(woo, pot, connect):
    print_id = await woo.lists("Signed Print", sold_individually=True)
    ten, alone = await woo.offers(10), await woo.offers(20, individual_use=True)
    ada = (await connect()).shopper()
    await gets_a_quote(ada, pot)

    two_prints = await ada.adds(print_id, 2)
    no_such_rate = await ada.presses("update_checkout", shipping_option="flat_rate:999")
    pushed_out = await ada.presses("update_checkout", discount_codes=[ten, alone])
    unserved = await ada.gives_details()

    assert ("at most 1" in two_prints.text, two_prints.items) == (True, {pot: 1})
    assert "no shipping option flat_rate:999" in no_such_rate.text
    assert "discount_code_combination_disallowed" in pushed_out.codes
    assert pushed_out.totals["items_discount"] == -490
    assert "address_undeliverable" in unserved.codes
    assert "fulfillment" not in unserved.totals


async def test_a_mistyped_code_is_explained_and_keeps_the_real_one(woo, pot, connect):
    code = await woo.offers(10)
    ada = (await connect()).shopper()
    await gets_a_quote(ada, pot, codes=[code.upper()])

    reply = await ada.presses("update_checkout", discount_codes=["nope"])

    assert 'Coupon "nope" cannot be applied because it does not exist.' in reply.text
    assert reply.totals["items_discount"] == -245


async def test_a_basket_longer_than_one_batch_is_priced_whole(woo, connect, line):
    teas = [await woo.lists(price="1.19") for _ in range(26)]
    store = await connect()
    lines = [{"item": {"id": tea}, "quantity": 1} for tea in teas]

    await asyncio.gather(*(store.shopper().adds(teas[0]) for _ in range(3)))
    assert line.calls == ["GET cart", "POST batch"]
    agent = {"UCP-Agent": f'profile="{store.url}/.well-known/ucp"'}
    created = await store.http.post(
        f"{REST_PATH}/checkout-sessions", json={"line_items": lines}, headers=agent
    )

    assert created.json()["totals"][-1]["amount"] == 26 * 119
    assert line.calls[2:] == ["GET cart", "POST batch", "POST batch"]


async def test_the_link_opens_the_shops_checkout_with_the_basket_as_it_is_now(woo, pot, connect):
    code, (_, small, _) = await woo.offers(10), await woo.lists_aprons()
    store = await connect()
    ada = store.shopper()
    first = await ada.adds(f"{small}:sky")
    await gets_a_quote(ada, pot, 2, [code])

    paying = await ada.pays()
    opened = await store.http.get(first.checkout["continue_url"])

    assert (first.status, paying.status, paying.order) == (*["requires_escalation"] * 2, None)
    assert first.checkout["messages"][0]["severity"] == "requires_buyer_input"
    assert first.checkout["ucp"]["payment_handlers"] == {}
    assert opened.headers["location"].startswith(f"{woo.url}/?page_id=")
    [token] = parse_qs(urlsplit(opened.headers["location"]).query)["session"]
    cart = (await woo.client.call("GET", f"{STORE}cart", headers={"Cart-Token": token})).body
    assert [(str(item["id"]), item["quantity"]) for item in cart["items"]] == [(small, 1), (pot, 2)]
    assert [coupon["code"] for coupon in cart["coupons"]] == [code]
    assert "No money moves" not in (await store.http.get("/")).text


async def test_an_order_made_there_is_found_and_followed_without_its_address(woo, pot, connect):
    store = await connect()
    ada = store.shopper()
    link = (await store.http.get((await ada.adds(pot)).checkout["continue_url"])).headers[
        "location"
    ]
    [reference] = parse_qs(urlsplit(link).query)["utm_content"]
    mark = [{"key": "_wc_order_attribution_utm_content", "value": reference}]
    address = {"first_name": "Payer", "address_1": "Secret Lane 1", "country": "DE"}

    await woo.sells(pot)  # To a stranger.
    theirs = await woo.sells(pot, 2, meta_data=mark, billing=address, set_paid=False)
    await store.after(POLL_SECONDS)
    assert await store.orders() == []

    await woo("PUT", f"orders/{theirs['id']}", set_paid=True)
    await woo.sells(pot, meta_data=mark)  # The same browser, later.
    await store.after(POLL_SECONDS)
    reply = await ada.looks()
    assert (reply.status, reply.items, reply.total) == ("completed", {pot: 2}, 4900)

    await woo("POST", f"orders/{theirs['id']}/refunds", amount="4", api_refund=False)
    await store.after(POLL_SECONDS)
    [order] = await store.orders()
    page = (await store.http.get(reply.order["permalink_url"])).text
    assert ("€4.00 refunded" in page, f"this order {theirs['number']}" in page) == (True, True)
    assert len((await woo("GET", f"orders/{order.outside_id}"))["refunds"]) == 1
    console = await console_page(store, f"/staff/orders/{order.reference}")
    assert ("Open it in WooCommerce" in console, 'name="do"' in console) == (True, False)
    assert "Secret Lane" not in await store.everything_stored()


async def test_a_shopper_is_never_sent_on_with_less_than_she_chose(woo, pot, connect):
    store = await connect()
    link = (await store.shopper().adds(pot, 2)).checkout["continue_url"]
    await woo.changes(pot, stock_quantity=1)

    back = (await store.http.get(link)).headers["location"]

    assert back.startswith("/checkout/")
    assert "not enough stock" in (await store.http.get(back)).text


async def test_whoever_paid_there_finds_the_order_by_its_number_and_their_email(woo, pot, connect):
    store = await connect()
    reply = await gets_a_quote(ada := store.shopper(), pot)
    link = (await store.http.get(reply.checkout["continue_url"])).headers["location"]
    [reference] = parse_qs(urlsplit(link).query)["utm_content"]
    mark = [{"key": "_wc_order_attribution_utm_content", "value": reference}]
    theirs = await woo.sells(pot, meta_data=mark, billing={"email": "Payer@example.com"})
    await store.after(POLL_SECONDS)
    [order], payer, number = await store.orders(), store.shopper(), f"#{theirs['number']}"

    guessed = await payer.presses("get_order", reference=number, email="other@example.com")
    found = await payer.presses("get_order", reference=number, email="payer@example.com")
    own = await ada.presses("get_order", reference=number)

    assert [order.reference in r.text for r in (guessed, found, own)] == [False, True, True]
    assert order.token not in str(found.data)
    assert order.buyer.email not in str(found.data)


async def test_while_the_shop_is_down_search_works_and_everyone_is_told(pot, connect, line):
    store = await connect()
    ada, bob = store.shopper(), store.shopper()
    link = (await ada.adds(pot)).checkout["continue_url"]
    line.is_down = True

    page = await store.http.get(link, follow_redirects=True)
    added = await bob.adds(pot, 2)
    assert "order system is not answering" in page.text
    assert (added.items, added.status, added.codes) == (
        {pot: 2},
        "incomplete",
        ["shop_unavailable"],
    )
    assert line.calls[2:] == ["GET cart"]
    assert (await bob.presses("search_shopping_catalog", query="teapot")).products
    for _ in range(3):
        await store.after(POLL_SECONDS)
    assert {trouble_words(trouble)[0] for trouble in await store.shop.staff.troubles()} == {
        "Prices and stock are not coming from your shop",
        "Your shop is not pricing baskets or taking orders",
    }

    line.is_down = False
    await store.after(POLL_SECONDS + PAUSE_SECONDS)
    assert (await bob.looks()).status == "requires_escalation"
    assert await store.shop.staff.troubles() == []
