"""The kinds of email that `store.db.mail.queue` can ask for.

A writer takes the services and the mail's facts as keywords. It reads the records as they stand,
and returns None if there is nothing left to say.
"""

from collections.abc import Awaitable, Callable

from server.mail.aftersale import order_link, shopper_wrote, staff_answered
from server.mail.approvals import not_approved
from server.mail.letter import Letter
from server.mail.staff import staff_news
from store.aftersale.finding import ORDER_LINK
from store.aftersale.inbox import SHOPPER_WROTE, STAFF_ANSWERED
from store.approvals.service import NOT_APPROVED
from store.staff.news import STAFF_NEWS

WRITERS: dict[str, Callable[..., Awaitable[Letter | None]]] = {
    NOT_APPROVED: not_approved,
    ORDER_LINK: order_link,
    SHOPPER_WROTE: shopper_wrote,
    STAFF_ANSWERED: staff_answered,
    STAFF_NEWS: staff_news,
}
