"""An order as a UCP document. It is always the whole order."""

from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote

from language.orders.status import event_title, paid_another_way_notice, trial_notice, unpaid_notice
from language.say import Language
from protocol import Json
from protocol.ucp.capabilities import ORDER
from protocol.ucp.documents.envelope import filled, timestamp, ucp_member
from protocol.ucp.documents.notices import disclosures
from protocol.ucp.documents.pricing import line_item, signed, totals
from protocol.ucp.documents.shapes import (
    Adjustment,
    LineQuantity,
    OrderDocument,
    OrderLineItem,
    UcpMessage,
)
from protocol.ucp.terms import Terms
from store.orders.events import (
    Canceled,
    Delivered,
    DisputeChanged,
    Fulfilled,
    LinesDropped,
    Quantities,
    ReadyForPickup,
    Tracking,
    TrackingCorrected,
)
from store.orders.model import Order, Refund
from store.orders.returns import ReturnState
from store.pricing.model import QuotedLine


def order_document(order: Order, terms: Terms) -> OrderDocument:
    document: OrderDocument = {
        "ucp": ucp_member(terms, ORDER),
        "id": order.id,
        "label": order.reference,
        "checkout_id": order.checkout_id,
        "permalink_url": terms.order_url(order.keys),
        "currency": order.quote.currency,
        "line_items": [_line(line, order, terms) for line in order.quote.lines],
        "fulfillment": {
            "expectations": _expectations(order) if order.can_ship or order.fulfilments else [],
            "events": list(_parcel_events(order, terms.say)),
        },
        "adjustments": [_refund(refund, terms) for refund in order.refunds],
        "totals": totals(order.quote, terms),
    }
    document["adjustments"] += [_dispute(dispute, terms) for dispute in order.disputes]
    if order.cancellation:
        document["adjustments"].append(_cancellation(order, order.cancellation, terms))
    document["adjustments"] += _changes(order, terms)
    if messages := list(_messages(order, terms.say)):
        document["messages"] = messages
    return document


def _messages(order: Order, say: Language) -> Iterator[UcpMessage]:
    if order.is_unpaid:
        yield {"type": "warning", "code": "payment_failed", "content": unpaid_notice(say)}
    if order.is_paid_another_way:
        yield {"type": "info", "code": "paid_another_way", "content": paid_another_way_notice(say)}
    for note in order.notes:
        yield {"type": "info", "code": "shop_note", "content": note.text}
    if order.is_test:
        yield {"type": "info", "code": "test_order", "content": trial_notice(say)}
    yield from disclosures(order.quote.lines)


def _line(line: QuotedLine, order: Order, terms: Terms) -> OrderLineItem:
    kept, unfulfilled = order.kept.get(line.id, 0), order.unfulfilled.get(line.id, 0)
    fulfilled, total = kept - unfulfilled, 0 if order.cancellation else kept
    if not terms.dialect.can_remove_order_lines:
        total, unfulfilled = line.quantity, line.quantity - fulfilled
    is_removed = not total
    progress = "partial" if fulfilled else "processing"
    bought = line_item(line, terms)
    return {
        "id": line.id,
        "item": bought["item"],
        "quantity": {"original": line.quantity, "total": total, "fulfilled": fulfilled},
        "totals": bought["totals"],
        "status": "removed" if is_removed else progress if unfulfilled else "fulfilled",
    }


def quantities(lines: Quantities, sign: int = 1) -> list[LineQuantity]:
    return [{"id": line_id, "quantity": sign * quantity} for line_id, quantity in lines.items()]


def _expectations(order: Order) -> list[Json]:
    destination = filled(order.delivery.address) | filled(order.recipient)
    expectations, kept = [], order.kept
    for method, ships in (("pickup" if order.is_pickup else "shipping", True), ("digital", False)):
        if lines := {
            i.id: kept[i.id] for i in order.quote.lines if i.ships == ships and i.id in kept
        }:
            entry: Json = {"id": method, "method_type": method, "destination": destination}
            if ships and (option := order.quote.shipping):
                entry["description"] = ": ".join(filter(None, (option.title, option.description)))
            expectations.append(entry | {"line_items": quantities(lines)})
    return expectations


