"""Why a price is not what the shopper expected."""

from dataclasses import dataclass
from enum import StrEnum

from store.errors import ShopError
from store.money import Money


class CodeFault(StrEnum):
    UNKNOWN = "unknown"
    EXPIRED = "expired"
    USED_UP = "used_up"
    BELOW_MINIMUM = "below_minimum"
    NOT_COMBINED = "not_combined"
    USED_BEFORE = "used_before"
    NOTHING_COVERED = "nothing_covered"
    TOO_LITTLE_COVERED = "too_little_covered"
    TOO_FEW = "too_few"


@dataclass
class CodeRefused(ShopError):
    typed: str
    fault: CodeFault
    about: str
    minimum: Money | None = None
    words: str = ""  # A connected shop's own.

    @property
    def code(self) -> str:
        names = {
            CodeFault.UNKNOWN: "invalid",
            CodeFault.EXPIRED: "expired",
            CodeFault.USED_UP: "expired",
            CodeFault.NOT_COMBINED: "combination_disallowed",
        }
        return f"discount_code_{names.get(self.fault, 'user_ineligible')}"


@dataclass
class QuoteChanged(ShopError):
    code = "quote_changed"
