"""The crash drill with `pay = "here"`: kills and lost replies at each call to a real WooCommerce.

    python -m bench.woocommerce.drill URL KEY SECRET --kills 40

The site must be a throwaway one, since its taxes and shipping zones are replaced.
"""

import argparse
import asyncio
import json
import re
from collections import Counter
from contextlib import aclosing
from pathlib import Path
from typing import Any

import tomlkit
from aiohttp import web

from bench.crash_drill import PAYING, Drill
from bench.crashing.books import STOCK, faults
from bench.harness import scratch_folder
from store.connections.woocommerce.client import Client, Refused
from tests.connections.woocommerce.shopping import BERLIN
from tests.support import stripe_fake
from tests.support.servers import serving, shopkeeper
from tests.support.shoppers import MIRA
from tests.support.woocommerce.merchant import Merchant

CALLS = ("cart", "batch", "find", "open", "read", "pay", "cancel")


class Relay:
    """Stands between the server and the site. It signs each call again, for the site's address."""

    def __init__(self, site: Client, stripe: stripe_fake.FakeStripe) -> None:
        self._site, self._stripe = site, stripe
        self.to_lose: set[str] = set()
        self.lost: Counter[str] = Counter()

    def app(self) -> web.Application:
        app = web.Application()
        app.router.add_route("*", "/wp-json/{path:.*}", self._relay)
        return app

    async def _relay(self, request: web.Request) -> web.Response:
        path = request.match_info["path"]
        body = await request.json() if request.can_read_body else None
        token = {name: text for name, text in request.headers.items() if name == "Cart-Token"}
        name = _name(request, path, body)
        await self._at(name, "before")
        try:
            reply = await self._site.call(
                request.method, path, body, query=dict(request.query), headers=token
            )
        except Refused as error:
            refusal = {"code": error.code, "message": error.words, "data": error.data}
            return web.json_response(refusal, status=error.status)
        await self._at(name, "after")
        if name in self.to_lose and request.transport:
            self.to_lose.remove(name)
            self.lost[name] += 1
            request.transport.abort()
        kept = {
            n: reply.headers[n] for n in ("Cart-Token", "X-WP-TotalPages") if n in reply.headers
        }
        return web.json_response(reply.body, headers=kept)

    async def _at(self, name: str, moment: str) -> None:
        if self._stripe.hook:
            await self._stripe.hook(name, moment)


def _name(request: web.Request, path: str, body: Any) -> str:
    match request.method, re.sub(r"\d+$", "N", path.removeprefix("wc/v3/")):
        case "GET", "orders" if "created_via" in request.query:
            return "find"
        case "POST", "orders":
            return "open"
        case "GET", "orders/N":
            return "read"
        case "PUT", "orders/N":
            return "pay" if "set_paid" in body else "cancel"
    return path.removeprefix("wc/store/v1/")


async def run(woo: Merchant, kills: int, seed: int) -> dict[str, int]:
    await woo.furnishes()
    pot, stripe = await woo.lists("Iron Teapot", stock=STOCK), stripe_fake.FakeStripe()
    relay = Relay(woo.client, stripe)
    async with serving(stripe.app()) as stripe_url, serving(relay.app()) as url:
        connection = woo.connection | {"url": url, "pay": "here", "test_orders": True}
        settings = {"payment": stripe_fake.settings(stripe_url), "connection": connection}
        await asyncio.to_thread(Path("shop.toml").write_text, tomlkit.dumps(settings))
        connected = await asyncio.to_thread(shopkeeper, "connect", url, typed="relayed\nrelayed\n")
        connected.check_returncode()
        steps = [step for c in CALLS for step in ((c, "after"), (c, "before"), None)]
        # The site keeps the real time, so the server's clock skips none.
        drill = Drill(stripe, [*steps, *PAYING], seed, downtime=0)
        # Each is lost in its own round, as one failure makes the server pause its calls.
        await drill.play(
            kills,
            lambda number: relay.to_lose.add(CALLS[number % len(CALLS)]),
            product_id=pot,
            details=MIRA | BERLIN,
            changes_orders=False,
        )
        relay.to_lose.clear()
        report = await drill.audit()
    print("Lost replies:", dict(relay.lost))

    theirs = await woo.orders_of(pot)
    paid = [order for order in theirs if order["status"] == "processing"]
    sold = Counter((o["transaction_id"], round(float(o["total"]) * 100)) for o in paid)
    charged = Counter(
        (name, intent["amount_received"])
        for name, intent in stripe.intents.items()
        if intent["status"] == "succeeded"
    )
    units = sum(order["line_items"][0]["quantity"] for order in paid)
    return {
        "kills": kills,
        **report,
        "charges_without_paid_order_there": (charged - sold).total(),
        "paid_orders_there_without_charge": (sold - charged).total(),
        "orders_left_pending_there": sum(order["status"] == "pending" for order in theirs),
        "stock_lowered_wrongly_there": STOCK - units - await woo.stock_of(pot),
    }


async def _run_at(site: list[str], kills: int, seed: int) -> dict[str, int]:
    woo = Merchant(*site)
    async with aclosing(woo.client):
        return await run(woo, kills, seed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", nargs=3, help="URL KEY SECRET")
    parser.add_argument("--kills", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with scratch_folder():
        report = asyncio.run(_run_at(arguments.site, arguments.kills, arguments.seed))
    print(json.dumps(report, indent=2))
    return 1 if faults(report) else 0


if __name__ == "__main__":
    raise SystemExit(main())
