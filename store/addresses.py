"""Buyers, recipients and addresses, which are checked by each country's own postal rules."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from babel import Locale
from babel.core import get_global
from email_validator import EmailNotValidError, validate_email
from i18naddress import InvalidAddressError, get_validation_rules, normalize_address

_EVERYDAY_NAMES = {
    "united states of america": "US",
    "great britain": "GB",
    "england": "GB",
    "scotland": "GB",
    "wales": "GB",
    "northern ireland": "GB",
    "the netherlands": "NL",
    "czech republic": "CZ",
    "hong kong": "HK",
    "turkey": "TR",
}


@dataclass(frozen=True, slots=True)
class Buyer:
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    phone_number: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


@dataclass(frozen=True, slots=True)
class Recipient:
    first_name: str = ""
    last_name: str = ""
    phone_number: str = ""

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


@dataclass(frozen=True, slots=True)
class Address:
    street_address: str = ""
    extended_address: str = ""
    address_locality: str = ""
    address_region: str = ""
    postal_code: str = ""
    address_country: str = ""

    def __str__(self) -> str:
        area = f"{self.address_region} {self.postal_code}".strip()
        parts = (self.street_address, self.extended_address, self.address_locality, area)
        return ", ".join(filter(None, (*parts, self.address_country)))


@cache
def _countries() -> dict[str, str]:
    names = {
        code: name
        for code, name in Locale("en").territories.items()
        if code.isalpha() and code not in ("EU", "EZ", "QO", "UN", "XA", "XB", "ZZ")
    }
    aliases = get_global("territory_aliases")
    return (
        {old.lower(): new[0] for old, new in aliases.items() if len(new) == 1 and new[0] in names}
        | {name.lower().replace(".", ""): code for code, name in names.items()}
        | {code.lower(): code for code in names}
        | _EVERYDAY_NAMES
    )


def country_code(name: str) -> str | None:
    """The ISO code for "US", "USA", "u.s." or "United States"."""
    return _countries().get(name.strip().lower().replace(".", ""))


@lru_cache(maxsize=256)
def _regions(country: str) -> dict[str, str]:
    try:
        choices = get_validation_rules({"country_code": country}).country_area_choices
    except ValueError:
        return {}
    return {name.lower(): code for code, label in choices for name in (code, label)}


def region_code(country: str, name: str) -> str | None:
    """The region's code, OR, for "oregon" or "or"; None if the country has no such region."""
    return _regions(country).get(name.strip().lower())


def region_fault(address: Address) -> str | None:
    """Check the region of an address whose rates depend on it, even if the post does not."""
    if not address.address_region:
        return "required"
    return None if region_code(address.address_country, address.address_region) else "invalid"


def normalized(address: Address) -> Address:
    """Spell the country and region as codes. What is not recognised stays as it was typed."""
    country = country_code(address.address_country)
    if country is None:
        return address
    return replace(
        address,
        address_country=country,
        address_region=region_code(country, address.address_region) or address.address_region,
        postal_code=address.postal_code.upper(),
    )


@lru_cache(maxsize=4096)
def address_faults(address: Address) -> Mapping[str, str]:
    """Each unusable field of a normalized address, as "required" or "invalid"."""
    fields = {
        "street_address": "street_address",
        "city": "address_locality",
        "country_area": "address_region",
        "postal_code": "postal_code",
        "country_code": "address_country",
    }
    if country_code(address.address_country) is None:
        return {"address_country": "invalid" if address.address_country else "required"}
    try:
        normalize_address({theirs: getattr(address, ours) for theirs, ours in fields.items()})
    except InvalidAddressError as error:
        # The library lists a few countries' cities, but not every way to spell them.
        return {
            ours: error.errors[theirs]
            for theirs, ours in fields.items()
            if theirs in error.errors and not (theirs == "city" and address.address_locality)
        }
    return {}


@lru_cache(maxsize=4096)
def is_email(text: str) -> bool:
    try:
        validate_email(text, check_deliverability=False)
    except EmailNotValidError:
        return False
    return True
