"""A reply as it is stored and sent."""

from dataclasses import dataclass, field
from typing import Self
from uuid import uuid4

import orjson
from a2a.types import Message, Part, Role
from google.protobuf.struct_pb2 import Struct

from constants import AUTHORS_KEY
from language.say import paragraphs
from protocol import Json

PACKED = "$json"  # Marks a document that crosses the SDK as text. `wire` unpacks it.


def _pack(into: Struct, key: str, document: object) -> None:
    into.fields[PACKED].string_value = orjson.dumps({key: document}).decode()


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    data: Json = field(default_factory=dict)
    awaiting: tuple[str, str] | None = None  # The checkout and attempt that await approval.
    message_id: str = field(default_factory=lambda: str(uuid4()))
    model_text: str = ""  # The start of `text` that the shop did not write itself.
    account: str = ""  # What the turn changed, when `text` leaves the telling to the model.
    staff_text: str = ""  # The end of `text`: answers from staff that came since the last reply.

    @property
    def authors(self) -> dict[str, str]:
        rest = self.text.removeprefix(self.model_text).removesuffix(self.staff_text).strip()
        authors = {"model": self.model_text, "shop": paragraphs(self.account, rest)}
        return authors | {"staff": self.staff_text} if self.staff_text else authors

    def dump(self) -> str:
        return orjson.dumps(self).decode()

    @classmethod
    def load(cls, stored: str) -> Self:
        fields = orjson.loads(stored)
        fields.setdefault("model_text", fields["text"])  # Format 0001 kept no authors.
        return cls(**fields | {"awaiting": fields["awaiting"] and tuple(fields["awaiting"])})

    def message(self, context_id: str, task_id: str = "") -> Message:
        text = Part(text=self.text)
        _pack(text.metadata, AUTHORS_KEY, self.authors)
        message = Message(
            role=Role.ROLE_AGENT,
            message_id=self.message_id,
            context_id=context_id,
            task_id=task_id,
            parts=[text],
        )
        for key, document in self.data.items():
            _pack(message.parts.add().data.struct_value, key, document)
        return message
