"""What the benchmarks share: a scratch folder, the stand-in model and a table."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import httpx

MERCHANT_KEY = "the-benchmarks-own-merchant-api-key"

_SETTINGS = ("SHOPKEEPER_", "GOOGLE_", "GEMINI_", "APPROVAL_")


@contextmanager
def scratch_folder() -> Iterator[None]:
    """A benchmark must never meet a real shop's settings, data or keys."""
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield


class Model:
    """The stand-in for Gemini, in its own process."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.variables = {"GOOGLE_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url}
        self._http = httpx.Client(base_url=url)

    def set(self, **behaviour: object) -> None:
        self._http.post("/control", json=behaviour).raise_for_status()

    def count(self, name: str) -> int:
        return int(self._http.get("/stats").json()[name])


@contextmanager
def stand_in(port: int) -> Iterator[Model]:
    script = Path(__file__).with_name("model_standin.py")
    process = subprocess.Popen(
        [sys.executable, script, "--port", str(port)], stdout=subprocess.DEVNULL
    )
    model = Model(f"http://127.0.0.1:{port}")
    try:
        while process.poll() is None:
            with suppress(httpx.TransportError):
                model.set()
                break
            time.sleep(0.1)
        yield model
    finally:
        process.terminate()
        process.wait()


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """As Markdown, ready for docs/performance.md. The first row is the heading."""
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()


class Timings:
    """Milliseconds by row and column."""

    def __init__(self) -> None:
        self._taken: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    @contextmanager
    def of(self, row: str, column: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._taken[row][column].append((time.perf_counter() - started) * 1000)

    def print(self, heading: str) -> None:
        columns = dict.fromkeys(column for row in self._taken.values() for column in row)
        rows = [[name, *(_spread(row[c]) for c in columns)] for name, row in self._taken.items()]
        print_table([[f"{heading}: p50 / p95, ms", *columns], *rows])


def _spread(taken: list[float]) -> str:
    """Without the first, which fills caches, unless it is the only one."""
    ranked = sorted(taken[1:] or taken)
    places = (math.ceil(len(ranked) * share) - 1 for share in (0.5, 0.95))
    return " / ".join(f"{ranked[place]:.1f}" for place in places) if ranked else ""


def merchant_headers() -> dict[str, str]:
    """For one call to the merchant API."""
    return {"Authorization": f"Bearer {MERCHANT_KEY}", "Idempotency-Key": str(uuid4())}
