"""How a checkout's goods reach the buyer: one method, and word of the other if there is one."""

from language.pickup import pickup_offer
from protocol import Json
from protocol.ucp.documents.envelope import filled
from protocol.ucp.terms import Terms
from store.basket import Basket
from store.pricing.model import Quote, ShippingOption

PICKUP_METHOD = "pickup_1"


def fulfillment(basket: Basket, quote: Quote, delivers: bool, terms: Terms) -> Json:
    line_ids = [line.id for line in quote.lines if line.ships]
    if quote.is_pickup:
        method, options = _pickup(quote, terms), [quote.shipping] if quote.shipping else []
        other = ("shipping", terms.say("The shop can deliver this order.")) if delivers else None
    else:
        method, options = _shipping(basket, terms), quote.deliveries
        other = ("pickup", pickup_offer(quote.places, terms.say)) if quote.places else None
    method["line_item_ids"] = line_ids
    if options:
        listed = [_option(option, terms) for option in options]
        chosen = {"selected_option_id": quote.shipping.id} if quote.shipping else {}
        method["groups"] = [
            {"id": "group_1", "line_item_ids": line_ids, "options": listed, **chosen}
        ]
    document = {"methods": [method]}
    if other:
        kind, about = other
        document["available_methods"] = [
            {"type": kind, "line_item_ids": line_ids, "description": about}
        ]
    return document


def _shipping(basket: Basket, terms: Terms) -> Json:
    method: Json = {"id": "method_1", "type": "shipping"}
    if address := filled(basket.address) | filled(basket.named_recipient):
        kind = {"type": "shipping_address"} if terms.dialect.types_destinations else {}
        method["destinations"] = [{"id": basket.address_id, **kind, **address}]
        method["selected_destination_id"] = basket.address_id
    return method


def _pickup(quote: Quote, terms: Terms) -> Json:
    kind = {"type": "business_location"} if terms.dialect.types_destinations else {}
    places = [
        {"id": place.id, **kind, "name": place.title}
        | ({"address": filled(place.address)} if place.address else {})
        for place in quote.places or filter(None, [quote.shipping])
    ]
    chosen = {"selected_destination_id": quote.shipping.id} if quote.shipping else {}
    return {"id": PICKUP_METHOD, "type": "pickup", "destinations": places, **chosen}


def _option(option: ShippingOption, terms: Terms) -> Json:
    amounts = [{"type": "total", "amount": option.price}]
    entry: Json = {"id": option.id, "title": option.title, "totals": amounts}
    if text := option.description:
        entry["description"] = {"plain": text} if terms.dialect.has_rich_descriptions else text
    return entry
