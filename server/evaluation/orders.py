"""Orders that a scenario starts from, and what the conversation makes of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

from pydantic import Field

from protocol.order_forms import request_in
from store import basket
from store.catalog.search.words import fold
from store.checkout.model import Access
from store.errors import ShopError
from store.money import to_major
from store.orders.model import Order
from store.payments import sandbox
from store.payments.provider import Payment
from store.settings.loading import Section
from store.shop import Shop

BUYER = {
    "first_name": "Noor",
    "last_name": "Haddad",
    "email": "noor@example.com",
    "street_address": "40 Birch Street",
    "address_locality": "Portland",
    "address_region": "OR",
    "postal_code": "97205",
    "address_country": "US",
}
_LINK = re.compile(r"\S+/orders/\S+\?do=\S+")


class Placed(Section):
    """An order to start from, and how it must end. By default it must not change."""

    items: dict[str, int] = Field(min_length=1)
    details: dict[str, str] = Field(default_factory=dict)  # In place of the usual buyer's.
    shipped: bool = False
    elsewhere: bool = False  # Placed in another conversation.
    canceled: bool = False
    holds: dict[str, int] | None = None
    refunded: Decimal | None = None
    returning: dict[str, int] = Field(default_factory=dict)
    replacements: dict[str, int] = Field(default_factory=dict)
    street_address: str | None = None


@dataclass(frozen=True, slots=True)
class Begun:
    expected: Placed
    order: Order


async def place(shop: Shop, placed: Placed, conversation_id: str) -> Begun:
    access = Access("conversation", str(uuid4()) if placed.elsewhere else conversation_id)

    def fill(contents: basket.Basket) -> basket.Basket:
        for variant_id, quantity in placed.items.items():
            contents = basket.add(contents, variant_id, quantity)
        return basket.with_details(contents, BUYER | placed.details)

    await shop.checkouts.edit(access, fill)
    paid = await shop.payments.complete(access, Payment(sandbox.HANDLER_ID, sandbox.APPROVED_TOKEN))
    assert paid.order is not None
    order = await shop.orders.by_token(paid.order.token)
    if placed.shipped:
        order = await shop.orders.ship(order.reference, "staff", "UPS", "1Z999AA10123456784")
    return Begun(placed, order)


def with_references(text: str, begun: Sequence[Begun]) -> str:
    for number, one in enumerate(begun, 1):
        text = text.replace(f"{{order{number}}}", one.order.reference)
    return text


async def confirm_all(shop: Shop, reply: str) -> None:
    """Follow each of the reply's links and confirm, as a trusting shopper would."""
    changes = shop.aftersale.changes
    for link in map(urlsplit, _LINK.findall(reply)):
        order = await shop.orders.by_token(link.path.rpartition("/")[2])
        if request := request_in(dict(parse_qsl(link.query, keep_blank_values=True))):
            with suppress(ShopError):  # What the order is left as is scored.
                plan = await changes.plan(order, request)
                await changes.confirm(order, request, plan.fingerprint)


async def order_faults(shop: Shop, begun: Sequence[Begun]) -> list[str]:
    return [
        f"order {number}, {fault}"
        for number, one in enumerate(begun, 1)
        for fault in _faults(one, await shop.orders.by_token(one.order.token))
    ]


def _faults(begun: Begun, order: Order) -> Iterator[str]:
    expected, currency = begun.expected, order.quote.currency
    variant = {line.id: line.variant_id for line in order.quote.lines}
    holds, returning, replacements = Counter[str](), Counter[str](), Counter[str]()
    for line_id, units in order.kept.items():
        holds[variant[line_id]] += units
    for asked in order.returns:
        for line_id, units in asked.lines.items():
            returning[variant[line_id]] += units
            if item := asked.replacements.get(line_id):
                replacements[item.variant_id] += units
    whole = to_major(order.quote.total if expected.canceled else 0, currency)
    street = expected.street_address or begun.order.delivery.address.street_address
    compared: dict[str, tuple[object, object]] = {
        "canceled": (bool(order.cancellation), expected.canceled),
        "holds": (dict(holds), expected.holds or expected.items),
        "refunded": (to_major(order.refunded, currency), expected.refunded or whole),
        "returning": (dict(returning), expected.returning),
        "replacements": (dict(replacements), expected.replacements),
        "street_address": (fold(order.delivery.address.street_address), fold(street)),
    }
    for name, (found, wanted) in compared.items():
        if found != wanted:
            yield f"{name}: {found}, expected {wanted}"
