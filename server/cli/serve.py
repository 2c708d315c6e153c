"""`shopkeeper serve`."""

import asyncio
import gc
import os
import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from google.adk.models import BaseLlm
from rich.console import Console
from uvicorn.supervisors import Multiprocess

from agent.models.vendors import configured_model
from protocol.http.outbound import is_loopback
from server.app import create_app
from server.cli.importing import run_import
from server.http.telemetry import configure_telemetry
from server.logs import configure_logging
from server.pages.staff.console import SIGN_IN
from server.settings import Settings
from store import open_shop
from store.errors import SetupError
from store.shop import Shop

DRAIN_SECONDS = 35  # Longer than a turn may take.
YOUNG_OBJECTS = 20_000  # At Python's 700, the collector would run many times in every turn.
_ADDRESS = "SERVING_SHOPKEEPER_AT"  # Tells worker processes the host, port and their number.


def serve(host: str, port: int, workers: int, catalog: Path | None) -> None:
    settings = Settings.load()
    with _listen(host, port) as listener:
        if catalog:
            run_import(settings, catalog)
        os.environ[_ADDRESS] = f"{host} {listener.getsockname()[1]} {workers}"
        # Built here even when workers build their own, so that bad settings stop the start.
        app = worker_app()
        _announce(app.state.services.shop, app.state.services.model, app.state.services.base_url)
        config = uvicorn.Config(
            app if workers == 1 else f"{__name__}:worker_app",
            factory=workers > 1,
            workers=workers,
            log_config=None,
            access_log=False,  # Paths hold keys.
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        if workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            asyncio.run(app.state.services.shop.aclose())
            Multiprocess(config, sockets=[listener]).run()


def worker_app() -> FastAPI:
    configure_logging()
    host, port, workers = os.environ[_ADDRESS].split()
    settings = Settings.load()
    configure_telemetry()
    model = configured_model(settings)
    shop = open_shop(settings, on_loopback=is_loopback(host))
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    app = create_app(settings, shop, model, f"http://{name}:{port}", workers=int(workers))
    # What start-up built lives for ever, so the collector need not keep walking through it.
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    return app


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise SetupError(f"Cannot listen on {host} port {port}: {cause}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(shop: Shop, model: BaseLlm, url: str) -> None:
    console = Console(highlight=False, markup=False, soft_wrap=True)
    console.print(f"{shop.name} is open at {url}", style="bold")
    if shop.is_demo:
        console.print(
            "This is the demo shop. `shopkeeper connect URL` or `import FILE` starts your own."
        )
    if model.model == "offline":
        console.print(
            "Model: offline, which follows simple commands. Set GOOGLE_API_KEY for Gemini."
        )
    else:
        console.print(f"Model: {model.model}.")
    mode = "test only, no money moves" if shop.provider.is_test else "live"
    if connected := shop.connected:
        console.print(f"Connected to {connected.remote.name} at {connected.settings.url}.")
    where = f"{shop.provider.name} ({mode})" if shop.payments.handlers else "at its own checkout"
    console.print(f"Payments: {where}, in {shop.currency}.")
    if shop.borrowed:
        borrowed = " and ".join(shop.borrowed)
        console.print(f"Using the demo's {borrowed} rates until shop.toml sets your own.")
    if shop.is_local:
        console.print(
            f"Staff console (signs in once): {url}{SIGN_IN}/{shop.staff.sessions.new_link()}"
        )
    else:
        console.print(f"Staff console: {url}/staff. `shopkeeper staff add NAME` makes an account.")
