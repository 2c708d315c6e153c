"""Checkouts, and the carts that point to them."""

from sqlalchemy import Column, Double, Index, Integer, Table, Text

from store.db.database import metadata

checkouts = Table(
    "checkouts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("token", Text, nullable=False, unique=True, index=True),
    Column("conversation", Text),
    Column("sequence", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
    Column("expires_at", Double, nullable=False),
    Column("document", Text, nullable=False),
    Index(None, "conversation", "sequence", unique=True),
)

carts = Table(
    "carts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("checkout_id", Text, nullable=False, index=True),
)
