"""One call to an operation, whichever binding it came by, and the scope of its idempotency key."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from protocol.errors import ProtocolError
from protocol.http.callers import Caller
from protocol.ucp.terms import Terms
from store.checkout.model import Access, Checkout
from store.checkout.platforms import Answer, Document
from store.db.idempotency import Key
from store.ids import digest, is_strong
from store.shop import Shop

MAX_KEY_LENGTH = 255

B = TypeVar("B")


@dataclass(frozen=True, slots=True)
class RawCall:
    """A call as a binding takes it off the wire."""

    caller: Caller
    profile_url: str
    id: str
    body: bytes
    idempotency_key: str | None

    def key(self, operation: str) -> Key | None:
        """Guests share one name, so their keys need a narrower scope than a platform's."""
        given = self.idempotency_key
        if not given:
            return None
        if len(given) > MAX_KEY_LENGTH:
            content = f"An idempotency key can have at most {MAX_KEY_LENGTH} characters."
            raise ProtocolError("invalid_request", content)
        scope: tuple[str | None, ...]
        if self.caller.platform:
            scope = ()
        elif self.id:
            # The id is in the fingerprint, so only someone who holds it is ever sent the reply.
            scope = self.profile_url, None if is_strong(given) else self.id
        elif is_strong(given):
            scope = self.profile_url, self.caller.client
        else:
            return None  # A guessable key would hand the new resource to whoever guessed it.
        # With the key, which is stored only as a hash, so that no credential can be guessed back.
        fingerprint = hashlib.sha256(repr((given, self.id)).encode() + self.body).hexdigest()
        return Key(digest(self.caller.owner, operation, scope, given), fingerprint)


@dataclass(frozen=True, slots=True)
class Call(Generic[B]):
    shop: Shop
    caller: Caller
    terms: Terms
    id: str
    body: B
    key: Key | None
    language: str = ""  # The shopper's, if the request names one that the shop speaks.

    def access(self, by: Literal["id", "cart"] = "id", key: str | None = None) -> Access:
        caller = self.caller
        return Access(
            by, key or self.id, caller.owner, caller.client, self.terms.subscriber, self.language
        )

    def terms_for(self, checkout: Checkout) -> Terms:
        """Most calls have no `context`, so the checkout keeps the language that one gave."""
        return self.terms.speaking(checkout.basket.language)

    def answer(self, present: Callable[[Checkout], Document]) -> Answer:
        return Answer(present, self.key)
