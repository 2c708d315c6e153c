"""Shipping zones and tax by postcode."""

import pytest
from pydantic import ValidationError

from store.addresses import Address, normalized
from store.settings.rates import Rates
from tests.store.test_receipts import zone

CITY_TAX = {
    "rates": [{"place": "US-OR", "percent": 4}, {"place": "US:97201...97209", "percent": 10}]
}


def rates(*places, **more):
    zones = [zone(place, price=number) for number, place in enumerate(places)]
    return Rates(currency="USD", **{"shipping": zones, "tax": {}, "discounts": ()} | more)


@pytest.mark.parametrize(
    ("place", "inside", "outside"),
    [
        ("US:97201", ["97201", " 97201-1234", "97201 1234"], ["97202", ""]),
        ("usa: 972*", ["97200", "97299-9999"], ["97300", "09720"]),
        ("US:005*...104*", ["00501", "10499"], ["10500", ""]),
        ("GB:e1", ["e1 6an", "E16AN", "E1W 1AA"], ["E14 5AB", "E16 1AA", "EH1 1AA"]),
        ("GB:E*", ["E14 5AB"], ["EH1 1AA", "EC1A 1BB"]),
        ("GB:E1 6*", ["e16an"], ["E16 1AA", "E1 7AA"]),
        ("GB:PA6...PA20", ["PA6 7AA", "pa100aa", "PA20 9AA"], ["PA2 0AA", "PA60 7AA"]),
        ("CA:M5V*", ["m5v3l9", "M5V 3L9"], ["M5W 1E6"]),
        ("JP:100-0001", ["〒100-0001", "1000001"], ["100-0002"]),
        ("MT:M*", ["MTF 1010"], ["FRN 1010"]),
        ("LV:10*", ["LV-1050"], ["LV-2010"]),
    ],
)
def test_a_pattern_holds_postcodes_however_they_are_typed(place, inside, outside):
    served = rates(place)
    country = served.shipping[0].to[0][:2]

    def is_served(code):
        return served.shipping_to(normalized(Address(postal_code=code, address_country=country)))

    assert list(filter(is_served, inside + outside)) == inside
    assert not served.shipping_to(Address(postal_code=inside[0], address_country="DE"))


def test_the_narrowest_place_wins_whatever_the_order():
    served = rates("US", "US:97100...97299", "US:97201", "US-OR", "US:972*")

    addresses = [Address("", "", "", "OR", z, "US") for z in ("97201", "97202", "97101", "97401")]

    assert [served.shipping_to(address)[0].price for address in addresses] == [2, 4, 1, 3]


@pytest.mark.parametrize(
    ("places", "said"),
    [
        *(([f"US:{bad}"], "not a postcode pattern") for bad in ("972", "9*1", "*", "", "A*")),
        (["US:97201-97209"], "not a postcode pattern"),
        (["US:97201-1234"], "more than 5 digits"),
        (["US:97209...97201"], "the lower one first"),
        (["US:972*...97301"], "written alike"),
        (["US-OR:972*"], "a country alone"),
        (["AE:1*"], "has no postcodes"),
        (["GB:E1*"], "could mean the district E1"),
        (["US:97201...97210", "US:97205", "US:97210...97220"], "neither is the narrower"),
        (["US:972*", "US:97200...97299"], "neither is the narrower"),
    ],
)
def test_an_unclear_pattern_is_refused_for_shipping_and_for_tax(places, said):
    with pytest.raises(ValidationError, match=said):
        rates(*places)
    with pytest.raises(ValidationError, match=said):
        rates(tax={"rates": [{"place": place, "percent": 1} for place in places]})


def test_a_citys_rate_below_its_regions_rate_for_a_class_is_a_gap():
    wine = {"place": "US-OR", "product_class": "wine", "percent": 20}

    gaps = rates(tax={"rates": [*CITY_TAX["rates"], wine]}).tax_gaps(["wine"])

    assert 'the class "wine" in "US:97201...97209"' in gaps


async def test_a_van_and_a_city_rate_reach_only_their_postcodes(open_a_shop):
    store = await open_a_shop(shipping=[zone("US:972*", price=2)], tax=CITY_TAX)
    ada = store.shopper()

    downtown = await ada.gets_a_quote("pot")
    suburb = await ada.gives_details(postal_code="97230-1234")
    far = await ada.gives_details(postal_code="97401")

    assert (downtown.total, suburb.total) == (2450 + 200 + 245, 2450 + 200 + 98)
    assert "does not ship to 97401, Oregon" in far.text
    assert "address_undeliverable" in far.codes


async def test_a_download_asks_for_the_postcode_that_its_tax_needs(open_a_shop):
    store = await open_a_shop(tax=CITY_TAX)
    ada = store.shopper()
    await ada.adds("ebook")
    place = {"email": "a@example.com", "address_country": "US", "address_region": "OR"}

    asked = await ada.presses("update_customer_details", **place)
    page = await store.http.get(asked.checkout["continue_url"])
    ready = await ada.presses("update_customer_details", postal_code="97201")

    assert asked.status == "incomplete"
    assert 'name="postal_code"' in page.text
    assert (ready.status, ready.total) == ("ready_for_complete", 990)
