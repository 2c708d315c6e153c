"""Staff accounts and their sessions."""

from sqlalchemy import Column, Double, Integer, Table, Text

from store.db.database import metadata

accounts = Table(
    "staff_accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("password_hash", Text, nullable=False),
)

sessions = Table(
    "staff_sessions",
    metadata,
    Column("id", Text, primary_key=True),  # A hash of the cookie, or of a sign-in link's token.
    Column("name", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
)

sign_in_tries = Table(
    "staff_sign_in_tries",
    metadata,
    Column("key", Text, primary_key=True),
    Column("tries", Integer, nullable=False),
    Column("expires_at", Double, nullable=False, index=True),
)
