"""How often each limited discount has been used."""

from sqlalchemy import Column, Integer, Table, Text

from store.db.database import metadata

discount_uses = Table(
    "discount_uses",
    metadata,
    Column("key", Text, primary_key=True),
    Column("uses", Integer, nullable=False),
)
