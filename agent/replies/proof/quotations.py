"""The few amounts in a description that a model may repeat: cover and gifts, quoted as written."""

import re
from collections.abc import Iterable

_QUOTED = re.compile(r"[\"“„«]\s*([^\"“”„«»]{8,300}?)[.,]?\s*[\"”“»]")
_ABOUT_COVER = re.compile(
    r"warrant|guarant|protect|insur|cover|theft|donat|charit"
    r"|garant|schutz|versicher|spende|assur|\bdons?\b|seguro|protecci|\bdona",
    re.I,
)
_ABOUT_PRICE = re.compile(
    r"\b(?:costs?|pric|pay|now\b|only|just|sale|off\b|discount|total|koste|preis|nur\b|coûte|prix"
    r"|cuesta|precio)",
    re.I,
)


def without_quotations(text: str, descriptions: Iterable[str]) -> str:
    """Anyone may have written a description, so words about a price are never let by."""
    if not _QUOTED.search(text):
        return text
    written = " | ".join(map(_plain, descriptions))

    def cut(found: re.Match[str]) -> str:
        words = _plain(found[1])
        is_written = re.search(rf"(?<!\w){re.escape(words)}(?![.,]?\d)", written)
        is_safe = _ABOUT_COVER.search(words) and not _ABOUT_PRICE.search(words)
        return "" if is_written and is_safe else found[0]

    return _QUOTED.sub(cut, text)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
