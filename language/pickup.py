"""Places for pickup, as people read them."""

from language.addresses import address_in_a_line
from language.say import Language, sentences
from store.pricing.model import ShippingOption


def place_in_a_line(place: ShippingOption, say: Language) -> str:
    address = address_in_a_line(place.address, say) if place.address else ""
    return ", ".join(filter(None, (place.title, address)))


def where_to_collect(place: ShippingOption, say: Language) -> str:
    where = say("Pickup: {option}", option=place_in_a_line(place, say))
    how = place.description
    return sentences(f"{where}.", how + "." * how[-1:].isalnum())


def pickup_offer(places: list[ShippingOption], say: Language) -> str:
    return say("You can also pick it up: {offered}.", offered=", ".join(p.title for p in places))
