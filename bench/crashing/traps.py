"""What the drill sets up inside a server, before it starts: its clock, and where it dies."""

import os
import signal
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Connection, Engine, event

from server.cli import serve
from store import open_shop

UNCOMMITTED, COMMITTED = "uncommitted", "committed"


@dataclass(frozen=True)
class Trap:
    """SIGKILL in the transaction that writes `action` to the audit trail.

    It falls when all is written but the commit, or after the commit and before any reply.
    """

    action: str
    moment: str

    def set(self) -> None:
        @event.listens_for(Engine, "before_execute")
        def notice(connection: Connection, _: Any, __: Any, row: Any, ___: Any) -> None:
            if row.get("action") == self.action:
                connection.info["trapped"] = True

        @event.listens_for(Engine, "commit")
        def before_commit(connection: Connection) -> None:
            if connection.info.get("trapped"):
                if self.moment == COMMITTED:
                    connection.connection.commit()
                _die()

        @event.listens_for(Engine, "rollback")
        def let_go(connection: Connection) -> None:
            connection.info.pop("trapped", None)


def prepare(skipped: float, trap: Trap | None) -> None:
    serve.open_shop = partial(open_shop, clock=lambda: time.time() + skipped)
    if trap:
        trap.set()


def _die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)
