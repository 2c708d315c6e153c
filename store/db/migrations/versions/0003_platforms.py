"""Action leases, shared limits, job lanes, and what Google and chat hosts need of a catalog."""

import re
from collections import Counter

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, Text, text

revision = "0003"
down_revision = "0002"

# Copied from the catalog's rules, which may change while a migration must not.
_MOST_SITES, _MOST_COUNTED = 50, 10_000
_ORIGIN = re.compile(r"^https?://[a-z0-9.-]+(?::[0-9]+)?(?=[/?#]|$)", re.I | re.M | re.A)


def upgrade() -> None:
    op.add_column("jobs", Column("lane", Text, nullable=False, server_default=""))
    op.add_column("variants", Column("notices", Text))
    op.add_column("variants", Column("withheld_from_google", Boolean))
    _lease_actions_apart()
    _share_limits()
    _count_picture_sites()
    _spread_model_usage()


def _lease_actions_apart() -> None:
    for column in (
        Column("action_lease", Text),
        Column("action_leased_until", Double, nullable=False, server_default="0"),
        Column("version", BigInteger, nullable=False, server_default="0"),
    ):
        op.add_column("conversations", column)


def _share_limits() -> None:
    op.create_table(
        "rate_limits",
        Column("key", Text, primary_key=True),
        Column("full_at", Double, nullable=False),
    )


def _spread_model_usage() -> None:
    """SQLite cannot change a primary key, so the table is made again."""
    op.execute("CREATE TABLE old_model_usage AS SELECT * FROM model_usage")
    op.drop_table("model_usage")
    op.create_table(
        "model_usage",
        Column("day", Integer, primary_key=True, autoincrement=False),
        Column("calls", BigInteger, nullable=False),
        Column("input_tokens", BigInteger, nullable=False),
        Column("output_tokens", BigInteger, nullable=False),
        Column("slot", Integer, primary_key=True, autoincrement=False),
    )
    op.execute("INSERT INTO model_usage SELECT *, 0 FROM old_model_usage")
    op.drop_table("old_model_usage")


def _count_picture_sites() -> None:
    op.add_column("catalog", Column("picture_sites", Text, nullable=False, server_default=""))
    sites, live = Counter[str](), "slot = (SELECT slot FROM catalog)"
    stored = text(
        f"SELECT image FROM variants WHERE {live}"
        f" UNION ALL SELECT pictures FROM products WHERE {live}"
    )
    for links in op.get_bind().scalars(stored.execution_options(yield_per=10_000)):
        sites.update(map(str.lower, _ORIGIN.findall(links or "")))
        if len(sites) > _MOST_COUNTED:
            sites = Counter(dict(sites.most_common(_MOST_COUNTED // 2)))
    keep = text("UPDATE catalog SET picture_sites = :sites")
    op.execute(keep.bindparams(sites="\n".join(site for site, _ in sites.most_common(_MOST_SITES))))
