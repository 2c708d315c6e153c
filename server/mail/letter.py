"""An email before it is laid out as text and HTML."""

from collections.abc import Sequence
from dataclasses import dataclass

from language.say import Language


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    url: str


@dataclass(frozen=True, slots=True)
class Figures:
    rows: Sequence[tuple[str, str]]  # A label and an amount.


Block = str | Link | Figures  # A string is a paragraph, and keeps its line breaks.


@dataclass(frozen=True, slots=True)
class Letter:
    """All of it is plain text, and is escaped where it is laid out."""

    to: str | None  # A checked address, or None for staff.
    say: Language
    subject: str
    blocks: Sequence[Block]  # Empty ones are left out.
    is_test: bool = False  # About a test order.
