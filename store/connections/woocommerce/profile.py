"""A WooCommerce site's settings, and addresses as that site writes them."""

import re

from store.addresses import Address, address_faults, region_code
from store.connections.errors import ShopFailed
from store.connections.model import Profile
from store.connections.woocommerce.client import REST, Client, Json
from store.importing.values import plain
from store.money import is_currency

OLDEST_VERSION = (10, 3)  # The first that lists variations across products.


async def read_profile(client: Client) -> Profile:
    status = await client.get(f"{REST}system_status", _fields="environment.version,settings")
    version = status["environment"]["version"]
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_VERSION:
        oldest = ".".join(map(str, OLDEST_VERSION))
        raise ShopFailed(f"This is WooCommerce {version}. Update it to {oldest} or later.")
    settings = {
        setting["id"].removeprefix("woocommerce_"): setting["value"]
        for group in ("general", "tax", "advanced")
        for setting in await client.get(f"{REST}settings/{group}", _fields="id,value")
    }
    if not is_currency(currency := settings["currency"]):
        raise ShopFailed(f"WooCommerce sells in {currency}, which is not an ISO 4217 currency.")
    is_taxed = settings["calc_taxes"] == "yes"
    shows_tax = is_taxed and settings["tax_display_shop"] == "incl"
    sells_to = settings["allowed_countries"]
    countries = await client.get(f"{REST}data/countries", _fields="code,states")
    details = {
        "shows_prices_as_entered": not is_taxed
        or shows_tax == (settings["prices_include_tax"] == "yes"),
        "has_fulfillments": "fulfillments" in status["settings"]["enabled_features"],
        "checkout_page": settings["checkout_page_id"],
        "sells_only_to": sells_to == "specific" and list(settings["specific_allowed_countries"]),
        "never_sells_to": list(
            settings["all_except_countries"] if sells_to == "all_except" else ()
        ),
        "states": {c["code"]: _states(c) for c in countries if c["states"]},
    }
    site = await client.get("", _fields="name")
    country = settings["default_country"][:2]
    return Profile(plain(site["name"]), currency, version, shows_tax, details, country)


def _states(country: Json) -> dict[str, str]:
    """WooCommerce's code for each region, by ours."""
    found = {}
    for state in country["states"]:
        code, name = str(state["code"]), plain(state["name"])
        spellings = (name, *re.split(r"\s*[/()]\s*", name), code)
        ours = next(filter(None, (region_code(country["code"], s) for s in spellings if s)), name)
        found[ours.casefold()] = code
    return found


def sells_to(profile: Profile, country: str) -> bool:
    only = profile.details["sells_only_to"]
    return country not in profile.details["never_sells_to"] and (only is False or country in only)


def state_of(profile: Profile, address: Address) -> str | None:
    """None if it is needed but unknown to WooCommerce, which would silently leave out its tax."""
    states, region = profile.details["states"].get(address.address_country), address.address_region
    if not states or region in states.values():
        return region
    if code := states.get(region.casefold()):
        return str(code)
    without = Address(address_country=address.address_country)
    return None if "address_region" in address_faults(without) else ""


def postal(profile: Profile, address: Address) -> Json:
    return {
        "address_1": address.street_address,
        "address_2": address.extended_address,
        "city": address.address_locality,
        "state": state_of(profile, address) or "",
        "postcode": address.postal_code,
        "country": address.address_country,
    }
