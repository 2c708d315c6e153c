"""Orders as CSV, one row each, that a spreadsheet reads as text and never as formulas."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from store.money import to_major
from store.orders.model import Order
from store.pricing.model import Quote
from store.settings.model import Seller

_TAXES = range(1, 5)  # The last one's columns also hold any further rates.

COLUMNS = (
    *("reference", "placed_at", "status", "test", "name", "email", "phone", "recipient"),
    *("street_address", "extended_address", "city", "region", "postal_code", "country"),
    *("items", "discount_codes", "shipping_option", "carrier", "tracking_number", "currency"),
    *("subtotal", "discount", "shipping", "tax", "total", "refunded"),
    *("paid", "recipient_phone", "cancel_reason", "note", "delivery_method", "tax_included"),
    *(f"tax_{number}_{part}" for number in _TAXES for part in ("percent", "base", "amount")),
    *("seller_name", "seller_address", "seller_tax_id"),
)

_FORMULA_STARTS = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")  # The last four are full-width.


# Without the byte order mark, Excel misreads UTF-8.
HEADING = "\ufeff" + ",".join(f'"{name}"' for name in COLUMNS) + "\r\n"


def rows(orders: Iterable[Order], seller: Seller) -> str:
    sold_by = seller.name, ", ".join(seller.address.strip().splitlines()), seller.tax_id
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        [f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell for cell in (*row, *sold_by)]
        for row in map(_row, orders)
    )
    return text.getvalue()


def _row(order: Order) -> list[str]:
    buyer, quote, address = order.buyer, order.quote, order.delivery.address
    parcels = [fulfilment.tracking for fulfilment in order.fulfilments]
    kept = order.kept
    amounts = (
        quote.subtotal,
        quote.items_discount + quote.shipping_discount,
        quote.shipping.price if quote.shipping else 0,
        quote.tax,
        quote.total,
        order.refunded,
    )
    return [
        order.reference,
        datetime.fromtimestamp(order.created_at, UTC).isoformat(timespec="seconds"),
        order.status.value,
        "yes" if order.is_test else "no",
        buyer.name,
        buyer.email,
        buyer.phone_number or order.recipient.phone_number,
        order.recipient.name,
        address.street_address,
        address.extended_address,
        address.address_locality,
        address.address_region,
        address.postal_code,
        address.address_country,
        "; ".join(
            f"{kept[i.id]} × {i.title} [{i.sku or i.variant_id}]"
            for i in quote.lines
            if i.id in kept
        ),
        " ".join(discount.code for discount in quote.discounts if discount.code),
        quote.shipping.title if quote.shipping else "",
        "; ".join(parcel.carrier for parcel in parcels),
        "; ".join(parcel.number for parcel in parcels),
        quote.currency,
        *(str(to_major(amount, quote.currency)) for amount in amounts),
        "another way" if order.is_paid_another_way else "yes" if order.is_paid else "no",
        order.recipient.phone_number,
        order.cancellation.reason if order.cancellation else "",
        order.note,
        order.delivery.method.value,
        "yes" if quote.tax_included else "no",
        *_tax_cells(quote),
    ]


def _tax_cells(quote: Quote) -> Iterator[str]:
    def major(amount: int | None) -> str:
        return "" if amount is None else str(to_major(amount, quote.currency))

    for number in _TAXES:
        taxes = quote.taxes[number - 1 : None if number == _TAXES[-1] else number]
        yield "; ".join("" if t.percent is None else f"{t.percent.normalize():f}" for t in taxes)
        yield "; ".join(major(tax.base) for tax in taxes)
        yield "; ".join(major(tax.amount) for tax in taxes)
