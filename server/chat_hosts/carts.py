"""The one cart that a host's model and its views share."""

from functools import partial

from pydantic import ConfigDict, Field

from protocol.http.callers import Caller
from protocol.ucp.documents.cart import cart_document
from protocol.ucp.requests import Body
from protocol.ucp.terms import Terms
from store import basket
from store.basket import MAX_CODES, MAX_LINES, Basket
from store.checkout.errors import NoCheckout
from store.checkout.model import Access, Checkout
from store.checkout.platforms import Answer, Document
from store.ids import new_id
from store.shop import Shop


class Wanted(Body):
    id: str = Field(description="A variant's id, from the catalog.")
    quantity: int = Field(ge=0, description="The new total, not the difference. Zero removes it.")


class CartChange(Body):
    # A model that sent create_cart's `line_items` would otherwise be told that all went well.
    model_config = ConfigDict(extra="forbid")

    id: str = Field(description="The cart's id.")
    items: list[Wanted] | None = Field(None, max_length=MAX_LINES)
    discount_codes: list[str] | None = Field(
        None, max_length=MAX_CODES, description="Replaces the codes. Leave it out to keep them."
    )


async def find_cart(shop: Shop, caller: Caller, cart_id: str) -> Checkout | None:
    """As its page shows it, even once it has been bought or has expired."""
    found = await shop.checkouts.find(Access("cart", cart_id, caller.owner))
    return found and await shop.checkouts.find(page_access(found.token, caller))


async def start_cart(shop: Shop, caller: Caller, language: str) -> tuple[str, str]:
    """An empty cart's id, and its page's token."""
    access = Access("cart", new_id("cart"), caller.owner, caller.client, language=language)
    answer = Answer(lambda cart, _: {"token": cart.token})
    made = await shop.platforms.create_cart(access, lambda empty: empty, answer)
    return access.key, made["token"]


async def change_cart(shop: Shop, caller: Caller, terms: Terms, change: CartChange) -> Document:
    """Unlike UCP's update, it keeps what the shopper has added or typed since the model looked."""
    cart = await find_cart(shop, caller, change.id)
    if cart is None or cart.status.is_finished:
        raise NoCheckout("cart")
    access = page_access(cart.token, caller)
    cart = await shop.checkouts.edit(access, partial(_changed, change))
    return cart_document(change.id, cart, shop, terms.speaking(cart.basket.language))


def page_access(token: str, caller: Caller) -> Access:
    """Edits go as the page's do, so that one for more than there is changes nothing."""
    return Access("token", token, caller.owner, caller.client)


def _changed(change: CartChange, now: Basket) -> Basket:
    for item in change.items or ():
        if item.id in now.quantities:
            now = basket.set_quantity(now, item.id, item.quantity)
        elif item.quantity:
            now = basket.add(now, item.id, item.quantity)
    return now if change.discount_codes is None else basket.with_codes(now, change.discount_codes)
