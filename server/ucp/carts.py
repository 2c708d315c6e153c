"""The cart operations."""

from functools import partial

from protocol.ucp.documents.cart import cart_document
from protocol.ucp.replacement import replaced
from protocol.ucp.requests import CartRequest
from server.ucp.call import B, Call
from store.checkout.model import Checkout
from store.checkout.platforms import Answer, Document
from store.ids import new_id


async def create(call: Call[CartRequest]) -> Document:
    cart_id, change = new_id("cart"), partial(replaced, call.body, call.terms)
    return await call.shop.platforms.create_cart(
        call.access("cart", cart_id), change, _answer(call, cart_id)
    )


async def get(call: Call[None]) -> Document:
    cart = await call.shop.platforms.get_cart(call.access("cart"))
    return cart_document(call.id, cart, call.shop, call.terms)


async def update(call: Call[CartRequest]) -> Document:
    change = partial(replaced, call.body, call.terms)
    return await call.shop.platforms.update_cart(
        call.access("cart"), change, _answer(call, call.id)
    )


async def cancel(call: Call[None]) -> Document:
    def present(last: Checkout) -> Document:
        document = cart_document(call.id, last, call.shop, call.terms)
        document.pop("continue_url", None)
        return document

    return await call.shop.platforms.cancel_cart(call.access("cart"), call.answer(present))


def _answer(call: Call[B], cart_id: str) -> Answer:
    return call.answer(lambda cart: cart_document(cart_id, cart, call.shop, call.terms_for(cart)))
