"""Worked receipts. Every expected amount is derived in the comments, not from the code."""

import re
from datetime import UTC, datetime

import pytest

from language.errors import describe
from store import basket
from store.basket import Basket
from store.catalog.model import Variant
from store.money import format_money, spread
from store.pricing.model import TaxAtRate
from store.pricing.service import price
from store.settings.rates import Rates

NOW = datetime(2027, 6, 15, 12, tzinfo=UTC).timestamp()


def quote(goods, address, codes=(), uses=None, currency="USD", **settings):
    rates = Rates(currency=currency, **{"shipping": (), "tax": {}, "discounts": ()} | settings)
    variants = {
        f"v{n}": Variant(f"v{n}", "p", "Thing", **facts) for n, (_, facts) in enumerate(goods)
    }
    filled = basket.with_items(Basket(), [(f"v{n}", count) for n, (count, _) in enumerate(goods)])
    filled = basket.with_codes(basket.with_details(filled, address), codes)
    return price(filled, variants, rates, uses or {}, NOW)


def zone(*places, **rate):
    return {"to": places, "rates": [{"id": "post", "title": "Post", **rate}]}


def test_a_us_shop_adds_tax_by_region_and_class():
    receipt = quote(
        [
            (3, {"price": 1999, "grams": 400}),
            (2, {"price": 349, "grams": 500, "tax_class": "food"}),
        ],
        {"address_country": "USA", "address_region": "california"},
        codes=["five"],
        shipping=[zone("US", price="4.00", per_kg="1.50")],
        tax={
            "rates": [
                {"place": "US-CA", "percent": "7.25"},
                {"place": "US-NY", "percent": 4},
                {"place": "US", "product_class": "food", "percent": 0},
            ]
        },
        discounts=[{"title": "Five off", "code": "FIVE", "amount": "5.00"}],
    )

    # Lines are 59.97 and 6.98, so 66.95. Of 5.00 off they get 4.4787 and 0.5213: 4.47 and 0.52
    # rounded down, and the last cent goes to the larger remainder, the first.
    assert [line.discount for line in receipt.lines] == [448, 52]
    # 7.25% of 55.49 is 4.023, so 4.02. Food has no tax, and shipping is not taxed.
    assert [line.tax for line in receipt.lines] == [402, 0]
    # 2.2 kg is charged as 3: 4.00 + 3 × 1.50 = 8.50. Then 66.95 - 5.00 + 8.50 + 4.02.
    assert (receipt.shipping.price, receipt.total) == (850, 7447)


def test_an_eu_shop_includes_vat_in_prices_and_shipping():
    receipt = quote(
        [(1, {"price": 4990}), (2, {"price": 1250, "tax_class": "reduced"})],
        {"address_country": "Germany"},
        currency="EUR",
        shipping=[zone("DE", "AT", price="4.90", free_over="70.00")],
        tax={
            "included": True,
            "on_shipping": True,
            "rates": [
                {"place": "DE", "percent": 19},
                {"place": "DE", "product_class": "Reduced", "percent": 7},
            ],
        },
        discounts=[
            {"title": "Summer", "percent": 10, "starts": "2027-06-01", "ends": "2027-06-15"}
        ],
    )

    # 10% off 49.90 and 25.00 leaves 44.91 and 22.50. That is 67.41, so shipping is not free.
    assert [line.net for line in receipt.lines] == [4491, 2250]
    # 44.91 × 19/119 = 7.1705, 22.50 × 7/107 = 1.4720, and 4.90 × 19/119 = 0.7824.
    assert ([line.tax for line in receipt.lines], receipt.tax) == ([717, 147], 717 + 147 + 78)
    # At 19%: 44.91 and 4.90, less their tax. At 7%: 22.50 less its own.
    assert receipt.taxes == (TaxAtRate(795, 19, 4186), TaxAtRate(147, 7, 2103))
    # The VAT is inside: 67.41 + 4.90.
    assert format_money(receipt.total, "EUR") == "€72.31"


