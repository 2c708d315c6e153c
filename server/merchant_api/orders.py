"""Reading orders, and recording parcels and refunds."""

from typing import Annotated

from pydantic import Field

from protocol import Json
from protocol.ucp.documents.envelope import timestamp
from protocol.ucp.documents.merchant_order import merchant_order
from protocol.ucp.terms import Terms
from server.merchant_api.call import ACTOR, Body, Call
from store.basket import MAX_LINES
from store.db.idempotency import KeyReused
from store.errors import InvalidInput, NotFound
from store.orders.model import Order, OrderSearch, OrderStatus
from store.orders.refunds import refund_id
from store.orders.service import parcel_id

Lines = Annotated[dict[str, int], Field(max_length=MAX_LINES)]  # Quantities by line id.


class Page(Body):
    status: OrderStatus | None = None
    test: bool = False
    limit: int = Field(50, ge=1, le=100)
    after: str | None = None


class Tracking(Body):
    carrier: str = ""
    tracking_number: str = ""
    tracking_url: str = ""

    @property
    def parts(self) -> tuple[str, str, str]:
        return self.carrier, self.tracking_number, self.tracking_url


class Shipment(Tracking):
    lines: Lines | None = None
    untracked: bool = False  # Sends a Google order with no tracking number all the same.


class Ready(Body):
    message: str = ""


class Refund(Body):
    amount: int
    reason: str = ""
    lines: Lines = Field(default_factory=dict)


async def listing(call: Call) -> Json:
    page, orders = call.query(Page), call.shop.orders
    after = await orders.by_reference(page.after) if page.after else None
    search = OrderSearch(status=page.status or "", is_test=page.test)
    found = await orders.find(search, page.limit + 1, after)
    shown = found[: page.limit]
    return {
        "orders": [_document(call, order) for order in shown],
        "next": shown[-1].reference if len(found) > len(shown) else None,
    }


async def one(call: Call) -> Json:
    return _document(call, await _order(call))


async def ship(call: Call) -> Json:
    sent, key, order = call.body(Shipment), call.idempotency_key, await _order(call)
    if order.needs_tracking and not (sent.tracking_number.strip() or sent.untracked):
        raise InvalidInput(
            "This order came from Google, which refuses its updates while a parcel has no"
            ' tracking number. Send tracking_number, or "untracked": true if there is none.'
        )
    order = await call.shop.orders.ship(
        order.reference, ACTOR, *sent.parts, sent.lines, request_key=key
    )
    return {"id": parcel_id(order, key), "order": _document(call, order)}


async def ready(call: Call) -> Json:
    sent, order = call.body(Ready), await _order(call)
    order = await call.shop.orders.mark_ready(order.reference, ACTOR, sent.message)
    return {"order": _document(call, order)}


async def correct_tracking(call: Call) -> Json:
    sent, order = call.body(Tracking), await _order(call)
    parcel = _parcel(call, order)
    order = await call.shop.orders.correct_tracking(order.reference, ACTOR, parcel, *sent.parts)
    return {"id": parcel, "order": _document(call, order)}


async def delivered(call: Call) -> Json:
    order = await _order(call)
    parcel = _parcel(call, order)
    order = await call.shop.orders.mark_delivered(order.reference, ACTOR, parcel)
    return {"id": parcel, "order": _document(call, order)}


async def refund(call: Call) -> Json:
    sent, key, order = call.body(Refund), call.idempotency_key, await _order(call)
    order = await call.shop.orders.refund(
        order.reference, ACTOR, sent.amount, key, sent.reason, sent.lines
    )
    made = next(made for made in order.refunds if made.id == refund_id(order, key))
    if (made.amount, made.lines) != (sent.amount, sent.lines):
        raise KeyReused
    return {"id": made.id, "status": made.state.value, "order": _document(call, order)}


async def _order(call: Call) -> Order:
    return await call.shop.orders.by_reference(call.path("reference"))


def _parcel(call: Call, order: Order) -> str:
    if all(known.id != call.path("id") for known in order.fulfilments):
        raise NotFound(f"Order {order.reference} has no shipment with that id.")
    return call.path("id")


def _document(call: Call, order: Order) -> Json:
    return merchant_order(order, call.shop.orders.seller, Terms(call.base_url)) | {
        "created_at": timestamp(order.created_at),
        "status": order.status.value,
        "paid": order.is_paid,
        "refundable": order.refundable if order.is_paid else 0,
    }
