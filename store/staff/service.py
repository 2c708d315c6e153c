"""Staff accounts, and what the console shows of the shop as a whole."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from store.aftersale.model import Thread
from store.conversations import repository as conversations
from store.conversations.model import Exchange
from store.db.database import Database
from store.errors import NotFound
from store.orders.model import Order
from store.payments.model import Attempt
from store.staff import accounts, attention, figures, history
from store.staff.attention import Trouble
from store.staff.figures import Figures
from store.staff.history import Happening
from store.staff.sessions import Sessions


@dataclass(frozen=True)
class Staff:
    """`by` is who is acting, for the audit trail."""

    db: Database
    clock: Callable[[], float]
    sessions: Sessions

    async def names(self) -> list[str]:
        return await self.db.read(accounts.names)

    async def add(self, name: str, password: str, by: str) -> None:
        hashed = await asyncio.to_thread(accounts.hash_password, password)
        await self.db.write(accounts.add, name, hashed, by, self.clock())

    async def set_password(self, name: str, password: str, by: str) -> None:
        hashed = await asyncio.to_thread(accounts.hash_password, password)
        await self.db.write(accounts.set_password, name, hashed, by, self.clock())

    async def remove(self, name: str, by: str) -> None:
        await self.db.write(accounts.remove, name, by, self.clock())

    async def daily_figures(self, days: int, is_test: bool) -> list[Figures]:
        return await self.db.read(figures.daily_figures, self.clock(), days, is_test)

    async def queue_lengths(self) -> dict[str, int]:
        return await self.db.read(attention.counts, self.clock())

    async def stuck_payments(self) -> list[Attempt]:
        return await self.db.read(attention.payments, self.clock())

    async def troubles(self) -> list[Trouble]:
        return await self.db.read(attention.troubles)

    async def resolve(self, trouble_id: str, by: str, dismiss: bool = False) -> Trouble:
        """Run a job again, or dismiss a refused refund or a dead message."""
        return await self.db.write(attention.resolve, trouble_id, by, self.clock(), dismiss)

    async def history(self, order: Order) -> list[Happening]:
        return await self.db.read(history.of_order, order)

    async def chat_before(self, thread: Thread) -> list[Exchange]:
        """The conversation in which a shopper asked for a person, if it is still kept."""
        try:
            return await self.db.read(conversations.exchanges, thread.conversation_id or "")
        except NotFound:
            return []

    async def conversation_of(self, order: Order) -> str | None:
        return await self.db.read(history.conversation_of, order)
