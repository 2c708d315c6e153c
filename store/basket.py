"""What a shopper has chosen, and the edits to it. Pure: prices and stock are checked elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

from store.addresses import Address, Buyer, Recipient, normalized
from store.errors import InvalidInput, LimitExceeded, NotFound
from store.text import one_line

MAX_LINES = 250
MAX_QUANTITY = 999
MAX_CODES = 10
CONSENT_PURPOSES = ("analytics", "preferences", "marketing", "sale_or_sharing")

_BUYER_FIELDS = frozenset(part.name for part in fields(Buyer))


@dataclass
class BadQuantity(InvalidInput):
    least: int
    most: int


@dataclass
class TooManyLines(LimitExceeded):
    most: int


@dataclass
class TooManyCodes(LimitExceeded):
    most: int


@dataclass
class NotInBasket(NotFound):
    variant_id: str


@dataclass(frozen=True, slots=True)
class Line:
    id: str
    variant_id: str
    quantity: int
    # As last seen, so the line can still be shown after the product is retired.
    title: str = ""
    price: int = 0


@dataclass(frozen=True, slots=True)
class Instrument:
    """The card that a platform's buyer chose, as the platform names it. It cannot pay."""

    id: str
    handler_id: str
    brand: str = ""
    last_digits: str = ""


@dataclass(frozen=True, slots=True)
class Basket:
    lines: tuple[Line, ...] = ()
    lines_made: int = 0  # So that a removed line's id is never given to another.
    buyer: Buyer = field(default_factory=Buyer)
    named_recipient: Recipient = field(default_factory=Recipient)  # Blank unless it is a gift.
    address: Address = field(default_factory=Address)
    address_id: str = "destination_1"
    shipping_option: str | None = None  # None picks the cheapest delivery.
    wants_pickup: bool | None = None  # None leaves it to the option.
    codes: tuple[str, ...] = ()
    consent: Mapping[str, bool] = field(default_factory=dict)  # Only what the buyer has decided.
    note: str = ""  # For the shop: a gift message, or how to deliver.
    confirmed_age: int = 0  # The buyer has said that they are at least this old.
    language: str = ""  # The buyer's, such as "de", if it is known.
    instrument: Instrument | None = None

    @property
    def quantities(self) -> dict[str, int]:
        return {line.variant_id: line.quantity for line in self.lines}

    @property
    def recipient(self) -> Recipient:
        """Whose name goes on the parcel: the buyer's, unless another is given."""
        named, buyer = self.named_recipient, self.buyer
        if named.name:
            return named
        return Recipient(buyer.first_name, buyer.last_name, named.phone_number)


def _check_quantity(quantity: int, least: int) -> None:
    if not least <= quantity <= MAX_QUANTITY:
        raise BadQuantity(least, MAX_QUANTITY)


def with_items(basket: Basket, items: Sequence[tuple[str, int]]) -> Basket:
    """Replace all lines. A variant keeps its line id, and repeats of one are added together."""
    quantities: dict[str, int] = {}
    for given_id, quantity in items:
        _check_quantity(quantity, least=1)
        variant_id = one_line("product_id", given_id)
        quantities[variant_id] = quantities.get(variant_id, 0) + quantity
        _check_quantity(quantities[variant_id], least=1)
        if len(quantities) > MAX_LINES:
            raise TooManyLines(MAX_LINES)
    known = {line.variant_id: line for line in basket.lines}
    lines, made = [], basket.lines_made
    for variant_id, quantity in quantities.items():
        if line := known.get(variant_id):
            lines.append(line if line.quantity == quantity else replace(line, quantity=quantity))
        else:
            made += 1
            lines.append(Line(f"line_{made}", variant_id, quantity))
    return replace(basket, lines=tuple(lines), lines_made=made)


def add(basket: Basket, variant_id: str, quantity: int) -> Basket:
    return with_items(basket, [*basket.quantities.items(), (variant_id, quantity)])


def set_quantity(basket: Basket, variant_id: str, quantity: int) -> Basket:
    """Zero removes the line."""
    _check_quantity(quantity, least=0)
    if variant_id not in basket.quantities:
        raise NotInBasket(one_line("product_id", variant_id))
    quantities = basket.quantities | {variant_id: quantity}
    return with_items(basket, [item for item in quantities.items() if item[1]])


def with_details(basket: Basket, details: Mapping[str, str]) -> Basket:
    """Merge buyer and address fields into what is known. An empty string clears a field."""
    given = {name: one_line(name, value) for name, value in details.items()}
    personal = {name: value for name, value in given.items() if name in _BUYER_FIELDS}
    postal = {name: value for name, value in given.items() if name not in _BUYER_FIELDS}
    address = normalized(replace(basket.address, **postal))
    if _has_moved(basket.address, address):
        # A flat number or postal code from the old address would misdirect the parcel.
        address = normalized(Address(**{"address_country": address.address_country} | postal))
    elif "extended_address" not in postal and _street(address) != _street(basket.address) != "":
        address = replace(address, extended_address="")
    return replace(basket, buyer=replace(basket.buyer, **personal), address=address)


def with_recipient(basket: Basket, details: Mapping[str, str]) -> Basket:
    """Merge fields into the recipient. With no name, the parcel goes to the buyer."""
    given = {name: one_line(name, value) for name, value in details.items()}
    return replace(basket, named_recipient=replace(basket.named_recipient, **given))


def _street(address: Address) -> str:
    """Without its number, so that correcting the number keeps the flat."""
    return "".join(filter(str.isalpha, address.street_address.lower()))


def _has_moved(old: Address, new: Address) -> bool:
    """Tell another address from a correction to one field of the same address."""

    def changed(name: str) -> bool:
        return bool(getattr(old, name)) and getattr(old, name).lower() != getattr(new, name).lower()

    elsewhere = ("address_locality", "postal_code", "address_country")
    return changed("street_address") and any(map(changed, elsewhere))


def with_codes(basket: Basket, codes: Sequence[str]) -> Basket:
    if len(codes) > MAX_CODES:
        raise TooManyCodes(MAX_CODES)
    cleaned = filter(None, (one_line("discount_code", code) for code in codes))
    return replace(basket, codes=tuple({code.casefold(): code for code in cleaned}.values()))


def with_consent(basket: Basket, choices: Mapping[str, bool]) -> Basket:
    known = {name: granted for name, granted in choices.items() if name in CONSENT_PURPOSES}
    return replace(basket, consent={**basket.consent, **known})


def with_confirmed_age(basket: Basket, age: int) -> Basket:
    return replace(basket, confirmed_age=age)


def with_note(basket: Basket, note: str) -> Basket:
    return replace(basket, note=one_line("note", note))


def with_shipping_option(basket: Basket, option_id: str) -> Basket:
    return with_method(basket, None, option_id)


def with_method(basket: Basket, wants_pickup: bool | None, option_id: str | None = None) -> Basket:
    """Choose pickup or delivery, even before there is a place or a rate to name."""
    option = option_id and one_line("shipping_option", option_id)
    return replace(basket, wants_pickup=wants_pickup, shipping_option=option)
