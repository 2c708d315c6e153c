"""Calls to one WooCommerce site."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from decimal import Decimal
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any
from urllib.parse import quote, urlencode

import httpx
import orjson
from authlib.oauth1 import ClientAuth

from store.connections.errors import ShopFailed, reading_replies
from store.importing.values import plain
from store.money import decimals, round_half_up

REST, STORE = "wc/v3/", "wc/store/v1/"
PER_PAGE = 100
SHOPPER_SECONDS = 8  # How long a call may take while someone waits for it.
JOB_SECONDS = 60
AT_ONCE = 16  # So that a rush here cannot take all of the shop's PHP workers.
_KEY_ADVICE = (
    " Check the key, its secret and its Read/Write access."
    " `shopkeeper connect URL --new-keys` replaces them."
)

Json = dict[str, Any]


class Refused(ShopFailed):
    """WooCommerce understood the request, and said no."""

    def __init__(self, status: int, error: Json) -> None:
        self.status, self.code = status, str(error["code"])
        self.words = plain(str(error.get("message", "")))[:500]
        self.data: Json = error["data"] if isinstance(error.get("data"), dict) else {}
        advice = _KEY_ADVICE if status in (401, 403) else ""
        super().__init__(f"WooCommerce answered HTTP {status}: {self.words}{advice}")


class NotWordPress(ShopFailed):
    """Something else answered, such as a firewall or another kind of site."""


@dataclass(frozen=True, slots=True)
class Reply:
    body: Any
    headers: httpx.Headers

    @property
    def at(self) -> float:
        """By the shop's own clock."""
        return parsedate_to_datetime(self.headers["Date"]).timestamp()

    @property
    def pages(self) -> int:
        return int(self.headers.get("X-WP-TotalPages", 1))


class Client:
    def __init__(self, url: str, key: str = "", secret: str = "") -> None:
        self.url = url
        self._basic, self._oauth = httpx.BasicAuth(key, secret), ClientAuth(key, secret)
        self._http = httpx.AsyncClient(
            headers={"User-Agent": "Shopkeeper", "Accept": "application/json"},
            # A session cookie would carry one shopper's cart over to the next.
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            timeout=None,
            limits=httpx.Limits(max_connections=AT_ONCE),
            trust_env=url.startswith("https:"),
        )

    async def get(self, path: str, *, seconds: float = JOB_SECONDS, **query: object) -> Any:
        return (await self.call("GET", path, query=query, seconds=seconds)).body

    async def pages(self, path: str, **query: object) -> AsyncIterator[Reply]:
        page = pages = 1
        while page <= pages:
            reply = await self.call("GET", path, query=query | {"per_page": PER_PAGE, "page": page})
            yield reply
            page, pages = page + 1, reply.pages

    async def all_of(self, path: str, **query: object) -> list[Json]:
        return [entry async for reply in self.pages(path, **query) for entry in reply.body]

    async def call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        seconds: float = JOB_SECONDS,
    ) -> Reply:
        url, sent = f"{self.url}/wp-json/{path}", dict(headers or {})
        url += f"?{urlencode(query, quote_via=quote)}" if query else ""
        auth = self._basic if path.startswith(REST) else None
        if auth and url.startswith("http:"):
            # Without TLS, WooCommerce takes only OAuth 1.0a, and its signature omits the body.
            auth, (_, signed, _) = None, self._oauth.sign(method, url, {}, b"")
            sent |= signed
        try:
            async with asyncio.timeout(seconds):
                response = await self._http.request(method, url, json=body, headers=sent, auth=auth)
        except TimeoutError:
            raise ShopFailed(f"The shop did not answer within {seconds:g} seconds.") from None
        except httpx.HTTPError as error:
            cause = type(error).__name__
            raise ShopFailed(f"The shop cannot be reached at {self.url}: {cause}.") from None
        return Reply(_read(response), response.headers)

    async def aclose(self) -> None:
        await self._http.aclose()


def _read(response: httpx.Response) -> Any:
    status = response.status_code
    if response.is_redirect:
        site = response.headers["Location"].partition("/wp-json")[0].partition("?")[0]
        raise ShopFailed(f"The shop redirects to {site}. Connect to that address.")
    try:
        # A plugin file saved with a byte order mark puts one before every reply.
        body = orjson.loads(response.text.lstrip("\ufeff"))
    except ValueError:
        raise NotWordPress(f"The shop answered HTTP {status}, but not as WooCommerce.") from None
    if response.is_success:
        return body
    raise failure(status, body)


def failure(status: int, body: Any) -> ShopFailed:
    code = body.get("code") if isinstance(body, dict) else None
    if code == "rate_limit_exceeded" or status == 429:
        return ShopFailed("WooCommerce is limiting our requests. Raise or lift its rate limit.")
    if code and status < 500:
        return Refused(status, body)
    return ShopFailed(f"WooCommerce answered HTTP {status}.")


def understood() -> AbstractContextManager[None]:
    return reading_replies("WooCommerce")


def minor(amount: str | Decimal, currency: str) -> int:
    """WooCommerce keeps more decimals than it shows or charges."""
    return round_half_up(Decimal(amount).scaleb(decimals(currency)))


def scaled(amounts: Json, name: str, currency: str) -> int:
    """The Store API counts in the shop's own number of decimals, whatever the currency's."""
    return minor(Decimal(amounts[name] or 0).scaleb(-amounts["currency_minor_unit"]), currency)
