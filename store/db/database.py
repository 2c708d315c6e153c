"""Short transactions on SQLite or PostgreSQL, run off the event loop."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from sqlite3 import Connection as SqliteConnection
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, MetaData, create_engine, event, make_url, select
from sqlalchemy.exc import ArgumentError, OperationalError

from store.errors import DatabaseUnavailable, SetupError

P = ParamSpec("P")
T = TypeVar("T")

metadata = MetaData(naming_convention={"ix": "%(table_name)s_by_%(column_0_N_name)s"})

THREADS = 6
LOCK_WAIT_SECONDS = 10


class Database:
    """`read` and `write` each run one function in one transaction on a worker thread."""

    def __init__(self, url: str) -> None:
        address = _parse(url)
        self.is_postgres = address.get_backend_name() == "postgresql"
        self.engine = _postgres(address) if self.is_postgres else _sqlite(address)
        # Saves PostgreSQL's two round trips for BEGIN and ROLLBACK. SQLite's reads begin nothing.
        without_begin = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        self._reading = without_begin if self.is_postgres else self.engine
        self._readers = ThreadPoolExecutor(THREADS, "db")
        # SQLite takes one writer at a time: a queue is fairer and cheaper than its busy loop.
        self._writers = ThreadPoolExecutor(THREADS if self.is_postgres else 1, "db-write")

    async def read(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Each statement sees the latest commit; two statements may see different ones."""

        def run() -> T:
            with self._reading.connect() as connection:
                return work(connection, *args, **kwargs)

        return await _on_thread(self._readers, run)

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Commit durably if `work` returns; roll back if it raises."""

        def run() -> T:
            with self.transaction() as connection:
                return work(connection, *args, **kwargs)

        return await _on_thread(self._writers, run)

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A write transaction for code that is already off the event loop."""
        with self.engine.begin() as connection:
            if not self.is_postgres:
                # Take the write lock first: upgrading a read later fails instead of waiting.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    async def ping(self) -> None:
        await self.read(lambda connection: connection.scalar(select(1)))

    def close(self) -> None:
        self._writers.shutdown()
        self._readers.shutdown()
        self.engine.dispose()


def is_postgres(conn: Connection) -> bool:
    return conn.dialect.name == "postgresql"


async def _on_thread(threads: ThreadPoolExecutor, run: Callable[[], T]) -> T:
    try:
        return await asyncio.get_running_loop().run_in_executor(threads, run)
    except OperationalError as error:
        raise DatabaseUnavailable from error


def _parse(url: str) -> URL:
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = None
    if address and address.get_backend_name() in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    if (
        address
        and address.drivername == "sqlite"
        and address.database not in (None, "", ":memory:")
    ):
        return address
    raise SetupError("database_url must be sqlite:///FILE or postgresql://USER@HOST/DATABASE.")


def _postgres(address: URL) -> Engine:
    try:
        engine = create_engine(
            address,
            pool_size=2 * THREADS,
            max_overflow=4,
            pool_use_lifo=True,
            hide_parameters=True,
            connect_args={"connect_timeout": LOCK_WAIT_SECONDS},
        )
    except ModuleNotFoundError:
        raise SetupError('PostgreSQL needs an extra: pip install ".[postgres]"') from None

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # A machine that dies in a transaction must not keep its rows, or other workers, waiting.
        connection.execute(
            f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s';"
            " SET idle_in_transaction_session_timeout = '30s'"
        )
        connection.commit()

    return engine


def _sqlite(address: URL) -> Engine:
    engine = create_engine(
        address,
        pool_size=THREADS + 1,
        pool_use_lifo=True,
        hide_parameters=True,
        connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: SqliteConnection, _: object) -> None:
        connection.execute("PRAGMA synchronous=FULL")

    return engine
