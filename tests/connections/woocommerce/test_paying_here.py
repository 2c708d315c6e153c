import pytest

from store.approvals.model import Decision, Verdict
from store.connections.orders.following import SOONEST_SECONDS
from store.connections.orders.opening import SWEEP_SECONDS
from store.connections.orders.writing import SETTLING_SECONDS
from store.connections.sync import POLL_SECONDS
from store.orders.errors import ManagedThere
from store.orders.model import OrderStatus
from tests.connections.woocommerce.shopping import VIENNA, console_page, gets_a_quote, options
from tests.support.mail import arrives
from tests.support.shoppers import payment
from tests.support.stripe_fake import APPROVED, DECLINED


@pytest.fixture
def selling(connect, stripe, monkeypatch):
    monkeypatch.setattr("store.connections.woocommerce.writer.LOOK_AGAIN_SECONDS", (0,))
    return lambda **settings: connect("here", payment=stripe.settings, **settings)


async def pays(store, shopper, card=APPROVED):
    return await shopper.pays(card, store.shop.provider.handlers[0].id)


async def buys(store, product_id, quantity=1):
    ada = store.shopper()
    await gets_a_quote(ada, product_id, quantity)
    await pays(store, ada)
    await store.after()
    return ada, (await store.orders())[-1]


async def statuses(woo, product_id):
    return [order["status"] for order in await woo.orders_of(product_id)]


async def refunds_there(woo, order):
    return sorted(r["total"] for r in (await woo("GET", f"orders/{order.outside_id}"))["refunds"])


def refunded(stripe):
    return sorted(refund["amount"] for refund in stripe.refunds)


async def settles(store):
    for _ in range(3):
        await store.after(SETTLING_SECONDS)
    assert await store.shop.staff.troubles() == []


async def test_the_order_lands_there_once_paid_and_as_it_was_shown(woo, selling, stripe, tmp_path):
    code, (apron, small, _) = await woo.offers(10), await woo.lists_aprons(stock=5)
    store = await selling()
    ada = store.shopper()
    abroad = await gets_a_quote(ada, f"{small}:sky", 2, [code], VIENNA)
    quote = await ada.presses("update_checkout", shipping_option=options(abroad)["Courier"])

    receipts = [await pays(store, ada), await pays(store, ada)]
    await settles(store)

    [theirs] = await woo.orders_of(apron)
    assert [receipt.status for receipt in receipts] == ["completed"] * 2
    assert stripe.charged == [quote.total] == [round(float(theirs["total"]) * 100)]
    assert (theirs["status"], [theirs["transaction_id"]]) == ("processing", list(stripe.intents))
    meta = {entry["key"]: entry["value"] for entry in theirs["line_items"][0]["meta_data"]}
    assert "sky" in meta.values()
    assert meta["_shopkeeper_line"] == ["line_1"]  # The admin shows no lists.
    assert (theirs["billing"]["email"], theirs["shipping"]["city"]) == ("mira@example.com", "Wien")
    assert (await woo.stock_of(apron), await store.available(f"{small}:red")) == (3, 3)
    assert list(tmp_path.rglob("*.eml")) == []


async def test_a_cent_that_the_order_rounds_differently_is_put_right(
    woo, fake, pot, selling, stripe
):
    fake.records.order_rounding = 1
    store, code = await selling(), await woo.offers(15)
    ada = store.shopper()
    quote = await gets_a_quote(ada, pot, 3, [code], VIENNA)

    await pays(store, ada)

    [theirs] = await woo.orders_of(pot)
    assert stripe.charged == [quote.total] == [round(float(theirs["total"]) * 100)]


async def test_a_test_order_stays_here_unless_asked_for(woo, pot, selling):
    store = await selling(test_orders=False)

    _, order = await buys(store, pot)

    assert (order.is_paid, await woo.orders_of(pot), await woo.stock_of(pot)) == (True, [], 5)


async def test_a_decline_frees_a_single_use_coupon_for_the_next_card(woo, pot, selling, stripe):
    code = await woo.offers(10, usage_limit=1)
    store = await selling()
    ada = store.shopper()
    quote = await gets_a_quote(ada, pot, codes=[code])

    await pays(store, ada, DECLINED)
    await pays(store, ada)
    await store.after()

    assert (await statuses(woo, pot), stripe.charged) == (
        ["cancelled", "processing"],
        [quote.total],
    )


async def test_a_free_order_is_placed_too(woo, selling, stripe):
    book, code = await woo.lists(virtual=True), await woo.offers(100)
    store = await selling()
    ada = store.shopper()
    await gets_a_quote(ada, book, codes=[code])

    await pays(store, ada)
    await store.after()

    assert (await statuses(woo, book), stripe.intents) == (["processing"], {})


async def test_a_price_changed_there_is_requoted_and_never_charged(woo, pot, selling, stripe):
    store = await selling()
    ada = store.shopper()
    await gets_a_quote(ada, pot)
    await woo.changes(pot, regular_price="30")

    refused = await pays(store, ada)
    assert (refused.order, refused.total, stripe.intents) == (None, 3490, {})
    assert "price or stock has changed since it was shown. Nothing was charged." in refused.text
    assert await statuses(woo, pot) == ["cancelled"]

    await pays(store, ada)
    assert stripe.charged == []
    await ada.presses("start_payment")
    await pays(store, ada)
    assert stripe.charged == [3490]


