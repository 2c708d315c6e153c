"""Time each UCP operation over REST and MCP, and the merchant API, against a real server.

python -m bench.api [--database-url URL] [--products N] [--runs N]
"""

import argparse

import httpx

from bench.catalog.stocking import add_options, stock
from bench.harness import MERCHANT_KEY, Timings, merchant_headers, scratch_folder
from tests.api.platforms import Platform, card, whole
from tests.support.servers import INSTALLED, ServerProcess

BASKETS = (3, 100)


def time_ucp(platform: Platform, size: int, timings: Timings) -> str:
    """Returns the reference of the order that it places."""

    def call(name: str, resource: str | None = None, **body: object) -> dict:
        request = platform.request(name, resource, **body)
        with timings.of(f"`{name}`", f"{platform.binding.upper()}, {size} lines"):
            response = platform.http.send(request)
        reply = response.raise_for_status().json()
        return reply["result"]["structuredContent"] if platform.binding == "mcp" else reply

    ids = [f"item-{number}" for number in range(size)]
    assert call("search_catalog", query="green tea")["products"]
    assert len(call("lookup_catalog", ids=ids)["products"]) == size
    assert call("get_product", id=ids[-1])["product"]
    checkout_id = call("create_checkout", **whole(**dict.fromkeys(ids, 1)))["id"]
    call("update_checkout", checkout_id, **whole(**dict.fromkeys(ids, 2)))
    call("get_checkout", checkout_id)
    order = call("complete_checkout", checkout_id, payment={"instruments": [card()]})["order"]
    call("get_order", order["id"])
    call("cancel_checkout", call("create_checkout", **whole(**dict.fromkeys(ids, 1)))["id"])
    return str(order["label"])


def time_merchant(http: httpx.Client, reference: str, size: int, timings: Timings) -> None:
    def call(name: str, method: str, path: str, **body: object) -> dict:
        headers = merchant_headers()
        with timings.of(name, f"{size} lines"):
            response = http.request(method, f"/api/v1{path}", json=body or None, headers=headers)
        return response.raise_for_status().json()

    order, variant = f"/orders/{reference}", "/variants/item-0"
    assert call("List the newest 50 orders", "GET", "/orders?test=true")["orders"]
    call("List, none with that status", "GET", "/orders?test=true&status=unpaid")
    call("Read an order", "GET", order)
    parcel = call("Ship", "POST", f"{order}/shipments", carrier="UPS", tracking_number="1")["id"]
    call("Correct tracking", "PUT", f"{order}/shipments/{parcel}", tracking_number="2")
    call("Refund", "POST", f"{order}/refunds", amount=100)
    seen = call("Read a variant", "GET", variant)
    call("Set stock", "PUT", f"{variant}/stock", on_hand=seen["on_hand"] + 2, seen=seen["on_hand"])
    call("Set a price", "PUT", f"{variant}/price", price=seen["price"] ^ 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser, products=1000, runs=100)
    given = parser.parse_args()
    with scratch_folder():
        stock(given.database_url, given.products)
        server = ServerProcess(
            command=INSTALLED,
            SHOPKEEPER_DATABASE_URL=given.database_url,
            SHOPKEEPER_MERCHANT_API_KEY=MERCHANT_KEY,
        )
        with server, httpx.Client(base_url=server.url, timeout=60) as http:
            ucp, merchant = Timings(), Timings()
            for size in BASKETS:
                for binding in ("rest", "mcp"):
                    platform = Platform(http, binding, f"{server.url}/.well-known/ucp")
                    placed = [time_ucp(platform, size, ucp) for _ in range(given.runs + 1)]
                for reference in placed:
                    time_merchant(http, reference, size, merchant)
    ucp.print("UCP")
    merchant.print("Merchant API")


if __name__ == "__main__":
    main()
