"""The settings that say who may call."""

from typing import Annotated, Self

from pydantic import Field, FilePath, SecretStr, model_validator

from store.checkout.model import GUEST
from store.settings.loading import PackageSettings, Section
from store.settings.model import WebAddress


class Platform(Section):
    name: str = Field(pattern=r"^[\w.-]+$")  # It owns its checkouts and orders under this name.
    api_key: Annotated[SecretStr, Field(min_length=24)] | None = None
    profile_url: WebAddress | None = None  # The only profile that it may name.
    profile_file: FilePath | None = None  # A pinned copy, used instead of fetching.

    @model_validator(mode="after")
    def _can_be_recognised(self) -> Self:
        if not (self.api_key or self.profile_url):
            raise ValueError("It needs an api_key, or the profile_url that lists its signing keys.")
        return self


class Allowance(Section):
    """Per minute, for each caller on each worker."""

    guest_requests: int = Field(300, ge=1)
    guest_model_calls: int = Field(60, ge=1)
    platform_requests: int = Field(30_000, ge=1)
    platform_model_calls: int = Field(3000, ge=1)


class ProtocolSettings(PackageSettings):
    guests: bool = True
    platforms: tuple[Platform, ...] = ()
    per_minute: Allowance = Allowance()

    @model_validator(mode="after")
    def _distinct_platforms(self) -> Self:
        names = {GUEST, *(platform.name for platform in self.platforms)}
        keys = [platform.api_key for platform in self.platforms if platform.api_key]
        if len(names) - 1 != len(self.platforms) or len(set(keys)) != len(keys):
            raise ValueError(
                f'platforms: each needs its own api_key and name, other than "{GUEST}".'
            )
        urls = [platform.profile_url for platform in self.platforms]
        if any(not p.api_key and urls.count(p.profile_url) > 1 for p in self.platforms):
            raise ValueError("platforms: those that share a profile_url each need an api_key.")
        return self
