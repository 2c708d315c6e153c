"""Requests to URLs that callers supply: public HTTPS only, and no redirects."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

Resolver = Callable[[str, int], Awaitable[list[str]]]

TIMEOUT_SECONDS = 10

# Ranges that carry an IPv4 address inside, or that older Pythons count as global.
_SPECIAL = [
    ip_network(n) for n in ("64:ff9b::/32", "2002::/16", "::/96", "fec0::/10", "192.0.0.0/24")
]

# A caller's name server can hang on purpose, and must not use up the loop's own few threads.
_resolvers = ThreadPoolExecutor(32, "resolve")


class ForbiddenUrl(httpx.RequestError):
    pass


async def resolve(host: str, port: int) -> list[str]:
    look_up = partial(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
    found = await asyncio.get_running_loop().run_in_executor(_resolvers, look_up)
    return [str(entry[4][0]) for entry in found]


def is_loopback(host: str) -> bool:
    try:
        return _plain(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _plain(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address)
    return (parsed.ipv4_mapped or parsed) if isinstance(parsed, IPv6Address) else parsed


def _is_public(address: str) -> bool:
    parsed = _plain(address)
    return parsed.is_global and not parsed.is_multicast and not any(parsed in n for n in _SPECIAL)


class GuardedTransport(httpx.AsyncBaseTransport):
    """Connects to the very address that it checked, so a second DNS answer changes nothing."""

    def __init__(
        self,
        allow_loopback: bool,
        resolver: Resolver = resolve,
        inner: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        self._allow_loopback, self._resolve = allow_loopback, resolver
        # Connections are pooled by address, so a kept one could serve another host's certificate.
        self._inner = inner or httpx.AsyncHTTPTransport(
            limits=httpx.Limits(max_connections=200, max_keepalive_connections=0)
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        *others, last = await self._checked_addresses(request.url)
        for address in others:
            try:
                return await self._send(request, address)
            except httpx.ConnectError:
                continue
        return await self._send(request, last)

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def _checked_addresses(self, url: httpx.URL) -> list[str]:
        is_local = self._allow_loopback and is_loopback(url.host)
        if url.scheme != "https" and not (is_local and url.scheme == "http"):
            raise ForbiddenUrl("it is not an https:// address")
        if url.userinfo or not url.host or not 0 < (url.port or 443) < 65536:
            raise ForbiddenUrl("it is not a plain web address")
        try:
            addresses = await self._resolve(url.raw_host.decode(), url.port or 443)
        except (OSError, UnicodeError):
            addresses = []
        # One answer for both cases, so that callers cannot map the shop's private names.
        if not addresses or not all(map(is_loopback if is_local else _is_public, addresses)):
            raise ForbiddenUrl("its host does not resolve to a public address")
        return addresses

    async def _send(self, request: httpx.Request, address: str) -> httpx.Response:
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": request.url.raw_host.decode()},
        )
        return await self._inner.handle_async_request(pinned)


def guarded_client(transport: GuardedTransport) -> httpx.AsyncClient:
    # Uncompressed, so that a size limit on the body is also a limit on memory.
    return httpx.AsyncClient(
        transport=transport,
        timeout=TIMEOUT_SECONDS,
        headers={"Accept-Encoding": "identity"},
        trust_env=False,
    )