async def test_what_only_an_order_refuses_goes_to_the_shops_checkout(woo, pot, selling, stripe):
    code = await woo.offers(10, usage_limit_per_user=1)
    await woo.sells(pot, coupon_lines=[{"code": code}], billing={"email": "mira@example.com"})
    store = await selling()
    ada = store.shopper()
    await gets_a_quote(ada, pot, codes=[code])

    reply = await pays(store, ada)

    assert (reply.status, stripe.intents) == ("requires_escalation", {})
    assert "Usage limit" in reply.text


async def test_the_last_one_sold_there_meanwhile_is_not_charged(woo, pot, selling, stripe, line):
    store = await selling()
    ada = store.shopper()
    await gets_a_quote(ada, pot, 2)
    line.before["POST orders"] = lambda: woo.sells(pot, 4)

    reply = await pays(store, ada)

    assert "sold out" in reply.text
    assert (stripe.charged, stripe.held, await store.orders()) == ([], [], [])
    assert (await statuses(woo, pot), await woo.stock_of(pot)) == (["processing", "cancelled"], 1)


@pytest.mark.parametrize(
    "lost",
    [["GET orders"], ["POST orders"], ["GET orders/N"], ["POST batch"], ["PUT orders/N"]],
    ids=str,
)
async def test_a_lost_reply_leaves_one_paid_order_for_one_charge(
    woo, pot, selling, stripe, line, lost
):
    store = await selling()
    ada = store.shopper()
    await gets_a_quote(ada, pot)
    line.lost += lost

    await pays(store, ada)
    await store.after(SWEEP_SECONDS)
    await ada.presses("start_payment")
    await pays(store, ada)
    await settles(store)

    assert (line.lost, stripe.charged, stripe.held) == ([], [2940], [])
    assert [s for s in await statuses(woo, pot) if s != "cancelled"] == ["processing"]
    assert await woo.stock_of(pot) == 4


async def test_an_order_that_was_never_heard_of_is_canceled_later(woo, pot, selling, stripe, line):
    store = await selling()
    ada = store.shopper()
    await gets_a_quote(ada, pot)

    async def then_lose_everything():
        line.lost += ["POST orders", "GET orders"]

    line.before["POST orders"] = then_lose_everything
    reply = await pays(store, ada)
    assert ("did not answer" in reply.text, stripe.intents) == (True, {})
    assert await statuses(woo, pot) == ["pending"]

    await store.after(SWEEP_SECONDS)
    assert await statuses(woo, pot) == ["cancelled"]


@pytest.mark.parametrize("meanwhile", ["nothing", "sold out", "canceled", "down"])
async def test_an_approved_order_is_checked_again_before_the_capture(
    woo, pot, selling, stripe, line, meanwhile
):
    store = await selling(approval={"over": 1})
    ada = store.shopper()
    await gets_a_quote(ada, pot)
    card = payment(APPROVED, store.shop.provider.handlers[0].id)
    await ada.sends(*card, configuration={"returnImmediately": True})
    [pending], [ticket] = await woo.orders_of(pot), await store.shop.approvals.pending()
    if meanwhile == "sold out":
        await woo.changes(pot, stock_quantity=0)
    elif meanwhile == "canceled":
        await woo("PUT", f"orders/{pending['id']}", status="cancelled")
    line.is_down = meanwhile == "down"

    await store.shop.approvals.decide(ticket.reference, Decision(Verdict.APPROVED, "sam"))
    assert stripe.charged == ([2940] if meanwhile == "nothing" else [])
    line.is_down = False
    await store.after(SETTLING_SECONDS)

    is_sold = meanwhile in ("nothing", "down")
    assert (pending["status"], stripe.held) == ("pending", [])
    assert stripe.charged == ([2940] if is_sold else [])
    assert await statuses(woo, pot) == ["processing" if is_sold else "cancelled"]


async def test_parcels_tracking_and_notes_flow_back(woo, pot, selling, line):
    store = await selling()
    ada, order = await buys(store, pot, 3)
    path = f"orders/{order.outside_id}"
    [item] = (await woo("GET", path))["line_items"]
    facts = {"_items": [{"item_id": item["id"], "qty": 1}], "_tracking_number": "JD01"}
    meta = [{"id": 0, "key": key, "value": value} for key, value in facts.items()]

    await woo("POST", f"{path}/fulfillments", status="fulfilled", is_fulfilled=True, meta_data=meta)
    await woo("POST", f"{path}/notes", note="Two follow on <b>Friday</b>.", customer_note=True)
    await woo("POST", f"{path}/notes", note="A difficult buyer.")
    await store.after(SOONEST_SECONDS)
    assert (await store.orders())[0].status is OrderStatus.PARTLY_SHIPPED

    tracked = [{"tracking_provider": "DHL", "tracking_number": "JD02"}]
    meta = [{"key": "_wc_shipment_tracking_items", "value": tracked}]
    await woo("PUT", path, status="completed", meta_data=meta)
    await store.after(POLL_SECONDS)

    reply = await ada.looks()
    for text in (reply.text, (await store.http.get(reply.order["permalink_url"])).text):
        assert all(words in text for words in ("on its way", "JD01", "JD02", "follow on Friday."))
        assert "difficult" not in text
    with pytest.raises(ManagedThere):
        await store.shop.orders.ship(order.reference, "sam")


