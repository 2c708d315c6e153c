"""A model's words on their way to a streaming caller."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from agent.replies.proof.amounts import could_begin_amount
from agent.replies.proof.claims import claims
from agent.replies.proof.references import references

_SENTENCES = re.compile(r".*(?:[.!?]\s|[\n。\uff01\uff1f])", re.DOTALL)
_WORDS = re.compile(r".*\s", re.DOTALL)
_CODE = re.compile(r"[{<\[`]|\w_")  # It may be the start of a tool call written as text.


@dataclass(slots=True)
class Draft:
    _sent: str = ""
    _held: str = ""
    _is_stopped: bool = False

    def release(self, piece: str, is_grounded: Callable[[str], bool]) -> str:
        """What may be sent now. From a number on, words wait for the end of their sentence."""
        if self._is_stopped:
            return ""
        text = self._held + piece
        if _CODE.search(text):
            self._is_stopped = True
            return ""
        sentences = _SENTENCES.match(text)
        end = sentences.end() if sentences else 0
        rest = text[end:]
        if words := _WORDS.match(rest[: could_begin_amount(rest)]):
            end += words.end()
        ready, self._held = text[:end], text[end:]
        self._sent += ready
        may_need_proof = could_begin_amount(ready) is not None or bool(
            references(ready) or claims(self._sent)
        )
        self._is_stopped = may_need_proof and not is_grounded(self._sent)
        return "" if self._is_stopped else ready
