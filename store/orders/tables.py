"""Orders."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Table, Text

from store.db.database import metadata

orders = Table(
    "orders",
    metadata,
    Column("id", Text, primary_key=True),
    Column("reference", Text, nullable=False, index=True),
    Column("token", Text, nullable=False, unique=True, index=True),
    Column("checkout_id", Text, nullable=False, unique=True, index=True),
    Column("attempt_id", Text, nullable=False, unique=True, index=True),
    Column("status", Text, nullable=False),
    Column("is_test", Boolean, nullable=False),
    Column("total", BigInteger, nullable=False),
    Column("refunded", BigInteger, nullable=False),  # With what lost disputes took back.
    Column("created_at", Double, nullable=False, index=True),
    Column("buyer", Text, nullable=False),  # Name and email in lower case, for staff to search.
    Column("document", Text, nullable=False),
    Column("outside_id", Text, index=True),  # A restored shop may give one out twice.
    Column("outside_number", Text, index=True),  # What its buyer looks it up by.
    # Searches and sales figures read this alone, and never the large documents.
    Index(
        "orders_for_staff",
        "created_at",
        "reference",
        "status",
        "is_test",
        "total",
        "refunded",
        "buyer",
    ),
)
