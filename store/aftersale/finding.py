"""Finding a shopper's order: by the conversation that placed it, or by reference and email."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, Connection, select

from store.addresses import Buyer
from store.aftersale import repository
from store.aftersale.errors import (
    CannotEmail,
    LinkSentAlready,
    NoSuchPair,
    TooManyGuesses,
    WhichOrder,
)
from store.aftersale.model import InHand
from store.checkout.model import Access
from store.checkout.tables import checkouts
from store.db import mail
from store.db.database import Database
from store.db.mail import Mail
from store.ids import digest
from store.orders import repository as book
from store.orders.model import Order
from store.orders.tables import orders
from store.text import one_line

ORDER_LINK = "order_link"
HOUR = 3600
GUESSES_IN_AN_HOUR = 10
LINKS_IN_AN_HOUR = 2

WasPaidBy = Callable[[Order, str], Awaitable[bool]]  # Asks a connected shop about an email address.


@dataclass(frozen=True)
class Finder:
    db: Database
    clock: Callable[[], float]
    can_email: Callable[[Order], bool]
    was_paid_by: WasPaidBy | None

    async def find(
        self, access: Access, reference: str = "", email: str = "", proven: Sequence[str] = ()
    ) -> InHand:
        """With no reference, the latest order that the conversation placed, or else found.

        `proven` are references for which this conversation has already given the email address.
        """
        name = book.tidy_name(one_line("reference", reference))
        email = one_line("email", email).casefold()
        if own := await self.db.read(_placed_in, access, name):
            return InHand(own, is_own=True)
        if proven and not (name or email):
            name = proven[-1]
        if name in proven and (known := await self.db.read(_named, name)):
            return _found(known)
        if not (name and email):
            raise WhichOrder(has_reference=bool(name))
        if guessed := await self.db.write(self._guess, access, name, email):
            return _found(guessed)
        # Only now, so that the limit on guesses also limits our calls to the shop.
        order = await self.db.read(_named, name)
        if order and order.paid_there and self.was_paid_by and await self.was_paid_by(order, email):
            return _found(order)
        raise NoSuchPair(is_connected=self.was_paid_by is not None)

    async def email_link(self, order: Order) -> None:
        """To the buyer's address, and no other."""
        if not self.can_email(order):
            raise CannotEmail(order.paid_there)

        def write(connection: Connection) -> None:
            key, now = digest(ORDER_LINK, order.id), self.clock()
            if not repository.has_room(connection, key, LINKS_IN_AN_HOUR, now):
                raise LinkSentAlready
            repository.use(connection, key, now + HOUR)
            mail.queue(
                connection, Mail(ORDER_LINK, {"name": order.reference}, order.reference), now
            )

        await self.db.write(write)

    def _guess(self, connection: Connection, access: Access, name: str, email: str) -> Order | None:
        """A wrong one counts against the guesser and the reference, whether or not that exists."""
        now = self.clock()
        keys = digest("guesser", access.client or access.key), digest("guessed", name)
        if not all(repository.has_room(connection, key, GUESSES_IN_AN_HOUR, now) for key in keys):
            raise TooManyGuesses
        order = _named(connection, name)
        if order and order.buyer.email.casefold() == email:
            return order
        for key in keys:
            repository.use(connection, key, now + HOUR)
        return None


def _found(order: Order) -> InHand:
    """Whoever paid at a connected shop may not be the buyer who gave us their details."""
    return InHand(replace(order, buyer=Buyer()) if order.paid_there else order, is_own=False)


def _is_named(name: str) -> ColumnElement[bool]:
    """A connected shop's own emails give the order's number there."""
    return (orders.c.reference == name) | (orders.c.outside_number == name)


def _named(connection: Connection, name: str) -> Order | None:
    document = connection.scalar(select(orders.c.document).where(_is_named(name)))
    return book.parse(document) if document else None


def _placed_in(connection: Connection, access: Access, name: str) -> Order | None:
    query = select(orders.c.document).join(checkouts, checkouts.c.id == orders.c.checkout_id)
    query = query.where(checkouts.c.conversation == access.key)
    if name:
        query = query.where(_is_named(name))
    document = connection.scalar(query.order_by(checkouts.c.sequence.desc()).limit(1))
    order = book.parse(document) if document else None
    return order if order and order.owner == access.owner else None
