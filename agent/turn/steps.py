"""The shop's tool calls in one turn, with their typed results."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from google.adk.events import Event
from google.genai import types

from agent.replies.outcomes import Done, Refused
from agent.replies.result import Result
from agent.turn.events import latest_calls
from language.say import paragraphs
from protocol.redaction import without_cards
from store.basket import NotInBasket
from store.card_numbers import without_card_numbers
from store.catalog.errors import UnknownItem
from store.catalog.model import Variant
from store.conversations.model import Offer, ToolCall, Want
from store.errors import InvalidInput
from store.ids import digest
from store.text import shorten

LAST_STEP = "last_step"
STORED_ARGUMENTS_LENGTH = 1000

PAYMENT_TOOLS = ("start_payment", "complete_checkout")


@dataclass(frozen=True, slots=True)
class Step:
    tool: str
    arguments: dict[str, Any]
    result: Result

    def corrects(self, slip: "Step") -> bool:
        """Whether this is another try at the same thing, and not just at the same tool."""
        if not (
            self.tool == slip.tool and isinstance(slip.result, Refused) and slip.result.is_slip
        ):
            return False
        if not (meant := slip.arguments.get("product_id")):
            given = {name: value for name, value in slip.arguments.items() if name != LAST_STEP}
            return not given or any(
                name in given or value in given.values() for name, value in self.arguments.items()
            )
        chosen = self.arguments.get("product_id")
        if meant == chosen or not isinstance(slip.result.error, UnknownItem | NotInBasket):
            return bool(meant == chosen)
        # An id that was guessed from the product's name.
        checkout = self.result.checkout if isinstance(self.result, Done) else None
        lines = checkout.quote.lines if checkout else ()
        return _words(meant) <= _words(chosen, *(i.title for i in lines if i.variant_id == chosen))


class Steps:
    def __init__(self, has_shoppers_language: bool = True) -> None:
        """If the shop has no messages in their language, `last_step` leaves the model to reply."""
        self._heeds_last_step = has_shoppers_language
        self._by_call: dict[str | None, Step] = {}
        self._edits: list[object] = []
        self.added: dict[str, set[int]] = {}  # The quantities added so far, by product id.
        # ADK runs calls in parallel, but edits must happen in the order that they were asked for.
        self.lock = asyncio.Lock()

    def __iter__(self) -> Iterator[Step]:
        return iter(self._by_call.values())

    def add(self, call_id: str | None, step: Step) -> None:
        self._by_call[call_id] = step

    def revise(self, change: Callable[[Result], Result]) -> None:
        self._by_call = {k: replace(s, result=change(s.result)) for k, s in self._by_call.items()}

    def edit_key(self, request_key: str | None, *edit: object) -> str | None:
        """The same for the same edit when a crash makes the caller send its message again."""
        self._edits.append(edit)
        return request_key and digest(request_key, edit, self._edits.count(edit))

    def finish_the_request(self, events: Sequence[Event]) -> bool:
        """Whether the calls that were last asked for together leave nothing for the model."""
        calls = latest_calls(events)
        batch = [self._by_call[call.id] for call in calls if call.id in self._by_call]
        return (
            len(batch) == len(calls)
            and any(
                (self._heeds_last_step and step.arguments.get(LAST_STEP) is True)
                or step.result.ends_turn
                for step in batch
            )
            and not any(step.result.needs_model for step in batch)
            # An answer that was written before a step failed gets another go.
            and not (self.spoken(events) and any(step.result.has_failed for step in batch))
        )

    def have_answered(self, events: Sequence[Event]) -> bool:
        return all(call.id in self._by_call for call in latest_calls(events))

    def silence_model(self, events: Sequence[Event]) -> bool:
        """After a failure or a call for payment, only the shop may say how things stand."""
        steps = list(self._standing(events).values())
        # An answer on its own comes from a model that has read every result.
        latest = [self._by_call.get(call.id) for call in latest_calls(events)]
        has_read = all(step and step.result.spoken for step in latest)
        failures = (step.result for step in steps if step.result.has_failed)
        if any(not (has_read and failure.may_be_explained) for failure in failures):
            return True
        tools = {step.tool for step in steps}
        # A question may come with a wish to pay, and `answer` is how the model answers it.
        if "complete_checkout" in tools or ("start_payment" in tools and not self.spoken(events)):
            return True
        verdicts = (step.result.silences_model for step in reversed(steps))
        return next((verdict for verdict in verdicts if verdict is not None), False)

    @property
    def need_shops_account(self) -> bool:
        """Whatever a model says of a refusal or a quote, the shop tells of it too."""
        return any(step.result.may_be_explained or step.tool in PAYMENT_TOOLS for step in self)

    def spoken(self, events: Sequence[Event]) -> str:
        """What the model gave as its reply, among the calls that it last asked for."""
        steps = (self._by_call.get(call.id) for call in latest_calls(events))
        return paragraphs(*(step.result.spoken for step in steps if step))

    def news(self, events: Sequence[Event]) -> list[Result]:
        """What the shopper is shown. Not what the model only read on its way to an add."""
        standing, is_answered = self._standing(events), self.finish_the_request(events)
        results: list[Result | None] = []
        later: set[str] = set()  # What later rounds of calls put in the basket.
        rounds = [calls for event in events if (calls := event.get_function_calls())]
        for calls in reversed(rounds):
            steps = [standing.pop(call.id) for call in calls if call.id in standing]
            steps.sort(key=lambda step: bool(step.result.spoken))  # An answer has the last word.
            if not (is_answered and calls is rounds[-1]):
                steps = [step for step in steps if not step.result.spoken]  # It was never sent.
            results[:0] = [s.result.leading_to(later) if later else s.result for s in steps]
            done = (step for step in steps if isinstance(step.result, Done))
            later |= {str(key) for step in done if (key := step.arguments.get("product_id"))}
        # What is left was called before this turn, and confirmed in it.
        return [*(step.result for step in standing.values()), *filter(None, results)]

    def wants(self) -> list[Want]:
        """The model's own word for what is lacking stands for the searches that led to it."""
        told = [want for step in self if step.result.spoken for want in step.result.wants()]
        seen = [want for step in self if not step.result.spoken for want in step.result.wants()]
        if any(want.kind == "sold_out" for want in seen):
            told = [want for want in told if want.kind != "product"]
        wants = [*told, *(want for want in seen if want.kind not in {w.kind for w in told})]
        return [Want(want.kind, without_card_numbers(want.text)) for want in wants]

    def _standing(self, events: Sequence[Event]) -> dict[str | None, Step]:
        """Without any slip that the model went on to correct."""
        standing, later = dict(self._by_call), list[Step]()
        for calls in (event.get_function_calls() for event in reversed(events)):
            steps = {call.id: standing[call.id] for call in calls if call.id in standing}
            for key, step in steps.items():
                if any(retry.corrects(step) for retry in later):
                    del standing[key]
            later += steps.values()
        return standing

    def other_responses(self, events: Sequence[Event]) -> Iterator[types.FunctionResponse]:
        """From tools that are not the shop's own."""
        for event in events:
            yield from (r for r in event.get_function_responses() if r.id not in self._by_call)

    def for_the_record(
        self, events: Sequence[Event], shown: Sequence[Variant]
    ) -> Iterator[ToolCall]:
        """Every call, whichever agent made it and whoever wrote the tool.

        Each product that the reply shows goes with the last call to offer it.
        """
        by_id = {
            variant.id: key for key, s in self._by_call.items() for variant in s.result.offered()
        }
        failed = {r.id for r in self.other_responses(events) if "error" in (r.response or {})}
        for call in (call for event in events for call in event.get_function_calls()):
            step, is_malformed = self._by_call.get(call.id), call.id in failed
            code = "failed" if is_malformed else None
            if step and isinstance(step.result, Refused):
                error = step.result.error
                code, is_malformed = error.code, isinstance(error, InvalidInput)
            # What was sent by mistake could be anything, a credential included.
            arguments = {} if is_malformed else _fit_to_store(call.args or {})
            own = (variant for variant in shown if by_id.get(variant.id) == call.id)
            offered = [Offer(variant.title, variant.price, variant.in_stock) for variant in own]
            yield ToolCall(shorten(call.name or "", 64), arguments, code, offered)


def _words(*texts: object) -> set[str]:
    return {word for text in texts for word in re.findall(r"[^\W_]+", str(text).casefold())}


def _fit_to_store(arguments: dict[str, Any]) -> dict[str, Any]:
    """A tool may ignore an argument, so nothing else has checked its size or what it holds."""
    kept, room = {}, STORED_ARGUMENTS_LENGTH
    for name, value in arguments.items():
        if (length := len(json.dumps([name, value], default=str))) <= room:
            kept[name], room = value, room - length
    return without_cards(kept)
