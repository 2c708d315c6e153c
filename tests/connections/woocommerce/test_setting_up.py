import asyncio
import hmac
import io
import os
import re
import tomllib
from base64 import b64encode
from contextlib import aclosing
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from aiohttp import web

from server.cli.connect import connect as connect_command
from server.cli.doctor import doctor
from server.settings import Settings
from store.connections.connected import HINT_PATH, HINT_SECONDS
from store.connections.woocommerce.client import REST, STORE, Client
from store.errors import SetupError
from store.maintenance import import_file
from tests.support.databases import free_port
from tests.support.servers import eventually, serving
from tests.support.woocommerce.fake import KEY, READ_ONLY_KEY, SECRET
from tests.support.woocommerce.merchant import Merchant


@pytest.fixture
async def woo(fake):
    """The stand-in alone, since these tests change its version and keys."""
    merchant = Merchant(fake.url, KEY, SECRET)
    async with aclosing(merchant.client):
        yield merchant


@pytest.fixture
def connects(monkeypatch):
    """As a new process would, with what is typed at its prompts."""

    async def run(url, *typed, pay=None, port=1):
        answers = iter(typed)
        monkeypatch.setattr("typer.prompt", lambda *_, **__: next(answers))
        for name in [name for name in os.environ if name.startswith("SHOPKEEPER_")]:
            del os.environ[name]
        await asyncio.to_thread(connect_command, url, pay, False, "127.0.0.1", port)

    return run


def read(name):
    return Path(name).read_text()


def write(name, text):
    Path(name).write_text(text)


def mode_of(name):
    return Path(name).stat().st_mode & 0o777


def has_settings():
    return Path("shop.toml").exists() or Path(".env").exists()


async def test_connect_keeps_the_keys_apart_and_the_settings_as_they_were(
    woo, pot, connects, capsys
):
    write("shop.toml", '# Mine\n[storefront]\ngreeting = "Moin"\n')

    await connects(f"{woo.url}/", KEY, SECRET)
    await connects(woo.url, pay="here")  # It asks for nothing again.

    assert tomllib.loads(read("shop.toml")) == {
        "name": "Teehaus",
        "storefront": {"greeting": "Moin"},
        "connection": {"kind": "woocommerce", "url": woo.url, "pay": "here"},
    }
    assert ("# Mine" in read("shop.toml"), SECRET in read(".env"), mode_of(".env")) == (
        True,
        True,
        0o600,
    )
    assert await asyncio.to_thread(doctor)
    printed = capsys.readouterr().out
    assert "Connected to Teehaus: 1 product, in EUR." in printed
    assert "WooCommerce 10.5.2 accepts the keys, and sells in EUR" in printed
    with pytest.raises(SetupError, match="The catalog comes from"):
        import_file(Settings.load(), Path("products.csv"))


async def test_connect_finds_the_home_page_from_any_other(woo, connects):
    for page in ("product/pot/", "wp-admin/admin.php?page=wc-settings"):
        await connects(f"{woo.url}/{page}", KEY, SECRET)

        assert tomllib.loads(read("shop.toml"))["connection"]["url"] == woo.url


async def test_over_https_the_keys_go_as_basic_auth_and_only_to_the_rest_api(monkeypatch):
    sent = []

    async def answer(_, request):
        sent.append((request.url.query, request.headers.get("Authorization")))
        return httpx.Response(200, json={})

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", answer)
    async with aclosing(Client("https://127.0.0.1:1", KEY, SECRET)) as client:
        await client.get(f"{REST}orders", page=2)
        await client.get(f"{STORE}cart")

    basic = f"Basic {b64encode(f'{KEY}:{SECRET}'.encode()).decode()}"
    assert sent == [(b"page=2", basic), (b"", None)]


async def test_connect_names_what_is_wrong_and_saves_nothing(woo, fake, connects):
    with pytest.raises(SetupError, match="must start with https"):
        await connects("http://shop.example")
    async with serving(web.Application()) as elsewhere:
        with pytest.raises(SetupError, match="No WooCommerce answers"):
            await connects(elsewhere)
    with pytest.raises(SetupError, match=r"Invalid signature.*its secret"):
        await connects(woo.url, KEY, "cs_mistyped")
    with pytest.raises(SetupError, match="does not have write permissions"):
        await connects(woo.url, READ_ONLY_KEY, SECRET, pay="here")
    fake.version = "9.9.5"
    with pytest.raises(SetupError, match=r"Update it to 10\.3"):
        await connects(woo.url, KEY, SECRET)

    assert not has_settings()


async def test_doctor_notices_another_currency(woo, connects, capsys):
    await connects(woo.url, KEY, SECRET)
    await woo.sets("general", "currency", "CHF")

    assert not await asyncio.to_thread(doctor)
    assert "now sells in CHF, not EUR" in capsys.readouterr().out


async def test_with_a_public_address_the_owner_only_approves(woo, connects, monkeypatch):
    write("shop.toml", 'public_url = "https://chat.example"\n')
    monkeypatch.setattr("sys.stdout", printed := io.StringIO())
    connecting = asyncio.create_task(connects(woo.url, port=(port := free_port())))
    page = (await eventually(lambda: re.search(r"http\S+authorize\S+", printed.getvalue())))[0]
    [callback] = parse_qs(urlsplit(page).query)["callback_url"]

    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}") as http:
        keys = {"consumer_key": KEY, "consumer_secret": SECRET}
        guessed = await http.post("/connection/keys/guess", json=keys)
        granted = await http.post(callback.removeprefix("https://chat.example"), json=keys)
    await connecting

    assert (guessed.status_code, granted.status_code, SECRET in read(".env")) == (404, 200, True)


async def test_a_signed_webhook_only_brings_the_next_poll_forward(woo, fake, pot, connect):
    store = await connect(public_url="https://chat.example")
    hooks = list(fake.records.webhooks.values())
    await woo.changes(pot, stock_quantity=2)
    body = f'{{"id": {pot}, "stock_quantity": 99}}'.encode()

    seen = []
    for secret in ("wrong", hooks[0]["secret"]):
        signature = b64encode(hmac.digest(secret.encode(), body, "sha256"))
        headers = {"X-WC-Webhook-Signature": signature}
        assert (await store.http.post(HINT_PATH, content=body, headers=headers)).status_code == 200
        await store.after(HINT_SECONDS)
        seen.append(await store.available(pot))

    assert seen == [5, 2]
    assert {hook["delivery_url"] for hook in hooks} == {f"https://chat.example{HINT_PATH}"}
