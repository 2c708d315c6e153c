"""The kinds of refusal. Any other exception is a bug.

What a shopper may be told is a dataclass of facts in its package's `errors.py`, and `language`
finds the words. What only the merchant and staff see, such as a fault in a file, is a message.
"""

from typing import Self


class ShopError(Exception):
    # What to correct: a buyer or address field, "address", "shipping", "lines[2]" or "codes[0]".
    about = ""

    @property
    def code(self) -> str:
        return "invalid"

    def at(self, about: str) -> Self:
        self.about = about
        return self


class InvalidInput(ShopError):
    pass


class Missing(ShopError):
    code = "missing"


class NotFound(ShopError):
    code = "not_found"


class Conflict(ShopError):
    code = "conflict"


class LimitExceeded(ShopError):
    code = "limit_exceeded"


class ItemUnavailable(ShopError):
    code = "item_unavailable"


class PaymentRefused(ShopError):
    code = "payment_failed"


class SetupError(ShopError):
    """The merchant's settings or files cannot be used as they are."""

    code = "setup"


class DatabaseUnavailable(Exception):
    """Not a refusal: the same request may succeed in a moment."""
