"""A conversation takes an action while a typed message is being answered."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("jobs", Column("lane", Text, nullable=False, server_default=""))
    op.add_column("variants", Column("notices", Text))
    _lease_actions_apart()
    _share_limits()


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
