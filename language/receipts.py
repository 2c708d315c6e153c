"""A quote as people read it."""

from dataclasses import dataclass
from typing import Literal

from babel.numbers import format_decimal

from language.say import Language
from store.pricing.model import AppliedDiscount, Quote


@dataclass(frozen=True, slots=True)
class Sum:
    kind: Literal[
        "subtotal",
        "items_discount",
        "shipping",
        "shipping_discount",
        "fee",
        "discount",
        "tax",
        "total",
    ]
    label: str
    amount: int  # A discount is negative.


def sums(quote: Quote, say: Language) -> list[Sum]:
    """The others add up to the last, so tax that is inside the prices is only mentioned."""
    rows = [Sum("subtotal", say("Subtotal"), quote.subtotal)]
    if quote.items_discount:
        rows.append(Sum("items_discount", say("Discount"), -quote.items_discount))
    if quote.shipping:
        label = say("Pickup") if quote.is_pickup else say("Shipping")
        rows.append(Sum("shipping", label, quote.shipping.price))
    if quote.shipping_discount:
        rows.append(Sum("shipping_discount", say("Shipping discount"), -quote.shipping_discount))
    for fee in quote.fees:
        kind: Literal["fee", "discount"] = "fee" if fee.amount >= 0 else "discount"
        rows.append(Sum(kind, fee.title or say("Adjustment"), fee.amount))
    label = say("Total")
    if quote.tax and quote.tax_included:
        label = say("Total (includes {tax} tax)", tax=say.money(quote.tax, quote.currency))
    elif quote.tax:
        name = say("Estimated tax") if quote.is_tax_estimated else say("Tax")
        rows.append(Sum("tax", name, quote.tax))
    return [*rows, Sum("total", label, quote.total)]


def tax_rows(quote: Quote, say: Language) -> list[tuple[str, int]]:
    """The tax that the total holds, at each rate that was recorded."""
    return [
        (
            say(
                "Tax at {percent}% on {base}",
                percent=format_decimal(tax.percent, locale=say.locale, decimal_quantization=False),
                base=say.money(tax.base, quote.currency),
            ),
            tax.amount,
        )
        for tax in quote.taxes
        if tax.percent is not None and tax.base is not None
    ]


def discount_title(discount: AppliedDiscount, say: Language) -> str:
    return say("Rounding") if discount.is_rounding else discount.title


def item_lines(quote: Quote, say: Language) -> list[str]:
    return [
        f"{line.quantity} × {line.title}: {say.money(line.subtotal, quote.currency)}"
        + "".join(f" ({notice.text})" for notice in line.notices)
        for line in quote.lines
    ]
