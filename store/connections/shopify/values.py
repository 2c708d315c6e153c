"""Shopify's ids, amounts and times."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from store.connections.errors import ShopFailed
from store.money import decimals, round_half_up

Json = dict[str, Any]

REFERENCE_ATTRIBUTE = "shopkeeper"  # A cart's attributes carry over to its order.


def global_id(kind: str, number: str) -> str:
    return f"gid://shopify/{kind}/{number}"


def number_of(node: Json) -> str:
    return str(node["id"]).rpartition("/")[2]


def minor(money: Json, currency: str) -> int:
    if money["currencyCode"] != currency:
        raise ShopFailed(f"Shopify gave a price in {money['currencyCode']}, not in {currency}.")
    return round_half_up(Decimal(money["amount"]).scaleb(decimals(currency)))


def updated_since(seconds: float) -> str:
    return f"updated_at:>='{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}'"
