"""Platforms' UCP profiles: reading one, and fetching them without holding anyone else up."""

import asyncio
import re
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from protocol.errors import ProtocolError
from protocol.http.outbound import TIMEOUT_SECONDS, ForbiddenUrl
from protocol.ucp.versions import DIALECTS

MAX_PROFILE_BYTES = 256 * 1024
CACHED_PROFILES = 512
FETCHES_AT_ONCE = 64
SHORTEST_CACHE_SECONDS, LONGEST_CACHE_SECONDS = 60, 3600
FAILURE_CACHE_SECONDS = 5


class Capability(BaseModel):
    name: str = ""  # Only in the list form of 2026-01-11.
    version: str
    config: dict[str, Any] = Field(default_factory=dict)


class _Ucp(BaseModel):
    version: str = Field(pattern=r"^\d{4}-\d{2}-\d{2}$")
    capabilities: dict[str, list[Capability]] | list[Capability] = Field(default_factory=dict)


class Profile(BaseModel):
    """The parts that the shop acts on. Real clients leave out much of the rest."""

    ucp: _Ucp
    # Public JWKs, under the name that the profile's version uses.
    keys: list[dict[str, Any]] = Field(
        default_factory=list, validation_alias=AliasChoices("keys", "signing_keys")
    )

    def capabilities(self) -> dict[str, Capability]:
        """Those listed at the profile's own version, or at any if that version allows it."""
        listed = self.ucp.capabilities
        if isinstance(listed, list):
            named = [(entry.name, entry) for entry in listed]
        else:
            named = [(name, entry) for name, entries in listed.items() for entry in entries]
        matching = {name: entry for name, entry in named if entry.version == self.ucp.version}
        dialect = DIALECTS.get(self.ucp.version)
        by_name = dialect and not dialect.matches_capability_versions
        return dict(named) | matching if by_name else matching


def parse_profile(body: bytes) -> Profile:
    try:
        return Profile.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"][:2])) or "the document"
        content = f"The platform's profile is malformed at {where}: {first['msg']}."
        raise ProtocolError("profile_malformed", content) from None


@dataclass(frozen=True, slots=True)
class _Cached:
    result: Profile | ProtocolError
    fresh_until: float


class Profiles:
    def __init__(self, http: httpx.AsyncClient, clock: Callable[[], float]) -> None:
        self._http, self._clock = http, clock
        self._cache: OrderedDict[str, _Cached] = OrderedDict()
        self._fetches: dict[str, asyncio.Task[_Cached]] = {}
        self._forced: OrderedDict[str, float] = OrderedDict()  # When, by origin.

    async def get(self, url: str) -> Profile:
        cached = self._cache.get(url)
        if cached is None or cached.fresh_until <= self._clock():
            fetch = self._fetch_once(url)
            # A profile that has only just lapsed is served while it is fetched again.
            is_usable = (
                cached
                and isinstance(cached.result, Profile)
                and self._clock() < cached.fresh_until + LONGEST_CACHE_SECONDS
            )
            if not (cached and is_usable):
                if fetch is None:
                    raise ProtocolError("unavailable", "Too many profiles are being fetched.", 5)
                cached = await asyncio.shield(fetch)
        if url in self._cache:
            self._cache.move_to_end(url)
        if isinstance(cached.result, ProtocolError):
            raise ProtocolError(cached.result.code, cached.result.content)
        return cached.result

    def last_seen(self, url: str) -> Profile | None:
        """Fetches nothing."""
        cached = self._cache.get(url)
        return cached.result if cached and isinstance(cached.result, Profile) else None

    async def get_afresh(self, url: str) -> Profile:
        """For a key that may be new. Each origin is made to answer once a minute at most."""
        parts, now = httpx.URL(url), self._clock()
        origin = f"{parts.host}:{parts.port}"
        if now >= self._forced.get(origin, 0) + SHORTEST_CACHE_SECONDS:
            self._forced[origin] = now
            self._forced.move_to_end(origin)
            if len(self._forced) > CACHED_PROFILES:
                self._forced.popitem(last=False)
            self._fetch_once(url)
        if fetch := self._fetches.get(url):
            await asyncio.shield(fetch)
        return await self.get(url)

    def _fetch_once(self, url: str) -> asyncio.Task[_Cached] | None:
        if url not in self._fetches and len(self._fetches) < FETCHES_AT_ONCE:
            self._fetches[url] = asyncio.create_task(self._refresh(url))
        return self._fetches.get(url)

    async def _refresh(self, url: str) -> _Cached:
        try:
            cached = await self._download(url)
        except ProtocolError as error:
            failure = ProtocolError(error.code, error.content)  # Without the body in its traceback.
            cached = _Cached(failure, self._clock() + FAILURE_CACHE_SECONDS)
        finally:
            del self._fetches[url]
        self._cache[url] = cached
        if len(self._cache) > CACHED_PROFILES:
            self._cache.popitem(last=False)
        return cached

    async def _download(self, url: str) -> _Cached:
        body = bytearray()
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS), self._http.stream("GET", url) as response:
                if not response.is_success:
                    content = f"The platform's profile answered HTTP {response.status_code}."
                    raise ProtocolError("profile_unreachable", content)
                async for chunk in response.aiter_raw():
                    body += chunk
                    if len(body) > MAX_PROFILE_BYTES:
                        content = f"The platform's profile is over {MAX_PROFILE_BYTES // 1024} KiB."
                        raise ProtocolError("profile_malformed", content)
        except ForbiddenUrl as error:
            raise ProtocolError(
                "invalid_profile_url", f"The profile URL is refused: {error}."
            ) from None
        except (httpx.InvalidURL, UnicodeError):
            raise ProtocolError("invalid_profile_url", "The profile URL is malformed.") from None
        except (httpx.HTTPError, TimeoutError):
            raise ProtocolError(
                "profile_unreachable", "The platform's profile did not load."
            ) from None
        max_age = re.search(r"max-age=(\d{1,9})", response.headers.get("cache-control", ""))
        seconds = max(SHORTEST_CACHE_SECONDS, int(max_age[1]) if max_age else 0)
        return _Cached(
            parse_profile(bytes(body)), self._clock() + min(seconds, LONGEST_CACHE_SECONDS)
        )
