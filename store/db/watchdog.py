"""Ending work on a PostgreSQL connection that has gone silent.

TCP's own probes find a dead machine, but not a proxy that takes bytes and never answers.
"""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection

SILENT_SECONDS = 45


class Watchdog:
    def __init__(self) -> None:
        self._since: dict[socket.socket, float] = {}
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._patrol, name="db-watchdog", daemon=True).start()

    @contextmanager
    def watching(self, connection: Connection) -> Iterator[None]:
        """If the block takes too long, its statement fails as on any lost connection."""
        # A copy, so that the number cannot pass to another socket while it is watched.
        with socket.socket(fileno=socket.dup(connection.connection.fileno())) as line:
            with self._lock:
                self._since[line] = time.monotonic()
            try:
                yield
            finally:
                with self._lock:
                    del self._since[line]

    def close(self) -> None:
        self._closed.set()

    def _patrol(self) -> None:
        while not self._closed.wait(SILENT_SECONDS / 10):
            with self._lock:
                for line, since in self._since.items():
                    if time.monotonic() - since > SILENT_SECONDS:
                        with suppress(OSError):
                            line.shutdown(socket.SHUT_RDWR)
