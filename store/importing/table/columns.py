"""Give every column a part: a field, a choice, an attribute or none. Otherwise, stop."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from store.errors import InvalidInput
from store.importing.entry import Entry
from store.importing.table.headings import (
    ATTRIBUTE,
    IGNORE,
    OPTION,
    Doubt,
    Heading,
    UnclearColumns,
    currency_in,
    doubt_about,
    heading_key,
    toml_key,
)

if TYPE_CHECKING:
    from store.importing.table.reader import Table

# A spreadsheet's headings, where they differ from the field's name. They work in any format.
_PLAIN_HEADINGS = {
    "title": "name",
    "list_price": "compare at price",
    "min_age": "minimum age",
    "most": "most per order",
    "download": "download link",
    "ships": "requires shipping",
}
_BARE_WEIGHT = re.compile(r"[\d.,]*[1-9][\d.,]*")


@dataclass(frozen=True)
class Layout:
    """A format that is a table."""

    name: str
    columns: Mapping[str, str]  # For each field, the heading keys that it may have, best first.
    recognises: Callable[[set[str]], bool]
    entries: Callable[["Table"], Iterator[Entry]]
    unused: str = ""  # A pattern for the keys of its columns that change nothing here.
    unpublished: str = ""  # A pattern for keys that are checked, but are never attributes.
    in_english: Callable[[str], str] = str
    takes_options: bool = False  # Any column can be a choice.


class Columns:
    def __init__(self, headings: Sequence[Heading], layout: Layout) -> None:
        self.headings, self._layout = headings, layout
        self.places = dict(self._fields())
        self.options: dict[str, str] = {}  # The name of each choice, by its key among the cells.
        self.attributes: dict[int, str] = {}
        self.withheld: list[str] = []
        self._unknown: list[int] = []
        for place, heading in enumerate(headings):
            if place not in self.places.values():
                self._assign(place, heading)
        self.blank = dict.fromkeys([*layout.columns, *self.options], "")
        self.currency = currency_in(
            [headings[place] for field, place in self.places.items() if field.endswith("price")]
        )

    def has(self, field: str) -> bool:
        return field in self.places

    def unit(self, field: str) -> str:
        return self.headings[self.places[field]].unit if self.has(field) else ""

    @property
    def unsettled(self) -> list[int]:
        """Those whose values must be seen first."""
        lacks_unit = self.has("weight") and not self.unit("weight")
        return [*self._unknown, *([self.places["weight"]] if lacks_unit else [])]

    def settle(self, samples: Mapping[int, Collection[str]]) -> None:
        named = (self.places[field] for field in ("title", "price") if self.has(field))
        is_foreign = any(self.headings[place].meaning for place in named)
        doubts = []
        for place, cells in samples.items():
            heading = self.headings[place]
            if place not in self._unknown:
                if any(map(_BARE_WEIGHT.fullmatch, cells)):
                    subject = "shipping, and names no unit: g, kg, oz or lb"
                    doubts.append(Doubt(heading.name, subject, "weight (kg)"))
            elif doubt := doubt_about(heading, cells, is_foreign):
                if not heading.name:
                    raise InvalidInput(
                        f"Column {place + 1} could change {doubt.subject}. Give it a heading."
                    )
                doubts.append(
                    doubt if self._can_mean(doubt.meaning) else Doubt(heading.name, doubt.subject)
                )
            elif cells and heading.key and not re.fullmatch(self._layout.unpublished, heading.key):
                if heading.is_private:
                    self.withheld.append(heading.name)
                else:
                    self.attributes[place] = heading.name
        if doubts:
            raise UnclearColumns(list(self._each_meaning_once(doubts)))

    def notes(self) -> Iterator[str]:
        if self.attributes:
            yield f"Shoppers can see these columns: {', '.join(self.attributes.values())}."
        if self.withheld:
            yield f"These columns look private, and were left out: {', '.join(self.withheld)}."

    def _keys(self, field: str) -> list[str]:
        return [
            *self._layout.columns[field].split(),
            heading_key(_PLAIN_HEADINGS.get(field, field)),
        ]

    def _fields(self) -> Iterator[tuple[str, int]]:
        by_key: dict[str, list[int]] = {}
        for place, heading in enumerate(self.headings):
            if heading.meaning or "metafields" not in heading.unit:
                by_key.setdefault(heading.key, []).append(place)
        mapped = [(place, h.key) for place, h in enumerate(self.headings) if h.meaning]
        for field, keys in self._layout.columns.items():
            found = [place for place, key in mapped if self._field_meant(key) == field]
            usual = (by_key[key] for key in keys.split() if key in by_key)
            found = found or [p for p in next(usual, []) if not self.headings[p].meaning]
            if len(found) > 1 and (
                field.endswith(("price", "stock")) or self.headings[found[0]].meaning
            ):
                first, second, *_ = (self.headings[place].name for place in found)
                raise InvalidInput(
                    f'The columns "{first}" and "{second}" could each be the'
                    f" {field.replace('_', ' ')}. Keep one, or add"
                    f' {toml_key(second)} = "{IGNORE}" under [columns] in shop.toml.'
                )
            if found:
                yield field, found[0]

    def _field_meant(self, key: str) -> str | None:
        if key in (IGNORE, ATTRIBUTE, OPTION):
            return None
        fields = [field for field in self._layout.columns if key in self._keys(field)]
        return min(fields, key=lambda field: self._keys(field).index(key), default=None)

    def _assign(self, place: int, heading: Heading) -> None:
        if not heading.meaning:
            if "product.metafields" in heading.unit:
                self.attributes[place] = heading.name.partition(" (")[0]
            elif not (heading.key and re.fullmatch(self._layout.unused, heading.key)):
                self._unknown.append(place)
        elif heading.key == ATTRIBUTE:
            self.attributes[place] = heading.name
        elif heading.key == OPTION and self._layout.takes_options:
            self.places[f"option {place}"] = place
            self.options[f"option {place}"] = heading.name
        elif heading.key != IGNORE:
            known = (_PLAIN_HEADINGS.get(f, f.replace("_", " ")) for f in self._layout.columns)
            raise InvalidInput(
                f'[columns] has {toml_key(heading.name)} = "{heading.meaning}", but a'
                f" {self._layout.name} has no such column. It has: "
                + ", ".join(name for name in known if not name[-1].isdigit())
                + "."
            )

    def _can_mean(self, meaning: str) -> bool:
        field = self._field_meant(heading_key(meaning))
        if field == "price" and self.has(field):  # "Unit price" may be only for comparison.
            return self.headings[self.places[field]].key == "unitprice"
        return (
            self._layout.takes_options if meaning == OPTION else bool(field and not self.has(field))
        )

    @staticmethod
    def _each_meaning_once(doubts: Sequence[Doubt]) -> Iterator[Doubt]:
        """Where two columns could be the same thing, neither is a fair guess."""
        meanings = [doubt.meaning for doubt in doubts]
        for doubt in doubts:
            is_alone = doubt.meaning == OPTION or meanings.count(doubt.meaning) == 1
            yield doubt if is_alone else Doubt(doubt.heading, doubt.subject)
