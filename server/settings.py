"""Every package's settings together, so that an unknown key can be refused."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field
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
    greeting: str = "What can I find for you?"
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
