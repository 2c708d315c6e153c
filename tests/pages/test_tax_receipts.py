"""Tax by rate, and who sold, wherever an order is written down."""

import csv
import io
from dataclasses import replace
from decimal import Decimal

from language.receipts import tax_rows
from language.say import first_language
from protocol.ucp.documents.merchant_order import merchant_order
from protocol.ucp.terms import Terms
from store.orders import export
from store.pricing.model import TaxAtRate
from tests.support import mail
from tests.support.aftersale import orders
from tests.support.ucp import assert_valid

SELLER = {"name": "Okafor Goods", "address": "1 Mill Road\nLeeds", "tax_id": "GB123"}
VAT = {"included": True, "on_shipping": True, "rates": [{"place": "US", "percent": "5.50"}]}


def exported(order, seller):
    return next(csv.DictReader(io.StringIO(export.HEADING + export.rows([order], seller))))


async def test_included_tax_is_stated_by_rate_with_the_seller(open_a_shop):
    store = await open_a_shop(seller=SELLER, tax=VAT)
    order = await orders(store.shopper(), store, pot=1)
    seller = store.shop.orders.seller

    page = await store.http.get(f"/orders/{order.token}")
    [email] = [m for m in await mail.arrives(store) if m["To"] == "mira@example.com"]
    row, body = exported(order, seller), merchant_order(order, seller, Terms(store.url))

    # 24.50 holds 1.28 of tax and the 5.00 of shipping 0.26, which leaves 27.96.
    for text in (page.text, mail.text(email), mail.text(email, "html")):
        for fact in ("Tax at 5.5% on $27.96", "$1.54", "Okafor Goods", "Leeds", "Tax ID: GB123"):
            assert fact in text
    assert [row[f"tax_1_{part}"] for part in ("percent", "base", "amount")] == [
        "5.5",
        "27.96",
        "1.54",
    ]
    assert (row["tax_included"], row["tax_2_amount"], row["seller_tax_id"]) == ("yes", "", "GB123")
    assert body["taxes"] == [{"percent": 5.5, "base": 2796, "amount": 154}]
    assert (body["tax_included"], body["seller"]) == (True, SELLER)
    assert (body["line_items"][0]["tax"], body["line_items"][0]["tax_percent"]) == (128, 5.5)
    assert_valid("2026-08-25", "order", body)
    assert "5,5" in tax_rows(order.quote, first_language("de"))[0][0]


async def test_no_tax_is_lost_where_rates_are_many_or_were_not_recorded(store, ada):
    order, seller = await orders(ada, store, pot=1), store.shop.orders.seller
    many = tuple(TaxAtRate(n, Decimal(n), 100) for n in (20, 10, 5, 2, 1))
    old, mixed = (
        replace(order, quote=replace(order.quote, taxes=t)) for t in ((TaxAtRate(245),), many)
    )

    assert [exported(old, seller)[f"tax_1_{p}"] for p in ("percent", "amount")] == ["", "2.45"]
    assert exported(mixed, seller)["tax_4_amount"] == "0.02; 0.01"
    assert tax_rows(old.quote, first_language()) == []
    assert seller.name == store.shop.name
