"""That a step was done, or why it was not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from agent.replies.checkout import CheckoutShown
from agent.replies.result import Audience, Result, present
from constants import UCP_ERROR_KEY
from language.errors import describe
from language.pages import without_ids
from protocol import Json
from protocol.ucp.documents.envelope import error_document
from store.aftersale.errors import NoSuchPair, WhichOrder
from store.checkout.model import Checkout
from store.conversations.model import Want
from store.errors import InvalidInput, ItemUnavailable, NotFound, ShopError
from store.inventory.errors import OutOfStock

_WAY_ON = "The shop lists this and any change below your answer. Report none; offer a way on."


@dataclass(frozen=True)
class Done(Result):
    sentence: str  # Written from the records, as in "Added 2 × Oat Cookies."
    checkout: Checkout | None = None
    is_browsing: bool = False  # The shopper is still filling the basket.
    warnings: tuple[str, ...] = ()  # About what they have asked to avoid.
    clashes: bool = False  # One of those is more than a doubt.
    known: tuple[ShopError, ...] = ()  # The checkout's warnings that are no news.
    sums: Json = field(default_factory=dict)  # For the model, which may do none itself.

    @property
    def needs_model(self) -> bool:
        """Words that it wrote before it knew could contradict the warning."""
        return self.clashes

    @property
    def has_failed(self) -> bool:
        """A discount code that does not apply is a warning, not a refusal."""
        return any(w not in self.known for w in self.checkout.warnings) if self.checkout else False

    @property
    def may_be_explained(self) -> bool:
        return self.has_failed

    def for_model(self, to: Audience) -> Json:
        shown = CheckoutShown(self.checkout).for_model(to) if self.checkout else {}
        return present({"message": self.sentence, "warned": self.warnings}) | shown | self.sums

    def cautions(self, to: Audience) -> Iterable[str]:
        return self.warnings

    def in_words(self, to: Audience) -> str:
        return self.sentence

    def on_record(self, to: Audience) -> Iterator[str]:
        yield from (self.sentence, str(self.sums))
        if self.checkout:
            yield from CheckoutShown(self.checkout).on_record(to)

    def after(self, earlier: list[Result]) -> list[Result]:
        if not self.checkout:
            return [*earlier, self]
        return CheckoutShown(self.checkout, is_browsing=self.is_browsing).after([*earlier, self])


@dataclass(frozen=True)
class Repeated(Result):
    """An add that the model has already made in this turn. The shopper hears only of the first."""

    def for_model(self, to: Audience) -> Json:
        return {"message": "Already added in this turn, so not added again."}

    def after(self, earlier: list[Result]) -> list[Result]:
        return earlier


@dataclass(frozen=True)
class Refused(Result):
    error: ShopError
    shown: CheckoutShown | None = None  # Unchanged, and carrying the error.
    is_models_call: bool = False  # So the ids and arguments are not the shopper's own.

    @property
    def has_failed(self) -> bool:
        return True

    @property
    def needs_model(self) -> bool:
        return True

    @property
    def may_be_explained(self) -> bool:
        return isinstance(self.error, OutOfStock | WhichOrder | NoSuchPair)

    @property
    def is_slip(self) -> bool:
        """A wrong id or argument, which a model can correct by itself."""
        return isinstance(self.error, InvalidInput | ItemUnavailable | NotFound)

    def for_model(self, to: Audience) -> Json:
        refusal = {"error": self.error.code, "message": describe(self.error, to.say)}
        return refusal | present({"next": self.may_be_explained and _WAY_ON})

    def in_words(self, to: Audience) -> str:
        if self.shown and self.shown.checkout.refusal is None:
            return ""  # The checkout tells of it.
        if not self.is_models_call:
            return describe(self.error, to.say)
        if type(self.error) is InvalidInput:
            return to.say("I could not do that. Try saying it another way.")
        return without_ids(self.error, to.say)

    def data_parts(self, to: Audience) -> Json:
        if self.shown:
            return {}
        return {UCP_ERROR_KEY: error_document(self.error.code, self.in_words(to), to.terms)}

    def wants(self) -> Iterator[Want]:
        if isinstance(self.error, OutOfStock):
            yield Want("sold_out", self.error.title)

    def on_record(self, to: Audience) -> Iterable[str]:
        """Not the error, which can quote the model's own arguments."""
        return self.shown.on_record(to) if self.shown else ()

    def after(self, earlier: list[Result]) -> list[Result]:
        is_repeat = any(isinstance(r, Refused) and r.error == self.error for r in earlier)
        results = earlier if is_repeat else [*earlier, self]
        return self.shown.after(results) if self.shown else results


@dataclass(frozen=True)
class NoAnswer(Result):
    """A specialist's "I do not know", which the model may not put in its own words."""

    sentence: str

    @property
    def silences_model(self) -> bool:
        return True

    def for_model(self, to: Audience) -> Json:
        return {"message": self.sentence}

    def in_words(self, to: Audience) -> str:
        return self.sentence
