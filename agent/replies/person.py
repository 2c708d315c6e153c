"""A shopper's talk with staff, as it stands."""

from dataclasses import dataclass

from agent.replies.result import Audience, Memory, Result
from constants import ADK_PERSON_STATE, PERSON_KEY
from language.orders.aftersale import handed_over, message_words, passed_on
from language.say import Language, paragraphs
from protocol import Json
from protocol.ucp.documents.envelope import timestamp
from store.aftersale.model import Thread
from store.text import shorten

NOTED_MESSAGES = 3
NOTED_LENGTH = 300


def thread_document(thread: Thread | None, say: Language) -> Json:
    messages = [
        {
            "from": "staff" if message.staff else "shopper",
            "at": timestamp(message.at),
            "text": message_words(message, say),
        }
        for message in (thread.messages if thread else ())
    ]
    return {"waiting": bool(thread and thread.is_waiting), "messages": messages}


def answers_in(thread: Thread, say: Language) -> str:
    """Those that the shopper has not had."""
    return paragraphs(*(say("The shop's staff write: {text}", text=m.text) for m in thread.unread))


@dataclass(frozen=True)
class WithStaff(Result):
    thread: Thread | None  # None until the shopper has written something.

    @property
    def silences_model(self) -> bool:
        return True

    def for_model(self, to: Audience) -> Json:
        document = thread_document(self.thread, to.say)
        latest = document["messages"][-NOTED_MESSAGES:]
        messages = [f"{m['from']}: {shorten(m['text'], NOTED_LENGTH)}" for m in latest]
        return {"with_staff": document | {"messages": messages}}

    def in_words(self, to: Audience) -> str:
        if not (self.thread and self.thread.is_waiting):
            return to.say("Tell me what to pass on, and a person at the shop will answer.")
        if self.thread.messages[-1].plan:
            return passed_on(to.say)
        return handed_over(self.thread, to.shop.aftersale.sends_email, to.say)

    def data_parts(self, to: Audience) -> Json:
        return {PERSON_KEY: thread_document(self.thread, to.say)}

    def remember(self, state: Memory, to: Audience) -> None:
        if self.thread:
            state[ADK_PERSON_STATE] = True

    def after(self, earlier: list[Result]) -> list[Result]:
        return [*(result for result in earlier if not isinstance(result, WithStaff)), self]
