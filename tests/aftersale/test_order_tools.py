"""Order help and asking for a person, over A2A."""

from dataclasses import replace

import pytest

from constants import ORDER_CHANGES_KEY, ORDERS_KEY, PERSON_KEY, UCP_ERROR_KEY
from protocol.ucp.documents.order import order_document
from protocol.ucp.terms import Terms
from store.errors import PaymentRefused
from store.orders import repository as book
from store.staff.news import QUIET_SECONDS, STAFF_NEWS
from tests.pages.browsing import text_of
from tests.support import mail
from tests.support.aftersale import EVEN, asks, now, on_latest, orders
from tests.support.models import call
from tests.support.shops import PUBLIC
from tests.support.ucp import assert_valid

EMAIL = "mira@example.com"


def confirmations(reply):
    return [{"data": change["confirm"]} for change in reply.data[ORDER_CHANGES_KEY]]


async def test_a_model_only_prepares_and_cannot_confirm_or_say_that_it_did(open_a_shop, model):
    store = await open_a_shop(model)
    ada = store.shopper()
    order = await orders(ada, store, pot=1)
    name = order.reference
    [button] = confirmations(await ada.presses("cancel_order", reference=name))
    stolen = button["data"]["fingerprint"]
    model.will(
        call("get_order"),
        [
            call("cancel_order", reference=name, fingerprint=stolen),
            call("answer", text="Done, it is canceled."),
        ],
    )

    reply = await ada.says("yes, cancel that")

    assert reply.text.startswith("Nothing has changed yet.")
    assert "$31.95 goes back the way you paid" in reply.text
    assert "Done" not in reply.text
    assert await now(store, order) == order
    assert order.token not in "".join(model.prompts)
    assert "This order was canceled" in (await ada.sends(*confirmations(reply))).text
    assert "already canceled" in (await ada.sends(button)).text
    assert (await now(store, order)).refunded == 3195


async def test_the_model_is_told_of_order_tools_only_once_it_has_an_order(open_a_shop, model):
    store = await open_a_shop(model)
    ada = store.shopper()
    await orders(ada, store, pot=1)
    model.will("You are welcome.", call("get_order"), "It is confirmed.", "Yes, it can.")

    for words in ("thanks", "where is it?", "can it still be changed?"):
        await ada.says(words)

    declared = ["cancel_order" in request.tools_dict for request in model.requests]
    assert declared == [False, False, True, True]


async def test_the_model_is_told_why_an_order_cannot_be_changed(open_a_shop, model):
    store = await open_a_shop(model)
    ada = store.shopper()
    await orders(ada, store, pot=1)
    store.clock.skipped += 2 * 3600
    model.will(call("get_order"), "It is too late for that.")

    await ada.says("cancel it")

    found = model.requests[-1].contents[-1].parts[-1].function_response.response["found_order"]
    assert found["can"] == []
    assert "time" in found["why_not_more"]


async def test_changes_prepared_together_are_each_confirmed_once(open_a_shop, model):
    store = await open_a_shop(model)
    await store.imports(prices=EVEN)
    ada = store.shopper()
    order = await orders(ada, store, small=1, oat=3)
    name = order.reference
    await ada.presses("get_order")
    model.will(
        [
            call("swap_order_items", reference=name, variants={"line_1": "apron:large"}),
            call("drop_order_items", reference=name, quantities={"line_2": 1}),
            call(
                "change_order_address",
                reference=name,
                street_address="48 Alder Lane",
                last_step=True,
            ),
        ]
    )

    buttons = confirmations(await ada.says("large please, one cookie fewer, and it's number 48"))

    assert "apron:large" in model.prompts[0]
    for button in buttons:
        assert UCP_ERROR_KEY not in (await ada.sends(button)).data
    for button in buttons:
        assert UCP_ERROR_KEY in (await ada.sends(button)).data
    order = await now(store, order)
    assert (order.kept, order.refunded) == ({"line_1": 1, "line_2": 2}, 549)
    assert order.delivery.address.street_address == "48 Alder Lane"
    assert order.quote.lines[0].variant_id == "apron:large"


async def test_a_caller_without_buttons_confirms_by_a_link(store):
    ada = store.shopper()
    order = await orders(ada, store, pot=2)
    await store.shop.orders.ship(order.reference, "sam")
    plain = store.shopper(ucp=False, context_id=ada.context_id)

    reply = await plain.presses(
        "return_order_items", reference=order.reference, quantities={"line_1": 1}, reason="Chipped"
    )

    page = text_of(await store.http.get(reply.text.rpartition(" ")[2]))
    assert "Return 1 × Iron Teapot" in page
    assert "refunds $26.95" in page
    assert (await now(store, order)).returns == []


async def test_a_reference_and_email_show_progress_and_the_link_goes_to_the_buyer(store, ada):
    order, bo = await orders(ada, store, pot=1), store.shopper()
    name = order.reference
    await store.after()
    assert "need its reference" in (await bo.says("where is my order?")).text
    assert "need the email address" in (await bo.presses("cancel_order", reference=name)).text

    await bo.says(f"It's {name}.")
    replies = [await bo.says(EMAIL.upper())]
    [button] = confirmations(await ada.presses("cancel_order", reference=name))
    replies += [await bo.sends(button) for _ in range(3)]

    [found] = replies[0].data[ORDERS_KEY]
    assert (found["status"], found["total"]) == ("placed", 3195)
    assert "sending to the order's email address" in replies[1].text
    assert "emailed already" in replies[3].text
    for secret in (order.token, order.id, "Alder", "Okafor"):
        assert secret not in str([reply.result for reply in replies])
    assert await now(store, order) == order
    sent = await mail.arrives(store)
    assert [(one["To"], order.token in mail.text(one)) for one in sent] == [(EMAIL, True)] * 2


