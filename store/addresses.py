"""Buyers, recipients and addresses, which are checked by each country's own postal rules."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from babel import Locale
from babel.core import get_global
from email_validator import EmailNotValidError, validate_email
from i18naddress import (
    InvalidAddressError,
    ValidationRules,
    get_validation_rules,
    load_validation_data,
    normalize_address,
)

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
_OTHER_LANGUAGES = ("de", "es", "fr")
_EVERYDAY_TRANSLATIONS = {
    "Angleterre": "GB",
    "EE. UU.": "US",
    "Gran Bretaña": "GB",
    "Grande-Bretagne": "GB",
    "Großbritannien": "GB",
    "Holanda": "NL",
    "Inglaterra": "GB",
}
# Neither Babel nor the address library translates these. Model-made, for the US and Canada.
_TRANSLATED_REGIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "US": {
        "CA": ("Kalifornien", "Californie"),
        "DC": ("Distrito de Columbia",),
        "FL": ("Floride",),
        "GA": ("Géorgie",),
        "HI": ("Hawái",),
        "LA": ("Louisiane", "Luisiana"),
        "MO": ("Misuri",),
        "MS": ("Misisipi",),
        "NC": ("Caroline du Nord", "Carolina del Norte"),
        "ND": ("Dakota du Nord", "Dakota del Norte"),
        "NH": ("Nuevo Hampshire",),
        "NJ": ("Nueva Jersey",),
        "NM": ("Nouveau-Mexique", "Nuevo México"),
        "NY": ("Nueva York",),
        "PA": ("Pennsylvanie", "Pensilvania"),
        "SC": ("Caroline du Sud", "Carolina del Sur"),
        "SD": ("Dakota du Sud", "Dakota del Sur"),
        "VA": ("Virginie",),
        "WV": ("Virginie-Occidentale", "Virginia Occidental"),
    },
    "CA": {
        "BC": ("Britisch-Kolumbien", "Columbia Británica"),
        "NB": ("Neubraunschweig", "Nuevo Brunswick"),
        "NL": ("Neufundland und Labrador", "Terranova y Labrador"),
        "NS": ("Neuschottland", "Nueva Escocia"),
        "NT": ("Nordwest-Territorien", "Territorios del Noroeste"),
        "PE": ("Prinz-Edward-Insel", "Isla del Príncipe Eduardo"),
    },
}
# Our fields, by the address library's names for them.
POSTAL_FIELDS = {
    "street_address": "street_address",
    "city": "address_locality",
    "country_area": "address_region",
    "postal_code": "postal_code",
    "country_code": "address_country",
}
# Where the post expects "OR" or "MI". Elsewhere, a code such as Madrid's "M" is only a key.
_WRITES_REGION_CODES = ("AU", "BR", "CA", "IT", "MX", "US")
# The word for a kind of region, which people leave out: Co. Dublin, Beijing Shi, 東京都.
_KIND_OF_REGION = re.compile(
    r"^(co\.?|county) |[ -](shi|sheng|province|prefecture|to|fu|ken|do)$|[都府県市省]$"
)
_DASHES = re.compile("[\u2010-\u2015\u2212\u30fc]")  # What keyboards give for a hyphen.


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
        return ", ".join(filter(None, (*postal_lines(self), self.address_country)))

    @property
    def key(self) -> str:
        """For fingerprints. Those are stored, so this may not change with how addresses print."""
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
    """The ISO code for "US", "USA", "u.s.", "United States" or "États-Unis"."""
    code = _countries().get(name.strip().lower().replace(".", ""))
    # Codes are all known by now, so they need not wait for other languages to load.
    return code or (_translated_countries().get(_plain(name)) if len(name) > 3 else None)


@cache
def _translated_countries() -> dict[str, str]:
    codes = set(_countries().values())
    names = {
        name: code
        for language in _OTHER_LANGUAGES
        for code, name in Locale(language).territories.items()
        if code in codes
    }
    return {_plain(name): code for name, code in (names | _EVERYDAY_TRANSLATIONS).items()}


def _plain(name: str) -> str:
    """People leave out accents, hyphens and full stops, and write ö as oe."""
    return re.sub(r"\W|(?<=[aou])e", "", _folded(name))


@lru_cache(maxsize=256)
def postal_rules(country: str) -> ValidationRules:
    """The library's general rules, for a country that it does not know."""
    try:
        return get_validation_rules({"country_code": country})
    except ValueError:
        return get_validation_rules({})


