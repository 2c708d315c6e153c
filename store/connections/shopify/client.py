"""Calls to one Shopify store."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx

from store.connections.errors import ShopFailed
from store.connections.shopify.queries import VERSION
from store.connections.shopify.values import Json
from store.importing.values import plain

SHOPPER_SECONDS = 8  # How long a call may take while someone waits for it.
JOB_SECONDS = 60
THROTTLED_TRIES = 4
THROTTLED_SECONDS = 2.0  # Where Shopify does not say how long to wait.

_TOKEN_ADVICE = "Check the Storefront token. A store with a password needs one."
_CAUSES = {
    402: "The store is frozen until its Shopify bill is paid.",
    423: "Shopify has locked the store.",
    430: "Shopify takes our requests for a bot's. A Storefront token may help.",
}


class Throttled(ShopFailed):
    def __init__(self, wait: float) -> None:
        super().__init__("Shopify is limiting our requests.")
        self.wait = wait


@dataclass(frozen=True, slots=True)
class Reply:
    data: Json
    headers: httpx.Headers

    @property
    def at(self) -> float:
        """By Shopify's own clock."""
        return parsedate_to_datetime(self.headers["Date"]).timestamp()


class Client:
    def __init__(self, url: str, token: str = "", client_id: str = "", secret: str = "") -> None:
        self.url, self.has_token, self.has_admin = url, bool(token), bool(client_id)
        self._storefront_headers = {"Shopify-Storefront-Private-Token": token} if token else {}
        self._credentials = {"client_id": client_id, "client_secret": secret}
        self._admin_token = ""
        self._http = httpx.AsyncClient(
            headers={"User-Agent": "Shopkeeper", "Accept": "application/json"},
            # A cookie would tie one shopper's cart to the next.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            timeout=None,
            trust_env=url.startswith("https:"),
        )

    async def post_to_storefront(
        self, query: str, variables: Json, seconds: float
    ) -> httpx.Response:
        body = {"query": query, "variables": variables}
        path = f"/api/{VERSION}/graphql.json"
        return await self._post(path, seconds, json=body, headers=self._storefront_headers)

    async def for_shopper(self, query: str, /, **variables: object) -> Reply:
        """One try, since someone is waiting."""
        return _read(
            await self.post_to_storefront(query, variables, SHOPPER_SECONDS), _TOKEN_ADVICE
        )

    async def storefront(self, query: str, /, **variables: object) -> Reply:
        return await _patiently(
            lambda: self.post_to_storefront(query, variables, JOB_SECONDS), _TOKEN_ADVICE
        )

    async def admin(self, query: str, /, **variables: object) -> Reply:
        async def post() -> httpx.Response:
            return await self._post(
                f"/admin/api/{VERSION}/graphql.json",
                JOB_SECONDS,
                json={"query": query, "variables": variables},
                headers={"X-Shopify-Access-Token": self._admin_token},
            )

        async def post_with_a_live_token() -> httpx.Response:
            # A token lasts a day, and can be revoked sooner.
            if self._admin_token and (response := await post()).status_code != 401:
                return response
            self._admin_token = await self._new_admin_token()
            return await post()

        return await _patiently(post_with_a_live_token, "Check the app's access scopes.")

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _new_admin_token(self) -> str:
        form = self._credentials | {"grant_type": "client_credentials"}
        response = await self._post("/admin/oauth/access_token", JOB_SECONDS, data=form)
        if response.status_code in (400, 401):
            raise ShopFailed(
                "Shopify refused the app's client ID and secret. The app must be installed on the"
                " store, and belong to the same organization."
            )
        return str(_body(response, "")["access_token"])

    async def _post(self, path: str, seconds: float, **request: Any) -> httpx.Response:
        try:
            async with asyncio.timeout(seconds):
                return await self._http.post(self.url + path, **request)
        except TimeoutError:
            raise ShopFailed(f"Shopify did not answer within {seconds:g} seconds.") from None
        except httpx.HTTPError as error:
            raise ShopFailed(f"Shopify cannot be reached: {type(error).__name__}.") from None


async def pages(
    ask: Callable[..., Awaitable[Reply]], query: str, path: str, /, **variables: object
) -> AsyncIterator[tuple[list[Json], Reply]]:
    """The nodes of the connection at `path`, a page at a time. None if its owner is gone."""
    while True:
        reply = await ask(query, **variables)
        found: Any = reply.data
        for name in path.split("."):
            found = found and found[name]
        yield (found["nodes"] if found else []), reply
        if not (found and found["pageInfo"]["hasNextPage"]):
            return
        variables["after"] = found["pageInfo"]["endCursor"]


async def all_of(
    ask: Callable[..., Awaitable[Reply]], query: str, path: str, /, **variables: object
) -> list[Json]:
    return [node async for nodes, _ in pages(ask, query, path, **variables) for node in nodes]


async def _patiently(post: Callable[[], Awaitable[httpx.Response]], advice: str) -> Reply:
    for _ in range(THROTTLED_TRIES - 1):
        try:
            return _read(await post(), advice)
        except Throttled as error:
            await asyncio.sleep(min(error.wait, JOB_SECONDS / THROTTLED_TRIES))
    return _read(await post(), advice)


def _body(response: httpx.Response, advice: str) -> Json:
    status = response.status_code
    if status == 429:
        raise Throttled(THROTTLED_SECONDS)
    if response.is_redirect:
        site = httpx.URL(response.headers["Location"]).host or "another page"
        raise ShopFailed(f"Shopify redirects to {site}. Connect to its myshopify.com address.")
    if not response.is_success:
        cause = _CAUSES.get(status, advice if status in (400, 401, 403) else "")
        raise ShopFailed(f"Shopify answered HTTP {status}. {cause}".strip())
    body: Json = response.json()
    return body


def _read(response: httpx.Response, advice: str) -> Reply:
    """Most failures come as HTTP 200, some with part of the data, which is not used."""
    body = _body(response, advice)
    if not (errors := body.get("errors")):
        return Reply(body["data"], response.headers)
    codes = {error.get("extensions", {}).get("code") for error in errors}
    if "THROTTLED" in codes:
        if not (cost := body.get("extensions", {}).get("cost", {})).get("throttleStatus"):
            raise Throttled(THROTTLED_SECONDS)
        missing = cost["requestedQueryCost"] - cost["throttleStatus"]["currentlyAvailable"]
        raise Throttled(missing / cost["throttleStatus"]["restoreRate"])
    words = plain(errors[0]["message"])[:300]
    raise ShopFailed(
        f"Shopify answered: {words} {advice if 'ACCESS_DENIED' in codes else ''}".strip()
    )
