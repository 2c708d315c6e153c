"""What every command for staff shares."""

import asyncio
import getpass
from collections.abc import Awaitable, Callable, Iterable
from datetime import UTC, datetime
from typing import TypeVar

from rich.console import Console
from rich.table import Column, Table

from server.settings import Settings
from store import open_shop
from store.shop import Shop

T = TypeVar("T")


def with_shop(work: Callable[[Shop], Awaitable[T]]) -> T:
    async def run() -> T:
        shop = open_shop(Settings.load())
        try:
            return await work(shop)
        finally:
            await shop.aclose()

    return asyncio.run(run())


def operator() -> str:
    """Who is at the terminal, for the audit trail."""
    try:
        return f"cli:{getpass.getuser()}"
    except (KeyError, OSError):  # A container's user may have no name.
        return "cli"


def print_table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """The first column is a reference to copy, so it is never wrapped."""
    first, *others = headings
    columns = (Column(heading, overflow="fold") for heading in others)
    table = Table(Column(first, no_wrap=True), *columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(highlight=False, markup=False, emoji=False).print(table)


def minute(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"