async def test_each_refund_moves_money_once_wherever_it_is_made(woo, pot, selling, stripe, line):
    store = await selling()
    _, order = await buys(store, pot)
    line.lost += ["POST orders/N/refunds"]

    await woo("POST", f"orders/{order.outside_id}/refunds", amount="5", api_refund=False)
    await store.shop.orders.refund(order.reference, "sam", 500, "first")
    await settles(store)
    assert (refunded(stripe), await refunds_there(woo, order)) == ([500, 500], ["-5.00"] * 2)

    await woo("PUT", f"orders/{order.outside_id}", status="refunded")
    await store.after(30 * 86400)
    await settles(store)
    assert (line.lost, refunded(stripe)) == ([], [500, 500, 1940])
    assert await refunds_there(woo, order) == ["-19.40", "-5.00", "-5.00"]


@pytest.mark.parametrize("where", ["here", "there", "both"])
async def test_a_cancellation_returns_the_money_and_the_stock_once(
    woo, pot, selling, stripe, where
):
    store = await selling()
    _, order = await buys(store, pot, 2)
    await store.after(POLL_SECONDS)

    if where != "here":
        await woo("PUT", f"orders/{order.outside_id}", status="cancelled")
    if where != "there":
        await store.shop.orders.cancel(order.reference, "sam")
    await settles(store)

    assert (await store.orders())[0].status is OrderStatus.CANCELED
    assert (refunded(stripe), await refunds_there(woo, order)) == ([5390], ["-53.90"])
    assert (await woo.stock_of(pot), await store.available(pot)) == (5, 5)


async def test_a_paid_order_that_was_erased_there_needs_attention(woo, pot, selling):
    store = await selling()
    ada = store.shopper()
    await gets_a_quote(ada, pot)
    reply = await pays(store, ada)
    await woo("DELETE", f"orders/{(await store.orders())[0].outside_id}", {"force": "true"})

    await store.after()

    [trouble] = await store.shop.staff.troubles()
    assert (trouble.about, "no longer in WooCommerce" in trouble.error) == (
        reply.order["label"],
        True,
    )


async def test_the_console_links_to_their_order_in_place_of_shipping_it(woo, pot, selling):
    store = await selling()
    _, order = await buys(store, pot)

    page = await console_page(store, f"/staff/orders/{order.reference}")

    assert f"{woo.url}/wp-admin/post.php?post={order.outside_id}&amp;action=edit" in page
    assert ("Mark as shipped" in page, "Refund this amount" in page) == (False, True)


async def test_the_buyers_note_is_on_the_order_there(woo, pot, selling):
    store = await selling(test_orders=True)
    await gets_a_quote(ada := store.shopper(), pot, 1)
    await ada.presses("update_checkout", note="Happy birthday")

    await pays(store, ada)

    assert [order["customer_note"] for order in await woo.orders_of(pot)] == ["Happy birthday"]


async def test_a_note_that_cannot_be_handed_over_says_so(pot, connect):
    await (ada := (await connect()).shopper()).adds(pot)

    assert "repeat it there" in (await ada.presses("update_checkout", note="A gift")).text


async def test_a_local_pickup_is_ready_and_then_picked_up(woo, pot, selling):
    store = await selling()
    ada = store.shopper()
    await ada.adds(pot)
    await ada.presses("update_checkout", shipping_option="pickup")
    await ada.presses("update_customer_details", first_name="Ada", email="ada@example.com")
    name = (await pays(store, ada)).order["label"]
    await store.after()

    order = await store.shop.orders.mark_ready(name, "sam", "Ring twice.")
    [message] = await arrives(store)
    await woo("PUT", f"orders/{order.outside_id}", status="completed")
    await store.after(SOONEST_SECONDS + POLL_SECONDS)

    assert message["Subject"].endswith("is ready for pickup")
    assert "Your order was picked up" in (await ada.looks()).text


async def test_what_is_erased_here_does_not_flow_back(woo, pot, selling):
    store = await selling()
    _, order = await buys(store, pot)
    path = f"orders/{order.outside_id}"
    await store.shop.customers.erase(order.buyer.email, "sam")

    tracked = [{"tracking_provider": "DHL", "tracking_number": "JD02"}]
    meta = [{"key": "_wc_shipment_tracking_items", "value": tracked}]
    await woo("POST", f"{path}/notes", note="Dear Mira", customer_note=True)
    await woo("PUT", path, status="completed", meta_data=meta)
    await store.after(SOONEST_SECONDS + POLL_SECONDS)

    stored = await store.everything_stored()
    assert (await store.orders())[0].status is OrderStatus.SHIPPED
    assert [trace for trace in ("JD02", "Mira", "mira@") if trace in stored] == []
