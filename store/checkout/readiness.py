"""What stands between a basket and an order. Pure."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from store.addresses import Address, Buyer, address_faults, country_code, is_email, region_fault
from store.basket import Basket, Line, with_codes
from store.card_numbers import without_card_numbers
from store.catalog.errors import NoLongerSold, UnknownItem
from store.catalog.model import Variant
from store.checkout.errors import (
    AtMost,
    DetailInvalid,
    DetailMissing,
    EmptyBasket,
    MethodNotOffered,
    NoTaxRate,
    NotServed,
    PlaceNeeded,
    ShippingOptionGone,
    ShopObjects,
    TooHeavy,
    UnknownPlace,
    UnknownShippingOption,
    Withheld,
)
from store.checkout.model import AgeUnconfirmed
from store.errors import ShopError
from store.inventory.errors import OutOfStock
from store.pricing.model import Quote
from store.settings.rates import Rates


def admit(before: Basket, after: Basket, variants: Mapping[str, Variant]) -> None:
    """Refuse an edit that asks for more than there is. Asking for less is always allowed."""
    had = before.quantities
    for line in after.lines:
        if line.quantity > had.get(line.variant_id, 0):
            if (variant := variants.get(line.variant_id)) is None:
                raise UnknownItem(line.variant_id)
            if variant.available is not None and line.quantity > variant.available:
                raise OutOfStock(variant.title, variant.available)


def admit_objections(before: Basket, after: Basket, problems: Iterable[ShopError]) -> None:
    """The same, for limits on an order and for what only a connected shop knows."""
    for problem in problems:
        if isinstance(problem, AtMost | ShopObjects):
            for index, line in enumerate(after.lines):
                is_more = line.quantity > before.quantities.get(line.variant_id, 0)
                if is_more and problem.about == f"lines[{index}]":
                    problem.about = ""  # The line is not kept, so there is none to point to.
                    raise problem


def as_on_sale(basket: Basket, variants: Mapping[str, Variant]) -> Basket:
    """With today's titles and prices. A line that was never on sale has its id for a title."""

    def updated(line: Line) -> Line:
        variant = variants.get(line.variant_id)
        if not (variant or line.title):
            typed = without_card_numbers(line.variant_id)
            return replace(line, variant_id=typed, title=typed)
        seen = (variant.title, variant.price) if variant else (line.title, line.price)
        return (
            line
            if seen == (line.title, line.price)
            else replace(line, title=seen[0], price=seen[1])
        )

    return replace(basket, lines=tuple(map(updated, basket.lines)))


def despite_bad_codes(before: Basket, after: Basket, quote: Quote, real: set[str]) -> Basket:
    """New codes that are all refused do not push out real ones."""
    had, wanted = ({code.casefold() for code in basket.codes} for basket in (before, after))
    refused = {warning.typed.casefold() for warning in quote.warnings}
    dropped = (had - wanted) & real
    if not (dropped and wanted - had and wanted - had <= refused):
        return after
    return with_codes(after, [*(c for c in before.codes if c.casefold() in dropped), *after.codes])


def admit_shipping(before: Basket, after: Basket, quote: Quote) -> None:
    chosen = after.shipping_option
    if chosen is not None and chosen != before.shipping_option and not quote.shipping:
        raise UnknownShippingOption(chosen, tuple(option.id for option in quote.shipping_options))


def admit_method(before: Basket, after: Basket, problems: Iterable[ShopError]) -> None:
    """Refuse a new choice of pickup, delivery or place that the shop cannot honour."""
    if (before.wants_pickup, before.shipping_option) != (after.wants_pickup, after.shipping_option):
        for problem in problems:
            if isinstance(problem, MethodNotOffered | UnknownPlace):
                raise problem


def problems(
    basket: Basket, quote: Quote, variants: Mapping[str, Variant], rates: Rates
) -> Iterator[ShopError]:
    yield from line_problems(basket, variants)
    yield from _restrictions(basket, variants)
    for index, line in enumerate(basket.lines):
        variant = variants.get(line.variant_id)
        if variant and rates.lacks_tax_for(variant.tax_class):
            yield NoTaxRate(variant.title).at(f"lines[{index}]")
    yield from email_problems(basket)
    if is_for_pickup(basket, quote):
        yield from pickup_problems(basket, quote)
    elif quote.ships and rates.is_pickup_only:
        yield MethodNotOffered(is_pickup=False)
    elif quote.ships:
        yield from recipient_problems(basket)
        if address_faults(basket.address).keys() <= {"street_address"}:  # No rate depends on that.
            yield from _delivery_problems(basket, quote, rates)
    elif basket.lines and rates.tax.rates:
        yield from _tax_place_problems(basket.address, rates)


