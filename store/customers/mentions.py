"""Finding an email address in stored text."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from pathlib import Path

from sqlalchemy import Column, ColumnElement, Connection, Row, func, or_, select

_JSON_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[bfnrt])")


class Mentions:
    """In any case, and never as part of a longer address: ann@ is not in joann@."""

    def __init__(self, email: str) -> None:
        self.email = email.lower()
        whole = rf"(?<![\w.+-])(?<!\w'){re.escape(self.email)}(?![\w-]|\.\w)"
        self._pattern = re.compile(whole, re.IGNORECASE)

    def is_in(self, text: str | None) -> bool:
        plain = _JSON_ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else " ", text or "")
        return bool(self._pattern.search(plain))

    def removed_from(self, text: str) -> str:
        return self._pattern.sub("", text)

    def rows(self, connection: Connection, key: Column[str], *texts: Column[str]) -> set[str]:
        """The `key` of each row that has the address in one of its `texts`."""
        query = select(key, *texts).where(or_(*map(self._may_be_in, texts)))
        found: Iterator[Row[*tuple[str, ...]]] = iter(connection.execute(query))
        return {row[0] for row in found if any(map(self.is_in, row[1:]))}

    def is_in_mail(self, file: Path) -> bool:
        message = message_from_bytes(content := file.read_bytes(), policy=policy.default)
        body = message.get_body(("plain",))
        return self.is_in(content.decode(errors="replace")) or self.is_in(
            body.get_content() if body else ""
        )

    def _may_be_in(self, column: Column[str]) -> ColumnElement[bool]:
        # SQLite folds only ASCII, and JSON may have escaped the rest.
        longest = max(re.findall(r"[ -~]+", self.email), key=len)
        return func.lower(column).contains(longest, autoescape=True)
