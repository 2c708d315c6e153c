"""What the model is shown before the shopper's message: the last few turns, and the shop note."""

from datetime import UTC, datetime

from babel import Locale
from google.adk.agents.context import Context
from google.adk.models import LlmRequest
from google.adk.tools import BaseTool, ToolContext
from google.genai import types

from agent.replies.checkout import CheckoutShown
from agent.replies.history import write_history
from agent.replies.kept import AgainstBudget
from agent.replies.note import HOST_CHAT, write_note
from agent.replies.products import CARD_DETAILS
from agent.replies.result import Result
from agent.replies.shipping import added_tax, shipping_rates
from agent.tools.lookahead import Lookahead
from agent.tools.orders import after_sale_news
from agent.turn.events import events_of_turn, heard_in
from agent.turn.meanwhile import tell_the_model
from agent.turn.questions import is_asking
from agent.turn.state import access_of, begin_turn, kept_of, turn_of
from constants import (
    ADK_EARLIER_LISTS_STATE,
    ADK_HISTORY_STATE,
    ADK_NEXT_PAGE_STATE,
    ADK_PROPOSAL_STATE,
    ADK_SEARCH_RESULTS_STATE,
)
from language.orders.progress import progress
from language.say import ENGLISH
from protocol import Json
from store.shop import Shop


class Briefing(BaseTool):
    """A tool that the model cannot call. ADK lets tools add to a request before plugins see it.

    A callback would run after them, and so undo a plugin that redacts the prompt.
    """

    def __init__(self, shop: Shop, lookahead: Lookahead | None) -> None:
        """The offline model has no use for a `lookahead`."""
        super().__init__(name="briefing", description="Adds the history and the shop note.")
        self._shop, self._lookahead = shop, lookahead

    async def process_llm_request(
        self, *, tool_context: ToolContext, llm_request: LlmRequest
    ) -> None:
        turn, state = begin_turn(tool_context, self._shop), tool_context.session.state
        if turn.message.actions:
            return
        if turn.ends.note is None:
            turn.ends.note = write_note(await self._known(tool_context))

        # An answer to one of ADK's confirmations carries on from the message before it.
        sent = (e for e in reversed(tool_context.session.events) if e.author == "user")
        heard = next((e.content for e in sent if not e.get_function_responses()), None)
        parts = (heard and heard.parts) or []
        # After a transfer back from another agent, ADK's contents begin later than the message.
        contents = llm_request.contents
        at = next((i for i, content in enumerate(contents) if content.parts == parts), None)
        copies = [part.model_copy() for part in parts]  # Plugins edit parts in place.
        briefing = [types.Part(text=turn.ends.note)]
        if history := state.get(ADK_HISTORY_STATE):
            briefing.insert(0, types.Part(text=write_history(history)))
        message = types.Content(role="user", parts=[*briefing, *copies])
        before, after = ([], contents) if at is None else (contents[:at], contents[at + 1 :])
        llm_request.contents = [*before, message, *after]
        await tell_the_model(tool_context, llm_request)

    async def _known(self, context: Context) -> Json:
        turn, state, shop = turn_of(context), context.session.state, self._shop
        kept, to = kept_of(context), turn.audience.model
        heard = heard_in(events_of_turn(context.session))
        turn.ends.is_question = is_asking(heard)
        known: Json = {"shopper": kept.for_model()}

        def note(result: Result) -> None:
            """What the model is shown, it may also quote."""
            known.update(result.for_model(to))
            turn.ends.noted.append(result)

        if turn.audience.say is not ENGLISH:
            known["shop_writes"] = f"formal {Locale(turn.audience.say.code).english_name}"
        if checkout := await shop.checkouts.find(access_of(context)):
            turn.ends.shown = await CheckoutShown(checkout).with_order(shop)
            known |= turn.ends.shown.for_model(to)
            if checkout.sequence and not checkout.order:
                known["order"] = turn.ends.earlier_order = await self._earlier_order(context)
        else:
            known |= shipping_rates(None, to)
        basket = checkout if checkout and not checkout.order else None
        note(AgainstBudget(kept, basket))
        for news in await after_sale_news(shop, context):
            note(news)
        known[HOST_CHAT] = [{speaker: words} for speaker, words in turn.message.host_chat]
        known["earlier_lists"] = state.get(ADK_EARLIER_LISTS_STATE)
        known["search_results"] = state.get(ADK_SEARCH_RESULTS_STATE)
        known["next_page"] = state.get(ADK_NEXT_PAGE_STATE)
        known["proposal"] = state.get(ADK_PROPOSAL_STATE)
        if not (ahead := self._lookahead):
            return known
        likely = await ahead.products(heard, context)
        known |= ahead.for_model(likely, context)
        turn.ends.noted += likely.values()
        known["today"] = f"{datetime.fromtimestamp(shop.clock(), UTC):%a %d %b %Y}"
        if turn.ends.is_question:
            known[CARD_DETAILS] = state.get(CARD_DETAILS)
            note(await ahead.in_basket(basket, likely, context))
        known["tax"] = added_tax(basket, to)
        if policies := ahead.policies(heard, turn.ends.is_question):
            note(policies)
        return {"sells": await shop.catalog.categories(), "contact": ahead.desk.contact} | known

    async def _earlier_order(self, context: Context) -> str:
        """Without it, the model would know only what the history said of it at the time."""
        if not (keys := await self._shop.checkouts.last_order(access_of(context))):
            return ""
        return progress(await self._shop.orders.by_token(keys.token), ENGLISH)
