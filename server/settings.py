"""Every package's settings together, so that an unknown key can be refused."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator
from pydantic_settings import SettingsConfigDict

from agent.settings import AgentSettings
from protocol.settings import ProtocolSettings
from store.settings.loading import Section
from store.settings.model import Origin, StoreSettings, WebAddress


def _color(text: str) -> str:
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", text):
        raise ValueError('It must be six hex digits, as in "#1f6b4f".')
    return text


class Storefront(Section):
    logo: WebAddress | None = None
    color: Annotated[str, AfterValidator(_color)] = "#1f6b4f"
    greeting: str = ""  # Empty gives the usual one, in the shopper's language.
    suggestions: tuple[str, ...] = Field((), max_length=8)


class Feed(Section):
    url: WebAddress
    every_hours: float = Field(6, ge=0.1)
    encoding: str = "utf-8-sig"
    recount: bool = False  # Its stock figures already include what was sold here.


class Settings(StoreSettings, ProtocolSettings, AgentSettings):
    model_config = SettingsConfigDict(extra="forbid")

    origins: tuple[Origin, ...] = ()  # Sites whose pages may call the shop or embed its chat.
    feed: Feed | None = None
    storefront: Storefront = Storefront()
    merchant_api_key: SecretStr | None = None

    @model_validator(mode="after")
    def _merchant_key_is_safe(self) -> Self:
        if (key := self.merchant_api_key) is None:
            return self
        if not re.fullmatch(r"[!-~]{32,}", key.get_secret_value()):
            raise ValueError("merchant_api_key needs at least 32 ASCII characters, and no spaces.")
        shared = [platform.api_key for platform in self.platforms]
        if key in (*shared, self.order_webhook and self.order_webhook.token):
            raise ValueError(
                "merchant_api_key must differ from the platforms' keys and the webhook's token."
            )
        if self.connection:
            raise ValueError(
                "merchant_api_key: a connected shop owns the orders, stock and prices."
                " Remove the key, and use its own API."
            )
        return self
