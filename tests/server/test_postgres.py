"""PostgreSQL as shops really reach it: through a pooler, or a link that goes silent."""

import asyncio
import os
import select
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress

import psycopg
import pytest
from sqlalchemy import make_url, text

from store.db import jobs
from store.db.database import Database
from store.errors import SetupError
from tests.server.test_jobs import working
from tests.support.databases import free_port
from tests.support.servers import eventually


def on_port(url, port):
    return make_url(url).set(port=port).render_as_string()


@pytest.fixture
async def pgbouncer(postgres_url):
    """In transaction mode, taking three server connections in turn."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    port = free_port()
    settings = f"""
[databases]
* = host=127.0.0.1 port={make_url(postgres_url).port} user=shop
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
"""

    def answers():
        with suppress(psycopg.OperationalError), psycopg.connect(on_port(postgres_url, port)):
            return True

    with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
        file.write(settings)
        file.flush()
        os.fchmod(file.fileno(), 0o644)
        process = await asyncio.create_subprocess_exec(
            program or pytest.skip("needs PgBouncer"),
            file.name,
            user="postgres" if os.geteuid() == 0 else None,  # It refuses to run as root.
            stderr=subprocess.DEVNULL,
        )
        try:
            await eventually(answers)
            yield on_port(postgres_url, port)
        finally:
            process.kill()
            await process.wait()


async def test_checkouts_work_through_a_transaction_pooler(open_a_shop, pgbouncer):
    store = await open_a_shop(database_url=pgbouncer)
    receipts = await asyncio.gather(*(store.shopper().buys("choc") for _ in range(12)))
    await store.after()

    assert [receipt.status for receipt in receipts] == ["completed"] * 12
    assert await store.available("choc") == 8

    def lock_timeout(connection):
        return connection.scalar(text("SHOW lock_timeout"))

    db = store.shop.db
    assert {await db.write(lock_timeout) for _ in range(6)} == {"10s"}
    assert {await db.read(lock_timeout) for _ in range(6)} == {"0"}  # Nothing is left for others.


@contextmanager
def link_to(url):
    """Yields a URL, and the connections so far. One that leaves the set swallows what it gets."""
    live = set()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            live.add(self)
            with socket.create_connection(("127.0.0.1", make_url(url).port)) as server:
                other = {server: self.request, self.request: server}
                while sent := (end := select.select(other, [], [])[0][0]).recv(65536):
                    if self in live:
                        other[end].sendall(sent)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        try:
            yield on_port(url, relay.server_address[1]), live
        finally:
            relay.shutdown()


async def test_jobs_carry_on_after_a_connection_goes_silent(open_a_shop, postgres_url, monkeypatch):
    monkeypatch.setattr("store.db.watchdog.SILENT_SECONDS", 1)
    delivered = []

    async def deliver(job):
        delivered.append(job.key)

    with link_to(postgres_url) as (url, live):
        store = await open_a_shop(database_url=url)
        store.shop.worker.handlers["letter"] = deliver
        await store.shop.db.write(jobs.add, "letter", "first", 0)
        live.clear()
        async with working(store):
            assert await eventually(lambda: delivered) == ["first"]
            assert (await store.http.get("/readyz")).is_success


def test_a_password_with_an_at_sign_is_explained_and_not_quoted():
    with pytest.raises(SetupError, match="%40") as refusal:
        Database("postgresql://shop:top@secret@127.0.0.1/shop")
    assert "secret" not in str(refusal.value)
