"""The stand-in's one shop: euros, prices with German VAT, and deliveries to Germany and Austria."""

from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

HOME = "DE"
VAT = {("DE", ""): 19, ("DE", "reduced-rate"): 7, ("AT", ""): 20, ("AT", "reduced-rate"): 10}
# Costs are without tax, and may be finer than a cent.
ZONES = {
    "DE": [("flat_rate", "DHL", "4.12"), ("local_pickup", "Pickup", "0")],
    "AT": [("flat_rate", "Parcel", "8.3193"), ("flat_rate", "Courier", "3.3445")],
}
CENT = Decimal("0.01")


def cents(amount):
    return int((Decimal(amount) * 100).to_integral_value(ROUND_HALF_UP))


def rate(country, tax_class=""):
    return Decimal(VAT.get((country, tax_class), 0)) / 100


@dataclass
class PricedLine:
    """In cents, without tax and then its tax."""

    subtotal: int
    subtotal_tax: int
    total: int
    total_tax: int


def price_lines(goods, country, coupons):
    """Goods are pairs of a product and a quantity. Returns the lines, and what each coupon took."""
    lines, taken = [], dict.fromkeys((coupon["code"] for coupon in coupons), 0)
    for product, quantity in goods:
        due, at_home = (rate(place, product["tax_class"]) for place in (country, HOME))
        gross = left = Decimal(product["price"]) * quantity / (1 + at_home) * (1 + due)
        for coupon in coupons:
            off = (gross.quantize(CENT) * Decimal(coupon["amount"]) / 100).quantize(
                CENT, ROUND_DOWN
            )
            left, taken[coupon["code"]] = left - off, taken[coupon["code"]] + cents(off)
        parts = ((amount / (1 + due), amount * due / (1 + due)) for amount in (gross, left))
        lines.append(PricedLine(*(cents(part) for pair in parts for part in pair)))
    return lines, taken


def shipping_rates(country):
    numbered = enumerate(((place, *m) for place, methods in ZONES.items() for m in methods), 1)
    return [
        (f"{method}:{number}", title, cents(cost), cents(Decimal(cost) * rate(country)))
        for number, (place, method, title, cost) in numbered
        if place == country
    ]
