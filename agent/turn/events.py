"""Reading the turn so far from ADK's events, which hold what plugins and other agents did too."""

from collections.abc import Sequence

from google.adk.events import Event
from google.adk.models import LlmResponse
from google.adk.sessions import Session
from google.genai import types

from language.say import paragraphs


def events_of_turn(session: Session) -> list[Event]:
    """From the shopper's latest message on."""
    events = session.events
    start = next((i for i in reversed(range(len(events))) if events[i].author == "user"), 0)
    return events[start:]


def text_of(response: LlmResponse) -> str:
    parts = (response.content and response.content.parts) or []
    return "".join(part.text for part in parts if part.text and not part.thought)


def heard_in(events: Sequence[Event]) -> str:
    return text_of(events[0]) if events else ""


def latest_calls(events: Sequence[Event]) -> list[types.FunctionCall]:
    return next(filter(None, (event.get_function_calls() for event in reversed(events))), [])


def words_in(events: Sequence[Event]) -> str:
    """What agents have said to the shopper. Words beside a tool call are only an aside."""
    spoken = (e for e in events if e.author != "user" and not (e.partial or e.get_function_calls()))
    return paragraphs(*(text_of(event).strip() for event in spoken))