async def test_a_wrong_pair_looks_like_an_unknown_one_and_guesses_run_out(open_a_shop):
    store = await open_a_shop(**PUBLIC)
    ada = store.shopper(ucp=False)
    await ada.buys()
    [order] = await store.orders()

    async def tries(reference, email):
        shopper = store.shopper(ucp=False)
        return (await shopper.presses("get_order", reference=reference, email=email)).text

    unknown = await tries("22222-22222", EMAIL)
    assert {await tries(order.reference, f"{n}@example.com") for n in range(9)} == {unknown}
    assert "too many tries" in await tries(order.reference, EMAIL)
    assert "is confirmed" in (await ada.presses("get_order")).text
    await store.after(3600)
    assert "is confirmed" in await tries(f"#{order.reference.lower()}", EMAIL)


async def test_a_connected_shops_order_is_left_to_staff(store, ada):
    order = replace(await orders(ada, store, pot=1), outside_id="812")
    await store.shop.db.write(book.save, order)

    prepared = await ada.presses("cancel_order", reference="", reason="Mistake")
    passed_on = await ada.sends(*confirmations(prepared))

    assert "goes to the shop's staff" in prepared.text
    assert "$" not in prepared.text
    assert "The order has not changed yet" in passed_on.text
    assert await now(store, order) == order
    [thread] = await store.shop.aftersale.inbox.listed(is_waiting=True)
    assert (thread.reference, thread.messages[0].plan.reason) == (order.reference, "Mistake")
    found = await store.shopper().presses("get_order", reference="#812", email=EMAIL)
    assert found.data[ORDERS_KEY][0]["reference"] == order.reference


async def test_a_refund_that_failed_is_still_owed_after_a_return(store, ada, monkeypatch):
    async def refuse(*_):
        raise PaymentRefused("No.")

    order = await orders(ada, store, oat=2)
    await asks(store, order, "drop", {"line_1": 1})
    monkeypatch.setattr(type(store.shop.provider), "refund", refuse)
    await store.after()
    await store.shop.orders.ship(order.reference, "sam")
    on = on_latest(await asks(store, order, "return", {"line_1": 1}))

    await store.shop.aftersale.returns.receive(on, {"line_1": 1}, {})
    order = await store.shop.aftersale.returns.refund(on)

    assert (order.owed, order.refunded) == (549, 549)


async def test_staff_and_platforms_hear_of_drops_and_returns(store, ada):
    await store.shop.worker.start_recurring(STAFF_NEWS)
    order = await orders(ada, store, oat=3, choc=1)
    await asks(store, order, "drop", {"line_1": 1, "line_2": 1})
    await store.shop.orders.ship(order.reference, "sam")
    order = await asks(store, order, "return", {"line_1": 2})

    document = order_document(order, Terms(store.url))

    assert_valid("2026-08-25", "order", document)
    assert [(line["status"], line["quantity"]) for line in document["line_items"]] == [
        ("fulfilled", {"original": 3, "total": 2, "fulfilled": 2}),
        ("removed", {"original": 1, "total": 0, "fulfilled": 0}),
    ]
    kinds = [adjustment["type"] for adjustment in document["adjustments"]]
    assert kinds == ["refund", "cancellation", "return"]
    sent = map(mail.text, await mail.arrives(store, QUIET_SECONDS))
    assert any(f"exchanges:\n{order.reference}: 2 × Oat Cookies" in text for text in sent)


@pytest.mark.parametrize("has_left", [False, True])
async def test_staffs_answer_reaches_the_chat_or_else_the_email(store, ada, has_left):
    inbox = store.shop.aftersale.inbox
    await ada.says("show me teapots")
    assert "Tell me what to pass on" in (await ada.says("talk to a person")).text
    assert await inbox.listed(is_waiting=True) == []
    asked = await ada.presses("ask_for_person", message="Is it enamelled? 4242 4242 4242 4242")
    assert "Give an email address" in asked.text
    assert "not a valid" in (await ada.presses("ask_for_person", email="nope")).text
    await ada.presses("ask_for_person", email="ada@example.com")
    [to_staff] = map(mail.text, await mail.arrives(store))
    assert "Is it enamelled?" in to_staff
    assert "show me teapots" in to_staff
    assert "4242" not in await store.everything_stored()

    [thread] = await inbox.listed(is_waiting=True)
    await inbox.answer(thread.id, "sam", "Yes, inside.", seen=1)

    assert await mail.arrives(store) == []
    if not has_left:
        reply = await ada.says("show me cookies")
        assert reply.text.endswith("The shop's staff write: Yes, inside.")
        assert reply.data[PERSON_KEY]["waiting"] is False
        assert "Yes, inside." not in (await ada.says("show me cookies")).text
    sent = [(one["To"], "Yes, inside." in mail.text(one)) for one in await mail.arrives(store, 90)]
    assert sent == [("ada@example.com", True)] * has_left


async def test_messages_to_staff_are_bounded(store, ada):
    assert "2000" in (await ada.presses("ask_for_person", message="x" * 2001)).text
    replies = [await ada.presses("ask_for_person", message=f"Hello {n}") for n in range(13)]

    assert ["too many messages" in reply.text for reply in replies] == [False] * 12 + [True]
    assert len(await mail.arrives(store)) == 1
