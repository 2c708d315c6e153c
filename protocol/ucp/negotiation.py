"""Agreeing on a UCP version and capabilities with the platform that a request names."""

from functools import lru_cache

import http_sf

from constants import UCP_AGENT_HEADER, UCP_PROFILE_PATH
from protocol.errors import ProtocolError
from protocol.http.callers import Caller
from protocol.http.signatures import SignedRequest, UnknownKey
from protocol.settings import Platform, ProtocolSettings
from protocol.ucp.capabilities import ORDER, shared_with
from protocol.ucp.profiles import Profile, Profiles, parse_profile
from protocol.ucp.terms import Terms
from protocol.ucp.versions import NATIVE, VERSIONS
from store.checkout.model import GOOGLE
from store.errors import SetupError

MAX_HEADER_LENGTH = 2048


def read_subscriber(subscriber: str) -> tuple[str, str]:
    """The UCP version and the webhook URL."""
    version, _, url = subscriber.partition(" ")
    return version, url


def _subscriber(profile: Profile) -> str | None:
    order = profile.capabilities().get(ORDER)
    url = order.config.get("webhook_url") if order else None
    if url is None:
        return None
    if not isinstance(url, str) or len(url) > MAX_HEADER_LENGTH:
        content = (
            f"The profile's webhook_url must be a URL of at most {MAX_HEADER_LENGTH} characters."
        )
        raise ProtocolError("profile_malformed", content)
    return f"{profile.ucp.version} {url}"


@lru_cache(maxsize=512)
def profile_url(header: str | None) -> str:
    """Read `profile="https://..."`, an RFC 8941 dictionary."""
    try:
        if header and len(header) <= MAX_HEADER_LENGTH:
            match http_sf.parse(header.encode(), tltype="dictionary"):
                case {"profile": (str() as url, _)}:
                    return url
    except ValueError:
        pass
    content = f'Name your profile in the {UCP_AGENT_HEADER} header: profile="https://...".'
    raise ProtocolError("invalid_profile_url", content)


def pinned_profiles(settings: ProtocolSettings) -> dict[str, Profile]:
    pinned = {}
    for platform in settings.platforms:
        if platform.profile_file:
            try:
                pinned[platform.name] = parse_profile(platform.profile_file.read_bytes())
            except ProtocolError as error:
                raise SetupError(f"{platform.profile_file}: {error}") from None
    return pinned


class Negotiator:
    def __init__(self, settings: ProtocolSettings, profiles: Profiles) -> None:
        self._profiles, self._admits_guests = profiles, settings.guests
        self._claimed: dict[str | None, list[Platform]] = {}
        for platform in settings.platforms:
            self._claimed.setdefault(platform.profile_url, []).append(platform)
        self._pinned, self._google = pinned_profiles(settings), settings.google

    async def signer(self, caller: Caller, url: str, request: SignedRequest) -> Platform | None:
        """Verify a request against the profile that it names. A stranger stays a guest."""
        # Platforms that share a profile can be told apart only by their API keys.
        claimants = self._claimed.get(url, [])
        platform = caller.platform or (claimants[0] if len(claimants) == 1 else None)
        if not (platform or self._admits_guests):
            return None  # It will be turned away, so it may not make the shop fetch anything.
        pinned = self._pinned.get(platform.name) if platform else None
        try:
            request.verify((pinned or await self._profiles.get(url)).keys)
        except UnknownKey:
            if pinned:
                raise
            request.verify((await self._profiles.get_afresh(url)).keys)
        return platform

    def last_version(self, caller: Caller | None, header: str | None) -> str:
        """For wording a refusal, which is no reason to fetch a profile."""
        try:
            url = profile_url(header)
        except ProtocolError:
            return NATIVE
        platform = (caller and caller.platform) or next(iter(self._claimed.get(url, ())), None)
        profile = (platform and self._pinned.get(platform.name)) or self._profiles.last_seen(url)
        return profile.ucp.version if profile and profile.ucp.version in VERSIONS else NATIVE

    async def negotiate(self, caller: Caller, url: str) -> Terms:
        own_url = caller.platform.profile_url if caller.platform else None
        if url != own_url and (own_url or url in self._claimed):
            if not (caller.platform or self._claimed[url][0].api_key):
                raise ProtocolError("signature_missing", "That profile's requests must be signed.")
            raise ProtocolError("profile_not_trusted", "That profile belongs with another API key.")
        profile = self._pinned.get(caller.owner)
        if profile is None:
            if url == caller.base_url + UCP_PROFILE_PATH:
                # The shop's own clients name the shop's profile, and get all that it offers.
                return Terms(caller.base_url)
            profile = await self._profiles.get(url)
        version = profile.ucp.version
        if version not in VERSIONS:
            content = f"UCP {version} is not supported. This shop speaks {', '.join(VERSIONS)}."
            raise ProtocolError("version_unsupported", content)
        shared = shared_with(set(profile.capabilities()), version)
        subscriber, is_google = _subscriber(profile), caller.owner == GOOGLE
        if is_google and self._google:  # Its address is in the settings, whatever its profile says.
            subscriber = f"{version} {self._google.webhook_url}"
        return Terms(caller.base_url, version, shared, subscriber, is_google=is_google)
