"""Finding an email address in stored text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from email import message_from_bytes
from pathlib import Path

from sqlalchemy import Column, ColumnElement, Connection, Row, case, exists, func, or_, select

from store.db.database import is_postgres

_JSON_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[bfnrt])")


class Mentions:
    """In any case, and never as part of a longer address: ann@ is not in joann@."""

    def __init__(self, email: str) -> None:
        self.email = email.lower()
        whole = rf"(?<![\w.+-])(?<!\w'){re.escape(self.email)}(?![\w-]|\.\w)"
        self._pattern = re.compile(whole, re.IGNORECASE)
        # What the database looks for. SQLite folds only ASCII, and JSON may have escaped the rest.
        self._ascii: str = max(re.findall(r"[ -~]+", self.email), key=len)

    def is_in(self, text: str | None) -> bool:
        plain = _JSON_ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else " ", text or "")
        return bool(self._pattern.search(plain))

    def removed_from(self, text: str) -> str:
        return self._pattern.sub("", text)

    def rows(self, connection: Connection, key: Column[str], *texts: Column[str]) -> set[str]:
        """The `key` of each row that has the address in one of its `texts`."""
        query = select(key, *texts).where(self._may_be_in(connection, texts))
        found: Iterator[Row[*tuple[str, ...]]] = iter(connection.execute(query))
        return {row[0] for row in found if any(map(self.is_in, row[1:]))}

    def is_in_mail(self, file: Path) -> bool:
        parts = message_from_bytes(content := file.read_bytes()).walk()
        bodies = (p.get_payload(decode=True) for p in parts if p.get_content_type() == "text/plain")
        texts = (text for text in (content, *bodies) if isinstance(text, bytes))
        return any(self.is_in(text.decode(errors="replace")) for text in texts)

    def _may_be_in(
        self, connection: Connection, texts: Sequence[Column[str]]
    ) -> ColumnElement[bool]:
        def is_in_any(folded: Iterable[ColumnElement[str]]) -> ColumnElement[bool]:
            return or_(*(text.contains(self._ascii, autoescape=True) for text in folded))

        if not is_postgres(connection):
            return is_in_any(texts)  # SQLite's LIKE ignores case.
        name, _, _ = self._ascii.rpartition("@")
        # Lowering a whole document is slow. CASE, unlike AND, makes the quick test go first.
        return case((_may_precede_an_at(name, texts), is_in_any(map(func.lower, texts))))


def _may_precede_an_at(name: str, texts: Sequence[Column[str]]) -> ColumnElement[bool]:
    """For PostgreSQL. It cuts by bytes, since cutting by characters must count them all."""
    split = func.unnest(func.string_to_array(func.concat(*texts), "@"))
    pieces = select(func.convert_to(split, "UTF8").label("utf8")).correlate(texts[0].table)
    [piece] = pieces.subquery().c
    ending = func.encode(func.substr(piece, func.length(piece) - len(name) + 1), "escape")
    # A backslash marks a byte that is not ASCII. Its letter may lower to one that is, as İ does.
    return exists().where((func.lower(ending) == name) | ending.contains("\\", autoescape=True))
