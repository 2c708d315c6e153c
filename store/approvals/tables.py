"""Approval tickets."""

from sqlalchemy import Column, Double, Table, Text

from store.db.database import metadata

tickets = Table(
    "tickets",
    metadata,
    Column("attempt_id", Text, primary_key=True),
    Column("reference", Text, nullable=False, index=True),
    Column("status", Text, nullable=False, index=True),
    Column("why", Text, nullable=False),
    # The reviewer's notes can name the shopper, so they are kept where they can be erased.
    Column("reason", Text),
    Column("next_action", Text),
    Column("external_id", Text),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
)
