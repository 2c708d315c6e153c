"""Orders get a list of events, and stored sentences become facts.

Documents are rewritten as plain JSON, since the store's classes will go on changing.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Row,
    Text,
    bindparam,
    text,
)

revision = "0002"
down_revision = "0001"

Json = dict[str, Any]
Times = dict[tuple[str, int | None], list[float]]  # By audited action and amount, oldest first.

BATCH = 500
_PERSON = ("first_name", "last_name", "phone_number")
_ANNOUNCING = "('confirmation_email', 'platform_webhook', 'merchant_webhook')"
_NOT_CHARGED = "Nothing was charged."
_CAUSES = {
    "The card was declined.": "declined",
    "The card has expired.": "card_expired",
    "The card's security code is wrong.": "wrong_security_code",
    "The bank could not confirm the payment.": "bank_did_not_confirm",
    "The payment credential cannot be used.": "unusable_credential",
    "The total is below the smallest amount that can be charged to a card.": "amount_too_small",
    "The total is above the largest amount that can be charged to a card.": "amount_too_large",
}
_CODE_FAULTS = {
    "is not a valid code": "unknown",
    "has expired": "expired",
    "has been used up": "used_up",
}


def upgrade() -> None:
    op.drop_index("jobs_by_due_at", "jobs")
    op.create_index("jobs_by_kind_due_at", "jobs", ["kind", "due_at"])
    op.create_index("jobs_by_failures", "jobs", ["failures"])
    op.create_table(
        "guest_usage",
        Column("day", Integer, primary_key=True, autoincrement=False),
        Column("guest", Text, primary_key=True),
        Column("calls", Integer, nullable=False),
    )
    op.create_table(
        "bookmarks",
        Column("name", Text, primary_key=True),
        Column("document", Text, nullable=False),
    )
    op.create_index("attempts_by_provider_id", "attempts", ["provider_id"])
    _add_connection_tables()
    _add_wants()
    for name, kind in (("most", Integer), ("min_age", Integer), ("downloads", Text)):
        op.add_column("variants", Column(name, kind))
    for name in ("pictures", "attributes"):
        op.add_column("products", Column(name, Text, nullable=False, server_default=""))
    _add_aftersale_tables()
    for name in ("outside_id", "outside_number"):
        op.add_column("orders", Column(name, Text))
        op.create_index(f"orders_by_{name}", "orders", [name])
    op.add_column("stock", Column("ceiling", Integer))
    op.add_column("stock", Column("oversold", Integer, nullable=False, server_default="0"))
    op.execute("UPDATE stock SET on_hand = 0 WHERE on_hand < 0")
    # Above the file's figure there was a count by staff, and its size was not kept.
    op.execute("UPDATE stock SET ceiling = imported WHERE on_hand <= imported")
    for table, convert in (("checkouts", _checkout), ("attempts", _attempt)):
        for rows in _batches(f"SELECT id, document FROM {table} WHERE id > :after ORDER BY id"):
            changed = [
                {"id": row.id, "document": _dump(convert(json.loads(row.document)))} for row in rows
            ]
            op.get_bind().execute(
                text(f"UPDATE {table} SET document = :document WHERE id = :id"), changed
            )
    _add_notes_to_tickets()
    _convert_orders()
    _convert_announcements()
    _prepare_search()


def _add_wants() -> None:
    op.add_column("turns", Column("wants", Text))
    some = text("wants IS NOT NULL")
    op.create_index("turns_with_wants", "turns", ["at"], sqlite_where=some, postgresql_where=some)


def _add_aftersale_tables() -> None:
    op.create_table(
        "threads",
        Column("id", Text, primary_key=True),
        Column("conversation_id", Text),
        Column("reference", Text, nullable=False),
        Column("email", Text, nullable=False),
        Column("is_waiting", Boolean, nullable=False),
        Column("updated_at", Double, nullable=False),
        Column("document", Text, nullable=False),
    )
    op.create_index("threads_by_conversation_id", "threads", ["conversation_id"], unique=True)
    op.create_index("threads_by_reference", "threads", ["reference"])
    op.create_index("threads_by_email", "threads", ["email"])
    op.create_index("threads_by_is_waiting_updated_at", "threads", ["is_waiting", "updated_at"])
    op.create_table(
        "open_returns",
        Column("reference", Text, primary_key=True),
        Column("awaits_staff", Boolean, nullable=False),
        Column("since", Double, nullable=False),
    )
    op.create_table(
        "allowance_uses",
        Column("key", Text, nullable=False),
        Column("expires_at", Double, nullable=False),
    )
    op.create_index("allowance_uses_by_key", "allowance_uses", ["key"])
    op.create_index("allowance_uses_by_expires_at", "allowance_uses", ["expires_at"])


def _add_connection_tables() -> None:
    op.create_table(
        "connected_shop",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("document", Text, nullable=False),
        Column("orders_since", Double),
    )
    op.create_table(
        "listings", Column("id", Text, primary_key=True), Column("document", Text, nullable=False)
    )
    op.create_table(
        "offers",
        Column("id", Text, primary_key=True),
        Column("expires_at", Double, nullable=False),
        Column("document", Text, nullable=False),
    )
    op.create_index("offers_by_expires_at", "offers", ["expires_at"])
    op.create_table(
        "hand_overs",
        Column("reference", Text, primary_key=True),
        Column("checkout_id", Text, nullable=False),
        Column("expires_at", Double, nullable=False),
    )


def _prepare_search() -> None:
    """The shop fills `postings` when it opens. The full-text tables go on serving for codes."""
    op.create_table(
        "postings",
        Column("slot", Integer, nullable=False),
        Column("build", BigInteger, nullable=False),
        Column("term", Text, nullable=False),
        Column("numbers", LargeBinary, nullable=False),
        Index("postings_by_build_term", "build", "term"),
    )
    op.add_column("vocabularies", Column("build", BigInteger))
    op.add_column("vocabularies", Column("language", Text))
    op.add_column("vocabularies", Column("rules", Text))
    op.add_column("variants", Column("repriced", Boolean))
    op.execute("CREATE INDEX variants_repriced ON variants (product_number) WHERE repriced")
    op.add_column("products", Column("categories", Text, nullable=False, server_default=""))
    for name in ("title_stems", "label_stems", "kind_stems"):
        op.drop_column("products", name)
    # Only the old index knows a product's further categories, as loose words. They become the
    # upper part of a path, where they are found but do not say what the product is.
    bind = op.get_bind()
    index = f"product_terms_{bind.scalar(text('SELECT slot FROM catalog'))}"
    if bind.dialect.name == "postgresql":
        filed = (
            "SELECT rowid AS doc, string_agg(substr(term, 3), ' ') AS words"
            f" FROM {index}, unnest(tsvector_to_array(terms)) AS term WHERE left(term, 2) = 'c_'"
        )
    else:
        op.execute(f"CREATE VIRTUAL TABLE temp.old_terms USING fts5vocab(main, {index}, instance)")
        filed = (
            "SELECT doc, group_concat(substr(term, 3), ' ') AS words FROM temp.old_terms"
            " WHERE term > 'c_' AND term < 'c`'"
        )
    op.execute(
        "UPDATE products SET categories = category || '\n' || words || ' >'"
        f" FROM ({filed} GROUP BY 1) AS filed WHERE doc = number AND category IS NOT NULL"
    )


def _add_notes_to_tickets() -> None:
    op.add_column("tickets", Column("reason", Text))
    op.add_column("tickets", Column("next_action", Text))
    for rows in _batches(
        "SELECT t.attempt_id AS id, a.detail FROM tickets t JOIN audit a ON a.subject = t.reference"
        " AND a.action = 'approval_' || t.status WHERE t.attempt_id > :after ORDER BY 1"
    ):
        save = "UPDATE tickets SET reason = :reason, next_action = :next_action"
        notes = [json.loads(row.detail.replace("\\u0000", "")) | {"id": row.id} for row in rows]
        op.get_bind().execute(text(f"{save} WHERE attempt_id = :id"), notes)


def _batches(query: str) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    after = ""
    while rows := op.get_bind().execute(text(f"{query} LIMIT {BATCH}"), {"after": after}).all():
        yield rows
        after = rows[-1].id


def _dump(document: Json) -> str:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"))


def _convert_orders() -> None:
    for rows in _batches(
        "SELECT o.id, o.reference, o.status, o.total, o.refunded, o.document, a.state"
        " FROM orders o JOIN attempts a ON a.id = o.attempt_id WHERE o.id > :after ORDER BY o.id"
    ):
        times = _audited([row.reference for row in rows])
        changed = []
        for row in rows:
            order = _order(json.loads(row.document), row.state == "captured", times[row.reference])
            is_refunded = row.status in ("placed", "shipped") and 0 < row.total == row.refunded
            status = "refunded" if is_refunded else row.status
            changed.append({"id": row.id, "status": status, "document": _dump(order)})
        save = "UPDATE orders SET status = :status, document = :document WHERE id = :id"
        op.get_bind().execute(text(save), changed)


def _audited(references: list[str]) -> dict[str, Times]:
    """When captures and refunds ended, which only the audit trail recorded."""
    query = text("SELECT * FROM audit WHERE subject IN :references ORDER BY id")
    query = query.bindparams(bindparam("references", references, expanding=True))
    times: dict[str, Times] = defaultdict(lambda: defaultdict(list))
    for row in op.get_bind().execute(query):
        amount = json.loads(row.detail)["amount"] if row.action.startswith("refund_") else None
        times[row.subject][row.action, amount].append(row.at)
    return times


def _convert_announcements() -> None:
    # The confirmation now follows the capture, which would queue a second one.
    op.execute(
        "DELETE FROM jobs WHERE kind = 'confirmation_email' AND key IN (SELECT o.id FROM orders o"
        " JOIN attempts a ON a.id = o.attempt_id WHERE a.state <> 'captured')"
    )
    for rows in _batches(
        "SELECT kind || ' ' || key AS id, kind, key, payload FROM jobs"
        f" WHERE kind IN {_ANNOUNCING} AND kind || ' ' || key > :after ORDER BY 1"
    ):
        changed = [
            {
                "kind": row.kind,
                "key": row.key,
                "payload": _dump(_announcement(json.loads(row.payload))),
            }
            for row in rows
        ]
        save = "UPDATE jobs SET payload = :payload WHERE kind = :kind AND key = :key"
        op.get_bind().execute(text(save), changed)


def _announcement(old: Json) -> Json:
    """Its number is kept, since the Webhook-Id is made from it."""
    order = _order(old["order"], False, {})
    *_, event = (event for event in order["events"] if event["kind"] == old["name"])
    return {"number": old["order"]["revision"], "event": event | {"at": old["at"]}, "order": order}


def _order(old: Json, is_captured: bool, times: Times) -> Json:
    basket, quote = _basket(old["purchase"]["basket"]), _quote(old["purchase"]["quote"])
    buyer, named = basket["buyer"], basket["named_recipient"]
    name = named if named["first_name"] or named["last_name"] else buyer
    kept = ("id", "token", "is_test", "checkout_id", "attempt_id", "owner", "subscriber")
    return {key: old[key] for key in kept} | {
        "quote": quote,
        "buyer": buyer,
        "consent": basket["consent"],
        "recipient": named | {part: name[part] for part in ("first_name", "last_name")},
        "delivery": {
            "method": "shipping" if any(line["ships"] for line in quote["lines"]) else "none",
            "address": basket["address"],
        },
        "events": [
            {"kind": "order_placed", "at": old["created_at"]},
            *sorted(_later_events(old, is_captured, times), key=lambda event: event["at"]),
        ],
    }


def _later_events(old: Json, is_captured: bool, times: Times) -> Iterator[Json]:
    def when(action: str, amount: int | None, earliest: float) -> float:
        audited = times.get((action, amount))
        return max(audited.pop(0), earliest) if audited else earliest

    if is_captured:
        yield {"kind": "payment_captured", "at": when("payment_captured", None, old["created_at"])}
    if old["is_unpaid"]:
        yield {
            "kind": "payment_failed",
            "at": when("payment_capture_failed", None, old["created_at"]),
        }
    if parcel := old["shipment"]:
        yield {
            "kind": "order_shipped",
            "at": parcel["at"],
            "id": "shipment_1",
            "lines": {line["id"]: line["quantity"] for line in old["purchase"]["quote"]["lines"]},
            "tracking": {
                "carrier": parcel["carrier"],
                "number": parcel["tracking_number"],
                "url": parcel["tracking_url"],
            },
        }
    if old["canceled_at"]:
        yield {"kind": "order_canceled", "at": old["canceled_at"]}
    for refund in old["refunds"]:
        facts = {"id": refund["id"], "amount": refund["amount"]}
        yield facts | {
            "kind": "refund_started",
            "at": refund["at"],
            "lines": {},
            "reason": refund["reason"],
        }
        if refund["state"] != "pending":
            kind = f"refund_{refund['state']}"
            yield facts | {"kind": kind, "at": when(kind, refund["amount"], refund["at"])}


def _checkout(old: Json) -> Json:
    return old | {
        "basket": _basket(old["basket"]),
        "frozen": old["frozen"] and _quote(old["frozen"]),
        "outcome": old["outcome"] and _ending(old["outcome"]),
    }


def _attempt(old: Json) -> Json:
    basket, quote = _basket(old["purchase"]["basket"]), _quote(old["purchase"]["quote"])
    ending = old["ending"] and _ending(old["ending"])
    return old | {"purchase": {"basket": basket, "quote": quote}, "ending": ending}


def _basket(old: Json) -> Json:
    address = dict(old["address"])
    return old | {
        "named_recipient": {part: address.pop(part) for part in _PERSON},
        "address": address,
    }


def _quote(old: Json) -> Json:
    """The rates behind its tax were not recorded, and are not guessed."""
    quote = dict(old)
    tax = quote.pop("tax")
    warnings = [_refused_code(warning, quote["currency"]) for warning in quote["warnings"]]
    return quote | {"taxes": [{"amount": tax}] if tax else [], "warnings": warnings}


def _refused_code(notice: Json, currency: str) -> Json:
    pattern = rf"The code (.*) (?:({'|'.join(_CODE_FAULTS)})|needs items worth (.+))\."
    found = re.fullmatch(pattern, notice["text"])
    assert found is not None
    typed, fault, minimum = found.groups()
    refused = {
        "typed": typed,
        "fault": _CODE_FAULTS.get(fault, "below_minimum"),
        "about": notice["about"],
    }
    if minimum:
        # It was written with all of the currency's decimals.
        refused["minimum"] = {"amount": int(re.sub(r"\D", "", minimum)), "currency": currency}
    return refused


def _ending(notice: Json) -> Json:
    why, _, note = notice["text"].partition(_NOT_CHARGED)
    if notice["code"] == "payment_failed":
        return {"cause": _CAUSES.get(why.strip(), "failed")}
    return {"cause": notice["code"], "note": note.strip()}
