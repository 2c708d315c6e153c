"""Time every page and form in a new shop with 3-line baskets, then a busy one with 100-line ones.

python -m bench.pages [--database-url URL] [--products N] [--orders N] [--runs N]

Requests go straight to the app in this process, one at a time, so the times are the server's.
The database must have no orders yet.
"""

import argparse
import asyncio
import gc
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx

from agent.models.offline import OfflineModel
from bench.catalog.stocking import add_options, stock
from bench.harness import Timings, scratch_folder
from bench.history import add_history, add_waiting, email_of
from server.app import create_app
from server.settings import Settings
from store import basket, open_shop
from store.checkout.model import Access, Checkout
from store.orders.model import Order, OrderSearch
from store.payments import sandbox
from store.payments.provider import Payment
from store.shop import Shop
from tests.pages.browsing import form_in, text_of
from tests.support.shoppers import MIRA, Shopper, action

URL = "http://127.0.0.1:10999"
MOST_LINES, FEW_ORDERS = 100, 20


async def open_checkout(shop: Shop, lines: int, quantity: int = 1) -> Checkout:
    items = [(f"item-{n}", quantity) for n in range(lines)]
    return await shop.db.write(
        shop.checkouts.open,
        Access("id", ""),
        lambda empty: basket.with_details(basket.with_items(empty, items), MIRA),
    )


async def buy(shop: Shop, lines: int, quantity: int = 1) -> Order | None:
    """None if it waits for approval."""
    checkout = await open_checkout(shop, lines, quantity)
    card = Payment(sandbox.HANDLER_ID, sandbox.APPROVED_TOKEN)
    keys = (await shop.payments.complete(Access("id", checkout.id), card)).order
    return await shop.orders.by_token(keys.token) if keys else None


