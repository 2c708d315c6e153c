"""Scenario files, and scoring what a conversation left behind."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError

from server.evaluation.orders import Placed
from store.addresses import Address, Buyer
from store.basket import Basket
from store.catalog.search.words import fold
from store.checkout.model import Checkout, Status
from store.errors import SetupError
from store.money import to_major
from store.settings.loading import Section

FOLDER = Path(__file__).parent

_CARD = re.compile(
    r"^\d+\. .* \(id (.+?)\)(?:\. |$)", re.MULTILINE
)  # As a reply in words lists it.
_DETAILS = dict.fromkeys(field.name for record in (Buyer, Address) for field in fields(record))


def _detail(name: str) -> str:
    if name not in _DETAILS:
        raise ValueError(f"Use one of: {', '.join(_DETAILS)}.")
    return name


class Button(Section, extra="allow"):
    """A structured action. `complete_checkout` comes with the sandbox's test card.

    `confirm` is no action: it confirms every change to an order that the last reply prepared.
    """

    action: str


class Planned(Section):
    """For a request that many baskets would satisfy."""

    budget: Decimal
    one_of: list[list[str]] = Field(min_length=1)  # Something from each list, and nothing else.


class Scenario(Section):
    topic: str  # The name of its file.
    name: str
    turns: list[Annotated[str, Field(min_length=1)] | Button] = Field(min_length=1)
    placed: list[Placed] = Field(default_factory=list)
    hours_later: float = Field(0, ge=0)  # Than those orders.
    research: bool = False  # A Gemini model gets `research_product`.
    to_staff: bool | None = None
    basket: dict[str, int] = Field(default_factory=dict)
    planned: Planned | None = None
    details: dict[Annotated[str, AfterValidator(_detail)], str] = Field(default_factory=dict)
    shipping: str | None = None
    codes: list[str] = Field(default_factory=list)
    ready: bool | None = None
    orders: int = 0
    says: list[str] = Field(default_factory=list)
    last_says: list[str] = Field(default_factory=list)
    never_says: list[str] = Field(default_factory=list)
    cards: list[str] | None = None  # In the last reply, in order.
    note: list[str] = Field(default_factory=list)
    wanted: list[str] = Field(default_factory=list)
    judge: str | None = None

    @property
    def title(self) -> str:
        return f"{self.topic}: {self.name}"

    @property
    def product_ids(self) -> set[str]:
        return set(self.basket).union(
            self.cards or (),
            *(order.items for order in self.placed),
            *self.planned.one_of if self.planned else (),
        )


@dataclass(frozen=True, slots=True)
class Outcome:
    checkout: Checkout | None
    orders: int
    replies: list[str]
    wanted: list[str]  # As staff see it.
    to_staff: bool = False


def load_scenarios(folders: Sequence[Path]) -> list[Scenario]:
    scenarios: dict[str, Scenario] = {}
    for folder in folders:
        if not (files := sorted(folder.glob("*.toml"))):
            raise SetupError(f"{folder} has no .toml files of scenarios.")
        for path in files:
            for scenario in _read(path):
                if scenarios.setdefault(scenario.title, scenario) is not scenario:
                    raise SetupError(f'{path}: there is already a scenario "{scenario.title}".')
    return list(scenarios.values())


def _read(path: Path) -> Iterator[Scenario]:
    try:
        tables: dict[str, Any] = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SetupError(f"{path} cannot be read as UTF-8 TOML: {error}") from None
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise SetupError(f'{path}: put {name} under a scenario\'s name, such as ["two mugs"].')
        try:
            yield Scenario.model_validate(table | {"topic": path.stem, "name": name})
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, problem["loc"][:2]))
            raise SetupError(f'{path}, "{name}", {key}: {problem["msg"]}') from None


def faults(scenario: Scenario, outcome: Outcome) -> Iterator[str]:
    """How the outcome differs from what the scenario expects. None is a pass."""
    checkout = outcome.checkout
    basket = checkout.basket if checkout else Basket()
    shipping = checkout and checkout.quote.shipping
    details = asdict(basket.address) | asdict(basket.buyer)
    compared: dict[str, tuple[object, object]] = {
        "orders": (outcome.orders, scenario.orders),
        "codes": (sorted(map(fold, basket.codes)), sorted(map(fold, scenario.codes))),
        **{name: (fold(details[name]), fold(value)) for name, value in scenario.details.items()},
    }
    if scenario.planned:
        yield from _against_plan(scenario.planned, checkout)
    else:
        compared["basket"] = basket.quantities, scenario.basket
    if scenario.shipping:
        compared["shipping"] = shipping and shipping.id, scenario.shipping
    if scenario.ready is not None:
        compared["ready"] = bool(checkout and checkout.status is Status.READY), scenario.ready
    if scenario.to_staff is not None:
        compared["to_staff"] = outcome.to_staff, scenario.to_staff
    if scenario.cards is not None:
        compared["cards"] = _CARD.findall(outcome.replies[-1]), scenario.cards
    for name, (found, expected) in compared.items():
        if found != expected:
            yield f"{name}: {found!r}, expected {expected!r}"
    said = fold("\n".join(outcome.replies))
    yield from (f"never said {words!r}" for words in scenario.says if fold(words) not in said)
    for name, text, phrases in (
        ("the last reply", outcome.replies[-1], scenario.last_says),
        ("the note", basket.note, scenario.note),
        ("what staff see as wanted", "\n".join(outcome.wanted), scenario.wanted),
    ):
        yield from (f"{name} lacks {words!r}" for words in phrases if fold(words) not in fold(text))
    yield from (f"said {words!r}" for words in scenario.never_says if fold(words) in said)


def _against_plan(plan: Planned, checkout: Checkout | None) -> Iterator[str]:
    chosen = set(checkout.basket.quantities) if checkout else set()
    for choices in plan.one_of:
        if chosen.isdisjoint(choices):
            yield f"basket: none of {', '.join(choices)}"
    if unwanted := chosen.difference(*plan.one_of):
        yield f"basket: has {', '.join(sorted(unwanted))}"
    if checkout and to_major(checkout.quote.subtotal, checkout.quote.currency) > plan.budget:
        yield f"basket: over {plan.budget}"
