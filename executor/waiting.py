"""Waiting for staff to decide on an order. It holds no lock, thread or transaction."""

from dataclasses import dataclass, replace

from agent.replies.checkout import CheckoutShown
from agent.replies.reply import Findings
from agent.replies.result import Audience
from executor.reply import Reply
from language.say import Language, paragraphs, sentences
from protocol.ucp.terms import Terms
from store.approvals.watcher import UNSETTLED
from store.checkout.model import Access
from store.shop import Shop


@dataclass(frozen=True, slots=True)
class Awaited:
    """Enough for any worker to report on the checkout as this caller would see it."""

    checkout_id: str
    attempt_id: str  # After a request for changes, the same checkout may wait again.
    owner: str
    terms: Terms
    has_extension: bool


@dataclass(frozen=True)
class Waiting:
    shop: Shop

    async def now(self, awaited: Awaited) -> Reply:
        """Its `awaiting` is set while there is no decision."""
        reply, _ = await self._look(awaited)
        return reply

    async def decision(self, awaited: Awaited) -> Reply:
        approvals = self.shop.approvals
        await approvals.watcher.wait(awaited.attempt_id, approvals.wait_seconds)
        reply, say = await self._look(awaited)
        if not reply.awaiting:
            return reply
        return replace(reply, text=sentences(say("There is no decision yet."), reply.text))

    async def withdraw(self, awaited: Awaited) -> Reply:
        await self.shop.payments.withdraw(Access("id", awaited.checkout_id, awaited.owner))
        return await self.now(awaited)

    async def _look(self, awaited: Awaited) -> tuple[Reply, Language]:
        access = Access("conversation", "", awaited.owner)
        checkout = await self.shop.checkouts.by_id(awaited.checkout_id, access)
        terms = awaited.terms.speaking(checkout.basket.language, self.shop.settings.language)
        shown = await CheckoutShown(checkout).with_order(self.shop)
        return self._reply(shown, replace(awaited, terms=terms)), terms.say

    def _reply(self, shown: CheckoutShown, awaited: Awaited) -> Reply:
        checkout, found = shown.checkout, Findings([shown], Audience(self.shop, awaited.terms))
        is_waiting = checkout.status in UNSETTLED and checkout.attempt_id == awaited.attempt_id
        awaiting = (checkout.id, awaited.attempt_id) if is_waiting else None
        if not awaited.has_extension:
            return Reply(paragraphs(found.in_words(), found.in_full()), {}, awaiting)
        link = f" {awaited.terms.checkout_url(checkout)}" if awaiting else ""
        return Reply(found.in_words() + link, found.data_parts(), awaiting)
