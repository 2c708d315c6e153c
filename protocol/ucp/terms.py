"""What has been agreed with one caller."""

from dataclasses import dataclass, replace

from language.say import Language, first_language
from protocol.ucp.capabilities import OFFERS
from protocol.ucp.versions import DIALECTS, NATIVE, Dialect
from store.checkout.model import Checkout, OrderKeys

# Google takes a business failure as HTTP 200 in every version.
_GOOGLE_DIALECTS = {name: replace(one, fails_by_status=False) for name, one in DIALECTS.items()}


@dataclass(frozen=True, slots=True)
class Terms:
    """How to write documents and sentences for one caller."""

    base_url: str
    version: str = NATIVE
    capabilities: frozenset[str] = frozenset(OFFERS)
    subscriber: str | None = None  # Where its order events go. Pass it on in `Access`.
    language: str = "en"
    is_google: bool = False  # See `protocol.ucp.google`.

    @property
    def dialect(self) -> Dialect:
        return _GOOGLE_DIALECTS[self.version] if self.is_google else DIALECTS[self.version]

    @property
    def say(self) -> Language:
        return first_language(self.language)

    def speaking(self, *codes: str) -> "Terms":
        """In the first of these languages that the shop speaks, or else as before."""
        code = first_language(*codes, self.language).code
        return self if code == self.language else replace(self, language=code)

    def link(self, path_or_url: str) -> str:
        return self.base_url + path_or_url if path_or_url.startswith("/") else path_or_url

    def checkout_url(self, checkout: Checkout) -> str:
        return self.link(f"/checkout/{checkout.token}")

    def continue_url(self, checkout: Checkout) -> str:
        """Where the shopper pays: our page, or a redirect to the connected shop's checkout."""
        return self.checkout_url(checkout) + ("/continue" if checkout.hands_over else "")

    def order_url(self, order: OrderKeys) -> str:
        return self.link(f"/orders/{order.token}")
