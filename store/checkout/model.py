"""A checkout as it is stored, and as a caller sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Literal

from store.addresses import Address, Buyer, Recipient
from store.basket import Basket
from store.errors import PaymentRefused, ShopError
from store.ids import digest, reference
from store.pricing.model import Quote

GUEST = "guest"
GOOGLE = "google"  # The platform with this name is served as Google requires.


class Status(StrEnum):
    INCOMPLETE = "incomplete"
    READY = "ready"
    PAYING = "paying"
    CHALLENGED = "challenged"  # The buyer's bank wants them to confirm.
    IN_REVIEW = "in_review"  # Staff must approve.
    COMPLETED = "completed"
    CANCELED = "canceled"

    @property
    def is_open(self) -> bool:
        return self in (Status.INCOMPLETE, Status.READY)

    @property
    def is_finished(self) -> bool:
        return self in (Status.COMPLETED, Status.CANCELED)


class Cause(StrEnum):
    """Why a payment ended without an order."""

    FAILED = "failed"
    DECLINED = "declined"
    CARD_EXPIRED = "card_expired"
    WRONG_SECURITY_CODE = "wrong_security_code"
    BANK_DID_NOT_CONFIRM = "bank_did_not_confirm"
    UNUSABLE_CREDENTIAL = "unusable_credential"
    AMOUNT_TOO_SMALL = "amount_too_small"
    AMOUNT_TOO_LARGE = "amount_too_large"
    SOLD_OUT = "sold_out"  # While the payment was waiting.
    DISCOUNT_USED_UP = "discount_used_up"
    SENT_BEFORE = "sent_before"  # The provider knows a payment for it that the shop does not.
    SHOP_UNREACHABLE = "shop_unreachable"  # A connected shop.
    PRICE_OR_STOCK_CHANGED = "price_or_stock_changed"  # In a connected shop, since its quote.
    NOT_AS_SHOWN = "not_as_shown"  # A connected shop's order differs from the quote.
    WITHDRAWN = "withdrawn"
    APPROVAL_REJECTED = "approval_rejected"
    APPROVAL_CHANGES_REQUESTED = "approval_changes_requested"
    APPROVAL_EXPIRED = "approval_expired"


@dataclass
class NotCharged(ShopError):
    cause: Cause = Cause.FAILED
    note: str = ""  # From staff, in their own words.

    @property
    def code(self) -> str:
        is_a_decision = self.cause is Cause.WITHDRAWN or self.cause.startswith("approval_")
        return self.cause.value if is_a_decision else PaymentRefused.code


@dataclass
class PayThere(ShopError):
    """Nothing is wrong, but the order is placed at the connected shop's own checkout."""

    code = "merchant_checkout_required"


@dataclass
class AgeUnconfirmed(ShopError):
    """Only the buyer's own button, on the shop's page, settles it."""

    code = "age_confirmation_required"

    title: str
    age: int


class DeliveryMethod(StrEnum):
    SHIPPING = "shipping"
    PICKUP = "pickup"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class Delivery:
    method: DeliveryMethod
    address: Address  # For pickup, the place's. With nothing to ship, where the sale is taxed.


@dataclass(frozen=True, slots=True)
class Access:
    """Who is asking for which checkout. Each way in is one interface: chat, API, cart, page."""

    by: Literal["conversation", "id", "cart", "token"]
    key: str
    owner: str = GUEST
    client: str | None = None  # A guest's network address, hashed, where limits apply.
    subscriber: str | None = None  # Who wants order events; opaque to the store.
    language: str = ""  # The shopper's, if it is known. An edit stores it.
    sequence: int | None = None  # Which of a conversation's checkouts an edit is meant for.
    is_in_turn: bool = False  # The turn's own commit will follow, before anyone is told.


