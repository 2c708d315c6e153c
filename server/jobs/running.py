"""Starting and stopping the work that a server does between requests."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from types import FrameType

from server.jobs.feed import FEED, FeedRefresh
from server.jobs.mail import Mailer
from server.jobs.tax import check_tax_classes
from server.jobs.webhooks import Webhooks
from server.services import Services
from store.connections import connected
from store.db.mail import MAIL
from store.errors import SetupError
from store.following.service import ASK_PROVIDER
from store.housekeeping import HOUSEKEEPING
from store.orders.subscribers import EMAIL, MERCHANT_WEBHOOK, PLATFORM_WEBHOOK
from store.pricing.model import TAX_CLASSES
from store.staff.news import STAFF_NEWS

POLL_SECONDS = 0.5


def add_job_handlers(services: Services) -> None:
    shop, settings = services.shop, services.settings
    shop.worker.handlers |= {
        HOUSEKEEPING: partial(
            shop.housekeeping.run_job, retention_days=settings.agent.retention_days
        ),
        EMAIL: Mailer(services).tell_buyer,
        MAIL: Mailer(services).run_job,
        PLATFORM_WEBHOOK: Webhooks(services).tell_platform,
        MERCHANT_WEBHOOK: Webhooks(services).tell_merchant,
    }
    if shop.checkouts.rates.needs_named_tax:
        shop.worker.handlers[TAX_CLASSES] = partial(check_tax_classes, shop)
    if settings.feed and shop.connected:
        raise SetupError("A connected shop brings its own catalog. Remove [feed].")
    if settings.feed:
        shop.worker.handlers[FEED] = FeedRefresh(shop, settings.feed).run_job


@asynccontextmanager
async def running_jobs(services: Services) -> AsyncIterator[None]:
    shop = services.shop

    await shop.worker.start_recurring(
        HOUSEKEEPING, STAFF_NEWS, ASK_PROVIDER, FEED, TAX_CLASSES, *connected.RECURRING
    )
    # The server drains requests before it gets to shutdown, and a wait could last ten minutes.
    _on_exit_signal(shop.approvals.watcher.stop)
    stopping = asyncio.Event()
    working = asyncio.create_task(shop.worker.run_until(stopping, POLL_SECONDS))
    try:
        yield
    finally:
        stopping.set()
        await working


def _on_exit_signal(callback: Callable[[], None]) -> None:
    """Run `callback` as well as uvicorn's own handlers, which it restores when it exits."""
    if threading.current_thread() is not threading.main_thread():
        return
    loop = asyncio.get_running_loop()
    theirs = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(callback)
        if callable(previous := theirs[signal.Signals(number)]):
            previous(number, frame)

    for number, previous in theirs.items():
        if callable(previous):
            signal.signal(number, handle)
