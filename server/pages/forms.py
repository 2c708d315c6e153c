"""Reading what people type, and the address form that the chat and the hosted page share."""

import re
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from babel import Locale
from starlette.requests import Request

from store.addresses import country_code
from store.errors import InvalidInput
from store.money import to_major, to_minor
from store.settings.rates import Rates

Form = defaultdict[str, str]


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    label: str
    autocomplete: str
    kind: str = "text"
    is_wide: bool = False
    only_to_ship: bool = False


DETAILS = (
    Field("email", "Email", "email", "email", is_wide=True),
    Field("first_name", "First name", "given-name"),
    Field("last_name", "Last name", "family-name"),
    Field("street_address", "Street address", "address-line1", is_wide=True, only_to_ship=True),
    Field("extended_address", "Apartment (optional)", "address-line2", only_to_ship=True),
    Field("address_locality", "City", "address-level2", only_to_ship=True),
    Field("address_region", "State or region", "address-level1"),
    Field("postal_code", "Postal code", "postal-code", only_to_ship=True),
    Field("address_country", "Country", "country", "select"),
    Field("phone_number", "Phone (optional)", "tel", "tel", only_to_ship=True),
)


def countries(rates: Rates) -> dict[str, str]:
    """Names by code, with those that the shop ships to first."""
    names = Locale("en").territories
    served = [place[:2] for zone in rates.shipping if zone.rates for place in zone.to]
    ordered = (*served, *sorted(names, key=names.__getitem__))
    return {code: names[code] for code in ordered if country_code(code) == code}


async def read_form(request: Request, most_fields: int = 50) -> Form:
    """A GET's query or a POST's body. A field that is not there reads as empty."""
    is_post = request.method == "POST"
    given = (
        await request.form(max_files=0, max_fields=most_fields) if is_post else request.query_params
    )
    return defaultdict(str, {name: str(text).replace("\0", "") for name, text in given.items()})


def whole_number(name: str, text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", text.strip()):
        raise InvalidInput(f"{name} must be a whole number, zero or more.")
    return int(text)


def amount(text: str, currency: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,6}|,[0-9]{1,2})?", text.strip()):
        raise InvalidInput(f"Give the amount in digits, as in {to_major(1250, currency)}.")
    return to_minor(Decimal(text.replace(",", ".")), currency)