@dataclass(frozen=True, slots=True)
class Purchase:
    """Exactly what is being paid for."""

    basket: Basket
    quote: Quote

    @property
    def buyer(self) -> Buyer:
        return self.basket.buyer

    @property
    def recipient(self) -> Recipient:
        """A gift's recipient goes with its address, so a pickup is in the buyer's name."""
        if self.quote.is_pickup:
            return Recipient(self.buyer.first_name, self.buyer.last_name)
        return self.basket.recipient

    @property
    def note(self) -> str:
        return self.basket.note

    @property
    def language(self) -> str:
        return self.basket.language

    @property
    def delivery(self) -> Delivery:
        if self.quote.is_pickup:
            place = self.quote.shipping and self.quote.shipping.address
            return Delivery(DeliveryMethod.PICKUP, place or Address())
        method = DeliveryMethod.SHIPPING if self.quote.ships else DeliveryMethod.NONE
        return Delivery(method, self.basket.address)

    @property
    def fingerprint(self) -> str:
        """Differs whenever the buyer would get other goods, elsewhere, or at another price."""
        basket, quote = self.basket, self.quote
        lines = [(line.variant_id, line.quantity, line.net) for line in quote.lines]
        option = quote.shipping and quote.shipping.id
        people = basket.recipient.name, basket.buyer
        note = [basket.note] if basket.note else []
        notices = [notice.text for line in quote.lines for notice in line.notices]
        place = self.delivery.address.key
        return digest(lines, option, quote.total, place, *people, *note, *notices)


@dataclass(frozen=True, slots=True)
class OrderKeys:
    id: str
    token: str
    is_test: bool

    @property
    def reference(self) -> str:
        return reference(self.id)


@dataclass(frozen=True, slots=True)
class Record:
    """The stored form. Whether an open checkout is ready is worked out on every read."""

    id: str
    token: str
    owner: str
    expires_at: float
    status: Status = Status.INCOMPLETE
    conversation: str | None = None
    sequence: int = 0
    basket: Basket = field(default_factory=Basket)
    shown: Mapping[str, str] = field(default_factory=dict)  # Fingerprints, by interface.
    edits: tuple[str, ...] = ()  # The latest request keys, so that a retry is not applied twice.
    frozen: Quote | None = None  # From the moment that payment starts.
    attempt_id: str | None = None
    outcome: NotCharged | None = None  # Of the last payment.
    order: OrderKeys | None = None
    subscriber: str | None = None


@dataclass(frozen=True)
class Checkout:
    id: str
    token: str
    status: Status
    basket: Basket
    quote: Quote
    expires_at: float
    problems: tuple[ShopError, ...] = ()  # What stands between it and an order.
    outcome: NotCharged | None = None
    order: OrderKeys | None = None
    attempt_id: str | None = None
    refusal: ShopError | None = None  # Why the request that this answers changed nothing.
    sequence: int = 0  # How many its conversation had before it.
    is_repriced: bool = False  # The update that this answers found an item's price changed.

    @property
    def purchase(self) -> Purchase:
        return Purchase(self.basket, self.quote)

    @cached_property
    def fingerprint(self) -> str:
        """Of this purchase in this checkout, since a conversation may buy the same thing twice."""
        return digest(self.id, self.purchase.fingerprint)

    @property
    def hands_over(self) -> bool:
        """All that is left is for the shopper to go on at the connected shop's own checkout."""
        return any(isinstance(problem, PayThere) for problem in self.problems)

    @property
    def age_to_confirm(self) -> int | None:
        return next((p.age for p in self.problems if isinstance(p, AgeUnconfirmed)), None)

    @property
    def warnings(self) -> tuple[ShopError, ...]:
        return self.quote.warnings if self.status.is_open else ()

    @property
    def notices(self) -> list[ShopError]:
        """All that the shopper should know about it."""
        found = (self.refusal, self.outcome, *self.problems, *self.warnings)
        return [notice for notice in found if notice]

    def refusing(self, error: ShopError) -> "Checkout":
        """The answer to a refused request: this checkout, unchanged, saying why once."""
        return self if error in self.notices else replace(self, refusal=error)
