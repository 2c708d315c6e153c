"""Fixtures that give a test an empty database, once on SQLite and once on PostgreSQL.

It is a copy of one that has been migrated, which is quicker than migrating each.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from store.db.database import Database
from store.db.schema import migrate

SHARED = Path(__file__).resolve().parents[3] / "shared"


def shared(name):
    """A file from the reference material beside the checkout."""
    if not (SHARED / name).exists():
        pytest.skip(f"needs shared/{name} beside the checkout")
    return SHARED / name


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def postgres_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    found = debian[-1] if debian else shutil.which(name)
    return str(found) if found else pytest.skip("needs PostgreSQL's server programs")


@pytest.fixture(scope="session")
def postgres_server():
    initdb, pg_ctl = postgres_program("initdb"), postgres_program("pg_ctl")
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*command):
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(initdb, "-D", "data", "-U", "shop", "-A", "trust", "-E", "UTF8", "--no-sync")
        # Tests kill shops, never PostgreSQL, so it need not prepare for a crash of its own.
        quick = "-c fsync=off -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0"
        options = f"-p {port} -h 127.0.0.1 -k {folder} {quick}"
        run(pg_ctl, "-D", "data", "-o", options, "-l", "log", "-w", "start")
        yield f"postgresql://shop@127.0.0.1:{port}"
        run(pg_ctl, "-D", "data", "-m", "immediate", "stop")


def _migrate(url):
    with closing(Database(url)) as database:
        migrate(database)


@pytest.fixture(scope="session")
def postgres_template(postgres_server):
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as admin:
        admin.execute("CREATE DATABASE migrated")
    _migrate(f"{postgres_server}/migrated")
    return "migrated"


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "shop.db"
    _migrate(f"sqlite:///{path}")
    return path


@pytest.fixture
def has_tables():
    """A test of the migrations themselves overrides this."""
    return True


@pytest.fixture
def postgres_url(postgres_server, postgres_template, has_tables):
    name, template = f"shop_{uuid4().hex}", postgres_template if has_tables else "template1"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")
        yield f"{postgres_server}/{name}"
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def sqlite_url(tmp_path, sqlite_template, has_tables):
    if has_tables:
        shutil.copy(sqlite_template, tmp_path)
    return f"sqlite:///{tmp_path}/shop.db"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture
def db(database_url):
    database = Database(database_url)
    migrate(database)
    yield database
    database.close()
