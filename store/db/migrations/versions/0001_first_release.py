"""The first format."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Text, text

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_tables()
    op.execute("INSERT INTO catalog (id, slot, generation, categories) VALUES (1, 0, 0, '')")
    for name in ("product_terms_0", "product_terms_1"):
        _create_full_text_index(name)
    _make_audit_append_only()


def _create_tables() -> None:
    is_pooled = text("pool IS NOT NULL")
    op.create_table(
        "checkouts",
        Column("id", Text, primary_key=True),
        Column("token", Text, nullable=False),
        Column("conversation", Text),
        Column("sequence", Integer, nullable=False),
        Column("status", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("expires_at", Double, nullable=False),
        Column("document", Text, nullable=False),
        Index("checkouts_by_conversation_sequence", "conversation", "sequence", unique=True),
        Index("checkouts_by_created_at", "created_at"),
        Index("checkouts_by_token", "token", unique=True),
    )
    op.create_table(
        "attempts",
        Column("id", Text, primary_key=True),
        Column("checkout_id", Text, nullable=False),
        Column("request_key", Text),
        Column("provider", Text, nullable=False),
        Column("provider_id", Text),
        Column("state", Text, nullable=False),
        Column("client", Text),
        Column("units", Integer, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("document", Text, nullable=False),
        Index("attempts_by_checkout_id", "checkout_id"),
        Index("attempts_by_client", "client"),
        Index("attempts_by_request_key", "request_key", unique=True),
        Index("attempts_by_state", "state"),
    )
    op.create_table(
        "orders",
        Column("id", Text, primary_key=True),
        Column("reference", Text, nullable=False),
        Column("token", Text, nullable=False),
        Column("checkout_id", Text, nullable=False),
        Column("attempt_id", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("is_test", Boolean, nullable=False),
        Column("total", BigInteger, nullable=False),
        Column("refunded", BigInteger, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("buyer", Text, nullable=False),
        Column("document", Text, nullable=False),
        Index("orders_by_attempt_id", "attempt_id", unique=True),
        Index("orders_by_checkout_id", "checkout_id", unique=True),
        Index("orders_by_created_at", "created_at"),
        Index("orders_by_reference", "reference"),
        Index("orders_by_token", "token", unique=True),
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
    op.create_table(
        "discount_uses",
        Column("key", Text, primary_key=True),
        Column("uses", Integer, nullable=False),
    )
    op.create_table(
        "tickets",
        Column("attempt_id", Text, primary_key=True),
        Column("reference", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("why", Text, nullable=False),
        Column("external_id", Text),
        Column("created_at", Double, nullable=False),
        Column("expires_at", Double, nullable=False),
        Index("tickets_by_reference", "reference"),
        Index("tickets_by_status", "status"),
    )
    op.create_table(
        "jobs",
        Column("kind", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        Column("due_at", Double),
        Column("lease", Text),
        Column("failures", Integer, nullable=False),
        Column("last_error", Text),
        Column("payload", Text, nullable=False),
        Index("jobs_by_due_at", "due_at"),
    )
    op.create_table(
        "audit",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("at", Double, nullable=False),
        Column("actor", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("detail", Text, nullable=False),
        Index("audit_by_subject", "subject"),
    )
    op.create_table(
        "catalog",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("slot", Integer, nullable=False),
        Column("generation", Integer, nullable=False),
        Column("currency", Text),
        Column("categories", Text, nullable=False),
        Column("importer", Text),
    )
    op.create_table(
        "products",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("slot", Integer, nullable=False),
        Column("id", Text, nullable=False),
        Column("title_stems", Text, nullable=False),
        Column("label_stems", Text, nullable=False),
        Column("kind_stems", Text, nullable=False),
        Column("title", Text, nullable=False),
        Column("brand", Text),
        Column("category", Text),
        Column("url", Text),
        Column("tags", Text, nullable=False),
        Column("description", Text, nullable=False),
        Index("products_by_slot_id", "slot", "id", unique=True),
    )
    op.create_table(
        "variants",
        Column("slot", Integer, primary_key=True, autoincrement=False),
        Column("id", Text, primary_key=True),
        Column("product_number", Integer, nullable=False),
        Column("position", Integer, nullable=False),
        Column("price", BigInteger, nullable=False),
        Column("list_price", BigInteger),
        Column("sale_price", BigInteger),
        Column("sale_starts", BigInteger),
        Column("sale_ends", BigInteger),
        Column("stock", Integer),
        Column("pool", Text),
        Column("title", Text, nullable=False),
        Column("options", Text, nullable=False),
        Column("image", Text),
        Column("sku", Text),
        Column("barcode", Text),
        Column("grams", Integer, nullable=False),
        Column("ships", Boolean, nullable=False),
        Column("tax_class", Text, nullable=False),
        Column("mark", Text, nullable=False),
        Column("digest", BigInteger, nullable=False),
        Index(
            "variants_by_pool_slot",
            "pool",
            "slot",
            sqlite_where=is_pooled,
            postgresql_where=is_pooled,
        ),
        Index("variants_by_product_number", "product_number"),
    )
    op.create_table(
        "stock",
        Column("id", Text, primary_key=True),
        Column("imported", Integer),
        Column("on_hand", Integer),
        Column("held", Integer, nullable=False),
        Column("counted_at", Double, nullable=False),
    )
    op.create_table(
        "vocabularies",
        Column("slot", Integer, primary_key=True, autoincrement=False),
        Column("words", Text, nullable=False),
    )
    op.create_table(
        "conversations",
        Column("id", Text, primary_key=True),
        Column("owner", Text, nullable=False),
        Column("lease", Text),
        Column("leased_until", Double, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("updated_at", Double, nullable=False),
        Column("state", Text, nullable=False),
        Index("conversations_by_created_at", "created_at"),
        Index("conversations_by_updated_at", "updated_at"),
    )
    op.create_table(
        "turns",
        Column("key", Text, primary_key=True),
        Column("conversation_id", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("request_digest", Text, nullable=False),
        Column("model_calls", Integer, nullable=False),
        Column("heard", Text, nullable=False),
        Column("said", Text, nullable=False),
        Column("tool_calls", Text, nullable=False),
        Column("reply", Text, nullable=False),
        Index("turns_by_conversation_id_at", "conversation_id", "at"),
    )
    op.create_table(
        "model_usage",
        Column("day", Integer, primary_key=True, autoincrement=False),
        Column("calls", BigInteger, nullable=False),
        Column("input_tokens", BigInteger, nullable=False),
        Column("output_tokens", BigInteger, nullable=False),
    )
    op.create_table(
        "a2a_tasks",
        Column("id", Text, primary_key=True),
        Column("owner", Text, nullable=False),
        Column("context_id", Text, nullable=False),
        Column("state", Integer, nullable=False),
        Column("updated_at", Double, nullable=False),
        Column("awaiting", Text),
        Column("document", Text, nullable=False),
        Index("a2a_tasks_by_owner_updated_at", "owner", "updated_at"),
        Index("a2a_tasks_by_updated_at", "updated_at"),
    )
    op.create_table(
        "staff_accounts",
        Column("name", Text, primary_key=True),
        Column("password_hash", Text, nullable=False),
    )
    op.create_table(
        "staff_sessions",
        Column("id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("expires_at", Double, nullable=False),
    )
    op.create_table(
        "staff_sign_in_tries",
        Column("key", Text, primary_key=True),
        Column("tries", Integer, nullable=False),
        Column("expires_at", Double, nullable=False),
        Index("staff_sign_in_tries_by_expires_at", "expires_at"),
    )
    op.create_table(
        "carts",
        Column("id", Text, primary_key=True),
        Column("checkout_id", Text, nullable=False),
        Index("carts_by_checkout_id", "checkout_id"),
    )
    op.create_table(
        "idempotency_keys",
        Column("id", Text, primary_key=True),
        Column("fingerprint", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("reply", Text),
        Index("idempotency_keys_by_created_at", "created_at"),
    )
    op.create_table(
        "signing_keys",
        Column("number", Integer, primary_key=True, autoincrement=False),
        Column("id", Text, nullable=False),
        Column("private_pem", Text, nullable=False),
        Column("signs_from", Double, nullable=False),
        Column("published_until", Double),
    )


def _create_full_text_index(name: str) -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(f"CREATE TABLE {name} (rowid integer NOT NULL, terms tsvector NOT NULL)")
        op.execute(f"CREATE INDEX {name}_by_terms ON {name} USING gin (terms)")
    else:
        op.execute(
            f"CREATE VIRTUAL TABLE {name} USING fts5(terms, content='', detail=none,"
            " columnsize=0, tokenize=\"ascii tokenchars '._'\")"
        )


def _make_audit_append_only() -> None:
    refusal = "'The audit trail is append-only.'"
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql"
            f" AS $$ BEGIN RAISE EXCEPTION {refusal}; END $$"
        )
        op.execute(
            "CREATE TRIGGER audit_is_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit"
            " EXECUTE FUNCTION refuse_audit_change()"
        )
        return
    for change in ("update", "delete"):
        op.execute(
            f"CREATE TRIGGER audit_refuses_{change} BEFORE {change.upper()} ON audit"
            f" BEGIN SELECT RAISE(ABORT, {refusal}); END"
        )
