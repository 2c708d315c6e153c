"""The settings that say who may call."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, ConfigDict, Field, FilePath, SecretStr, model_validator

from store.checkout.model import GOOGLE, GUEST
from store.settings.loading import PackageSettings, Section
from store.settings.model import WebAddress, shop_address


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


def _api_key(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", key.get_secret_value()):
        raise ValueError("It must be the key that Google issued, with no spaces.")
    return key


class Google(Section):
    """What Google issues for order webhooks."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    partner_id: str = Field(pattern=r"^[A-Za-z0-9_-]+$")
    webhook_key: Annotated[SecretStr, AfterValidator(_api_key)]
    api_url: Annotated[str, AfterValidator(shop_address)] = (
        "https://shoppingdataintegration.googleapis.com"  # Or a proxy or a stand-in.
    )

    @model_validator(mode="before")
    @classmethod
    def _has_its_key(cls, given: object) -> object:
        if isinstance(given, dict) and "webhook_key" not in given:
            raise ValueError("Put Google's key in .env, as SHOPKEEPER_GOOGLE__WEBHOOK_KEY.")
        return given

    @property
    def webhook_url(self) -> str:
        return f"{self.api_url}/v1/webhooks/partners/{self.partner_id}/events/order"


class Allowance(Section):
    """Per minute, for each caller over the whole shop."""

    guest_requests: int = Field(300, ge=1)
    guest_model_calls: int = Field(60, ge=1)
    platform_requests: int = Field(30_000, ge=1)
    platform_model_calls: int = Field(3000, ge=1)


class ProtocolSettings(PackageSettings):
    guests: bool = True
    platforms: tuple[Platform, ...] = ()
    google: Google | None = None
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
        if self.google and GOOGLE not in names:
            raise ValueError(f'google: also add [[platforms]] with name = "{GOOGLE}".')
        return self
