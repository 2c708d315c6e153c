"""A priced basket. Amounts are integers in the currency's minor unit."""

from dataclasses import dataclass
from decimal import Decimal

from store.addresses import Address
from store.catalog.model import ConsumerNotice
from store.ids import digest
from store.pricing.errors import CodeRefused

TAX_CLASSES = "tax_classes"  # The job that looks for a class with no rate.


def customer_key(email: str) -> str:
    """What a customer's uses of discounts are counted under. A mailbox's +labels are one person."""
    name, _, host = email.casefold().rpartition("@")
    return digest("customer", name.partition("+")[0], host)


@dataclass(frozen=True, slots=True)
class QuotedLine:
    id: str
    variant_id: str
    title: str
    quantity: int
    unit_price: int
    discount: int = 0
    tax: int = 0
    tax_percent: Decimal | None = None  # None where no rate applies, or none was recorded.
    ships: bool = True
    image: str | None = None
    sku: str | None = None
    tags: tuple[str, ...] = ()
    rounding: int = 0  # A connected shop's line need not be a whole multiple of its unit price.
    min_age: int | None = None
    downloads: tuple[str, ...] | None = None  # As on its variant: only for a buyer who has paid.
    list_price: int | None = None
    notices: tuple[ConsumerNotice, ...] = ()

    @property
    def subtotal(self) -> int:
        return self.unit_price * self.quantity + self.rounding

    @property
    def net(self) -> int:
        return self.subtotal - self.discount


@dataclass(frozen=True, slots=True)
class ShippingOption:
    id: str
    title: str
    description: str
    price: int
    is_pickup: bool = False
    address: Address | None = None  # Of the place for pickup. A connected shop gives none.


@dataclass(frozen=True, slots=True)
class AppliedDiscount:
    key: str
    title: str
    code: str | None
    amount: int
    shares: tuple[int, ...] = ()  # One for each line; none for a discount on shipping.
    max_uses: int | None = None
    is_rounding: bool = False  # Of the total, for the provider. It has no key or title.
    once_per_customer: bool = False
    earned_by: tuple[str, ...] | None = None  # The ids of the lines that count, unless all do.
    is_for_sets: bool = False  # Buy X, get Y.


@dataclass(frozen=True, slots=True)
class TaxAtRate:
    """The tax on everything that is taxed at one rate, shipping included."""

    amount: int
    # Orders from format 0001 recorded only the amount.
    percent: Decimal | None = None
    base: int | None = None  # What the rate applies to, without the tax.


@dataclass(frozen=True, slots=True)
class Fee:
    """What a connected shop adds to an order, or takes off it."""

    title: str
    amount: int


@dataclass(frozen=True, slots=True)
class Quote:
    currency: str
    lines: tuple[QuotedLine, ...]
    shipping_options: tuple[ShippingOption, ...]
    shipping: ShippingOption | None
    discounts: tuple[AppliedDiscount, ...]
    taxes: tuple[TaxAtRate, ...]
    tax_included: bool
    warnings: tuple[CodeRefused, ...] = ()
    fees: tuple[Fee, ...] = ()
    awaits_place: bool = False  # It is for pickup, and the buyer has yet to say where.
    is_tax_estimated: bool = False  # At the home rate, which the address may change.
    will_ship_free: bool = False  # No delivery is chosen yet, and a discount will pay for it.

    @property
    def tax(self) -> int:
        return sum(tax.amount for tax in self.taxes)

    @property
    def ships(self) -> bool:
        return any(line.ships for line in self.lines)

    @property
    def is_pickup(self) -> bool:
        return self.shipping.is_pickup if self.shipping else self.awaits_place

    @property
    def deliveries(self) -> list[ShippingOption]:
        return [option for option in self.shipping_options if not option.is_pickup]

    @property
    def places(self) -> list[ShippingOption]:
        return [option for option in self.shipping_options if option.is_pickup]

    @property
    def min_age(self) -> int:
        return max((line.min_age or 0 for line in self.lines), default=0)

    @property
    def quantities(self) -> dict[str, int]:
        return {line.variant_id: line.quantity for line in self.lines}

    @property
    def units(self) -> int:
        return sum(line.quantity for line in self.lines)

    @property
    def subtotal(self) -> int:
        return sum(line.subtotal for line in self.lines)

    @property
    def net(self) -> int:
        """What the goods cost after discounts, which is what earns free shipping."""
        return sum(line.net for line in self.lines)

    @property
    def items_discount(self) -> int:
        return sum(discount.amount for discount in self.discounts if discount.shares)

    @property
    def shipping_discount(self) -> int:
        return sum(discount.amount for discount in self.discounts if not discount.shares)

    @property
    def total(self) -> int:
        shipping = self.shipping.price - self.shipping_discount if self.shipping else 0
        added_tax = 0 if self.tax_included else self.tax
        fees = sum(fee.amount for fee in self.fees)
        return self.subtotal - self.items_discount + shipping + fees + added_tax
