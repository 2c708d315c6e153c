"""Checkouts and carts as platforms use them: by id, sent whole, and with idempotency keys."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection

from store.catalog.errors import UnknownItem
from store.checkout.carts import Carts
from store.checkout.errors import NoCheckout
from store.checkout.model import Access, Checkout, Status
from store.checkout.service import Change, Checkouts
from store.db import idempotency
from store.db.idempotency import Key, KeyReused
from store.errors import ShopError
from store.inventory.errors import OutOfStock

Document = Mapping[str, Any]
Work = Callable[[Connection], Checkout]


@dataclass(frozen=True, slots=True)
class Answer:
    """How to answer one request. With a key, a repeat gets the first answer and has no effect."""

    present: Callable[[Checkout, ShopError | None], Document]  # With why it was refused, if so.
    key: Key | None = None


@dataclass(frozen=True)
class PlatformCheckouts:
    checkouts: Checkouts
    carts: Carts

    async def create(self, access: Access, change: Change, answer: Answer) -> Document:
        return await self._once(
            answer, lambda db: _on_sale(self.checkouts.open(db, access, change))
        )

    async def create_from_cart(self, access: Access, change: Change, answer: Answer) -> Document:
        return await self._once(answer, lambda db: self.carts.check_out(db, access, change))

    async def update(self, access: Access, change: Change, answer: Answer) -> Document:
        return await self._change(
            access,
            answer,
            lambda db: self.checkouts.overwrite(db, access, change),
            lambda db: self.checkouts.current(db, access),
        )

    async def missed_update(self, access: Access) -> None:
        """An update could not even be read, so the checkout is not what the platform wants."""
        with suppress(NoCheckout):
            await self.checkouts.db.write(self.checkouts.unconfirm, access)

    async def take_step(
        self, access: Access, step: Callable[[], Awaitable[Checkout]], answer: Answer
    ) -> Document:
        """For a step that may call the payment provider, and so cannot share one transaction.

        It must be safe to repeat, since a retry that finds no stored answer takes it again.
        """
        db = self.checkouts.db
        if answer.key and (stored := await db.write(self._claim, answer)):
            return stored
        try:
            checkout, refusal = await step(), None
        except ShopError as error:
            checkout, refusal = (await self.checkouts.get(access)).refusing(error), error
        document = answer.present(checkout, refusal)
        # While the provider has not answered there is no outcome to keep.
        if answer.key and checkout.status is not Status.PAYING:
            await db.write(_remember, answer, document)
        return document

    async def create_cart(self, access: Access, change: Change, answer: Answer) -> Document:
        return await self._once(answer, lambda db: _on_sale(self.carts.create(db, access, change)))

    async def get_cart(self, access: Access) -> Checkout:
        return await self.checkouts.read(self.carts.get, access)

    async def update_cart(self, access: Access, change: Change, answer: Answer) -> Document:
        return await self._change(
            access,
            answer,
            lambda db: self.carts.update(db, access, change),
            lambda db: self.carts.get(db, access),
        )

    async def cancel_cart(self, access: Access, answer: Answer) -> Document:
        return await self._once(answer, lambda db: self.carts.cancel(db, access))

    async def _change(self, access: Access, answer: Answer, change: Work, read: Work) -> Document:
        try:
            return await self._once(answer, change)
        except KeyReused:
            raise
        except ShopError as error:
            refusal = error

        def refuse(connection: Connection) -> Checkout:
            self.checkouts.unconfirm(connection, access)
            return read(connection).refusing(refusal)

        return await self._once(answer, refuse, refusal)

    async def _once(self, answer: Answer, work: Work, refusal: ShopError | None = None) -> Document:
        """The change and its stored answer commit together, or not at all."""

        def write(connection: Connection) -> Document:
            if stored := self._claim(connection, answer):
                return stored
            document = answer.present(work(connection), refusal)
            _remember(connection, answer, document)
            return document

        return await self.checkouts.write(write)

    def _claim(self, connection: Connection, answer: Answer) -> Document | None:
        stored = answer.key and idempotency.claim(connection, answer.key, self.checkouts.clock())
        document: Document | None = orjson.loads(stored) if stored else None
        return document


def _on_sale(new: Checkout) -> Checkout:
    """Refuse one in which nothing can be had."""
    gone = [problem for problem in new.problems if _is_gone(problem)]
    if gone and len(gone) == len(new.basket.lines):
        raise gone[0]
    return new


def _is_gone(problem: ShopError) -> bool:
    return isinstance(problem, UnknownItem) or (
        isinstance(problem, OutOfStock) and not problem.available
    )


def _remember(connection: Connection, answer: Answer, document: Document) -> None:
    if answer.key:
        idempotency.remember(connection, answer.key, orjson.dumps(document).decode())
