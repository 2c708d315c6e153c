"""The shop's policies, for a host's model that would otherwise guess them."""

from pydantic import Field

from agent.tools.answering import PASSAGES_READ, AnsweringTools
from protocol import Json
from protocol.ucp.requests import Body

MAX_QUESTION_LENGTH = 500

_ADVICE = (
    "Answer from these passages alone. If they do not cover the question, say that you do not"
    " know, and offer any link or contact given here."
)


class PolicyQuestion(Body):
    question: str = Field(max_length=MAX_QUESTION_LENGTH, description="A few words will do.")


def search_policies(desk: AnsweringTools, asked: PolicyQuestion) -> Json:
    passages = desk.few_passages or [
        match.passage for match in desk.policies.find(asked.question, PASSAGES_READ)
    ]
    return {
        "passages": [{"source": passage.source, "text": passage.text} for passage in passages],
        "language": desk.shop.settings.language,
        "links": dict(desk.shop.settings.links),
        "contact": desk.contact,
        "advice": _ADVICE,
    }
