"""`shopkeeper orders`."""

import sys
from pathlib import Path
from typing import BinaryIO

from language.orders.status import status_label
from language.say import ENGLISH
from server.cli.staff.terminal import minute, operator, print_table, with_shop
from store.errors import SetupError
from store.money import format_money
from store.orders.model import Order, OrderSearch
from store.shop import Shop


def list_orders(text: str, status: str, limit: int) -> None:
    found = with_shop(lambda shop: shop.orders.find(OrderSearch(text, status), limit))
    if found:
        print_table(("Order", "Placed (UTC)", "Buyer", "Total", "Status"), map(_row, found))
    else:
        print("No orders match." if text or status else "There are no orders yet.")


def export(file: Path | None, text: str, status: str) -> None:
    async def write(shop: Shop, output: BinaryIO) -> None:
        async for rows in shop.orders.export(OrderSearch(text, status), operator()):
            output.write(rows.encode())

    if file is None:
        with_shop(lambda shop: write(shop, sys.stdout.buffer))
        return
    try:
        file.touch(mode=0o600, exist_ok=False)  # It will hold shoppers' addresses.
    except OSError as error:
        raise SetupError(f"{file}: {error.strerror}.") from None
    try:
        with file.open("wb") as output:
            with_shop(lambda shop: write(shop, output))
    except BaseException:
        file.unlink()  # Part of an export would pass for all of it.
        raise
    print(f"Saved {file}.")


def clear_tests() -> None:
    cleared = with_shop(lambda shop: shop.orders.clear_tests(operator()))
    print(f"Cleared {cleared} test order{'' if cleared == 1 else 's'}.")


def _row(order: Order) -> tuple[str, ...]:
    quote = order.quote
    status = [status_label(order.status, ENGLISH).lower()]
    if order.refunded:
        status.append(f"{format_money(order.refunded, quote.currency)} refunded")
    if order.is_test:
        status.append("test")
    email, total = order.buyer.email, format_money(quote.total, quote.currency)
    return order.reference, minute(order.created_at), email, total, ", ".join(status)
