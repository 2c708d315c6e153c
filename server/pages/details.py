"""The checkout's form for the buyer, the recipient and the address."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace

from language.addresses import AddressField, address_field, address_fields, country_names
from language.errors import describe
from language.say import Language
from store import basket
from store.addresses import Address, Buyer, Recipient, normalized
from store.basket import Basket
from store.checkout.errors import DetailInvalid, DetailMissing, NotServed
from store.checkout.model import Checkout
from store.errors import ShopError
from store.shop import Shop

_RECIPIENT = "recipient_"
_POSTAL = tuple(field.name for field in fields(Address))
_NAMES = (
    *(field.name for field in fields(Buyer)),
    *(_RECIPIENT + field.name for field in fields(Recipient)),
    *_POSTAL,
)
_AUTOCOMPLETE = {
    "email": "email",
    "first_name": "given-name",
    "last_name": "family-name",
    "phone_number": "tel",
    "street_address": "address-line1",
    "extended_address": "address-line2",
    "address_locality": "address-level2",
    "address_region": "address-level1",
    "postal_code": "postal-code",
    "address_country": "country",
}


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    label: str
    value: str
    fault: str
    choices: tuple[tuple[str, str], ...] = ()

    @property
    def autocomplete(self) -> str:
        """A browser knows its owner's details, not those of whoever gets a gift."""
        return _AUTOCOMPLETE.get(self.name, "off")


@dataclass(frozen=True, slots=True)
class DetailsForm:
    country: str
    buyer: list[Field]
    address: list[Field]  # Empty for pickup.
    recipient: list[Field]  # Empty when nothing ships.


def typed_in(form: Mapping[str, str]) -> dict[str, str]:
    return {name: form[name] for name in _NAMES if name in form}


def with_typed(now: Basket, typed: Mapping[str, str]) -> Basket:
    own = {name: text for name, text in typed.items() if not name.startswith(_RECIPIENT)}
    gift = {name.removeprefix(_RECIPIENT): typed[name] for name in typed if name not in own}
    if own.get("address_country", now.address.address_country) != now.address.address_country:
        # The new country's form may have no field in which to clear the old one's region or city.
        own = dict.fromkeys(_POSTAL, "") | own
    return basket.with_recipient(basket.with_details(now, own), gift)


def faults(checkout: Checkout) -> dict[str, ShopError]:
    """The problems that the form can put right, by the field that each belongs beside."""
    found: dict[str, ShopError] = {}
    for problem in checkout.problems:
        match problem:
            case NotServed(_, by_postcode):
                found["postal_code" if by_postcode else "address_country"] = problem
            case DetailMissing("address"):
                found["street_address"] = problem
            case DetailMissing(name) | DetailInvalid(_, name):
                found[name] = problem
    return found


def details_form(
    checkout: Checkout, typed: Mapping[str, str], was_sent: bool, shop: Shop, say: Language
) -> DetailsForm:
    """`typed` is what has not been saved. A blank is no fault until the form `was_sent`."""
    stored, countries = checkout.basket, _countries(shop, say)
    saved = asdict(stored.buyer) | asdict(stored.address)
    saved |= {_RECIPIENT + name: text for name, text in asdict(stored.named_recipient).items()}
    values, problems = saved | dict(typed), faults(checkout)
    country = values["address_country"]
    country = values["address_country"] = country if country in countries else next(iter(countries))
    is_elsewhere = stored.address.address_country not in ("", country)
    if is_elsewhere:
        values["address_region"] = typed.get("address_region", "")
        problems = {name: fault for name, fault in problems.items() if name not in _POSTAL}
    region = Address(address_region=values["address_region"], address_country=country)
    values["address_region"] = normalized(region).address_region

    def field(name: str, label: str, choices: tuple[tuple[str, str], ...] = ()) -> Field:
        fault = problems.get(name) if typed.get(name, saved[name]) == saved[name] else None
        is_told = fault and (was_sent or not isinstance(fault, DetailMissing))
        words = describe(fault, say) if fault and is_told else ""
        return Field(name, label, values[name], words, choices)

    def optional(label: str) -> str:
        return say("{label} (optional)", label=label)

    ships = checkout.quote.ships
    buyer = [
        field("email", say("Email")),
        field("first_name", say("First name")),
        field("last_name", say("Last name")),
    ]
    phone = field("phone_number", optional(say("Phone")))
    if checkout.quote.is_pickup:
        return DetailsForm(country, [*buyer, phone], [], [])
    gift = [
        field("recipient_first_name", say("Recipient’s first name")),
        field("recipient_last_name", say("Recipient’s last name")),
        field("recipient_phone_number", optional(say("Recipient’s phone"))),
    ]
    is_whole = ships or bool(shop.connected)  # Its orders always have a billing address.
    by_postcode = shop.checkouts.rates.differ_by_postcode(country, ships)
    kept = Address() if is_elsewhere else stored.address
    postal = _postal_fields(country, kept, is_whole, by_postcode, say)
    address = [field("address_country", say("Country"), tuple(countries.items()))]
    address += [
        field(f.name, f.label if f.is_required else optional(f.label), f.choices) for f in postal
    ]
    if not ships:
        return DetailsForm(country, buyer, address, [])
    return DetailsForm(country, [*buyer, phone], address, gift)


def _postal_fields(
    country: str, saved: Address, is_whole: bool, by_postcode: bool, say: Language
) -> list[AddressField]:
    usual = address_fields(country, say)
    needed = "postal_code" if by_postcode else None
    usual = [replace(f, is_required=True) if f.name == needed else f for f in usual]
    if not is_whole:
        # Only the place of sale is needed, for its tax.
        return [replace(f, is_required=True) for f in usual if f.choices or f.name == needed]
    # A platform may have given a city where the post needs none, and it must stay in sight.
    others = {"address_locality", "postal_code"} - {field.name for field in usual}
    return usual + [address_field(n, country, say) for n in sorted(others) if getattr(saved, n)]


def _countries(shop: Shop, say: Language) -> dict[str, str]:
    """Those that the shop ships to come first."""
    names = country_names(say)
    zones = shop.checkouts.rates.shipping
    served = [place[:2] for zone in zones if zone.rates for place in zone.to]
    served += [shop.connected.home_country] if shop.connected else []
    return {code: names[code] for code in (*served, *names) if code in names}
