"""An order as Google takes it, and which of its entries a webhook reports."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from protocol import Json
from protocol.ucp.documents.envelope import timestamp
from protocol.ucp.documents.order import order_document, quantities, tracking_members
from protocol.ucp.documents.shapes import Adjustment, OrderDocument
from protocol.ucp.terms import Terms
from store.orders.events import DetailsCorrected, ItemsSwapped, Placed
from store.orders.model import Order
from store.orders.outbox import Announcement

_TRACKING = ("carrier", "tracking_number", "tracking_url")


def google_order(order: Order, terms: Terms) -> OrderDocument:
    """Ids are unique in the shop, and not just in the order, since each is also a Webhook-Id."""
    document = order_document(order, terms)
    fulfillment = document["fulfillment"]
    fulfillment["expectations"] = list(_by_parcel(fulfillment["expectations"], order))
    fulfillment["events"] = [
        event | {"id": f"{order.id}_{event['id']}"}
        for event in _events(fulfillment["events"], order, terms)
    ]
    document["adjustments"] = [_adjustment(entry, order) for entry in document["adjustments"]]
    return document


def webhook_id(news: Announcement, terms: Terms) -> str | None:
    """The id of the event or adjustment that is new. None if Google would see no change."""
    order = news.order
    if isinstance(news.event, Placed):
        return order.id
    before = google_order(replace(order, events=order.events[: news.number]), terms)
    now = google_order(order, terms)
    known = set(_ids(before))
    if new := [entry_id for entry_id in _ids(now) if entry_id not in known]:
        return new[-1]
    # These two change the order itself, so leaving their event out does not undo them.
    is_news = now != before or isinstance(news.event, DetailsCorrected | ItemsSwapped)
    return news.id if is_news else None


def updated_at(order: Order) -> float:
    """Google rejects an update older than the last, and a connected shop's times can be."""
    return max(event.at for event in order.events)


def _ids(document: OrderDocument) -> list[str]:
    return [entry["id"] for entry in (*document["fulfillment"]["events"], *document["adjustments"])]


def _by_parcel(expectations: Sequence[Json], order: Order) -> Iterator[Json]:
    """One for each parcel, and one for what is still to be sent."""
    for whole in expectations:
        if whole["method_type"] != "shipping":
            yield whole
            continue
        shipped = {line["id"] for line in whole["line_items"]}
        parts = {parcel.id: parcel.lines for parcel in order.fulfilments}
        for name, lines in (parts | {whole["id"]: order.unfulfilled}).items():
            if own := {line: count for line, count in lines.items() if line in shipped}:
                yield whole | {"id": name, "line_items": quantities(own)}


def _events(events: Sequence[Json], order: Order, terms: Terms) -> Iterator[Json]:
    """Google reads a parcel's status from its last event, so tracking is corrected in place."""
    tracking: dict[str, Json] = {}
    for parcel in () if order.is_pickup else order.fulfilments:
        # It tells parcels apart by their links. The order's page shows the carrier and number.
        link = {"tracking_url": f"{terms.order_url(order.keys)}#{parcel.id}"}
        tracking[parcel.id] = link | tracking_members(parcel.tracking)
    for event in events:
        if event["type"] != "tracking_corrected":
            untracked = {name: event[name] for name in event if name not in _TRACKING}
            latest = tracking.get(event["id"].removesuffix("_delivered"))
            yield untracked | latest if latest else event
    if order.cancellation:
        yield {
            "id": "canceled",
            "type": "canceled",
            "occurred_at": timestamp(order.cancellation.at),
            "line_items": quantities(order.unfulfilled),
        }


def _adjustment(entry: Adjustment, order: Order) -> Adjustment:
    """Each status has its own id, so that the webhook that reports it is no repeat."""
    status = "" if entry["status"] == "completed" else f"_{entry['status']}"
    kind = "return" if entry["type"] == "exchange" else entry["type"]
    return {**entry, "id": f"{order.id}_{entry['id']}{status}", "type": kind}
