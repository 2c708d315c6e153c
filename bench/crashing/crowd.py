"""Shoppers and staff who send each request again until it is answered, and note what they did."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import uuid4

import httpx

from bench.harness import merchant_headers
from constants import ORDER_CHANGES_KEY
from tests.pages.browsing import form_in
from tests.support import stripe_fake
from tests.support.shoppers import MIRA, Refused, Reply, Shopper, action, payment

T = TypeVar("T")


@dataclass
class Sale:
    """What the books must come to say of one order. It is never read from them."""

    is_canceled: bool = False
    refunded: int = 0
    restocked: int = 0
    returns: int = 0


@dataclass
class Crowd:
    http: httpx.AsyncClient
    chance: random.Random
    product_id: str = "pot"
    details: Mapping[str, str] = field(default_factory=lambda: MIRA)
    changes_orders: bool = True
    sales: dict[str, Sale] = field(default_factory=dict)  # By order id.
    wrong_baskets: int = 0
    resent: int = 0

    async def visit(self) -> None:
        shopper = Shopper(self.http, str(self.http.base_url).rstrip("/"))
        quantity = self.chance.randint(1, 3)
        added = action("add_to_checkout", product_id=self.product_id, quantity=quantity)
        await self._send(shopper, added)
        quote = await self._send(shopper, action("update_customer_details", **self.details))
        self.wrong_baskets += quote.items != {self.product_id: quantity}
        if self.chance.random() < 0.2:
            await self._send(shopper, *payment(stripe_fake.DECLINED, "stripe_card"))
        for _ in range(2):  # A double click.
            paid = await self._send(shopper, *payment(stripe_fake.APPROVED, "stripe_card"))
            if order := paid.order:
                sale = self.sales.setdefault(order["id"], Sale())
        if not (order and self.changes_orders and await self._is_paid(order["label"])):
            return
        match self.chance.choice(("cancel", "return", "return", "keep")):
            case "cancel":
                sale.is_canceled, sale.refunded, sale.restocked = True, quote.total, quantity
                await self._cancel(shopper, order)
            case "return":
                returned = self.chance.randint(1, quantity)
                sale.returns, sale.restocked = 1, self.chance.randint(1, returned)
                sale.refunded = returned * quote.checkout["line_items"][0]["item"]["price"]
                await self._return(order, returned, sale)

    async def _is_paid(self, reference: str) -> bool:
        """A capture that was cut short waits for its job, and the order is then left alone."""
        return bool((await self._merchant("GET", f"/orders/{reference}")).json()["paid"])

    async def _cancel(self, shopper: Shopper, order: dict[str, Any]) -> None:
        if self.chance.random() < 0.5:
            await self._on_order_page(order, {"do": "cancel"})
            return
        shown = await self._send(shopper, action("cancel_order", reference=order["label"]))
        await self._send(shopper, {"data": shown.data[ORDER_CHANGES_KEY][0]["confirm"]})

    async def _return(self, order: dict[str, Any], returned: int, sale: Sale) -> None:
        shipped = await self._merchant("POST", f"/orders/{order['label']}/shipments", json={})
        shipped.raise_for_status()
        await self._on_order_page(
            order, {"do": "return", "quantity.line_1": returned, "reason": "Too big"}
        )
        counted = {"fit.line_1": sale.restocked, "unfit.line_1": returned - sale.restocked}
        await self._in_console(order, "return_received", counted)
        await self._in_console(order, "return_refunded", {"amount": f"{sale.refunded / 100:.2f}"})

    async def _on_order_page(self, order: dict[str, Any], asked: dict[str, Any]) -> None:
        page = order["permalink_url"]
        shown = await self._answered(lambda: self.http.post(page, data=asked))
        form = form_in(shown.raise_for_status(), "[name=fingerprint]")
        await self._answered(lambda: self.http.post(page, data=form))

    async def _in_console(self, order: dict[str, Any], step: str, typed: dict[str, Any]) -> None:
        page = f"/staff/orders/{order['label']}"
        shown = await self._answered(lambda: self.http.get(page))
        form = form_in(shown.raise_for_status(), f"[name=do][value={step}]")
        await self._answered(lambda: self.http.post(page, data=form | typed))

    async def _merchant(self, method: str, path: str, **body: Any) -> httpx.Response:
        headers = merchant_headers()
        return await self._answered(
            lambda: self.http.request(method, f"/api/v1{path}", headers=headers, **body)
        )

    async def _send(self, shopper: Shopper, *parts: object) -> Reply:
        message_id = str(uuid4())
        return await self._answered(lambda: shopper.sends(*parts, message_id=message_id))

    async def _answered(self, request: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await request()
            except (httpx.TransportError, Refused) as error:
                self.resent += not isinstance(error, httpx.ConnectError)
                await asyncio.sleep(0.05)
