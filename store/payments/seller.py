"""What a payment needs from whoever keeps the orders."""

from typing import Protocol

from store.checkout.model import Cause
from store.payments.model import Attempt


class Seller(Protocol):
    """No transaction is open during any of these."""

    async def open_order(self, attempt: Attempt) -> str | None:
        """Before any money moves. Returns the unpaid order's outside id, or raises NotCharged."""

    async def obstacle(self, attempt: Attempt) -> Cause | None:
        """Why the money must not be taken after all."""

    async def release(self, attempt: Attempt) -> None:
        """The attempt has closed without an order. Never raises."""