def line_problems(basket: Basket, variants: Mapping[str, Variant]) -> Iterator[ShopError]:
    if not basket.lines:
        yield EmptyBasket()
    for index, line in enumerate(basket.lines):
        variant = variants.get(line.variant_id)
        if variant is None:
            gone = NoLongerSold(line.title) if line.price else UnknownItem(line.variant_id)
            yield gone.at(f"lines[{index}]")
        elif variant.available is not None and line.quantity > variant.available:
            yield OutOfStock(variant.title, variant.available).at(f"lines[{index}]")


def withheld_from_google(basket: Basket, variants: Mapping[str, Variant]) -> Iterator[ShopError]:
    for index, line in enumerate(basket.lines):
        if (variant := variants.get(line.variant_id)) and variant.withheld_from_google:
            yield Withheld(variant.title).at(f"lines[{index}]")


def _restrictions(basket: Basket, variants: Mapping[str, Variant]) -> Iterator[ShopError]:
    goods = [
        (index, variants[line.variant_id], line.quantity)
        for index, line in enumerate(basket.lines)
        if line.variant_id in variants
    ]
    limited: Counter[str] = Counter()
    for _, variant, quantity in goods:
        limited[variant.product_id] += quantity if variant.most else 0
    for index, variant, _ in goods:
        if variant.most and limited[variant.product_id] > variant.most:
            yield AtMost(variant.title, variant.most).at(f"lines[{index}]")
    age, title = max(((v.min_age or 0, v.title) for _, v, _ in goods), default=(0, ""))
    if age > basket.confirmed_age:
        yield AgeUnconfirmed(title, age)


def email_problems(basket: Basket) -> Iterator[ShopError]:
    if not basket.buyer.email:
        yield DetailMissing("email")
    elif not is_email(basket.buyer.email):
        yield DetailInvalid(basket.buyer.email, "email")


def recipient_problems(basket: Basket) -> Iterator[ShopError]:
    address = basket.address
    if not basket.recipient.name:
        yield DetailMissing("first_name")
    if not str(address):
        yield DetailMissing("address")
    else:
        yield from (field_problem(address, *found) for found in address_faults(address).items())


def is_for_pickup(basket: Basket, quote: Quote) -> bool:
    """Even where the shop offers none."""
    return quote.is_pickup or (quote.ships and bool(basket.wants_pickup))


def pickup_problems(basket: Basket, quote: Quote) -> Iterator[ShopError]:
    if not basket.buyer.name:
        yield DetailMissing("first_name")
    if not (names := tuple(place.title for place in quote.places)):
        yield MethodNotOffered(is_pickup=True)
    elif not quote.shipping:
        yield PlaceNeeded(names) if basket.shipping_option is None else UnknownPlace(names)


def _delivery_problems(basket: Basket, quote: Quote, rates: Rates) -> Iterator[ShopError]:
    address = basket.address
    if unplaced := list(place_problems(address, rates, ships=True)):
        yield from unplaced
    elif not rates.shipping_to(address):
        yield NotServed(address, rates.differ_by_postcode(address.address_country, ships=True))
    elif not quote.deliveries:
        yield TooHeavy()
    elif not quote.shipping:
        yield ShippingOptionGone(basket.shipping_option or "")


def _tax_place_problems(address: Address, rates: Rates) -> Iterator[ShopError]:
    """Goods that are not shipped need only enough of an address to find their tax."""
    country = address.address_country
    if not rates.tax.places(address) or (country and not country_code(country)):
        yield field_problem(address, "address_country", "invalid" if country else "required")
    elif country and rates.needs_named_tax and not rates.tax.names_country(country):
        yield NotServed(address)
    else:
        yield from place_problems(address, rates, ships=False)


def place_problems(address: Address, rates: Rates, ships: bool) -> Iterator[ShopError]:
    """The rates may depend on a region or postcode that the post can do without."""
    country = address.address_country
    if rates.differ_by_region(country, ships) and (fault := region_fault(address)):
        yield field_problem(address, "address_region", fault)
    if rates.differ_by_postcode(country, ships):
        fault = address_faults(address).get("postal_code") if address.postal_code else "required"
        if fault:
            yield field_problem(address, "postal_code", fault)


def field_problem(part: Address | Buyer, name: str, fault: str) -> ShopError:
    return DetailMissing(name) if fault == "required" else DetailInvalid(getattr(part, name), name)
