"""Addresses as each country asks for them and prints them."""

from dataclasses import dataclass
from functools import cache

from babel import Locale
from i18naddress import get_field_order

from language.say import ENGLISH, Language
from store.addresses import (
    POSTAL_FIELDS,
    Address,
    country_code,
    postal_lines,
    postal_rules,
    regions,
)
from store.catalog.search.words import fold


@dataclass(frozen=True, slots=True)
class AddressField:
    name: str
    label: str
    is_required: bool = False
    choices: tuple[tuple[str, str], ...] = ()  # Each code, and its name.


@cache
def _country_names(locale: str) -> dict[str, str]:
    names = Locale.parse(locale).territories
    spelling = str if locale == ENGLISH.locale else fold  # Österreich goes among the Os.
    ordered = sorted(names, key=lambda code: spelling(names[code]))
    return {code: names[code] for code in ordered if country_code(code) == code}


def country_names(say: Language) -> dict[str, str]:
    """By code, in the order of their names."""
    return _country_names(say.locale)


def address_lines(address: Address, say: Language) -> list[str]:
    country = country_names(say).get(address.address_country, address.address_country)
    return [*postal_lines(address), *filter(None, [country])]


def address_in_a_line(address: Address, say: Language) -> str:
    return ", ".join(address_lines(address, say))


def place_name(address: Address, say: Language) -> str:
    """Its region and country."""
    region = regions(address.address_country).get(address.address_region)
    country = country_names(say).get(address.address_country, address.address_country)
    return ", ".join(filter(None, (region.latin_name if region else "", country)))


def address_field(name: str, country: str, say: Language) -> AddressField:
    rules = postal_rules(country)
    labels = {
        "street_address": say("Street address"),
        "extended_address": say("Apartment"),
        "address_locality": _label(rules.city_type, say) or say("City"),
        "address_region": _label(rules.country_area_type, say) or say("Region"),
        "postal_code": _label(rules.postal_code_type, say) or say("Postal code"),
    }
    is_required = name in map(POSTAL_FIELDS.get, rules.required_fields)
    choices = _region_choices(country) if name == "address_region" else ()
    return AddressField(name, labels[name], is_required, choices)


def address_fields(country: str, say: Language) -> list[AddressField]:
    """Those that the country uses, in its own order."""
    order = get_field_order({"country_code": postal_rules(country).country_code}, latin=True)
    names = [POSTAL_FIELDS[name] for line in order for name in line if name in POSTAL_FIELDS]
    names.insert(names.index("street_address") + 1, "extended_address")
    if regions(country):
        names.append("address_region")
    return [address_field(name, country, say) for name in dict.fromkeys(names)]


def _region_choices(country: str) -> tuple[tuple[str, str], ...]:
    return tuple(
        (code, " – ".join(dict.fromkeys((region.latin_name, region.name))))
        for code, region in regions(country).items()
    )


def _label(kind: str, say: Language) -> str | None:
    """For the address library's kinds of city, region and postal code."""
    return {
        "area": say("Area"),
        "county": say("County"),
        "department": say("Department"),
        "district": say("District"),
        "do_si": say("Province or city"),
        "eircode": say("Eircode"),
        "emirate": say("Emirate"),
        "island": say("Island"),
        "oblast": say("Oblast"),
        "parish": say("Parish"),
        "pin": say("PIN code"),
        "post_town": say("Town or city"),
        "prefecture": say("Prefecture"),
        "province": say("Province"),
        "state": say("State"),
        "suburb": say("Suburb"),
        "zip": say("ZIP code"),
    }.get(kind)
