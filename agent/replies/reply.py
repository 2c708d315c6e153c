"""A reply written from the shop's records, with no model involved."""

from collections.abc import Iterable

from agent.replies.checkout import CheckoutShown
from agent.replies.kept import Remembered
from agent.replies.outcomes import Done
from agent.replies.result import Audience, Memory, Result, Source
from language.say import paragraphs, sentences
from protocol import Json
from store.catalog.model import Variant
from store.checkout.model import Checkout


class Findings:
    """The net result of a turn's tool calls, for one audience."""

    def __init__(self, results: Iterable[Result], to: Audience) -> None:
        self._to, self._results = to, list[Result]()
        for result in results:
            self._results = result.after(self._results)

    @property
    def checkout(self) -> Checkout | None:
        return next((r.checkout for r in self._results if isinstance(r, CheckoutShown)), None)

    def in_words(self) -> str:
        """What happened and what is needed next. Enough beside cards and a basket."""
        return sentences(*(result.in_words(self._to) for result in self._results))

    def account(self) -> str:
        """What was changed, and where a payment or an order stands."""
        told = (
            result
            for result in self._results
            if isinstance(result, Done | Remembered)
            or (isinstance(result, CheckoutShown) and not result.checkout.status.is_open)
        )
        return sentences(*(result.in_words(self._to) for result in told))

    def in_full(self) -> str:
        return paragraphs(*(result.in_full(self._to) for result in self._results))

    def cautions(self) -> str:
        return sentences(*dict.fromkeys(c for r in self._results for c in r.cautions(self._to)))

    def sources(self) -> list[Source]:
        return list(dict.fromkeys(s for result in self._results for s in result.sources(self._to)))

    def offered(self) -> list[Variant]:
        return [variant for result in self._results for variant in result.offered()]

    def data_parts(self) -> Json:
        """One value for each kind of data part."""
        return {k: v for result in self._results for k, v in result.data_parts(self._to).items()}

    def remember(self, state: Memory) -> None:
        for result in self._results:
            result.remember(state, self._to.model)
