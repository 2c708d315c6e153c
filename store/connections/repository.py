"""Reading and writing our copy of a connected shop."""

from collections.abc import Collection

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, exists, select, text, update

from store.checkout.tables import checkouts
from store.connections.model import Listing, Offer, Profile, SyncState
from store.connections.tables import connected_shop, hand_overs, listings, offers
from store.orders.tables import orders

_STATE, _LISTING, _OFFER = TypeAdapter(SyncState), TypeAdapter(Listing), TypeAdapter(Offer)

_SAVE_STATE, _SAVE_LISTING = (
    text(
        f"INSERT INTO {table.name} (id, document) VALUES (:id, :document)"
        " ON CONFLICT (id) DO UPDATE SET document = excluded.document"
    )
    for table in (connected_shop, listings)
)
_SAVE_OFFER = text(
    "INSERT INTO offers (id, expires_at, document) VALUES (:id, :expires_at, :document) ON CONFLICT"
    " (id) DO UPDATE SET expires_at = excluded.expires_at, document = excluded.document"
)
_SAVE_HAND_OVER = text(
    "INSERT INTO hand_overs (reference, checkout_id, expires_at) VALUES (:reference, :checkout_id,"
    " :expires_at) ON CONFLICT (reference) DO UPDATE SET expires_at = excluded.expires_at"
)
_FRESH_OFFER = select(offers.c.document).where(
    offers.c.id == bindparam("key"), offers.c.expires_at > bindparam("now")
)


def state(connection: Connection) -> SyncState | None:
    document = connection.scalar(select(connected_shop.c.document))
    return _STATE.validate_json(document) if document else None


def profile(connection: Connection) -> Profile:
    """An open shop has one, since `connect` stores it with the first catalog."""
    return _STATE.validate_json(connection.scalars(select(connected_shop.c.document)).one()).profile


def save_state(connection: Connection, new: SyncState) -> None:
    connection.execute(_SAVE_STATE, {"id": 1, "document": _STATE.dump_json(new).decode()})


def listings_by_id(connection: Connection, ids: Collection[str]) -> dict[str, Listing]:
    found = connection.scalars(select(listings.c.document).where(listings.c.id.in_(list(ids))))
    return {listing.id: listing for listing in map(_LISTING.validate_json, found)}


def listings_after(connection: Connection, last_id: str, most: int) -> list[Listing]:
    page = select(listings.c.document).where(listings.c.id > last_id).order_by(listings.c.id)
    return list(map(_LISTING.validate_json, connection.scalars(page.limit(most))))


def listing_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(listings.c.id)))


def save_listings(connection: Connection, changed: Collection[Listing]) -> None:
    if rows := [{"id": one.id, "document": _LISTING.dump_json(one).decode()} for one in changed]:
        connection.execute(_SAVE_LISTING, rows)


def remove_listings(connection: Connection, ids: Collection[str]) -> None:
    connection.execute(delete(listings).where(listings.c.id.in_(list(ids))))


def offer(connection: Connection, key: str, now: float) -> Offer | None:
    document = connection.scalar(_FRESH_OFFER, {"key": key, "now": now})
    return _OFFER.validate_json(document) if document else None


def save_offer(connection: Connection, key: str, new: Offer, expires_at: float) -> None:
    document = _OFFER.dump_json(new).decode()
    connection.execute(_SAVE_OFFER, {"id": key, "expires_at": expires_at, "document": document})


def save_hand_over(
    connection: Connection, reference: str, checkout_id: str, expires_at: float
) -> None:
    row = {"reference": reference, "checkout_id": checkout_id, "expires_at": expires_at}
    connection.execute(_SAVE_HAND_OVER, row)


def handed_over(connection: Connection, reference: str) -> str | None:
    """The checkout's id, if it is still kept."""
    kept = select(checkouts.c.id).join(hand_overs, hand_overs.c.checkout_id == checkouts.c.id)
    checkout_id: str | None = connection.scalar(kept.where(hand_overs.c.reference == reference))
    return checkout_id


def remove_hand_over(connection: Connection, reference: str) -> None:
    connection.execute(delete(hand_overs).where(hand_overs.c.reference == reference))


def orders_to_follow(connection: Connection) -> tuple[float, bool]:
    """Where a poll would start, and whether any order there could be one of ours."""
    # Read before the question is asked, so that an order made in between is not passed over.
    row = connection.execute(select(connected_shop.c.document, connected_shop.c.orders_since)).one()
    has_any = exists(hand_overs.select()) | exists().where(orders.c.outside_id > "")
    now = _STATE.validate_json(row.document).changed_since or 0
    return (row.orders_since or now, True) if connection.scalar(select(has_any)) else (now, False)


def set_orders_since(connection: Connection, since: float) -> None:
    connection.execute(update(connected_shop).values(orders_since=since))


def forget_expired(connection: Connection, now: float) -> None:
    for table in (offers, hand_overs):
        connection.execute(delete(table).where(table.c.expires_at <= now))
