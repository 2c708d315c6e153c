import asyncio
from contextlib import closing

import pytest
from aiosmtpd.smtp import SMTP

from tests.support import stripe_fake
from tests.support.servers import serving
from tests.upgrade.outside import Outside


@pytest.fixture
def shop_database_url(database_url):
    return database_url


@pytest.fixture
async def outside(stripe, monkeypatch):
    # Only live orders are mailed and reach the merchant. These keys go to the fake alone.
    monkeypatch.setattr(stripe_fake, "SECRET_KEY", "sk_live_dummy")
    monkeypatch.setattr(stripe_fake, "PUBLISHABLE_KEY", "pk_live_dummy")
    outside = Outside(stripe)
    mail = await asyncio.get_running_loop().create_server(
        lambda: SMTP(outside, hostname="mail"), "127.0.0.1", 0
    )
    with closing(mail):
        async with serving(outside.merchant_app()) as outside.merchant_url:
            outside.mail_port = mail.sockets[0].getsockname()[1]
            yield outside


@pytest.fixture
def has_tables():
    return False
