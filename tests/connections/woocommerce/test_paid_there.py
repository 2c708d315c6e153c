"""After a shopper has paid at WooCommerce's own checkout."""

from urllib.parse import parse_qs, urlsplit

from constants import ORDERS_KEY
from store.connections.sync import POLL_SECONDS

PAYER = "payer@example.com"


async def hand_over(store, shopper, product_id):
    """What an order at the shop's checkout then carries."""
    opened = await store.http.get((await shopper.adds(product_id)).checkout["continue_url"])
    [reference] = parse_qs(urlsplit(opened.headers["location"]).query)["utm_content"]
    mark = {"key": "_wc_order_attribution_utm_content", "value": reference}
    return {"meta_data": [mark], "billing": {"email": PAYER}}


async def test_while_the_shop_is_down_an_order_is_not_denied_or_given_away(woo, pot, connect, line):
    store = await connect()
    theirs = await woo.sells(pot, **await hand_over(store, store.shopper(), pot))
    await store.after(POLL_SECONDS)
    payer, line.is_down = store.shopper(), True

    real = await payer.presses("get_order", reference=str(theirs["number"]), email=PAYER)
    unknown = await payer.presses("get_order", reference="987654", email=PAYER)

    assert "may not be answering" in real.text
    assert (real.text, real.data) == (unknown.text, unknown.data)


async def test_the_payer_is_told_where_to_change_the_order(woo, pot, connect):
    store = await connect()
    theirs = await woo.sells(pot, **await hand_over(store, store.shopper(), pot))
    await store.after(POLL_SECONDS)
    payer = store.shopper()

    found = await payer.presses("get_order", reference=str(theirs["number"]), email=PAYER)
    [card] = found.data[ORDERS_KEY]
    asked = await payer.presses("cancel_order", reference=card["reference"])

    assert "through its website, or ask for a person" in card["how_to_change"]
    assert card["how_to_change"] in asked.text


async def test_a_bank_transfer_is_awaited_until_the_shop_has_it(woo, pot, connect):
    store = await connect()
    carried = await hand_over(store, ada := store.shopper(), pot)
    theirs = await woo.sells(pot, set_paid=False, status="on-hold", **carried)
    await store.after(POLL_SECONDS)
    assert "awaits payment" in (await ada.presses("get_order")).text

    await woo("PUT", f"orders/{theirs['id']}", status="processing")
    await store.after(POLL_SECONDS)
    assert "is confirmed" in (await ada.presses("get_order")).text


async def test_the_receipt_names_an_any_choice_and_no_other_meta_data(woo, connect):
    apron, small, _ = await woo.lists_aprons()
    colour = (await woo("GET", f"products/{apron}"))["attributes"][1]["slug"]
    store = await connect()
    carried = await hand_over(store, ada := store.shopper(), f"{small}:sky")
    meta = [
        {"key": colour, "value": "sky", "display_value": "Sky Blue"},
        {"key": "Gift message", "value": "For Grace"},
    ]
    lines = [{"product_id": int(small), "quantity": 1, "meta_data": meta}]
    await woo("POST", "orders", line_items=lines, set_paid=True, **carried)
    await store.after(POLL_SECONDS)

    page = (await store.http.get((await ada.looks()).order["permalink_url"])).text
    assert ("Sky Blue" in page, "For Grace" in page) == (True, False)
