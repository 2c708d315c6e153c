"""What a tool returns. A result presents itself, so a new kind is one new class."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from language.say import Language
from protocol import Json
from protocol.ucp.terms import Terms
from store.catalog.model import Variant
from store.conversations.model import Want
from store.shop import Shop


@dataclass(frozen=True, slots=True)
class Audience:
    """Whom a result is presented to."""

    shop: Shop
    terms: Terms

    @property
    def say(self) -> Language:
        return self.terms.say

    @property
    def model(self) -> "Audience":
        """The model reads the records in English, whatever the shopper speaks."""
        return Audience(self.shop, self.terms.speaking("en"))

    def money(self, amount: int) -> str:
        return self.say.money(amount, self.shop.currency)


@dataclass(frozen=True, slots=True)
class Source:
    title: str
    text: str = ""
    url: str = ""


class Result:
    """A new kind needs `for_model` and `in_words`. The rest have defaults."""

    ends_turn = False  # Even without `last_step`.

    def for_model(self, to: Audience) -> Json:
        """Compact JSON, with no id or link that opens a checkout or an order."""
        raise NotImplementedError

    def in_words(self, to: Audience) -> str:
        """Its part of the reply, when the model writes none."""
        raise NotImplementedError

    def data_parts(self, to: Audience) -> Json:
        return {}

    def in_full(self, to: Audience) -> str:
        """What the data parts hold, for a caller that gets none."""
        return ""

    def cautions(self, to: Audience) -> Iterable[str]:
        """Sentences that the shopper gets whoever writes the reply."""
        return ()

    def sources(self, to: Audience) -> Iterable[Source]:
        """What the model's answer rests on."""
        return ()

    def wants(self) -> Iterable[Want]:
        """What the shopper asked for in vain, for staff to see."""
        return ()

    def on_record(self, to: Audience) -> Iterable[str]:
        """Text whose amounts of money the model may repeat."""
        return [json.dumps(self.for_model(to), ensure_ascii=False)]

    def descriptions(self) -> Iterable[str]:
        """Those that it gave the model to read."""
        return ()

    def offered(self) -> Iterable[Variant]:
        """The products that it shows the shopper, for staff to see later."""
        return ()

    def remember(self, state: "Memory", to: Audience) -> None:
        """Keep something for the conversation's later turns."""

    def after(self, earlier: list["Result"]) -> list["Result"]:
        """The turn's results once this one joins them."""
        return [*earlier, self]

    def leading_to(self, variant_ids: set[str]) -> "Result | None":
        """What is left to show, once the model has gone on to put these in the basket."""
        return self

    @property
    def spoken(self) -> str:
        """The model's own reply, if it came as an argument."""
        return ""

    @property
    def has_failed(self) -> bool:
        """What was asked for did not all happen, so the shop writes the reply."""
        return False

    @property
    def may_be_explained(self) -> bool:
        """Though it failed, a model that has read it may answer, above the shop's own account."""
        return False

    @property
    def needs_model(self) -> bool:
        """The model must see it before the turn ends, even with `last_step`."""
        return False

    @property
    def silences_model(self) -> bool | None:
        """Whether the model's own words are dropped. None leaves it to earlier results."""
        return None


class Memory(Protocol):
    """A conversation's stored state."""

    def get(self, key: str, default: Any, /) -> Any: ...

    def __setitem__(self, key: str, value: Any, /) -> None: ...


def present(values: Json) -> Json:
    """Without what is empty, to keep the prompt short."""
    return {name: value for name, value in values.items() if value}
