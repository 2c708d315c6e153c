"""`shopkeeper connect`."""

import asyncio
import os
import re
import secrets

import tomlkit
import typer
from aiohttp import web
from dotenv import dotenv_values, set_key, unset_key
from pydantic import ValidationError
from rich.console import Console
from rich.progress import Progress

from server.settings import Settings
from store.connections.kinds import KINDS, Kind, recognise
from store.connections.model import Profile
from store.errors import SetupError
from store.maintenance import connect_shop
from store.settings.loading import ENV_FILE, PREFIX, SETTINGS_FILE, load_env_file
from store.settings.model import ConnectionSettings, shop_address

APPROVAL_SECONDS = 600
# WordPress answers for its API below these too, so they would pass for the home page.
_WORDPRESS_PAGE = re.compile(r"(?<!/)/wp-(admin|json|login\.php)([/?#].*)?$")
_VARIABLES = {
    name: f"{PREFIX}CONNECTION__{name.upper()}" for kind in KINDS.values() for name in kind.keys
}

Keys = dict[str, str]  # By setting.


def connect(address: str, pay: str | None, new_keys: bool, host: str, port: int) -> None:
    """Nothing is written to the settings until the shop has accepted the keys."""
    page = address if "://" in address else f"https://{address}"
    try:
        url = shop_address(_WORDPRESS_PAGE.sub("", page))
    except ValueError as error:
        raise SetupError(f"{address}: {error}") from None
    load_env_file()
    # Without a [connection] table yet, these alone would not be valid settings.
    keys = {name: os.environ.pop(variable, "") for name, variable in _VARIABLES.items()}
    settings = Settings.load(use_env_file=False)
    if settings.feed:
        raise SetupError("A connected shop brings its own catalog. Remove [feed] first.")
    name, url = asyncio.run(recognise(url))
    kind, before = KINDS[name], settings.connection
    if before and before.url != url:
        keys = {}  # One shop's keys are never sent to another.
    if new_keys or (kind.needs_keys and not all(map(keys.get, kind.keys))):
        keys = _get_keys(kind, url, settings.public_url, host, port)
    keys = {setting: keys[setting] for setting in kind.keys if keys.get(setting)}
    chosen = {"kind": name, "url": url, "pay": pay or (before.pay if before else "there")}
    try:
        connection = ConnectionSettings.model_validate(chosen | keys)
    except ValidationError as error:
        raise SetupError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Connecting", total=1)
        profile, count = asyncio.run(
            connect_shop(
                settings.model_copy(update={"connection": connection}),
                lambda step, done: bar.update(task, description=step, completed=done),
            )
        )
    _save(chosen, keys, None if settings.name else profile.name)
    _report(settings, connection, profile, count)


def _get_keys(kind: Kind, url: str, public_url: str | None, host: str, port: int) -> Keys:
    if public_url and kind.approval_page:
        path = f"/connection/keys/{secrets.token_urlsafe(24)}"
        page = kind.approval_page(url, public_url + path)
        try:
            return asyncio.run(_await_approval(page, path, host, port))
        except TimeoutError:
            print("No approval came.")
        except OSError:
            print(f"Port {port} is not free, so the shop cannot send its keys here.")
        except KeyboardInterrupt:
            print()
    print(kind.how_to_get_keys(url))
    skipped = None if kind.needs_keys else ""
    return {
        name: typer.prompt(label, skipped, hide_input=name != "key", show_default=False).strip()
        for name, label in kind.keys.items()
    }


async def _await_approval(page: str, path: str, host: str, port: int) -> Keys:
    """The post is not signed, so the callback's path is the proof of who sent it."""
    granted: asyncio.Queue[Keys] = asyncio.Queue()

    async def receive(request: web.Request) -> web.Response:
        try:
            body = await request.json()
            granted.put_nowait({name: str(body[f"consumer_{name}"]) for name in ("key", "secret")})
        except (ValueError, LookupError, TypeError):
            raise web.HTTPBadRequest from None
        return web.Response(text="OK")

    app = web.Application()
    app.router.add_post(path, receive)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
        print(f"Open this page and approve, or press Ctrl-C to paste keys:\n  {page}", flush=True)
        return await asyncio.wait_for(granted.get(), APPROVAL_SECONDS)
    finally:
        await runner.cleanup()


def _save(chosen: dict[str, str], keys: Keys, name: str | None) -> None:
    document = tomlkit.parse(SETTINGS_FILE.read_text("utf-8-sig") if SETTINGS_FILE.exists() else "")
    if name:
        document["name"] = name
    document.setdefault("connection", tomlkit.table()).update(chosen)
    try:
        ENV_FILE.touch(mode=0o600)
        ENV_FILE.chmod(0o600)
        for setting, variable in _VARIABLES.items():
            if setting in keys:
                set_key(ENV_FILE, variable, keys[setting])
            elif variable in dotenv_values(ENV_FILE):
                unset_key(ENV_FILE, variable)
        SETTINGS_FILE.write_text(tomlkit.dumps(document), "utf-8")
    except OSError as error:
        raise SetupError(f"The settings could not be saved: {error.strerror}.") from None


def _report(
    settings: Settings, connection: ConnectionSettings, profile: Profile, count: int
) -> None:
    products = f"{count:,} product{'' if count == 1 else 's'}"
    print(f"Connected to {profile.name}: {products}, in {profile.currency}.")
    print(f"The settings are in {SETTINGS_FILE}, and any keys in {ENV_FILE}.")
    if caveat := KINDS[connection.kind].caveat(connection):
        print(caveat)
    if unused := [n for n in ("shipping", "pickup", "tax", "discounts") if getattr(settings, n)]:
        print(f"Your shop's own rates now apply, in place of these settings: {', '.join(unused)}.")
    if connection.pay == "there":
        print("Shoppers will pay at your shop's own checkout. Now run:\n  shopkeeper serve")
    else:
        print("Shoppers will pay here. Set up [payment], then run:\n  shopkeeper serve")