@dataclass(frozen=True, slots=True)
class Region:
    code: str
    name: str
    latin_name: str
    iso_code: str


@lru_cache(maxsize=256)
def regions(country: str) -> dict[str, Region]:
    """By code. Empty where the country has no list of them."""
    if not postal_rules(country).country_area_choices:
        return {}
    data, found = load_validation_data(country.lower()), {}
    for code in data[country]["sub_keys"].split("~"):
        about = data[f"{country}/{code}"]
        name = about.get("name", code)
        in_english = data.get(f"{country}/{code}--en", about)
        found[code] = Region(code, name, in_english.get("lname", name), about.get("isoid", ""))
    return found


def _folded(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.strip().casefold())
    return re.sub("[\u0300-\u036f]", "", letters)


@lru_cache(maxsize=256)
def _region_codes(country: str) -> dict[str, str]:
    """By every spelling. A short one counts only if it can mean one region alone."""
    choices = postal_rules(country).country_area_choices
    exact = {_folded(name): code for code, label in choices for name in (code, label)}
    translated = _TRANSLATED_REGIONS.get(country, {}).items()
    exact |= {_folded(name): code for code, names in translated for name in names}
    short: dict[str, set[str]] = {}
    for name, code in exact.items():
        short.setdefault(_KIND_OF_REGION.sub("", name), set()).add(code)
    iso = {r.iso_code.lower(): r.code for r in regions(country).values() if r.iso_code}
    return iso | {name: min(codes) for name, codes in short.items() if len(codes) == 1} | exact


def region_code(country: str, name: str) -> str | None:
    """The region's code, OR, for "oregon" or "or"; None if the country has no such region."""
    codes, name = _region_codes(country), _folded(name)
    return codes.get(name) or codes.get(_KIND_OF_REGION.sub("", name))


def has_regions(country: str) -> bool:
    return "country_area" in postal_rules(country).allowed_fields or bool(regions(country))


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
    region = address.address_region if has_regions(country) else ""
    postal_code = _DASHES.sub("-", unicodedata.normalize("NFKC", address.postal_code)).upper()
    for prefix in ("〒", postal_rules(country).postal_code_prefix):
        postal_code = postal_code.removeprefix(prefix).strip()
    return replace(
        address,
        address_country=country,
        address_region=region_code(country, region) or region,
        postal_code=postal_code,
    )


@lru_cache(maxsize=256)
def postal_lines(address: Address) -> tuple[str, ...]:
    """As the country's own post wants it, without the recipient and the country."""
    country, city = address.address_country, address.address_locality
    rules = postal_rules(country)
    is_latin = all(
        "LATIN" in unicodedata.name(letter, "")
        for letter in unicodedata.normalize("NFKD", address.street_address)
        if letter.isalpha()
    )
    layout = rules.address_latin_format if is_latin else rules.address_format
    region = address.address_region
    if country not in _WRITES_REGION_CODES:
        if known := regions(country).get(region):
            region = known.latin_name if is_latin else known.name
        if _folded(region) == _folded(city):
            region = ""
    # Japan, for one, has no place for a city, but what the shopper gave must reach the parcel.
    if city and "%C" not in layout and city.upper() not in layout:
        layout = layout.replace("%A", "%A%n%C" if is_latin else "%C%n%A")
    if "%Z" not in layout:
        layout += "%n%Z"
    if "%S" not in layout and (has_regions(country) or not rules.country_code):
        layout += "%n%S"
    values = {
        "%A": "\n".join(filter(None, (address.street_address, address.extended_address))),
        "%C": city,
        "%S": region,
        "%Z": address.postal_code,
    }
    lines = []
    for line in layout.split("%n"):
        if any(values.get(field) for field in re.findall("%.", line)):
            lines += re.sub("%.", lambda field: values.get(field[0], ""), line).split("\n")
    return tuple(" ".join(line.split()).strip(" ,-/") for line in lines)


@lru_cache(maxsize=4096)
def address_faults(address: Address) -> Mapping[str, str]:
    """Each unusable field of a normalized address, as "required" or "invalid"."""
    if country_code(address.address_country) is None:
        return {"address_country": "invalid" if address.address_country else "required"}
    try:
        normalize_address(
            {theirs: getattr(address, ours) for theirs, ours in POSTAL_FIELDS.items()}
        )
    except InvalidAddressError as error:
        # The library lists a few countries' cities, but not every way to spell them.
        return {
            ours: error.errors[theirs]
            for theirs, ours in POSTAL_FIELDS.items()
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
