"""The services of this package, as one part of the shop."""

from dataclasses import dataclass

from store.aftersale.changes import Changes
from store.aftersale.finding import Finder, WasPaidBy
from store.aftersale.inbox import Inbox
from store.aftersale.returns import Returns
from store.orders.model import Order
from store.orders.service import Orders
from store.settings.model import StoreSettings


@dataclass(frozen=True)
class AfterSale:
    finder: Finder
    changes: Changes
    returns: Returns
    inbox: Inbox
    sends_email: bool


def after_sale(
    orders: Orders, settings: StoreSettings, is_local: bool, was_paid_by: WasPaidBy | None
) -> AfterSale:
    def can_email(order: Order) -> bool:
        # Anyone can place a test order in any name, so a public shop mails none of them.
        return bool(order.buyer.email and (is_local or (settings.email and not order.is_test)))

    finder = Finder(orders.db, orders.clock, can_email, was_paid_by)
    inbox = Inbox(orders.db, orders.clock)
    changes = Changes(orders, inbox, settings.orders, bool(settings.connection))
    return AfterSale(finder, changes, Returns(orders), inbox, is_local or bool(settings.email))
