"""What the view shows: the storefront's cards and basket, drawn afresh after each press."""

from collections import defaultdict
from dataclasses import replace
from typing import Literal

import orjson
from pydantic import Field

from language.checkouts import standing
from language.choosing import preferred_language
from language.say import ENGLISH
from protocol import Json
from protocol.http.callers import Caller
from protocol.ucp.requests import MAX_LOOKUP_IDS, Body
from protocol.ucp.terms import Terms
from server.chat_hosts.carts import find_cart, page_access, start_cart
from server.pages.chat.products import Card, cards_for, numbered
from server.pages.checkout import Pressed, press, view
from server.pages.rendering import Pages
from store.catalog.model import Variant
from store.checkout.model import Checkout, Status


class Scene(Body):
    products: list[str] = Field(default_factory=list, max_length=MAX_LOOKUP_IDS)
    closer: str = Field("", description="The variant to show in full, in place of the cards.")
    carts: list[str] = Field(default_factory=list, max_length=2, description="Best first.")
    own_cart: str = Field("", description="Shown even once it is finished, if no other is open.")
    language: str = ""


class Button(Body):
    """The fields of one of the storefront's forms. None of these can pay."""

    do: Literal["add", "quantity", "age"]
    checkout: str = ""
    product_id: str = ""
    line: str = ""
    quantity: str = ""
    age: str = ""
    nonce: str = ""


class Press(Scene):
    form: Button


async def draw(pages: Pages, caller: Caller, terms: Terms, scene: Scene) -> Json:
    shop = pages.shop
    cart_id, cart = await _current_cart(pages, caller, scene)
    terms = terms.speaking(preferred_language(scene.language))
    pressed = Pressed(defaultdict(str))
    if isinstance(scene, Press):
        form = defaultdict(str, scene.form.model_dump())
        token = form["checkout"] or (cart.token if cart and not cart.status.is_finished else "")
        if not token and form["do"] == "add":
            cart_id, token = await start_cart(shop, caller, terms.language)
        pressed = await press(shop, page_access(token, caller), form)
        cart = await find_cart(shop, caller, cart_id)
    if cart:
        terms = terms.speaking(cart.basket.language)
    wanted = [scene.closer] if scene.closer else scene.products
    cards = [_linked(card, terms) for card in numbered(wanted, await cards_for(shop, wanted))]
    page = pages.render(
        "chat_host/view.html",
        language=terms.say,
        cards=cards,
        is_closer=bool(scene.closer),
        comparison=None,
        view=cart and view(shop, _pictured(cart, terms), pressed, terms.say, is_hosted=False),
        continue_url=cart and terms.continue_url(cart),
    )
    return {
        "html": bytes(page.body).decode(),
        "language": terms.language,
        "cart": cart_id,
        "is_live": bool(cart and not cart.status.is_finished),
        "for_model": _for_model(cart_id, cart, terms) if cart else "",
    }


async def _current_cart(pages: Pages, caller: Caller, scene: Scene) -> tuple[str, Checkout | None]:
    finished: tuple[str, Checkout | None] = "", None
    for cart_id in dict.fromkeys(filter(None, (*scene.carts, scene.own_cart))):
        cart = await find_cart(pages.shop, caller, cart_id)
        if cart and not cart.status.is_finished:
            return cart_id, cart
        if cart and cart_id == scene.own_cart:
            finished = cart_id, cart
    return finished


def _for_model(cart_id: str, cart: Checkout, terms: Terms) -> str:
    quote = cart.quote
    facts: Json = {
        "cart_id": cart_id,
        "items": [
            {"id": line.variant_id, "title": line.title, "quantity": line.quantity}
            for line in quote.lines
        ],
        "total": ENGLISH.money(quote.total, quote.currency),
    }
    if cart.status is not Status.CANCELED:
        facts["continue_url"] = terms.continue_url(cart)
    if cart.order:
        facts["order_reference"] = cart.order.reference
    if cart.status.is_open:
        advice = "Change it with change_cart, and give its cart_id whenever you search."
    else:
        advice = standing(cart.status, ENGLISH).detail
    return f"The shopper's cart as it is now. {advice}\n{orjson.dumps(facts).decode()}"


# The view is on the host's site, so a picture that the shop serves needs the shop's address.


def _linked(card: Card, terms: Terms) -> Card:
    def linked(variant: Variant) -> Variant:
        return replace(variant, image=variant.image and terms.link(variant.image))

    product = replace(
        card.product,
        variants=tuple(map(linked, card.product.variants)),
        pictures=tuple(map(terms.link, card.product.pictures)),
    )
    return replace(card, product=product, variant=linked(card.variant))


def _pictured(cart: Checkout, terms: Terms) -> Checkout:
    lines = (replace(row, image=row.image and terms.link(row.image)) for row in cart.quote.lines)
    return replace(cart, quote=replace(cart.quote, lines=tuple(lines)))
