"""Who is calling, and how much they may ask for."""

import hashlib
import ipaddress
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from protocol.errors import ProtocolError
from protocol.http.rates import RateLimit
from protocol.settings import Platform, ProtocolSettings
from store.checkout.model import GUEST
from store.db.rate_limits import SharedLimits
from store.ids import digest


@dataclass(frozen=True, slots=True)
class Caller:
    base_url: str  # Where this caller reaches the shop; links are built on it.
    platform: Platform | None = None
    client: str | None = None  # What limits are counted under; None where none apply.
    language: str = ""  # The best that the shop has for its Accept-Language.
    has_unknown_token: bool = False  # A bearer token that is no platform's key.

    @property
    def owner(self) -> str:
        return self.platform.name if self.platform else GUEST


class Callers:
    def __init__(
        self,
        settings: ProtocolSettings,
        is_local: bool,
        clock: Callable[[], float],
        shared: SharedLimits | None,
    ) -> None:
        self._is_local, self._guests = is_local, settings.guests
        # By hash, so that the time a look-up takes says nothing about a key.
        self._platforms = {
            _hash(p.api_key.get_secret_value()): p for p in settings.platforms if p.api_key
        }
        limits = settings.per_minute
        self.requests = RateLimit(
            "requests", limits.guest_requests, limits.platform_requests, clock, shared
        )
        self.model_calls = RateLimit(
            "messages", limits.guest_model_calls, limits.platform_model_calls, clock, shared
        )

    async def identify(
        self, headers: Mapping[str, str], address: str, base_url: str, language: str = ""
    ) -> Caller:
        """Count the request against its caller. A wrong key counts as a guest's request."""
        api_key = headers.get("x-api-key")
        key = api_key or _bearer_token(headers)
        platform = self._platforms.get(_hash(key)) if key else None
        client = platform.name if platform else digest(_network(address))
        # Refused only in `admit`, since the merchant's own API takes a bearer token too.
        is_unknown = bool(key and self._platforms and not platform)
        caller = Caller(
            base_url, platform, None if self._is_local else client, language, is_unknown
        )
        await self.requests.take(caller)
        if api_key and not platform:
            raise ProtocolError("unauthorized", "This shop does not know that API key.")
        return caller

    async def recognise(self, guest: Caller, platform: Platform) -> Caller:
        """Move a request to the platform whose signature it turned out to carry."""
        caller = replace(guest, platform=platform, client=None if self._is_local else platform.name)
        self.requests.give_back(guest)
        await self.requests.take(caller)
        return caller

    def admit(self, caller: Caller) -> None:
        """For the agent interfaces. Pages reached by their own link stay open."""
        if caller.platform:
            return
        if caller.has_unknown_token:
            raise ProtocolError("unauthorized", "This shop does not know that bearer token.")
        if not self._guests:
            content = "This shop needs an API key, in X-API-Key or as a bearer token."
            raise ProtocolError("unauthorized", content)


def _bearer_token(headers: Mapping[str, str]) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _hash(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _network(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to pick addresses from."""
    if ":" not in address:
        return address
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or int(parsed) >> 64)
