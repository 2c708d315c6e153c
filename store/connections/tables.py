"""Our copy of what a connected shop has told us."""

from sqlalchemy import Column, Double, Integer, Table, Text

from store.db.database import metadata

connected_shop = Table(
    "connected_shop",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("document", Text, nullable=False),
    Column("orders_since", Double),  # Where the next poll of orders starts, by the shop's clock.
)

# The catalog is rebuilt from these, so that one changed title needs no full download.
listings = Table(
    "listings",
    metadata,
    Column("id", Text, primary_key=True),
    Column("document", Text, nullable=False),
)

offers = Table(
    "offers",
    metadata,
    Column("id", Text, primary_key=True),  # A digest of all that the price depends on.
    Column("expires_at", Double, nullable=False, index=True),
    Column("document", Text, nullable=False),
)

hand_overs = Table(
    "hand_overs",
    metadata,
    Column("reference", Text, primary_key=True),
    Column("checkout_id", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)
