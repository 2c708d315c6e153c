"""Why a message cannot be taken."""

from dataclasses import dataclass

from store.errors import Conflict, NotFound


@dataclass
class NoConversation(NotFound):
    pass


@dataclass
class Busy(Conflict):
    pass


@dataclass
class MessageIdReused(Conflict):
    pass
