"""One suite for the stand-in and, given WOOCOMMERCE_URL, _KEY and _SECRET, for a real site too.

It replaces that site's currency, taxes and shipping zones, so the site must be a throwaway one.
"""

import os
from contextlib import aclosing

import httpx
import pytest

from server.settings import Settings
from store.connections.connected import RECURRING
from store.maintenance import connect_shop
from tests.support.servers import serving
from tests.support.woocommerce.fake import KEY, SECRET, FakeWooCommerce
from tests.support.woocommerce.merchant import ACTING, Merchant

REAL = [os.environ.get(f"WOOCOMMERCE_{name}") for name in ("URL", "KEY", "SECRET")]
_furnished = []


@pytest.fixture
async def fake():
    site = FakeWooCommerce()
    async with serving(site.app()) as site.url:
        yield site


@pytest.fixture(params=["stand-in", *(["real"] if all(REAL) else [])])
async def woo(request, fake):
    is_real = request.param == "real"
    merchant = Merchant(*REAL) if is_real else Merchant(fake.url, KEY, SECRET)
    async with aclosing(merchant.client):
        if is_real and not _furnished:
            _furnished.append(await merchant.furnishes())
        yield merchant


class Line:
    """The network between Shopkeeper and the site. A call is named as in "PUT orders/N"."""

    def __init__(self):
        self.calls, self.is_down = [], False
        self.lost = []  # Each of these is carried out once, and its reply never arrives.
        self.before = {}  # By name: something that happens once, just before the call.


@pytest.fixture
def line(woo, monkeypatch):
    line, send = Line(), httpx.AsyncHTTPTransport.handle_async_request

    async def carry(transport, request):
        if not str(request.url).startswith(woo.url) or ACTING.get():
            return await send(transport, request)
        parts = request.url.path.removeprefix("/wp-json/wc/store/v1/").removeprefix(
            "/wp-json/wc/v3/"
        )
        name = f"{request.method} {'/'.join('N' if p.isdigit() else p for p in parts.split('/'))}"
        line.calls.append(name)
        if line.is_down:
            raise httpx.ConnectError("The site is down.")
        if name in line.before:
            await line.before.pop(name)()
        response = await send(transport, request)
        if name in line.lost:
            line.lost.remove(name)
            await response.aread()
            raise httpx.ReadError("The reply was lost.")
        return response

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", carry)
    return line


@pytest.fixture
def connect(woo, line, open_a_shop, shop_database_url):
    async def start(pay="there", test_orders=True, **settings):
        connection = woo.connection | {"pay": pay, "test_orders": test_orders}
        first = Settings(database_url=shop_database_url, connection=connection)
        await connect_shop(first, lambda *_: None)
        store = await open_a_shop(connection=connection, **settings)
        await store.shop.worker.start_recurring(*RECURRING)
        await store.after()
        line.calls.clear()
        return store

    return start


@pytest.fixture
async def pot(woo):
    return await woo.lists("Iron Teapot", "24.50", stock=5)
