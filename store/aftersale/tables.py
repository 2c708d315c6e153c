"""Shoppers' talks with staff, open returns, and what limits their guesses and messages."""

from sqlalchemy import Boolean, Column, Double, Index, Table, Text

from store.db.database import metadata

threads = Table(
    "threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("conversation_id", Text, unique=True, index=True),
    Column("reference", Text, nullable=False, index=True),
    Column("email", Text, nullable=False, index=True),  # In lower case.
    Column("is_waiting", Boolean, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("document", Text, nullable=False),
    Index(None, "is_waiting", "updated_at"),
)

# The orders that have one, so that the inbox need not read every order.
open_returns = Table(
    "open_returns",
    metadata,
    Column("reference", Text, primary_key=True),
    Column("awaits_staff", Boolean, nullable=False),
    Column("since", Double, nullable=False),
)

allowance_uses = Table(
    "allowance_uses",
    metadata,
    Column("key", Text, nullable=False, index=True),  # A hash, forgotten within hours.
    Column("expires_at", Double, nullable=False, index=True),
)
