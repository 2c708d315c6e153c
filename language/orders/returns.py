"""Goods that were swapped, returned or exchanged, in words."""

from collections.abc import Mapping

from language.say import Language
from store.orders.events import (
    Item,
    ItemsSwapped,
    OrderEvent,
    Quantities,
    ReturnDecided,
    ReturnEvent,
    ReturnReceived,
    ReturnRefunded,
    ReturnRequested,
)
from store.orders.model import Order
from store.orders.returns import Return, ReturnState


def goods(quantities: Quantities, order: Order, as_of: OrderEvent | None = None) -> str:
    """`as_of` names them as they were then, before any later swap."""
    titles = {line.id: line.title for line in order.quote.lines if line.id in quantities}
    for event in reversed(order.events[order.events.index(as_of) :] if as_of else ()):
        if isinstance(event, ItemsSwapped):
            titles |= {key: item.title for key, item in event.was.items() if key in titles}
    return ", ".join(f"{quantities[key]} × {title}" for key, title in titles.items())


def replacements(quantities: Quantities, items: Mapping[str, Item]) -> str:
    return ", ".join(f"{n} × {items[line_id].title}" for line_id, n in quantities.items())


def swaps(event: ItemsSwapped, say: Language) -> str:
    return ", ".join(
        say("{new} in place of {old}", new=item.title, old=event.was[line_id].title)
        for line_id, item in event.now.items()
    )


def return_title(event: ReturnEvent, order: Order, say: Language) -> str:
    is_exchange = bool(_return_of(event, order).replacements)
    replaced = say("Replacement picked up") if order.is_pickup else say("Replacement sent")
    return {
        "return_requested": say("Exchange requested") if is_exchange else say("Return requested"),
        "return_accepted": say("Exchange accepted") if is_exchange else say("Return accepted"),
        "return_declined": say("Exchange declined") if is_exchange else say("Return declined"),
        "return_received": say("Return received"),
        "return_refunded": say("Return closed"),
        "return_exchanged": replaced,
    }[event.kind]


def return_note(event: ReturnEvent, order: Order, say: Language) -> str:
    match event:
        case ReturnRequested(lines=lines, replacements=items) if items:
            return say("{old} for {new}", old=goods(lines, order), new=replacements(lines, items))
        case ReturnRequested(lines=lines) | ReturnReceived(lines=lines):
            return goods(lines, order)
        case ReturnDecided(message=message):
            return message
        case ReturnRefunded():
            return ""
    exchange = _return_of(event, order)
    return replacements(exchange.lines, exchange.replacements)


def return_standing(asked: Return, order: Order, say: Language) -> str:
    """One sentence. Staff's instructions are left out, as they can name the shopper's address."""
    items = goods(asked.lines, order)
    return {
        ReturnState.REQUESTED: say(
            "The shop has your request to send back {items}, and has not answered yet.", items=items
        ),
        ReturnState.ACCEPTED: say(
            "The shop will take back {items}. The order's page says how.", items=items
        ),
        ReturnState.DECLINED: say(
            "The shop will not take back {items}. The order's page says why.", items=items
        ),
        ReturnState.RECEIVED: say("The shop has received {items}.", items=items),
        ReturnState.REFUNDED: say("You returned {items}.", items=items),
        ReturnState.EXCHANGED: (
            say("A replacement for {items} was picked up.", items=items)
            if order.is_pickup
            else say("A replacement for {items} has been sent.", items=items)
        ),
    }[asked.state]


def _return_of(event: ReturnEvent, order: Order) -> Return:
    return next(asked for asked in order.returns if asked.id == event.id)
