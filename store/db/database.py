"""Short transactions on SQLite or PostgreSQL, run off the event loop."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from sqlite3 import Connection as SqliteConnection
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, MetaData, create_engine, event, make_url, select
from sqlalchemy.exc import ArgumentError, OperationalError

from store.db.nearby import Nearby, WouldWait
from store.db.watchdog import Watchdog
from store.errors import DatabaseUnavailable, SetupError

P = ParamSpec("P")
T = TypeVar("T")

metadata = MetaData(naming_convention={"ix": "%(table_name)s_by_%(column_0_N_name)s"})

THREADS = 6
LOCK_WAIT_SECONDS = 10

# A machine that dies in a transaction must not keep its rows, or other workers, waiting. These are
# set for each transaction, since a pooler such as PgBouncer keeps no session.
_TIMEOUTS = (
    f"SET LOCAL lock_timeout = '{LOCK_WAIT_SECONDS}s';"
    " SET LOCAL idle_in_transaction_session_timeout = '30s'"
)
# These find a dead peer even in an import or a migration, which may take any time.
_TCP = {
    "connect_timeout": LOCK_WAIT_SECONDS,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}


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
        self._writes_queued = 0
        self._sole_writer: Connection | None = None
        self._nearby = None if self.is_postgres else Nearby(address)
        self._watchdog = Watchdog() if self.is_postgres else None

    async def read(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Each statement sees the latest commit; two statements may see different ones."""

        def run() -> T:
            with self._reading.connect() as connection, self._watched(connection):
                return work(connection, *args, **kwargs)

        return await _on_thread(self._readers, run)

    async def glance(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Read a few rows by their keys."""
        if self._nearby:
            with suppress(WouldWait), _availability(), self._nearby.connection() as connection:
                return work(connection, *args, **kwargs)
        return await self.read(work, *args, **kwargs)

    async def jot(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Write a few rows that a power cut may undo, until the next `write` commits."""
        if self._nearby and not self._writes_queued:
            with suppress(WouldWait), _availability(), self._nearby.connection() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                return work(connection, *args, **kwargs)
        return await self.write(work, *args, **kwargs)

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Commit durably if `work` returns; roll back if it raises."""

        def run() -> T:
            with self._to_write() as connection, self._watched(connection), _begun(connection):
                return work(connection, *args, **kwargs)

        self._writes_queued += 1
        try:
            return await _on_thread(self._writers, run)
        finally:
            self._writes_queued -= 1

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A write transaction for code that is already off the event loop."""
        with self.engine.connect() as connection, _begun(connection):
            yield connection

    async def ping(self) -> None:
        await self.read(lambda connection: connection.scalar(select(1)))

    def close(self) -> None:
        self._writers.shutdown()
        self._readers.shutdown()
        if self._sole_writer:
            self._sole_writer.close()
        if self._nearby:
            self._nearby.close()
        self.engine.dispose()
        if self._watchdog:
            self._watchdog.close()

    def _to_write(self) -> AbstractContextManager[Connection]:
        """SQLite's one writer thread has nobody to share a connection with, so it keeps one."""
        if self.is_postgres:
            return self.engine.connect()
        self._sole_writer = self._sole_writer or self.engine.connect()
        return nullcontext(self._sole_writer)

    def _watched(self, connection: Connection) -> AbstractContextManager[None]:
        return self._watchdog.watching(connection) if self._watchdog else nullcontext()


@contextmanager
def _begun(connection: Connection) -> Iterator[None]:
    with connection.begin():
        # SQLite takes the write lock first: upgrading a read later fails instead of waiting.
        connection.exec_driver_sql(_TIMEOUTS if is_postgres(connection) else "BEGIN IMMEDIATE")
        yield


def is_postgres(conn: Connection) -> bool:
    return conn.dialect.name == "postgresql"


async def _on_thread(threads: ThreadPoolExecutor, run: Callable[[], T]) -> T:
    with _availability():
        return await asyncio.get_running_loop().run_in_executor(threads, run)


@contextmanager
def _availability() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise DatabaseUnavailable from error


def _parse(url: str) -> URL:
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = None
    if address and address.get_backend_name() in ("postgres", "postgresql"):
        if "@" in (address.host or ""):
            raise SetupError("database_url: write a password's @ as %40, or set PGPASSWORD.")
        return address.set(drivername="postgresql+psycopg")
    if (
        address
        and address.drivername == "sqlite"
        and address.database not in (None, "", ":memory:")
    ):
        return address
    raise SetupError("database_url must be sqlite:///FILE or postgresql://USER@HOST/DATABASE.")


def _postgres(address: URL) -> Engine:
    tcp = {name: value for name, value in _TCP.items() if name not in address.query}
    try:
        return create_engine(
            address,
            pool_size=2 * THREADS,
            max_overflow=4,
            pool_use_lifo=True,
            hide_parameters=True,
            # A prepared statement belongs to a session too.
            connect_args={**tcp, "prepare_threshold": None},
        )
    except ModuleNotFoundError:
        raise SetupError('PostgreSQL needs an extra: pip install ".[postgres]"') from None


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
