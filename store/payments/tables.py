"""Payment attempts."""

from sqlalchemy import Column, Double, Integer, Table, Text

from store.db.database import metadata

attempts = Table(
    "attempts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("checkout_id", Text, nullable=False, index=True),
    Column("request_key", Text, unique=True, index=True),
    Column("provider", Text, nullable=False),
    Column("provider_id", Text, index=True),
    Column("state", Text, nullable=False, index=True),
    # Set for a guest, until the attempt becomes an order.
    Column("client", Text, index=True),
    Column("units", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("document", Text, nullable=False),
)
