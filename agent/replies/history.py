"""The conversation's last few turns, as the model reads them.

They are one labelled text, not turns of the model's own. The shop writes many of the replies, and
as the model's turns they would show it saying "Added" with no call. Google's client is also slow
to convert each turn. It is not JSON, whose escapes could hide words from a plugin that redacts.
"""

import re
from collections.abc import Iterable, Sequence

_HEADING = "The conversation so far:"
_INDENT = "\n  "  # So that nobody's words can pass for another turn.
_HEARD = re.compile(rf"^Shopper: (.*(?:{_INDENT}.*)*)", re.M)


def write_history(history: Iterable[Sequence[str]]) -> str:
    """Takes pairs of what was heard and what was said."""
    lines = (
        f"{speaker}: {_INDENT.join(filter(None, words.splitlines()))}"
        for turn in history
        for speaker, words in zip(("Shopper", "Reply"), turn, strict=True)
    )
    return "\n".join([_HEADING, *lines])


def heard_earlier(text: str) -> list[str]:
    """The shopper's side of what `write_history` wrote."""
    return [words.replace(_INDENT, "\n") for words in _HEARD.findall(text)]
