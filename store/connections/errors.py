"""How a call to a connected shop fails. The messages are for the merchant, and hold no secrets."""

from store.db.jobs import TryLater


class ShopFailed(TryLater):
    """No usable answer came. A write may or may not have taken effect."""
