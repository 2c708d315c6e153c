"""The kinds of email that `store.db.mail.queue` can ask for.

A writer takes the services and the mail's facts as keywords. It reads the records as they stand,
and returns None if there is nothing left to say.
"""

from collections.abc import Awaitable, Callable

from server.mail.approvals import not_approved
from server.mail.letter import Letter
from server.mail.staff import staff_news
from store.approvals.service import NOT_APPROVED
from store.staff.news import STAFF_NEWS

WRITERS: dict[str, Callable[..., Awaitable[Letter | None]]] = {
    NOT_APPROVED: not_approved,
    STAFF_NEWS: staff_news,
}
