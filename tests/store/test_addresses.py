"""Addresses are taken as people write them, and printed as their country does."""

import pytest

from language.addresses import address_fields, address_in_a_line, country_names
from language.say import ENGLISH
from store.addresses import Address, address_faults, normalized, region_code, regions


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("12 Alder Lane|Portland|oregon|97201|US", "12 Alder Lane, Portland, OR 97201"),
        ("Torstraße 1|Berlin|OR|10115|DE", "Torstraße 1, 10115 Berlin"),
        ("Calle Mayor 1|Madrid|Madrid|28013|ES", "Calle Mayor 1, 28013 Madrid"),
        ("Calle Real 1, 2º|Getafe|madrid|28901|ES", "Calle Real 1, 2º, 28901 Getafe Madrid"),
        ("Larios 1|Ronda|Malaga|29400|ES", "Larios 1, 29400 Ronda Málaga"),
        ("1 Dame St|Dublin|Dublin|d02 x285|IE", "1 Dame St, Dublin, Co. Dublin, D02 X285"),
        ("1 Main St|Cobh|County Cork||IE", "1 Main St, Cobh, Co. Cork"),
        ("1 Jianguo Rd|Chaoyang|Beijing|100020|CN", "1 Jianguo Rd, Chaoyang, Beijing Shi, 100020"),
        ("神南1-2-3|渋谷区|東京|〒１５０ー００４１|JP", "〒150-0041, 東京都, 渋谷区, 神南1-2-3"),
        ("寺町1|京都市|京都|604-8571|JP", "〒604-8571, 京都府, 京都市, 寺町1"),
        ("1-2 Jinnan|Shibuya|Tokyo-to|150-0041|JP", "1-2 Jinnan, Shibuya, Tokyo, 150-0041"),
        ("Bahnhofstrasse 1|Zürich||CH-8001|CH", "Bahnhofstrasse 1, CH-8001 Zürich"),
        ("1 Raffles Place|Singapore||048616|SG", "1 Raffles Place, SINGAPORE 048616"),
    ],
)
def test_an_address_is_accepted_and_printed_in_its_countrys_way(typed, printed):
    street, *rest = typed.split("|")
    address = normalized(Address(street, "", *rest))

    assert address_faults(address) == {}
    country = country_names(ENGLISH)[address.address_country]
    assert address_in_a_line(address, ENGLISH) == f"{printed}, {country}"


def test_a_region_is_kept_only_where_the_country_has_them():
    assert normalized(Address(address_region="OR", address_country="DE")).address_region == ""
    dublin = normalized(Address("1 Dame St", "", "Dublin", "OR", "", "IE"))
    assert address_faults(dublin) == {"address_region": "invalid"}


def test_every_country_has_a_form_whose_choices_are_accepted():
    for country in country_names(ENGLISH):
        assert "street_address" in [field.name for field in address_fields(country, ENGLISH)]
        assert [code for code in regions(country) if region_code(country, code) != code] == []
