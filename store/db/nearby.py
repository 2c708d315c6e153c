"""Short work on SQLite, done where it is asked for: a thread would cost more than the work."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Connection, NullPool, create_engine
from sqlalchemy.exc import OperationalError


class WouldWait(Exception):
    """Nothing was done, and a thread should do it."""


class Nearby:
    """A connection that never waits, for a lock or for the disk.

    Its commits are in the log, so they survive `kill -9`. The next ordinary commit syncs that log.
    """

    def __init__(self, address: URL) -> None:
        self._engine = create_engine(
            address,
            poolclass=NullPool,
            hide_parameters=True,
            connect_args={"timeout": 0, "isolation_level": None, "check_same_thread": False},
        )
        self._connection: Connection | None = None
        self._in_use = threading.Lock()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        if not self._in_use.acquire(blocking=False):
            raise WouldWait
        try:
            connection = self._connection = self._connection or self._connect()
            with connection.begin():
                yield connection
        except OperationalError as error:
            if getattr(error.orig, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                raise WouldWait from None
            raise
        finally:
            self._in_use.release()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> Connection:
        connection = self._engine.connect()
        with connection.begin():
            connection.exec_driver_sql("PRAGMA synchronous=NORMAL")
            connection.exec_driver_sql("PRAGMA wal_autocheckpoint=0")
        return connection