@dataclass(frozen=True)
class Tour:
    """One column of the table. `size` scales the conversation and what waits for staff."""

    shop: Shop
    http: httpx.AsyncClient
    timings: Timings
    runs: int
    lines: int
    size: int
    numbers: range  # Of its past orders.

    async def once(self, name: str, path: str, form: Any = None) -> httpx.Response:
        """A form's time includes the page that it leads to."""
        with self.timings.of(name, f"{self.numbers.stop:,} orders, {self.lines} lines"):
            response = await self.http.request("POST" if form else "GET", path, data=form)
        assert response.is_success, (name, text_of(response, "#refusal"))
        return response

    async def often(self, name: str, path: str, form: Any = None) -> httpx.Response:
        for _ in range(self.runs):
            await self.once(name, path, form)
        return await self.once(name, path, form)

    async def storefront(self) -> None:
        ada = Shopper(self.http, URL)
        for _ in range(self.size):
            await ada.says("show me cookies")
        for n in range(self.lines):
            await ada.sends(action("add_to_checkout", product_id=f"item-{n}"))
        chat = {"conversation": ada.context_id}
        await self.often("Storefront", "/")
        page = await self.often("Storefront's conversation", "/chat", chat | {"do": "show"})
        step = chat | form_in(page, "[name=line]") | {"do": "quantity", "nonce": ""}
        for n in range(self.runs + 1):
            await self.once("Press Add", "/chat", chat | {"do": "add", "product_id": "item-0"})
            await self.once("Press a quantity", "/chat", step | {"quantity": 2 + n})
        four = "&".join(f"id=item-{n}" for n in range(4))
        await self.often("Product view", "/products?id=item-0")
        await self.often("Four products compared", f"/products?{four}")
        await self.often("Likely products", f"/products/likely?{four}")
        checkout = f"/checkout/{(await open_checkout(self.shop, self.lines)).token}"
        await self.often("Checkout", checkout)
        await self.often("Checkout's address form", f"{checkout}?edit")
        await self.often("Checkout's status", f"{checkout}/status")

    async def console(self, order: Order) -> None:
        [thread, *_] = await self.shop.aftersale.inbox.listed(is_waiting=True)
        for name, path in {
            "Receipt": f"/orders/{order.token}",
            "Overview": "/staff",
            "Orders": "/staff/orders",
            "Orders, the oldest by email": f"/staff/orders?q={email_of(self.numbers[0])}",
            "Orders, none with that status": "/staff/orders?status=unpaid",
            "Order": f"/staff/orders/{order.reference}",
            "Approvals": "/staff/approvals",
            "Attention": "/staff/attention",
            "Inbox": "/staff/inbox",
            "Inbox, one thread": f"/staff/inbox/{thread.id}",
            "Stock": "/staff/stock",
            "Conversations": "/staff/conversations",
            "Conversation": "/staff/conversations/copy_0",
            "Wants": "/staff/conversations/wanted",
        }.items():
            await self.often(name, path)

    async def after_sale(self) -> None:
        async def change(name: str, order: Order, asked: dict[str, str]) -> None:
            page = f"/orders/{order.token}"
            shown = await self.once(f"{name}: preview", page, asked)
            await self.once(f"{name}: confirm", page, form_in(shown, "[name=fingerprint]"))

        changed, returned = await buy(self.shop, self.lines), await buy(self.shop, self.lines)
        assert changed
        assert returned
        await change("New address", changed, {"do": "address", "address.street_address": "4 Elm"})
        await change("Take an item off", changed, {"do": "drop", "quantity.line_1": "1"})
        await change("Cancel", changed, {"do": "cancel"})
        await self.shop.orders.ship(returned.reference, "sam")
        everything = {f"quantity.{line.id}": "1" for line in returned.quote.lines}
        await change("Return it all", returned, {"do": "return", "reason": "No", **everything})
        page = f"/staff/orders/{returned.reference}"
        fit = {f"fit.{line.id}": "1" for line in returned.quote.lines}
        for step, typed in (("received", fit), ("refunded", {"amount": "20.00"})):
            form = form_in(await self.http.get(page), f"[name=do][value=return_{step}]")
            await self.once(f"Return: {step}", page, form | typed)

    async def customer(self, email: str) -> None:
        page = "/staff/customers"
        asked = form_in(await self.http.get(page), "[name=email]") | {"email": email}
        found = await self.once("Customer: find", page, asked)
        exported = await self.once("Customer: export", page, asked | {"do": "export"})
        assert exported.json()["orders"]
        sure = form_in(found, "[name=sure]") | {"do": "erase", "sure": "on"}
        await self.once("Customer: erase", page, sure)

    async def run(self, template: Order) -> None:
        add_history(self.shop, template, self.numbers)
        for _ in range(self.size):
            order = await buy(self.shop, self.lines)
            await buy(self.shop, self.lines, quantity=MOST_LINES // self.lines + 1)
        assert order
        await add_waiting(self.shop, self.numbers[-8 * self.size :])
        await self.storefront()
        await self.console(order)
        for number in self.numbers[1 : self.runs // 5 + 3]:
            await self.after_sale()
            await self.customer(email_of(number))
        await self.once("Export every order", "/staff/orders.csv")
        await self.shop.worker.run_due()  # Or the next benchmark's server would meet a backlog.


async def run(given: argparse.Namespace) -> None:
    settings = Settings(database_url=given.database_url, approval={"quantity_over": MOST_LINES})
    shop, timings = open_shop(settings), Timings()
    if await shop.orders.find(OrderSearch(), 1):
        raise SystemExit("That database has orders. Run this benchmark before the others.")
    transport = httpx.ASGITransport(create_app(settings, shop, OfflineModel(), URL))
    gc.freeze()  # As `shopkeeper serve` does.
    async with httpx.AsyncClient(base_url=URL, transport=transport, follow_redirects=True) as http:
        await http.get(f"/staff/sign-in/{shop.staff.sessions.new_link()}")
        template = await buy(shop, 3)
        assert template
        tour = partial(Tour, shop, http, timings, given.runs)
        await tour(3, 1, range(FEW_ORDERS)).run(template)
        await tour(MOST_LINES, 25, range(FEW_ORDERS, given.orders)).run(template)
    await shop.aclose()
    timings.print("Pages")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, products=50_000, runs=20)
    parser.add_argument("--orders", type=int, default=100_000, help="at least 300")
    given = parser.parse_args()
    with scratch_folder():
        stock(given.database_url, given.products)
        asyncio.run(run(given))


if __name__ == "__main__":
    main()
