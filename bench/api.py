"""Time each UCP operation over REST and MCP, one call at a time, against a real server.

python -m bench.api [--database-url URL] [--rounds N]

The database, if one is given, must be empty.
"""

import argparse
import statistics
import time
from collections import defaultdict
from pathlib import Path

import httpx

from bench.harness import print_table, scratch_folder
from tests.api.platforms import Platform, card, whole
from tests.support.servers import INSTALLED, ServerProcess

BASKETS = (3, 100)
WARM_UP_ROUNDS = 10


def time_round(platform: Platform, size: int, timings: dict[str, list[float]]) -> None:
    def call(name: str, resource: str | None = None, **body: object) -> dict:
        request = platform.request(name, resource, **body)
        started = time.perf_counter()
        response = platform.http.send(request)
        timings[name].append((time.perf_counter() - started) * 1000)
        reply = response.raise_for_status().json()
        return reply["result"]["structuredContent"] if platform.binding == "mcp" else reply

    ids = [f"tea{number}" for number in range(size)]
    call("search_catalog", query="green tea")
    call("lookup_catalog", ids=ids)
    checkout_id = call("create_checkout", **whole(**dict.fromkeys(ids, 1)))["id"]
    call("update_checkout", checkout_id, **whole(**dict.fromkeys(ids, 2)))
    call("get_checkout", checkout_id)
    paid = call("complete_checkout", checkout_id, payment={"instruments": [card()]})
    call("get_order", paid["order"]["id"])
    call("cancel_checkout", call("create_checkout", **whole(**dict.fromkeys(ids, 1)))["id"])


def measure(platform: Platform, size: int, rounds: int) -> dict[str, str]:
    for _ in range(WARM_UP_ROUNDS):
        time_round(platform, size, defaultdict(list))
    timings: dict[str, list[float]] = defaultdict(list)
    for _ in range(rounds):
        time_round(platform, size, timings)
    return {
        name: f"{statistics.median(ms):.1f} / {statistics.quantiles(ms, n=20)[-1]:.1f}"
        for name, ms in timings.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", default="")
    parser.add_argument("--rounds", type=int, default=100)
    given = parser.parse_args()
    with scratch_folder():
        rows = (f"tea{number},Green Tea {number},4.99,900000\n" for number in range(1000))
        Path("catalog.csv").write_text("id,title,price,stock\n" + "".join(rows))
        server = ServerProcess(
            "--catalog",
            "catalog.csv",
            command=INSTALLED,
            SHOPKEEPER_DATABASE_URL=given.database_url,
        )
        with server, httpx.Client(base_url=server.url) as http:
            profile = f"{server.url}/.well-known/ucp"
            columns = {
                f"{binding.upper()}, {size} lines": measure(
                    Platform(http, binding, profile), size, given.rounds
                )
                for binding in ("rest", "mcp")
                for size in BASKETS
            }
    names = next(iter(columns.values()))
    table = [[f"`{name}`", *(column[name] for column in columns.values())] for name in names]
    print_table([["p50 / p95, ms", *columns], *table])


if __name__ == "__main__":
    main()
