"""Telling the shopper's latest words from the history that an ADK host sends with them.

`RemoteA2aAgent` sends all that happened since the shop last spoke, as the parts of one message.
The user's own are marked `is_user_input`, which older releases omit. Each event of another agent
is a "For context:" part, then parts such as "[name] said: ...".
"""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, groupby, pairwise, takewhile

from protocol import Json
from protocol.redaction import without_credentials
from store.text import shorten

MOST_ENTRIES = 12
ENTRY_LENGTH = 1000
HISTORY_LENGTH = 3000

History = tuple[tuple[str, str], ...]  # Who spoke, "shopper" or "host", and what they said.

_PREAMBLE = "For context:"
_AGENT = re.compile(r"\[[^\]\n]{1,200}\] (?:said:|thought:|called tool |`[^`\n]{1,200}` tool )")
_HANDOVER = re.compile(r"\[[^\]\n]{1,200}\] (?:called tool )?`transfer_to_agent`")
_DELEGATION = re.compile(
    r"""\[[^\]]+\] called tool `[^`]+` with parameters:\s+\{'request': ['"](?P<request>.*)['"]\}"""
)
_FENCE = re.compile(r"<<<(?:BEGIN|END)_QUOTED_AGENT_CONTENT>>>")
_ANSWER_TO_A_TOOL = re.compile(r"Tool \S+ returned: ")  # Marked as the user's, but not words.
_PAYMENT = re.compile(r"""credential\\?["']""")
_UNREAD_FILE = "(a file, which the shop cannot open)"


def split_history(parts: list[Json]) -> tuple[list[Json], History]:
    """The parts to act on, and the end of what came before. Any other message is left whole."""
    if any(map(_is_marked, parts)):
        own = [_is_marked(part) and not _ANSWER_TO_A_TOOL.match(_text(part)) for part in parts]
    elif any(a.startswith(_PREAMBLE) and _AGENT.match(b) for a, b in pairwise(map(_text, parts))):
        own = [_is_no_agents(_text(part)) for part in parts]
    else:
        return parts, ()
    if not any(own):
        return _task(parts), ()

    from_the_end = dropwhile(lambda at: not own[at], reversed(range(len(parts))))
    latest = sorted(takewhile(lambda at: own[at], from_the_end))
    rest = set(range(len(parts))).difference(at for at in latest if not _is_file(parts[at]))
    entries = (
        ("shopper" if own[at] else "host", _words(parts[at])) for at in sorted(rest, reverse=True)
    )
    return _request([parts[at] for at in latest]), tuple(_as_many_as_fit(entries))[::-1]


def _task(parts: list[Json]) -> list[Json]:
    """With no words from the user, the host's are the request, as when it delegates a task."""
    texts = [text for text in map(_text, parts) if text and not text.startswith(_PREAMBLE)]
    if texts and (call := _DELEGATION.fullmatch(_FENCE.sub("", texts[-1]).strip())):
        texts = [call["request"].replace("\\n", "\n").replace("\\'", "'")]
    return [{"text": text} for text in texts]


def _request(latest: list[Json]) -> list[Json]:
    """A message that failed comes again, joined to the next one, which repeats or overrules it."""
    parts = [part for part, _ in groupby(latest) if not _is_file(part)]
    if parts and _is_words(parts[-1]):
        return list(filter(_is_words, parts))
    return parts or latest


def _as_many_as_fit(entries: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    count = length = 0
    for speaker, words in entries:
        if words:
            count, length = count + 1, length + len(words)
            if count > MOST_ENTRIES or length > HISTORY_LENGTH:
                return
            yield speaker, words


def _words(part: Json) -> str:
    """Empty for what would tell the model nothing, or must not reach it."""
    if _is_file(part):
        return _UNREAD_FILE
    text = _text(part)
    is_preamble = text.startswith(_PREAMBLE) and not _is_marked(part)
    if is_preamble or _HANDOVER.match(text) or _PAYMENT.search(text):
        return ""
    # Redacted with a margin, so that the cut cannot leave half of a card number.
    safe = without_credentials(_FENCE.sub("", text[: 2 * ENTRY_LENGTH]))
    return shorten(" ".join(safe.split()), ENTRY_LENGTH)


def _is_marked(part: Json) -> bool:
    metadata = part.get("metadata")
    return isinstance(metadata, dict) and metadata.get("is_user_input") is True


def _is_no_agents(text: str) -> bool:
    return bool(text) and not (text.startswith(_PREAMBLE) or _AGENT.match(text))


def _is_words(part: Json) -> bool:
    return "text" in part and not _text(part).lstrip().startswith("{")


def _is_file(part: Json) -> bool:
    return not part.keys().isdisjoint(("raw", "url", "file"))


def _text(part: Json) -> str:
    text = part.get("text")
    return text if isinstance(text, str) else ""
