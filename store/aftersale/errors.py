"""Why a shopper's request about an order is refused."""

from dataclasses import dataclass

from store.errors import Conflict, InvalidInput, LimitExceeded, Missing, NotFound


@dataclass
class WhichOrder(Missing):
    """It takes a reference and an email address."""

    has_reference: bool = False


@dataclass
class NoSuchPair(NotFound):
    """The same for a wrong email address as for an unknown reference.

    With a connected shop it is also the same when that shop does not answer: only a real
    reference makes us ask it, so to report its silence would confirm a guess.
    """

    is_connected: bool = False


@dataclass
class TooManyGuesses(LimitExceeded):
    pass


@dataclass
class TooManyMessages(LimitExceeded):
    pass


@dataclass
class LinkSentAlready(LimitExceeded):
    pass


@dataclass
class CannotEmail(Conflict):
    paid_there: bool = False


@dataclass
class TooLateToChange(Conflict):
    reference: str


@dataclass
class AlreadyShipped(Conflict):
    reference: str
    is_pickup: bool = False


@dataclass
class NeedsStaff(Conflict):
    """The shop cannot work out a fair amount by itself."""


@dataclass
class NothingChosen(InvalidInput):
    pass


@dataclass
class NoSuchLine(InvalidInput):
    pass


@dataclass
class AtMostLeft(InvalidInput):
    title: str
    left: int


@dataclass
class DropChangesPrice(Conflict):
    """What is left would lose a discount or free shipping, or need no shipping."""


@dataclass
class SameVariant(InvalidInput):
    title: str


@dataclass
class NotAVariant(InvalidInput):
    title: str


@dataclass
class OtherPrice(Conflict):
    title: str


@dataclass
class SameAddress(InvalidInput):
    pass


@dataclass
class NotShippedYet(Conflict):
    title: str
    is_pickup: bool = False


@dataclass
class NotReturnable(Conflict):
    title: str


@dataclass
class TooLateToReturn(Conflict):
    title: str
    days: int


@dataclass
class ReasonMissing(Missing):
    pass


@dataclass
class EmptyMessage(Missing):
    pass
