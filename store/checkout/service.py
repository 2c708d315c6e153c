"""Opening, reading and editing checkouts, always at today's prices and stock."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from store.basket import Basket, with_consent
from store.catalog.model import Variant
from store.catalog.repository import variants_by_id
from store.checkout import readiness
from store.checkout import repository as records
from store.checkout.errors import CheckedOutMeanwhile, CheckoutLocked, NoCheckout
from store.checkout.model import GOOGLE, Access, Checkout, OrderKeys, Purchase, Record, Status
from store.checkout.pricer import Priced, PriceNeeded, Pricer
from store.db.database import Database
from store.errors import ShopError
from store.ids import new_id, new_token
from store.inventory.errors import CatalogChanged
from store.pricing.errors import QuoteChanged
from store.pricing.service import price
from store.settings.rates import Rates, Tax

LIFETIME_SECONDS = 6 * 3600
REMEMBERED_EDITS = 64
MOST_FETCHES = 10  # Each further one means that another request changed the basket meanwhile.

P = ParamSpec("P")
T = TypeVar("T")

Change = Callable[[Basket], Basket]


@dataclass(frozen=True)
class Checkouts:
    """The methods that take a connection are for the store's other services."""

    db: Database
    rates: Rates
    pricer: Pricer
    clock: Callable[[], float]
    as_corrected: Callable[[Connection, Record], Basket]  # Orders plug in here, from above.

    async def read(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """The database's `glance`, for work that prices one basket. It may run more than once."""
        return await _with_prices(lambda: self.db.glance(work, *args, **kwargs))

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await _with_prices(lambda: self.db.write(work, *args, **kwargs))

    async def find(self, access: Access) -> Checkout | None:
        def read(connection: Connection) -> Checkout | None:
            record = records.find(connection, access)
            return self.view(connection, record, access) if record else None

        return await self.read(read)

    async def get(self, access: Access) -> Checkout:
        return await self.read(self.current, access)

    async def last_order(self, access: Access) -> OrderKeys | None:
        """A conversation's, even if it has since opened another checkout."""
        return await self.read(records.last_order, access)

    async def refusing(self, access: Access, error: ShopError) -> Checkout | None:
        """The caller's checkout, if there is one, as the answer to a refused request."""
        checkout = await self.find(access)
        return checkout and checkout.refusing(error)

    async def by_id(self, checkout_id: str, access: Access) -> Checkout:
        """For a checkout already known to be the caller's, even if it has since opened another."""
        return await self.read(
            lambda connection: self.view(connection, records.by_id(connection, checkout_id), access)
        )

    async def edit(
        self, access: Access, change: Change, request_key: str | None = None
    ) -> Checkout:
        """Apply a change whole or not at all, and count the result as shown to the caller.

        A conversation with no open checkout gets a new one. A repeated key changes nothing.
        """
        return await self._save(access, lambda db: self._edit(db, access, change, request_key))

    async def review(self, access: Access) -> Checkout:
        """Show the current quote, which makes it the one that this caller may pay."""

        def write(connection: Connection) -> Checkout:
            record = records.get(connection, access, lock=True)
            checkout = self.view(connection, record, access)
            if checkout.status is Status.INCOMPLETE or (checkout.status.is_open and record.outcome):
                record, checkout = self._apply(connection, record, access, lambda basket: basket)
                records.save(connection, record)
            return checkout

        return await self._save(access, write)

    async def note_consent(self, access: Access, choices: Mapping[str, bool]) -> None:
        """Save consent that comes with a payment. Unlike an edit, it counts no quote as shown."""

        def write(connection: Connection) -> None:
            record = records.get(connection, access, lock=True)
            if record.status.is_open:
                records.save(
                    connection, replace(record, basket=with_consent(record.basket, choices))
                )

        await self.db.write(write)

    async def note_language(self, access: Access, language: str, *, is_guess: bool = False) -> None:
        """A guess does not replace one that is known. It counts no quote as shown."""

        def write(connection: Connection) -> None:
            record = records.find(connection, access, lock=True)
            if record and record.status.is_open and not (is_guess and record.basket.language):
                basket = replace(record.basket, language=language)
                records.save(connection, replace(record, basket=basket))

        await self.db.write(write)

    def current(self, connection: Connection, access: Access) -> Checkout:
        return self.view(connection, records.get(connection, access), access)

    def close(self, connection: Connection, record: Record, access: Access) -> None:
        """Cancel an open checkout, whose lock the caller holds."""
        self._require_open(record)
        quote = self.view(connection, record, access).quote
        records.save(
            connection, replace(record, status=Status.CANCELED, frozen=quote, outcome=None)
        )

    def open(self, connection: Connection, access: Access, change: Change) -> Checkout:
        """A new checkout has no id yet, so the key in `access` is not read."""
        record, checkout = self._apply(connection, self._blank(access.owner), access, change)
        records.add(connection, record, self.clock())
        return checkout

    def overwrite(self, connection: Connection, access: Access, change: Change) -> Checkout:
        """An edit from a caller that sends its whole checkout every time.

        It repeats its shipping choice whatever else it changes, so a choice that is not offered
        becomes one of the checkout's problems and does not refuse the rest.
        """
        record = records.get(connection, access, lock=True)
        self._require_open(record)
        seen = {line.variant_id: line.price for line in record.basket.lines}
        record, checkout = self._apply(connection, record, access, change)
        records.save(connection, record)
        lines = checkout.basket.lines
        is_repriced = any(seen.get(line.variant_id, line.price) != line.price for line in lines)
        return replace(checkout, is_repriced=is_repriced)

    def unconfirm(self, connection: Connection, access: Access) -> None:
        """After a refused update, the checkout is not what the platform wants, so it cannot pay."""
        record = records.get(connection, access, lock=True)
        if record.status.is_open and "id" in record.shown:
            records.save(connection, replace(record, shown={**record.shown, "id": ""}))

    def view(self, connection: Connection, record: Record, access: Access) -> Checkout:
        if record.frozen:
            return frozen_view(record)
        if self._status(record) is Status.CANCELED:
            # It expired: show its lines as last seen, and nothing that could still change.
            nothing = Rates(currency=self.rates.currency, shipping=(), tax=Tax(), discounts=())
            last_seen = price(record.basket, {}, nothing, {}, record.expires_at)
            return frozen_view(replace(record, status=Status.CANCELED, frozen=last_seen))
        variants = self._variants(connection, record.basket)
        priced = self._price(connection, record, variants)
        # The page proves what it showed by sending the fingerprint with the payment.
        must_be_seen = access.by != "token" and not priced.problems
        purchase = Purchase(record.basket, priced.quote)
        if must_be_seen and record.shown.get(access.by) != purchase.fingerprint:
            priced = replace(priced, problems=(QuoteChanged(),))
        return _open_view(record, priced)

    async def _save(self, access: Access, work: Callable[[Connection], T]) -> T:
        save = self.db.jot if access.is_in_turn else self.db.write
        return await _with_prices(lambda: save(work))

    def _edit(
        self, connection: Connection, access: Access, change: Change, request_key: str | None
    ) -> Checkout:
        stored = record = records.find(connection, access, lock=True)
        if record and request_key in record.edits:
            return self.view(connection, record, access)
        if access.by == "conversation" and (not record or self._status(record).is_finished):
            record = self._next_in_conversation(connection, access, record)
        if record is None:
            raise NoCheckout(access.by)
        if access.sequence not in (None, record.sequence):
            raise CheckedOutMeanwhile
        self._require_open(record)
        is_new, before = record is not stored, record.basket
        if request_key:
            record = replace(record, edits=(*record.edits, request_key)[-REMEMBERED_EDITS:])
        record, checkout = self._apply(connection, record, access, change)
        if before.codes and checkout.quote.warnings:
            real = self.pricer.real_codes(connection, before, self._variants(connection, before))
            kept = readiness.despite_bad_codes(before, checkout.basket, checkout.quote, real)
            if kept is not checkout.basket:
                record, checkout = self._apply(connection, record, access, lambda _: kept)
        readiness.admit_shipping(before, checkout.basket, checkout.quote)
        if is_new:
            records.add(connection, record, self.clock())
        else:
            records.save(connection, record)
        return checkout

    def _apply(
        self, connection: Connection, record: Record, access: Access, change: Change
    ) -> tuple[Record, Checkout]:
        wanted = change(record.basket)
        if access.language not in ("", wanted.language):
            wanted = replace(wanted, language=access.language)
        variants = self._variants(connection, wanted)
        # A platform sends its whole checkout or cart, and learns line by line what cannot be had.
        is_edit = access.by not in ("id", "cart")
        if is_edit:
            readiness.admit(record.basket, wanted, variants)
        basket = readiness.as_on_sale(wanted, variants)
        priced = self._price(connection, replace(record, basket=basket), variants)
        readiness.admit_method(record.basket, basket, priced.problems)
        if is_edit:
            readiness.admit_objections(record.basket, basket, priced.problems)
        record = replace(
            record,
            basket=basket,
            shown={**record.shown, access.by: Purchase(basket, priced.quote).fingerprint},
            outcome=None,
            subscriber=access.subscriber or record.subscriber,
            expires_at=self.clock() + LIFETIME_SECONDS,
        )
        return record, _open_view(record, priced)

    def _price(
        self, connection: Connection, record: Record, variants: Mapping[str, Variant]
    ) -> Priced:
        priced = self.pricer.price(connection, record.basket, variants)
        if record.owner != GOOGLE:
            return priced
        withheld = readiness.withheld_from_google(record.basket, variants)
        return replace(priced, problems=(*withheld, *priced.problems))

    def _blank(self, owner: str) -> Record:
        return Record(new_id("checkout"), new_token(), owner, self.clock() + LIFETIME_SECONDS)

    def _next_in_conversation(
        self, connection: Connection, access: Access, previous: Record | None
    ) -> Record:
        record = replace(self._blank(access.owner), conversation=access.key)
        if previous is None:
            return record
        known = self.as_corrected(connection, previous)
        basket = Basket(buyer=known.buyer, consent=known.consent)
        if known.recipient.name == known.buyer.name:  # A gift's address is not the buyer's.
            basket = replace(basket, address=known.address)
        return replace(record, sequence=previous.sequence + 1, basket=basket, edits=previous.edits)

    def _status(self, record: Record) -> Status:
        has_expired = record.status.is_open and self.clock() >= record.expires_at
        return Status.CANCELED if has_expired else record.status

    def _require_open(self, record: Record) -> None:
        if not (status := self._status(record)).is_open:
            raise CheckoutLocked(status)

    def _variants(self, connection: Connection, basket: Basket) -> Mapping[str, Variant]:
        return variants_by_id(connection, basket.quantities, self.clock()) if basket.lines else {}


async def _with_prices(transaction: Callable[[], Awaitable[T]]) -> T:
    for _ in range(MOST_FETCHES):
        try:
            return await transaction()
        except PriceNeeded as needed:
            await needed.fetch()
    raise CatalogChanged


def _open_view(record: Record, priced: Priced) -> Checkout:
    return Checkout(
        id=record.id,
        token=record.token,
        status=Status.INCOMPLETE if priced.problems else Status.READY,
        basket=record.basket,
        quote=priced.quote,
        expires_at=record.expires_at,
        problems=priced.problems,
        outcome=record.outcome,
        sequence=record.sequence,
    )


def frozen_view(record: Record) -> Checkout:
    """A checkout whose quote is fixed, since payment has started or it is finished."""
    assert record.frozen is not None
    return Checkout(
        id=record.id,
        token=record.token,
        status=record.status,
        basket=record.basket,
        quote=record.frozen,
        expires_at=record.expires_at,
        outcome=record.outcome,
        order=record.order,
        attempt_id=record.attempt_id,
        sequence=record.sequence,
    )
