"""The checkout and order operations."""

from functools import partial

from protocol.errors import ProtocolError
from protocol.ucp.capabilities import CART
from protocol.ucp.documents.checkout import checkout_document
from protocol.ucp.documents.order import order_document
from protocol.ucp.google.orders import google_order
from protocol.ucp.payment import read_payment
from protocol.ucp.replacement import added_to_cart, consent_in, replaced
from protocol.ucp.requests import CheckoutRequest, CompleteRequest, NewCheckoutRequest
from server.ucp.call import B, Call
from store.checkout.model import Checkout
from store.checkout.platforms import Answer, Document
from store.ids import digest


async def create(call: Call[NewCheckoutRequest]) -> Document:
    platforms, given = call.shop.platforms, call.body
    if given.cart_id and CART in call.terms.capabilities:
        cart, change = call.access("cart", given.cart_id), partial(added_to_cart, given, call.terms)
        return await platforms.create_from_cart(cart, change, _answer(call))
    if not given.line_items:
        content = f"A new checkout needs line_items, or a cart_id and {CART} in your profile."
        raise ProtocolError("invalid_request", content)
    return await platforms.create(
        call.access(), partial(replaced, given, call.terms), _answer(call)
    )


async def get(call: Call[None]) -> Document:
    checkout = await call.shop.checkouts.get(call.access())
    order = await call.shop.orders.by_token(checkout.order.token) if checkout.order else None
    return checkout_document(checkout, call.shop, call.terms_for(checkout), order)


async def update(call: Call[CheckoutRequest]) -> Document:
    change = partial(replaced, call.body, call.terms)
    return await call.shop.platforms.update(call.access(), change, _answer(call))


async def complete(call: Call[CompleteRequest]) -> Document:
    shop, access, given = call.shop, call.access(), call.body.payment_data or call.body.payment

    async def pay() -> Checkout:
        if consent := consent_in(call.body.buyer, call.terms):
            await shop.checkouts.note_consent(access, consent)
        # The attempt carries the key too, in case the reply is never stored.
        request_key = digest(call.key.id, call.id) if call.key else None
        if request_key and call.terms.dialect.fails_by_status:
            await shop.payments.refuse_if_paid_by_another(access, request_key)
        return await shop.payments.complete(
            access, read_payment(given and given.model_dump(), request_key)
        )

    return await shop.platforms.take_step(access, pay, _answer(call))


async def cancel(call: Call[None]) -> Document:
    shop, access = call.shop, call.access()
    return await shop.platforms.take_step(
        access, partial(shop.payments.cancel, access), _answer(call)
    )


async def get_order(call: Call[None]) -> Document:
    order = await call.shop.orders.owned_by(call.caller.owner, call.id)
    write = google_order if call.terms.is_google else order_document
    return write(order, call.terms.speaking(order.language))


def _answer(call: Call[B]) -> Answer:
    return call.answer(
        lambda checkout: checkout_document(checkout, call.shop, call.terms_for(checkout))
    )
