"""Tools for questions: reading the shop's policies, and giving the answer."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

from google.adk.tools import ToolContext
from pydantic import Field

from agent.models import offline
from agent.replies.answers import Answer, PoliciesRead
from agent.replies.products import MAX_PRODUCTS, MOST_COMPARED
from agent.replies.proof.amounts import numbers
from agent.replies.result import Result
from agent.settings import AgentSettings
from agent.specialists.consulting import Request
from agent.tools.catalog import Id, presented
from agent.turn.events import events_of_turn, heard_in
from agent.turn.state import turn_of
from language.say import Language, paragraphs
from store import demo
from store.basket import MAX_QUANTITY
from store.catalog.errors import UnknownItem
from store.catalog.model import Product, SearchPage
from store.catalog.policies import Passage, Policies, read_passages
from store.conversations.model import Want
from store.shop import Shop

PASSAGES_READ = 6
SHORT_POLICIES = 3000  # Characters.
DEFAULT_FOLDER = Path("policies")
DEMO_CONTACT = "hello@shop.example"


@dataclass(frozen=True)
class AnsweringTools:
    shop: Shop
    policies: Policies
    contact: str | None
    has_model: bool
    few_passages: list[Passage] | None  # All of them, if they are short enough to read at once.

    @classmethod
    def of(cls, shop: Shop, settings: AgentSettings, has_model: bool) -> Self:
        folder = settings.policy_dir or (
            demo.FOLDER / "policies" if shop.is_demo else DEFAULT_FOLDER
        )
        language = "en" if folder.is_relative_to(demo.FOLDER) else shop.settings.language
        passages = read_passages(folder)
        is_short = sum(len(p.source) + len(p.text) for p in passages) <= SHORT_POLICIES
        policies = Policies(passages, shop.settings.synonyms, language)
        contact = settings.contact or (DEMO_CONTACT if shop.is_demo else None)
        return cls(shop, policies, contact, has_model, passages if is_short else None)

    async def answer_policy_question(self, tool_context: ToolContext, request: Request) -> Result:
        """Read the shop's policies on a subject: returns, delivery, FAQ."""
        turn = turn_of(tool_context)
        matches = self.policies.find(request, PASSAGES_READ)
        closest = next((match.passage for match in matches if match.is_close), None)
        passages = [match.passage for match in matches]
        if turn.voice.fell_back or not self.has_model:
            passages = [closest] if closest else []  # Nobody is there to read the others.
        return PoliciesRead(request, passages, closest, self._whom_to_ask(turn.audience.say))

    async def answer(
        self,
        tool_context: ToolContext,
        text: Annotated[str, Field(min_length=1)],
        product_ids: Annotated[list[Id], Field(max_length=MAX_PRODUCTS)] | None = None,
        compare: bool = False,
        sources: list[str] | None = None,
        not_sold: str = "",
        unanswered: str = "",
    ) -> Result:
        """Send your reply and end the turn.

        Args:
            product_ids: A card for each product that you offer, in the order of your text.
            compare: Show up to 4 side by side, in the shopper's order.
            sources: Of the policies used.
            not_sold: For staff: a product wanted that the shop lacks or has sold out of.
            unanswered: For staff: a question that no record answers.
        """
        cards = None
        if ids := list(dict.fromkeys(product_ids or ())):
            known = await self.shop.catalog.products(*ids)
            if unknown := [key for key in ids if key not in known]:
                raise UnknownItem(unknown[0])
            if not compare:  # One card offers all of a product's variants.
                first = {known[key].id: key for key in reversed(ids)}
                ids = [key for key in ids if first[known[key].id] == key]
            page = SearchPage(tuple(_as_card(known[key]) for key in ids))
            cards = replace(
                await presented(page, tool_context),
                is_chosen=True,
                is_comparison=compare and 1 < len(ids) <= MOST_COMPARED,
            )
        lacking = [Want("product", not_sold), Want("question", unanswered)]
        passages = _cited(sources or [], tool_context)
        heard = numbers(heard_in(events_of_turn(tool_context.session))) if cards else ()
        counts = {2, *(int(number) for number in heard if number in range(2, MAX_QUANTITY + 1))}
        wants = [want for want in lacking if want.text.strip()]
        return Answer(text, cards, passages, wants, counts)

    def _whom_to_ask(self, say: Language) -> str:
        text = (
            say("You can ask the shop: {contact}", contact=self.contact)
            if self.contact
            else say("Please ask the shop directly.")
        )
        # The offline model asks here when a search finds nothing, so it may not be about policy.
        return text if self.has_model else paragraphs(text, offline.commands(say))


def _as_card(product: Product) -> Product:
    """The model's choice of variant is on show, but the shopper has not made it theirs."""
    variants = product.variants
    if not product.variant_named:
        variants = tuple(sorted(variants, key=lambda variant: not variant.in_stock))
    return replace(product, variants=variants, variant_named=False)


def _cited(sources: list[str], context: ToolContext) -> list[Passage]:
    """Only what the model was given to read."""
    results = turn_of(context).read
    read = (p for result in results if isinstance(result, PoliciesRead) for p in result.passages)
    return [passage for passage in dict.fromkeys(read) if passage.source in sources]
