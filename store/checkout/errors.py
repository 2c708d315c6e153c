"""Why a checkout cannot change, or cannot be paid for yet."""

from dataclasses import dataclass

from store.addresses import Address
from store.checkout.model import Status
from store.errors import InvalidInput, ItemUnavailable, Missing, NotFound, ShopError


@dataclass
class NoCheckout(NotFound):
    by: str  # How it was asked for: one of `Access.by`.


@dataclass
class CheckoutLocked(ShopError):
    code = "checkout_locked"

    status: Status


@dataclass
class CheckedOutMeanwhile(ShopError):
    """The edit was meant for a checkout that has since ended."""

    code = "checkout_locked"


@dataclass
class NotReady(Missing):
    pass


@dataclass
class EmptyBasket(Missing):
    about = "lines"


@dataclass
class DetailMissing(Missing):
    about: str


@dataclass
class DetailInvalid(InvalidInput):
    typed: str
    about: str


@dataclass
class NotServed(ShopError):
    code = "address_undeliverable"
    about = "address"

    address: Address
    by_postcode: bool = False  # The rest of its region may be served.


@dataclass
class TooHeavy(ShopError):
    code = "address_undeliverable"
    about = "address"


@dataclass
class UnknownShippingOption(InvalidInput):
    option_id: str
    offered: tuple[str, ...]


@dataclass
class ShippingOptionGone(Missing):
    about = "shipping"

    option_id: str


@dataclass
class MethodNotOffered(InvalidInput):
    about = "method"

    is_pickup: bool


@dataclass
class PlaceNeeded(Missing):
    about = "place"

    offered: tuple[str, ...]  # By name.


@dataclass
class UnknownPlace(InvalidInput):
    about = "place"

    offered: tuple[str, ...]


@dataclass
class NoTaxRate(ItemUnavailable):
    title: str


@dataclass
class Withheld(ItemUnavailable):
    """The merchant does not sell it through this platform."""

    title: str


@dataclass
class AtMost(InvalidInput):
    title: str
    most: int


@dataclass
class ShopObjects(ShopError):
    """A connected shop's refusal, which only its own words explain."""

    words: str
    about: str = ""
    is_about_stock: bool = False

    @property
    def code(self) -> str:
        return "out_of_stock" if self.is_about_stock else "invalid"


@dataclass
class ShopUnreachable(ShopError):
    code = "shop_unavailable"
