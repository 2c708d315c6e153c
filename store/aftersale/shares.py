"""What part of a payment belongs to some of an order's goods. Pure."""

from collections import Counter

from store.orders.events import Quantities
from store.orders.model import Order
from store.orders.returns import ReturnState
from store.pricing.model import Quote


def refund_for(order: Order, lines: Quantities, step: int) -> int:
    """Their price, less their share of discounts, with their tax. Never more than is left.

    It is the rise in a running total, so the refunds for a line's units add up to the line.
    `step` is the smallest amount that the provider can move.
    """
    before = Counter({line.id: line.quantity for line in order.quote.lines}) - Counter(order.kept)
    for earlier in order.returns:
        if earlier.state is ReturnState.REFUNDED:
            before += Counter(earlier.lines)
    after = before + Counter(lines)
    steps = _paid_for(after, order.quote) // step - _paid_for(before, order.quote) // step
    return max(min(steps * step, order.refundable - order.owed), 0)


def _paid_for(units: Counter[str], quote: Quote) -> int:
    return sum(
        (line.net + (0 if quote.tax_included else line.tax)) * units[line.id] // line.quantity
        for line in quote.lines
    )
