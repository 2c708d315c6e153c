"""How often a caller may ask, over all of the shop's workers."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from math import ceil
from typing import TYPE_CHECKING

from protocol.errors import ProtocolError
from store.db.rate_limits import MINUTE, SharedLimits, wait_for
from store.errors import DatabaseUnavailable

if TYPE_CHECKING:
    from protocol.http.callers import Caller

log = logging.getLogger(__name__)

TRACKED_CALLERS = 50_000
CREDIT = 1 / 20  # Of what a caller has left, which a worker may admit before it tells the others.
LEAST_CREDIT = 1 / 500  # Of the whole, so that a platform at its limit is still counted in batches.
REPORT_SECONDS = 1
REST_SECONDS = 10  # After a report has failed.


@dataclass(slots=True)
class _Allowance:
    full_at: float = 0  # When it will be whole again, as far as this worker knows.
    unreported: float = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def seconds_left(self, now: float) -> float:
        return MINUTE - max(0, self.full_at - now)

    def take_or_wait(self, cost: float, now: float) -> float:
        if not (wait := wait_for(cost, self.full_at, now)):
            self.full_at = max(self.full_at, now) + cost
            self.unreported += 1
        return wait

    def needs_report(self, cost: float, now: float) -> bool:
        """A refusal needs none, since other workers can only have used more."""
        credit = max(self.seconds_left(now) * CREDIT, MINUTE * LEAST_CREDIT)
        has_credit = (self.unreported + 1) * cost <= credit
        return not (has_credit or wait_for(cost, self.full_at, now))


class RateLimit:
    """One minute's allowance for each caller, which refills evenly.

    Uses are counted in memory, and reported to `shared` in batches that shrink as it runs out.
    """

    def __init__(
        self,
        what: str,
        guests: int,
        platforms: int,
        clock: Callable[[], float],
        shared: SharedLimits | None,
    ) -> None:
        self._what, self._guests, self._platforms = what, guests, platforms
        self._clock, self._shared, self._rests_until = clock, shared, 0.0
        self._allowances: OrderedDict[str, _Allowance] = OrderedDict()

    async def take(self, caller: "Caller") -> None:
        """Take one, or refuse."""
        if wait := ceil(await self._take_or_wait(caller)):
            content = f"Too many {self._what}. Try again in {wait} s."
            raise ProtocolError("rate_limited", content, wait)

    async def admits(self, caller: "Caller") -> bool:
        """Take one if there is one."""
        return not await self._take_or_wait(caller)

    def give_back(self, caller: "Caller", share: float = 1) -> None:
        if caller.client is not None:
            allowance = self._allowance_of(caller.client)
            allowance.full_at -= share * self._cost(caller)
            allowance.unreported -= share

    def seconds_left(self, caller: "Caller") -> float:
        """Of the caller's minute, as far as this worker knows."""
        allowance = self._allowances.get(caller.client or "")
        return allowance.seconds_left(self._clock()) if allowance else MINUTE

    async def _take_or_wait(self, caller: "Caller") -> float:
        if caller.client is None:
            return 0
        allowance, cost = self._allowance_of(caller.client), self._cost(caller)
        if self._shared is None:
            return allowance.take_or_wait(cost, self._clock())
        async with allowance.lock:
            now = self._clock()
            if now >= self._rests_until and allowance.needs_report(cost, now):
                used, allowance.unreported = allowance.unreported * cost, 0
                try:
                    async with asyncio.timeout(REPORT_SECONDS):
                        allowance.full_at, wait = await self._shared.report_and_take(
                            f"{self._what} {caller.client}", used, cost, now
                        )
                    # The whole of its Retry-After, so that a refused caller costs few writes.
                    allowance.full_at += ceil(wait) - wait
                    return wait
                except (DatabaseUnavailable, TimeoutError):
                    log.warning("Counting %s alone, as the database does not answer", self._what)
                    self._rests_until = self._clock() + REST_SECONDS
            return allowance.take_or_wait(cost, now)

    def _cost(self, caller: "Caller") -> float:
        """The seconds in which one use is regained."""
        return MINUTE / (self._platforms if caller.platform else self._guests)

    def _allowance_of(self, client: str) -> _Allowance:
        allowance = self._allowances[client] = self._allowances.get(client) or _Allowance()
        self._allowances.move_to_end(client)
        if len(self._allowances) > TRACKED_CALLERS:
            self._allowances.popitem(last=False)
        return allowance
