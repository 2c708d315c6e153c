"""The services of this package, as one part of the shop."""

from dataclasses import dataclass

from store.aftersale.changes import Changes
from store.aftersale.finding import Finder
from store.aftersale.inbox import Inbox
from store.aftersale.returns import Returns
from store.orders.service import Orders
from store.settings.model import StoreSettings


@dataclass(frozen=True)
class AfterSale:
    finder: Finder
    changes: Changes
    returns: Returns
    inbox: Inbox
    sends_email: bool


def after_sale(orders: Orders, settings: StoreSettings, is_local: bool) -> AfterSale:
    # Anyone can place a test order in any name, so a public shop mails none of them.
    finder = Finder(
        orders.db, orders.clock, lambda o: is_local or bool(settings.email and not o.is_test)
    )
    inbox = Inbox(orders.db, orders.clock)
    changes = Changes(orders, inbox, settings.orders, bool(settings.connection))
    return AfterSale(finder, changes, Returns(orders), inbox, is_local or bool(settings.email))
