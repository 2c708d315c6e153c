"""One call to an operation, whichever binding it came by, and the scope of its idempotency key."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, Literal, TypeVar

from language.errors import describe
from protocol import Json
from protocol.errors import ProtocolError
from protocol.http.callers import Caller
from protocol.randomness import looks_random
from protocol.ucp.requests import CheckoutRequest, InContext
from protocol.ucp.terms import Terms
from store.checkout.model import Access, Checkout
from store.checkout.platforms import Answer, Document
from store.db.idempotency import Key
from store.errors import ShopError
from store.ids import digest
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
        wider = None
        if self.caller.platform:
            scope = ()
        elif self.id:
            # The id is in the fingerprint, so only someone who holds it is ever sent the reply.
            scope = self.profile_url, None if looks_random(given) else self.id
        elif looks_random(given):
            # It may still be known to others, so a repeat from another network is a conflict.
            scope = self.profile_url, self.caller.client
            wider = Key(
                digest("any guest", operation, self.profile_url, given), digest(scope, given)
            )
        else:
            content = (
                "That idempotency key could be guessed, and would then give away what it creates."
                " Send a newly generated UUID, ULID or nanoid, or 32 random letters and digits."
            )
            raise ProtocolError("invalid_request", content)
        # With the key, which is stored only as a hash, so that no credential can be guessed back.
        fingerprint = hashlib.sha256(repr((given, self.id)).encode() + self.body).hexdigest()
        return Key(digest(self.caller.owner, operation, scope, given), fingerprint, wider)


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

    @property
    def currency_warnings(self) -> list[Json]:
        """The shop converts nothing, so a caller that asked for another currency is told."""
        body, own = self.body, self.shop.currency
        asked = [
            body.context.currency if isinstance(body, InContext) and body.context else None,
            body.currency if isinstance(body, CheckoutRequest) else None,
        ]
        if all((currency or own).upper() == own for currency in asked):
            return []
        text = self.terms.say("This shop sells in {currency} only.", currency=own)
        return [{"type": "warning", "code": "currency_unsupported", "content": text}]

    def answer(self, present: Callable[[Checkout], Document]) -> Answer:
        def document(checkout: Checkout, refusal: ShopError | None) -> Document:
            terms, shown = self.terms_for(checkout), present(checkout)
            if warnings := replace(self, terms=terms).currency_warnings:
                shown = {**shown, "messages": [*shown.get("messages", ()), *warnings]}
            if refusal and terms.dialect.fails_by_status:
                # In the document, so that a repeat of the request gets the same HTTP status.
                return {**shown, "code": refusal.code, "content": describe(refusal, terms.say)}
            return shown

        return Answer(document, self.key)
