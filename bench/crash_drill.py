"""Kill a real server with SIGKILL while shoppers pay, then compare its books with Stripe's fake.

    python -m bench.crash_drill --kills 200 [--database-url postgresql://...]

The database must be empty. Two kills in three land just before or after a call to the provider,
and the rest at random moments.
"""

import argparse
import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import httpx
from sqlalchemy import Connection, select

from bench.harness import scratch_folder
from store import open_shop
from store.catalog.repository import variants_by_id
from store.orders import repository as book
from store.orders.model import Order
from store.orders.tables import orders
from store.settings.model import StoreSettings
from tests.support import stripe_fake
from tests.support.servers import ServerProcess, serving, shopkeeper
from tests.support.shoppers import MIRA, Refused, Reply, Shopper, action, payment
from tests.support.shops import write_catalog

STOCK = 1_000_000
SHOPPERS = 4
STEPS = [
    (call, moment) for call in ("create", "confirm", "capture") for moment in ("before", "after")
]


@dataclass
class Drill:
    server: ServerProcess
    stripe: stripe_fake.FakeStripe
    chance: random.Random
    product_id: str = "pot"
    details: Mapping[str, str] = field(default_factory=lambda: MIRA)
    steps: Sequence[tuple[str, str]] = tuple(STEPS)
    receipts: set[str] = field(default_factory=set)
    wrong_baskets: int = 0
    retries: int = 0

    async def shop(self) -> None:
        """One shopper after another, each sending a message again until it is answered."""
        async with httpx.AsyncClient(base_url=self.server.url, timeout=60, verify=False) as http:
            shopper = Shopper(http, self.server.url)

            async def send(*parts: object) -> Reply:
                message_id = str(uuid4())
                while True:
                    with suppress(httpx.TransportError, Refused):
                        reply: Reply = await shopper.sends(*parts, message_id=message_id)
                        return reply
                    self.retries += 1
                    await asyncio.sleep(0.2)

            quantity = self.chance.randint(1, 3)
            await send(action("add_to_checkout", product_id=self.product_id, quantity=quantity))
            quote = await send(action("update_customer_details", **self.details))
            self.wrong_baskets += quote.items != {self.product_id: quantity}
            if self.chance.random() < 0.2:
                await send(*payment(stripe_fake.DECLINED, "stripe_card"))
            for _ in range(2):  # A double click.
                if order := (await send(*payment(stripe_fake.APPROVED, "stripe_card"))).order:
                    self.receipts.add(order["id"])

    async def play(self, kills: int, before_each: Callable[[int], None] = lambda _: None) -> None:
        crowd: list[asyncio.Task[None]] = []
        try:
            for number in range(kills):
                before_each(number)
                await asyncio.to_thread(self.server.start)
                # Fresh shoppers each time: those who were cut off wait for their lease to end.
                arrivals = lambda now=self.server.process: now.poll() is None  # noqa: E731
                crowd += [asyncio.create_task(_keep(self.shop, arrivals)) for _ in range(SHOPPERS)]
                await self.kill_once(number)
            await asyncio.to_thread(self.server.start)
            await asyncio.gather(*crowd)
        finally:
            self.server.kill()

    async def kill_once(self, number: int) -> None:
        if number % 3 == 2:
            await asyncio.sleep(self.chance.uniform(0.05, 0.6))
            self.server.kill()
            return
        killed, step = asyncio.Event(), self.steps[(number - number // 3) % len(self.steps)]

        async def kill_at(*now: str) -> None:
            if now == step and not killed.is_set():
                self.server.kill()
                killed.set()

        self.stripe.hook = kill_at
        await killed.wait()


async def _keep(work: Callable[[], Awaitable[None]], going: Callable[[], bool]) -> None:
    while going():
        await work()


async def run(kills: int, database_url: str, seed: int = 1) -> dict[str, int]:
    """Run in an empty folder. Every count from `double_charges` on must be zero."""
    fake = stripe_fake.FakeStripe()
    async with serving(fake.app()) as stripe_url:
        payments = "".join(f'{k} = "{v}"\n' for k, v in stripe_fake.settings(stripe_url).items())
        rates = (
            '[[shipping]]\nto = ["US"]\nrates = [{id = "post", title = "Post", price = 5}]\n[tax]\n'
        )
        await asyncio.to_thread(
            Path("shop.toml").write_text,
            f'database_url = "{database_url}"\n{rates}[payment]\n{payments}',
        )
        shopkeeper("import", write_catalog("catalog.csv", stock={"pot": STOCK})).check_returncode()
        drill = Drill(ServerProcess(), fake, random.Random(seed))
        await drill.play(kills)
        return {"kills": kills, **await audit(drill)}


async def audit(drill: Drill) -> dict[str, int]:
    """Skip ahead until every leftover job has run, then count what does not match."""
    skipped = 0
    shop = open_shop(StoreSettings.load(), clock=lambda: time.time() + skipped)
    for _ in range(3):
        skipped += 600
        await shop.worker.run_due()

    def read(connection: Connection) -> tuple[list[Order], int]:
        placed = list(map(book.parse, connection.scalars(select(orders.c.document))))
        [pot] = variants_by_id(connection, [drill.product_id], time.time()).values()
        return placed, pot.available or 0

    placed, available = await shop.db.read(read)
    await shop.aclose()
    ours = Counter((order.reference, order.quote.total) for order in placed)
    theirs = Counter(
        (intent["metadata"]["order_reference"], intent["amount_received"])
        for intent in drill.stripe.intents.values()
        if intent["status"] == "succeeded"
    )
    return {
        "orders": len(placed),
        "resent_messages": drill.retries,
        "double_charges": theirs.total()
        - len(theirs)
        + len(placed)
        - len({o.checkout_id for o in placed}),
        "charges_without_order": (theirs - ours).total(),
        "orders_without_charge": (ours - theirs).total(),
        "lost_confirmed_orders": len(drill.receipts - {order.id for order in placed}),
        "doubled_adds": drill.wrong_baskets,
        "holds_left_on_cards": len(drill.stripe.held),
        "leaked_stock": STOCK - available - sum(order.quote.units for order in placed),
    }


def faults(report: dict[str, int]) -> dict[str, int]:
    return {name: count for name, count in list(report.items())[3:] if count}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--database-url", default="sqlite:///shop.db")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with scratch_folder():
        report = asyncio.run(run(arguments.kills, arguments.database_url, arguments.seed))
    print(json.dumps(report, indent=2))
    return 1 if faults(report) else 0


if __name__ == "__main__":
    raise SystemExit(main())
