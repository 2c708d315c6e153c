"""Short work on SQLite runs on the event loop, and must never make it wait."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from store.db import bookmarks
from store.db.database import Database


async def test_a_jot_queues_behind_another_process_while_reads_go_on(sqlite_url):
    with (
        closing(Database(sqlite_url)) as db,
        closing(sqlite3.connect(sqlite_url.removeprefix("sqlite:///"))) as importer,
    ):
        await db.jot(bookmarks.put, "page", "1")
        importer.execute("BEGIN IMMEDIATE")

        jotting = asyncio.create_task(db.jot(bookmarks.put, "page", "2"))
        await asyncio.sleep(0)
        assert await db.glance(bookmarks.get, "page") == "1"
        importer.rollback()
        await jotting

        assert importer.execute("SELECT document FROM bookmarks").fetchall() == [("2",)]


async def test_a_jot_that_fails_leaves_nothing(db):
    def half_done(connection):
        bookmarks.put(connection, "page", "1")
        raise KeyError

    with pytest.raises(KeyError):
        await db.jot(half_done)

    await db.write(bookmarks.put, "other", "1")
    assert await db.glance(bookmarks.get, "page") is None
