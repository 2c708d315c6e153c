"""Kill a real server with SIGKILL while shoppers pay, cancel and return, then check its books.

    python -m bench.crash_drill --kills 500 [--database-url postgresql://...]

The database must be empty. The kills take the places in STEPS in turn.
"""

import argparse
import asyncio
import json
import random
import re
import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import tomlkit

from bench.crashing.books import STOCK, audit, faults
from bench.crashing.crowd import Crowd
from bench.crashing.traps import COMMITTED, UNCOMMITTED, Trap, prepare
from bench.harness import MERCHANT_KEY, scratch_folder
from tests.support import stripe_fake
from tests.support.servers import ServerProcess, serving, shopkeeper
from tests.support.shops import write_catalog

SHOPPERS = 4
PATIENCE_SECONDS = 120

# A trap, a call to the provider with "before" or "after", or None for a random moment.
Step = Trap | tuple[str, str] | None

PAYING: tuple[Step, ...] = tuple(
    step
    for call in ("create", "confirm", "capture")
    for step in ((call, "before"), (call, "after"), None)
)
# In the order of an order's life, so that one which was cut short is ready for the next kill.
AFTER_SALE: tuple[Step, ...] = (
    Trap("order_canceled", UNCOMMITTED),
    Trap("order_canceled", COMMITTED),
    ("refund", "before"),
    *(
        Trap(action, moment)
        for action in ("order_shipped", "return_requested", "return_received", "refund_started")
        for moment in (UNCOMMITTED, COMMITTED)
    ),
    ("refund", "after"),
    Trap("refund_completed", UNCOMMITTED),
    None,
)
STEPS = PAYING + AFTER_SALE


@dataclass
class Drill:
    stripe: stripe_fake.FakeStripe
    steps: Sequence[Step]
    seed: int
    # The server's clock skips this at each restart, so nobody waits out a dead one's lease.
    downtime: float = 10
    server: ServerProcess = field(default_factory=ServerProcess)
    skipped: float = 0
    _is_open: bool = True
    _crowd: Crowd = field(init=False)

    async def play(
        self, kills: int, before_each: Callable[[int], None] = lambda _: None, **crowd: Any
    ) -> None:
        self.stripe.clock = lambda: time.time() + self.skipped
        async with httpx.AsyncClient(base_url=self.server.url, timeout=60, verify=False) as http:
            self._crowd = Crowd(http, random.Random(self.seed), **crowd)
            try:
                await self._sign_in()
                async with asyncio.timeout(None) as ending, asyncio.TaskGroup() as shoppers:
                    for _ in range(SHOPPERS):
                        shoppers.create_task(self._keep_shopping())
                    for number in range(kills):
                        before_each(number)
                        await self._kill_at(self.steps[number % len(self.steps)])
                    self._is_open = False
                    self._start()
                    ending.reschedule(asyncio.get_running_loop().time() + PATIENCE_SECONDS)
            finally:
                self.server.kill()

    async def audit(self) -> dict[str, int]:
        return await audit(self._crowd, self.stripe, self.skipped)

    async def _sign_in(self) -> None:
        await asyncio.to_thread(self.server.start)
        link = re.findall(r"\S+/staff/sign-in/\S+", self.server.log.read_text())[-1]
        await self._crowd.http.get(link)
        self.server.kill()

    async def _keep_shopping(self) -> None:
        while self._is_open:
            await self._crowd.visit()

    def _start(self, step: Step = None) -> None:
        async def kill_at(*now: str) -> None:
            if now == step:
                self.server.kill()

        self.stripe.hook = kill_at
        self.skipped += self.downtime
        self.server.launch(partial(prepare, self.skipped, step if isinstance(step, Trap) else None))

    async def _kill_at(self, step: Step) -> None:
        self._start(step)
        if step is None:
            await asyncio.to_thread(self.server.wait_until_ready)
            await asyncio.sleep(self._crowd.chance.uniform(0.02, 0.4))
            self.server.kill()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (code := self.server.process.poll()) is None:
            if time.monotonic() > deadline:
                raise TimeoutError(f"Nothing reached {step}.")
            await asyncio.sleep(0.005)
        if code != -signal.SIGKILL:
            raise RuntimeError(f"The server ended by itself:\n{self.server.log.read_text()}")


async def run(
    kills: int, database_url: str, seed: int = 1, steps: Sequence[Step] = STEPS
) -> dict[str, int]:
    """Run in an empty folder."""
    stripe = stripe_fake.FakeStripe()
    async with serving(stripe.app()) as stripe_url:
        settings = {
            "database_url": database_url,
            "merchant_api_key": MERCHANT_KEY,
            "shipping": [{"to": ["US"], "rates": [{"id": "post", "title": "Post", "price": 5}]}],
            "tax": {},
            "payment": stripe_fake.settings(stripe_url),
        }
        await asyncio.to_thread(Path("shop.toml").write_text, tomlkit.dumps(settings))
        shopkeeper("import", write_catalog("catalog.csv", stock={"pot": STOCK})).check_returncode()
        drill = Drill(stripe, steps, seed)
        await drill.play(kills)
        return {"kills": kills, **await drill.audit()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--database-url", default="sqlite:///shop.db")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with scratch_folder():
        report = asyncio.run(run(arguments.kills, arguments.database_url, arguments.seed))
    print(json.dumps(report, indent=2))
    return 1 if faults(report) else 0


if __name__ == "__main__":
    raise SystemExit(main())
