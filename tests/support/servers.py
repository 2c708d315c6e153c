"""Servers on loopback: in this process, or as `shopkeeper serve` in its own."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import uvicorn
from aiohttp import web

from tests.support.databases import free_port
from tests.support.forking import Forked

INSTALLED = (str(Path(sys.executable).with_name("shopkeeper")),)
COMMAND_SECONDS = 120


class _Quiet(uvicorn.Server):
    @contextmanager
    def capture_signals(self):
        yield


def listener():
    listening = socket.create_server(("127.0.0.1", 0))
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def url_of(listening):
    return f"http://127.0.0.1:{listening.getsockname()[1]}"


@asynccontextmanager
async def serving(app, listening=None):
    """An ASGI or aiohttp app, in this event loop. Yields its URL."""
    with listening or listener() as listening:
        url = url_of(listening)
        if isinstance(app, web.Application):
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
            await runner.setup()
            await web.SockSite(runner, listening).start()
            try:
                yield url
            finally:
                await runner.cleanup()
            return
        server = _Quiet(
            uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
        )
        running = asyncio.create_task(server.serve([listening]))
        await eventually(lambda: server.started or running.done())
        try:
            yield url
        finally:
            server.should_exit = True
            await running


def shopkeeper(*arguments, typed="", command=None, **variables):
    """Run a command in the current folder. It is forked, unless `command` says how to start it."""
    arguments, env = list(map(str, arguments)), os.environ | {"COLUMNS": "200"} | variables
    if command:
        return subprocess.run(
            [*command, *arguments],
            input=typed,
            capture_output=True,
            text=True,
            env=env,
            timeout=COMMAND_SECONDS,
        )
    with TemporaryDirectory() as folder:
        stdin, stdout, stderr = (Path(folder, name) for name in ("in", "out", "err"))
        stdin.write_text(typed)
        process = Forked(arguments, env, stdout, stderr, stdin)
        try:
            code = process.wait(COMMAND_SECONDS)
        finally:
            process.kill()
        return subprocess.CompletedProcess(
            process.args, code, stdout.read_text(), stderr.read_text()
        )


class ServerProcess:
    """`shopkeeper serve` in the current folder, on a port that it keeps across restarts.

    It is forked, unless `command` says how to start it.
    """

    def __init__(self, *arguments, command=None, **variables):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = Path(f"server-{self.port}.log").resolve()
        self._arguments = ["serve", "--port", str(self.port), *map(str, arguments)]
        self._command, self._variables = command, variables
        self.process = None

    def launch(self, prepare=None):
        env = os.environ | self._variables
        with self.log.open("ab") as log:
            if self._command:
                self.process = subprocess.Popen(
                    [*self._command, *self._arguments],
                    stdout=log,
                    stderr=log,
                    env=env,
                    start_new_session=True,
                )
            else:
                self.process = Forked(self._arguments, env, self.log, self.log, prepare=prepare)

    def wait_until_ready(self):
        for _ in range(1200):
            assert self.process.poll() is None, self.log.read_text()
            with suppress(httpx.TransportError):
                if httpx.get(f"{self.url}/readyz", verify=False).is_success:
                    return self
            time.sleep(0.05)
        raise TimeoutError(self.log.read_text())

    def start(self):
        self.launch()
        return self.wait_until_ready()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()  # A fork may not have its own group yet.
        self.process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()


async def eventually(condition, seconds=20):
    """Wait for something that happens in the background, and return it."""
    async with asyncio.timeout(seconds):
        while True:
            result = condition()
            if result := await result if asyncio.iscoroutine(result) else result:
                return result
            await asyncio.sleep(0.02)
