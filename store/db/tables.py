"""Tables that serve every package. Times are Unix seconds, and `document` columns hold JSON."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, Table, Text

from store.db.database import metadata

jobs = Table(
    "jobs",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("due_at", Double),  # Null once the job has been given up on.
    Column("lease", Text),
    Column("failures", Integer, nullable=False, index=True),
    Column("last_error", Text),
    Column("payload", Text, nullable=False),
    # Who it waits for, where a kind has several, so that a slow one cannot hold up the others.
    Column("lane", Text, nullable=False, server_default=""),
    Index("jobs_by_kind_due_at", "kind", "due_at"),
)

audit = Table(
    "audit",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("at", Double, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False, index=True),
    Column("detail", Text, nullable=False),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
    Column("reply", Text),  # Null until the request has an outcome.
)

signing_keys = Table(
    "signing_keys",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("id", Text, nullable=False),
    Column("private_pem", Text, nullable=False),
    Column("signs_from", Double, nullable=False),
    Column("published_until", Double),  # Null until the key is replaced.
)

bookmarks = Table(
    "bookmarks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("document", Text, nullable=False),
)

rate_limits = Table(
    "rate_limits",
    metadata,
    Column("key", Text, primary_key=True),  # Names a platform, or a hash of a guest's address.
    Column("full_at", Double, nullable=False),
)
