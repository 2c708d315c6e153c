"""Comparing the shop's books with the provider's, and with what the crowd did."""

import time
from collections import Counter

from sqlalchemy import Connection, select

from bench.crashing.crowd import Crowd, Sale
from store import open_shop
from store.catalog.repository import variants_by_id
from store.orders import repository as book
from store.orders.model import Order, RefundState
from store.orders.tables import orders
from store.settings.model import StoreSettings
from tests.support.stripe_fake import FakeStripe

STOCK = 1_000_000
TALLIES = ("kills", "orders", "cancellations", "returns", "refunds", "resent_requests")


async def audit(crowd: Crowd, stripe: FakeStripe, skipped: float) -> dict[str, int]:
    """Skip ahead until every leftover job has run, then count what does not match."""
    stripe.hook, stripe.clock = None, lambda: time.time() + skipped
    shop = open_shop(StoreSettings.load(), clock=stripe.clock)
    for _ in range(3):
        skipped += 600
        await shop.worker.run_due()

    def read(connection: Connection) -> tuple[list[Order], int]:
        placed = list(map(book.parse, connection.scalars(select(orders.c.document))))
        [sold] = variants_by_id(connection, [crowd.product_id], shop.clock()).values()
        return placed, sold.available or 0

    placed, available = await shop.db.read(read)
    await shop.aclose()
    sales = [(order, crowd.sales.get(order.id, Sale())) for order in placed]
    left_with_buyers = sum(order.quote.units - sale.restocked for order, sale in sales)
    return {
        "orders": len(placed),
        "cancellations": sum(sale.is_canceled for _, sale in sales),
        "returns": sum(sale.returns for _, sale in sales),
        "refunds": len(stripe.refunds),
        "resent_requests": crowd.resent,
        **_charges(placed, stripe),
        **_refunds(sales, stripe),
        "lost_confirmed_orders": len(crowd.sales.keys() - {order.id for order in placed}),
        "doubled_adds": crowd.wrong_baskets,
        "wrong_cancellations": sum(
            bool(order.cancellation) != sale.is_canceled for order, sale in sales
        ),
        "wrong_returns": sum(
            [asked.state for asked in order.returns] != ["refunded"] * sale.returns
            for order, sale in sales
        ),
        "holds_left_on_cards": len(stripe.held),
        "leaked_stock": STOCK - available - left_with_buyers,
    }


def faults(report: dict[str, int]) -> dict[str, int]:
    return {name: count for name, count in report.items() if count and name not in TALLIES}


def _charges(placed: list[Order], stripe: FakeStripe) -> dict[str, int]:
    ours = Counter((order.reference, order.quote.total) for order in placed)
    theirs = Counter(
        (intent["metadata"]["order_reference"], intent["amount_received"])
        for intent in stripe.intents.values()
        if intent["status"] == "succeeded"
    )
    second_orders = len(placed) - len({order.checkout_id for order in placed})
    return {
        "double_charges": theirs.total() - len(theirs) + second_orders,
        "charges_without_order": (theirs - ours).total(),
        "orders_without_charge": (ours - theirs).total(),
    }


def _refunds(sales: list[tuple[Order, Sale]], stripe: FakeStripe) -> dict[str, int]:
    owed = Counter((order.reference, sale.refunded) for order, sale in sales if sale.refunded)
    paid = Counter(
        (stripe.intents[refund["payment_intent"]]["metadata"]["order_reference"], refund["amount"])
        for refund in stripe.refunds
    )
    booked = Counter(
        (order.reference, refund.amount if refund.state is RefundState.COMPLETED else None)
        for order, _ in sales
        for refund in order.refunds
    )
    return {
        "refunds_not_owed": (paid - owed).total(),
        "refunds_not_paid": (owed - paid).total(),
        "refunds_booked_wrongly": (booked - paid).total() + (paid - booked).total(),
    }
