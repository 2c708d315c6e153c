"""A cart is another id for a checkout, so the two can never disagree.

It outlives a canceled checkout, and ends when it is bought, canceled or left to expire. Every
method runs in its caller's transaction.
"""

from dataclasses import dataclass, replace

from sqlalchemy import Connection, delete, insert, update

from store.checkout import repository as records
from store.checkout.errors import NoCheckout
from store.checkout.model import Access, Checkout, Record, Status
from store.checkout.service import Change, Checkouts
from store.checkout.tables import carts


@dataclass(frozen=True)
class Carts:
    checkouts: Checkouts

    def create(self, connection: Connection, access: Access, change: Change) -> Checkout:
        """The key in `access` becomes the cart's id."""
        checkout = self.checkouts.open(connection, access, change)
        connection.execute(insert(carts), {"id": access.key, "checkout_id": checkout.id})
        return checkout

    def get(self, connection: Connection, access: Access) -> Checkout:
        record = self._record(connection, access)
        if record.status is not Status.CANCELED:
            return self.checkouts.view(connection, record, access)
        # The checkout is closed, but the cart still follows today's prices.
        as_open = replace(record, status=Status.INCOMPLETE, frozen=None)
        return replace(self.checkouts.view(connection, as_open, access), status=record.status)

    def update(self, connection: Connection, access: Access, change: Change) -> Checkout:
        record = self._record(connection, access, lock=True)
        if record.status is Status.CANCELED:
            return self._reopen(connection, record, access, lambda _: change(record.basket))
        return self.checkouts.overwrite(connection, access, change)

    def check_out(self, connection: Connection, access: Access, change: Change) -> Checkout:
        """The cart's checkout, with its quote counted as shown. `change` adds what a cart lacks."""
        record = self._record(connection, access, lock=True)
        by_id = replace(access, by="id", key=record.id)
        if record.status is Status.CANCELED:
            return self._reopen(connection, record, by_id, lambda _: change(record.basket))
        if not record.status.is_open:
            return self.checkouts.view(connection, record, by_id)
        return self.checkouts.overwrite(connection, by_id, change)

    def cancel(self, connection: Connection, access: Access) -> Checkout:
        """A checkout that the caller has already begun from the cart goes on."""
        record = self._record(connection, access, lock=True)
        last = self.checkouts.view(connection, record, access)
        if record.status.is_open and "id" not in record.shown:
            records.save(connection, replace(record, status=Status.CANCELED, frozen=last.quote))
        connection.execute(delete(carts).where(carts.c.checkout_id == record.id))
        return last

    def _record(self, connection: Connection, access: Access, *, lock: bool = False) -> Record:
        record = records.get(connection, access, lock=lock)
        if record.status is Status.COMPLETED or self.checkouts.clock() >= record.expires_at:
            raise NoCheckout(access.by)
        return record

    def _reopen(
        self, connection: Connection, canceled: Record, access: Access, change: Change
    ) -> Checkout:
        checkout = self.checkouts.open(connection, access, change)
        cart = update(carts).where(carts.c.checkout_id == canceled.id)
        connection.execute(cart, {"checkout_id": checkout.id})
        return checkout