def _parcel_events(order: Order, say: Language) -> Iterator[Json]:
    """UCP's log is append-only, so a correction is a further event about the same lines."""
    goods = {line.id for line in order.quote.lines if line.ships}
    lines = {
        parcel.id: quantities({line: n for line, n in parcel.lines.items() if line in goods})
        for parcel in order.fulfilments
    }
    sent = "delivered" if order.is_pickup else "shipped"
    for number, event in enumerate(order.events):
        if isinstance(event, Fulfilled):
            if packed := lines[event.id]:
                yield {"id": event.id, "type": sent, "line_items": packed} | _tracked(event)
            # What needs no shipping is in no parcel, and arrives as it is sent.
            if digital := {line: n for line, n in event.lines.items() if line not in goods}:
                yield {
                    "id": f"{event.id}_digital",
                    "type": "delivered",
                    "occurred_at": timestamp(event.at),
                    "line_items": quantities(digital),
                }
        elif isinstance(event, Delivered) and lines[event.parcel_id]:
            # With the tracking as it was then, since an event that is in the log must not change.
            parcels = replace(order, events=order.events[:number]).fulfilments
            parcel = next(parcel for parcel in parcels if parcel.id == event.parcel_id)
            yield {
                "id": f"{parcel.id}_delivered",
                "type": "delivered",
                "line_items": lines[parcel.id],
            } | _tracked(replace(parcel, at=event.at))
        elif isinstance(event, ReadyForPickup):
            yield {
                "id": f"ready_{number}",
                "type": event.kind,
                "occurred_at": timestamp(event.at),
                "line_items": quantities(replace(order, events=order.events[:number]).unfulfilled),
                "description": event.message or event_title(event, order, say),
            }
        elif isinstance(event, TrackingCorrected) and lines[event.parcel_id]:
            yield {
                "id": f"{event.parcel_id}_correction_{number}",
                "type": event.kind,
                "line_items": lines[event.parcel_id],
                "description": event_title(event, order, say),
            } | _tracked(event)


def _tracked(event: Fulfilled | TrackingCorrected) -> Json:
    return {"occurred_at": timestamp(event.at)} | tracking_members(event.tracking)


def tracking_members(tracking: Tracking) -> Json:
    facts = {
        "carrier": tracking.carrier,
        "tracking_number": tracking.number,
        "tracking_url": quote(tracking.url, safe="%/:?#@!$&'()*+,;="),
    }
    return {name: text for name, text in facts.items() if text}


def _refund(refund: Refund, terms: Terms) -> Adjustment:
    """The reason is a note among staff, so it is left out."""
    entry: Adjustment = {
        "id": refund.id,
        "type": "refund",
        "occurred_at": timestamp(refund.at),
        "status": refund.state.value,
    }
    if refund.lines:
        entry["line_items"] = quantities(refund.lines, signed(-1, terms))
    return _paying_back(entry, refund.amount, terms)


def _dispute(dispute: DisputeChanged, terms: Terms) -> Adjustment:
    """It is completed when the money has gone back to the buyer."""
    status = {"dispute_opened": "pending", "dispute_lost": "completed"}.get(dispute.kind, "failed")
    entry: Adjustment = {
        "id": dispute.id,
        "type": "dispute",
        "occurred_at": timestamp(dispute.at),
        "status": status,
    }
    return _paying_back(entry, dispute.amount, terms)


def _paying_back(entry: Adjustment, amount: int, terms: Terms) -> Adjustment:
    if terms.dialect.signs_amounts:
        entry["totals"] = [{"type": "total", "amount": -amount}]
    else:
        entry["amount"] = amount
    return entry


def _changes(order: Order, terms: Terms) -> Iterator[Adjustment]:
    """Lines that were dropped, and returns. The money for either is a refund of its own."""
    for number, event in enumerate(order.events):
        if isinstance(event, LinesDropped):
            yield {
                "id": f"drop_{number}",
                "type": "cancellation",
                "occurred_at": timestamp(event.at),
                "status": "completed",
                "line_items": quantities(event.lines, signed(-1, terms)),
            }
    for asked in order.returns:
        ended = "failed" if asked.state is ReturnState.DECLINED else "completed"
        yield {
            "id": asked.id,
            "type": "exchange" if asked.replacements else "return",
            "occurred_at": timestamp(asked.at),
            "status": "pending" if asked.is_open else ended,
            "line_items": quantities(asked.lines, signed(-1, terms)),
        }


def _cancellation(order: Order, canceled: Canceled, terms: Terms) -> Adjustment:
    return {
        "id": "cancellation_1",
        "type": "cancellation",
        "occurred_at": timestamp(canceled.at),
        "status": "completed",
        "line_items": quantities(order.unfulfilled, signed(-1, terms)),
    }
