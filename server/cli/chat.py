"""`shopkeeper chat`: a terminal client that knows the shop only through A2A."""

import asyncio
from decimal import Decimal
from typing import Any
from uuid import uuid4

import httpx
from a2a.client import A2ACardResolver, A2AClientError, Client, ClientConfig, create_client
from a2a.helpers import new_data_part
from a2a.types import Message, Part, Role, SendMessageRequest, TaskState
from a2a.utils.errors import A2AError
from google.protobuf.json_format import MessageToDict
from rich.console import Console
from rich.table import Table
from rich.text import Text

from constants import (
    PRODUCT_RESULTS_KEY,
    UCP_AGENT_HEADER,
    UCP_CHECKOUT_KEY,
    UCP_EXTENSION_URIS,
    UCP_PAYMENT_KEY,
    UCP_PROFILE_PATH,
)
from store.errors import SetupError
from store.money import format_money, to_minor
from store.payments import sandbox

Json = dict[str, Any]

TRIES = 3
_YES, _NO = ("y", "yes", "pay", "place the order"), ("n", "no")


def chat(url: str, api_key: str | None) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    # One loop across prompts, which are read outside it so that Ctrl-C works there.
    with asyncio.Runner() as loop:
        shopper = loop.run(_connect(url.rstrip("/"), api_key, console))
        console.print(_printable(f"{shopper.shop_name}, at {url}"), style="bold")
        console.print(
            'Try "browse", or "show me" and a product. Type "quit" to leave.', style="dim"
        )
        payment = None
        try:
            while (line := console.input(Text("you> ", style="bold")).strip()) != "quit":
                if payment and line.lower() in _YES:
                    parts = payment
                elif payment and line.lower() in _NO:
                    parts = []
                else:
                    parts = [Part(text=line)] if line else []
                checkout = loop.run(shopper.send(parts)) if parts else None
                payment = _offer_to_pay(console, checkout) if checkout else None
        except (EOFError, KeyboardInterrupt):
            console.print()
        finally:
            loop.run(shopper.client.close())


async def _connect(url: str, api_key: str | None, console: Console) -> "_Shopper":
    headers = {
        "A2A-Extensions": next(iter(UCP_EXTENSION_URIS.values())),
        UCP_AGENT_HEADER: f'profile="{url}{UCP_PROFILE_PATH}"',
        **({"X-API-Key": api_key} if api_key else {}),
    }
    # A send can wait for staff to approve an order.
    http = httpx.AsyncClient(headers=headers, timeout=httpx.Timeout(10, read=None))
    try:
        card = await A2ACardResolver(http, url).get_agent_card()
        return _Shopper(
            await create_client(card, ClientConfig(httpx_client=http)), card.name, console
        )
    except (A2AClientError, httpx.InvalidURL):
        await http.aclose()
        raise SetupError(f"No shop answers at {url}. Start one with `shopkeeper serve`.") from None


class _Shopper:
    def __init__(self, client: Client, shop_name: str, console: Console) -> None:
        self.client, self.shop_name, self._console = client, shop_name, console
        self._context_id = str(uuid4())

    async def send(self, parts: list[Part]) -> Json | None:
        """Show the reply, and return its checkout if it has one."""
        message = Message(
            role=Role.ROLE_USER, message_id=str(uuid4()), context_id=self._context_id, parts=parts
        )
        # A dropped connection is retried with the same messageId, so nothing happens twice.
        for tries in range(1, TRIES + 1):
            try:
                return await self._follow(message)
            except A2AError as error:
                if tries == TRIES or not isinstance(error.__cause__, httpx.TransportError):
                    self._console.print(_printable(str(error)), style="red")
                    break
                await asyncio.sleep(tries)
        return None

    async def _follow(self, message: Message) -> Json | None:
        """An order that needs approval has two replies: that it waits, and the decision."""
        checkout = None
        with self._console.status("Waiting for the shop…"):
            async for event in self.client.send_message(SendMessageRequest(message=message)):
                status = event.task.status if event.HasField("task") else event.status_update.status
                reply = event.message if event.HasField("message") else status.message
                is_progress = status.state == TaskState.TASK_STATE_WORKING and len(reply.parts) < 2
                if reply.parts and not is_progress:
                    checkout = self._show(reply)
        return checkout

    def _show(self, reply: Message) -> Json | None:
        data: Json = {}
        for part in reply.parts:
            data |= MessageToDict(part.data) if part.HasField("data") else {}
        if products := data.get(PRODUCT_RESULTS_KEY, {}).get("results"):
            self._console.print(_product_table(products))
        if (checkout := data.get(UCP_CHECKOUT_KEY)) and checkout["line_items"]:
            self._console.print(_basket_table(checkout))
        self._console.print(_printable("\n".join(part.text for part in reply.parts if part.text)))
        if checkout and checkout["status"] == "complete_in_progress":
            self._console.print(_printable(checkout["continue_url"]), soft_wrap=True)
        if checkout and "order" in checkout:
            self._console.print(
                _printable(f"Receipt: {checkout['order']['permalink_url']}"), soft_wrap=True
            )
        return checkout


def _offer_to_pay(console: Console, checkout: Json) -> list[Part] | None:
    if checkout["status"] not in ("ready_for_complete", "requires_escalation"):
        return None
    handlers = [
        entry["id"] for entries in checkout["ucp"]["payment_handlers"].values() for entry in entries
    ]
    if sandbox.HANDLER_ID not in handlers:
        console.print(_printable(f"Pay at {checkout['continue_url']}"), soft_wrap=True)
        return None
    total = int(checkout["totals"][-1]["amount"])
    amount = format_money(total, checkout["currency"])
    console.print(f"Pay {amount} with a test card? Type y, or go on shopping.", style="bold")
    credential = {"type": "token", "token": sandbox.APPROVED_TOKEN}
    card = {
        "id": "test",
        "handler_id": sandbox.HANDLER_ID,
        "type": "card",
        "credential": credential,
    }
    return [
        new_data_part({"action": "complete_checkout", "fingerprint": checkout["fingerprint"]}),
        new_data_part({UCP_PAYMENT_KEY: {"instruments": [card]}}),
    ]


def _printable(text: str) -> str:
    """A catalog or a model must not be able to send escape codes to the terminal."""
    return "".join(letter for letter in text if letter.isprintable() or letter == "\n")


def _product_table(products: list[Json]) -> Table:
    table = Table("#", "Product", "Price", "Options")
    for number, product in enumerate(products, start=1):
        offer, group = product["offers"], product.get("isVariantOf", {})
        currency = offer["priceCurrency"]
        stock = "" if offer["availability"].endswith("/InStock") else " (sold out)"
        options = [
            " / ".join(option["value"] for option in variant.get("additionalProperty", []))
            for variant in group.get("hasVariant", [])
            if variant["offers"]["availability"].endswith("/InStock")
        ]
        cells = (
            group.get("name", product["name"]) + stock,
            format_money(to_minor(Decimal(offer["price"]), currency), currency),
            ", ".join(options),
        )
        table.add_row(str(number), *map(_printable, cells))
    return table


def _basket_table(checkout: Json) -> Table:
    def money(entry: Json) -> str:
        return format_money(int(entry["amount"]), checkout["currency"])

    table = Table("Basket", "Quantity", "Amount")
    table.columns[1].justify = table.columns[2].justify = "right"
    for line in checkout["line_items"]:
        table.add_row(
            _printable(line["item"]["title"]), str(int(line["quantity"])), money(line["totals"][0])
        )
    table.add_section()
    for entry in checkout["totals"]:
        table.add_row(_printable(entry["display_text"]), "", money(entry))
    return table