def test_a_yen_shop_counts_whole_yen():
    receipt = quote(
        [(1, {"price": 1985}), (3, {"price": 333, "tax_class": "food"})],
        {"address_country": "JP", "address_region": "Okinawa"},
        currency="JPY",
        shipping=[zone("JP", price=500), zone("JP-Okinawa", price=1205)],
        tax={
            "on_shipping": True,
            "rates": [
                {"place": "JP", "percent": 10},
                {"place": "JP", "product_class": "food", "percent": 8},
            ],
        },
    )

    # 10% of 1985 is 198.5, half up to 199. 8% of 999 is 79.92, so 80. 10% of 1205 gives 121.
    assert ([line.tax for line in receipt.lines], receipt.tax) == ([199, 80], 400)
    # 2984 + Okinawa's own 1205 + 400.
    assert format_money(receipt.total, "JPY") == "¥4,589"


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        ({"ends": "2027-06-14"}, "has expired"),
        ({"ends": "2027-06-15T13:30:00+02:00"}, "has expired"),
        ({"starts": "2027-06-16"}, "is not a valid code"),
        ({"minimum": "10.01"}, "needs items worth $10.01"),
        ({"max_uses": 3}, "has been used up"),
    ],
)
def test_a_code_that_does_not_apply_says_why(terms, said):
    discounts = [{"title": "Off", "code": "OFF", "percent": 50, **terms}]

    receipt = quote([(1, {"price": 1000})], {}, ["off"], {"off": 3}, discounts=discounts)

    assert (receipt.total, [describe(w) for w in receipt.warnings]) == (
        1000,
        [f"The code off {said}."],
    )


def test_discounts_never_take_a_basket_below_zero():
    discounts = [{"title": "Half", "percent": 50}, {"title": "Voucher", "amount": 20}]

    receipt = quote([(1, {"price": 1000})], {}, discounts=discounts)

    assert ([d.amount for d in receipt.discounts], receipt.total) == ([500, 500], 0)
    assert spread(100, [1, 1, 1]) == [34, 33, 33]


def test_a_narrower_zone_wins_and_a_heavy_parcel_loses_its_light_rates():
    shipping = [zone("*", price=30), zone("US", price=5, max_kg=2), {"to": ["US-HI"], "rates": []}]

    def options(grams, country, region=""):
        address = {"address_country": country, "address_region": region}
        priced = quote([(1, {"price": 100, "grams": grams})], address, shipping=shipping)
        return [option.price for option in priced.shipping_options]

    assert (options(2000, "US"), options(2001, "US")) == ([500], [])
    assert (options(1, "US", "Hawaii"), options(1, "FR")) == ([], [3000])


CODES = [
    {"title": "Half", "code": "HALF", "percent": 50},
    {"title": "Twenty", "code": "TWENTY", "amount": 20},
    {"title": "Member", "code": "MEMBER", "amount": 1, "combines": True},
]


@pytest.mark.parametrize(
    ("codes", "total", "refused"),
    [
        (["TWENTY", "HALF"], 7800, ["discount_code_combination_disallowed"]),
        (["HALFF", "HALF"], 4900, ["discount_code_invalid"]),
        (["MEMBER", "HALF", "TWENTY"], 4800, ["discount_code_combination_disallowed"]),
    ],
)
def test_an_order_takes_one_code_unless_the_merchant_lets_another_combine(codes, total, refused):
    receipt = quote([(1, {"price": 9800, "ships": False})], {}, codes, discounts=CODES)

    assert (receipt.total, [warning.code for warning in receipt.warnings]) == (total, refused)


SPAIN = [
    {"place": "ES", "percent": 21},
    {"place": "ES", "product_class": "reduced", "percent": 4},
    {"place": "ES-Las Palmas", "percent": 0},
]


@pytest.mark.parametrize(("region", "tax"), [("Las Palmas", 0), ("Madrid", 40)])
def test_the_narrowest_place_decides_before_the_class(region, tax):
    book = {"price": 1000, "tax_class": "reduced"}
    address = {"address_country": "ES", "address_region": region}

    assert quote([(1, book)], address, tax={"rates": SPAIN}).tax == tax


def test_every_gap_in_the_tax_rates_is_named():
    rates = Rates(
        currency="EUR",
        shipping=[zone("ES", "FR", price=5), {"to": ["PT"], "rates": []}],
        tax={"rates": [*SPAIN, {"place": "ES-Ceuta", "percent": 3}]},
        discounts=(),
    )

    gaps = 'the class "books", the place "FR", the class "reduced" in "ES-[^"]+". Add'
    assert re.search(
        f"no rate for {gaps}", rates.tax_gaps(["standard", "none", "reduced", "books"])
    )


@pytest.mark.parametrize("percent_off", [0, 100])
def test_a_total_is_rounded_down_to_what_the_provider_can_charge(percent_off):
    receipt = quote(
        [(1, {"price": 1255}), (1, {"price": 2001})],
        {"address_country": "KW"},
        currency="KWD",
        shipping=[zone("KW", price="1.003")],
        discounts=[{"title": "Gift", "percent": percent_off}],
        total_step=10,
    )

    # 1.255 + 2.001 + 1.003 is 4.259. With the goods free, it is 1.003.
    assert receipt.total == (1000 if percent_off else 4250)
    assert sum(line.discount for line in receipt.lines) == receipt.items_discount
