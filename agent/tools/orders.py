"""Help after the sale. A model can only prepare a change: it never has the fingerprint."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from google.adk.agents.context import Context
from google.adk.models import LlmRequest
from google.adk.tools import ToolContext

from agent.replies.orders import LinkEmailed, OrderShown, Prepared, Proposed
from agent.replies.person import WithStaff
from agent.replies.result import Result, present
from agent.tools.shop_tool import ActionOnly, ShopTool, Whole
from agent.turn.state import access_of, turn_of
from constants import ADK_ORDERS_STATE, ADK_PERSON_STATE
from store.addresses import is_email
from store.aftersale.errors import WhichOrder
from store.aftersale.model import Change, InHand, Request
from store.shop import Shop

Fingerprint = Annotated[str | None, ActionOnly]


def _in_hand(context: Context) -> list[str]:
    """The references of the orders that this conversation has found, the latest last."""
    results = (step.result for step in turn_of(context).steps)
    just_now = [r.found.order.reference for r in results if isinstance(r, OrderShown)]
    return [*context.session.state.get(ADK_ORDERS_STATE, []), *just_now]


async def _find(shop: Shop, context: Context, reference: str = "", email: str = "") -> InHand:
    return await shop.aftersale.finder.find(access_of(context), reference, email, _in_hand(context))


async def _shown(shop: Shop, found: InHand) -> OrderShown:
    after, order = shop.aftersale, found.order
    return OrderShown(found, await after.changes.options(order), after.finder.can_email(order))


async def after_sale_news(shop: Shop, context: Context) -> list[Result]:
    """For the shop note: the order last found, and the talk with staff, as they stand now."""
    news: list[Result] = []
    for reference in _in_hand(context)[-1:]:
        try:
            news.append(await _shown(shop, await _find(shop, context, reference)))
        except WhichOrder:  # A test order can be cleared.
            break
    if context.session.state.get(ADK_PERSON_STATE):
        news.append(WithStaff(await shop.aftersale.inbox.in_chat(context.session.id)))
    return news


class OnceOrderIsFound(ShopTool):
    """Always an action, but declared to the model only once there is an order to use it on."""

    async def process_llm_request(
        self, *, tool_context: ToolContext, llm_request: LlmRequest
    ) -> None:
        if turn_of(tool_context).message.actions or _in_hand(tool_context):
            await super().process_llm_request(tool_context=tool_context, llm_request=llm_request)


@dataclass(frozen=True)
class HelpTools:
    shop: Shop

    async def get_order(
        self, tool_context: ToolContext, reference: str = "", email: str = ""
    ) -> Result:
        """Call first to track, cancel, change or return an order. No arguments: the last one."""
        return await _shown(self.shop, await _find(self.shop, tool_context, reference, email))

    async def ask_for_person(
        self, tool_context: ToolContext, message: str = "", email: str = ""
    ) -> Result:
        """Pass a message to staff when the shopper wants. Offer it when you cannot help."""
        inbox, access = self.shop.aftersale.inbox, access_of(tool_context)
        thread = await inbox.in_chat(access.key)
        if not (message or (thread and email)):
            return WithStaff(thread)
        try:
            order = (await _find(self.shop, tool_context, *_in_hand(tool_context)[-1:])).order
        except WhichOrder:
            order = None
        if not (email or (thread and thread.email)):
            checkout = await self.shop.checkouts.find(access)
            buyer = order.buyer if order else checkout.basket.buyer if checkout else None
            email = buyer.email if buyer and is_email(buyer.email) else ""
        about = order.reference if order else ""
        return WithStaff(await inbox.write_in_chat(access, message, email, about))


@dataclass(frozen=True)
class OrderTools:
    shop: Shop

    async def cancel_order(
        self,
        tool_context: ToolContext,
        reference: str,
        reason: str = "",
        fingerprint: Fingerprint = None,
    ) -> Result:
        """Prepare to cancel an unshipped order. Only the shopper's button changes an order."""
        request = Request(Change.CANCEL, reason=reason)
        return await self._ask(tool_context, reference, request, fingerprint)

    async def drop_order_items(
        self,
        tool_context: ToolContext,
        reference: str,
        quantities: dict[str, Whole],
        fingerprint: Fingerprint = None,
    ) -> Result:
        """Prepare to take items off an unshipped order. quantities: how many fewer, by line_id."""
        request = Request(Change.DROP, quantities)
        return await self._ask(tool_context, reference, request, fingerprint)

    async def swap_order_items(
        self,
        tool_context: ToolContext,
        reference: str,
        variants: dict[str, str],
        fingerprint: Fingerprint = None,
    ) -> Result:
        """Prepare to swap whole lines of an unshipped order. variants: the new id, by line_id."""
        request = Request(Change.SWAP, variants=variants)
        return await self._ask(tool_context, reference, request, fingerprint)

    async def change_order_address(
        self,
        tool_context: ToolContext,
        reference: str,
        first_name: str | None = None,
        last_name: str | None = None,
        street_address: str | None = None,
        extended_address: str | None = None,
        address_locality: str | None = None,
        address_region: str | None = None,
        postal_code: str | None = None,
        address_country: str | None = None,
        fingerprint: Fingerprint = None,
    ) -> Result:
        """Prepare to correct where an unshipped order goes. Give only the fields that change."""
        given = {
            "recipient.first_name": first_name,
            "recipient.last_name": last_name,
            "address.street_address": street_address,
            "address.extended_address": extended_address,
            "address.address_locality": address_locality,
            "address.address_region": address_region,
            "address.postal_code": postal_code,
            "address.address_country": address_country,
        }
        details = {name: text for name, text in given.items() if text is not None}
        request = Request(Change.ADDRESS, details=details)
        return await self._ask(tool_context, reference, request, fingerprint)

    async def return_order_items(
        self,
        tool_context: ToolContext,
        reference: str,
        quantities: dict[str, Whole],
        reason: str,
        fingerprint: Fingerprint = None,
    ) -> Result:
        """Prepare to return shipped items, by line_id. Ask for the reason; never invent one."""
        request = Request(Change.RETURN, quantities, reason=reason)
        return await self._ask(tool_context, reference, request, fingerprint)

    async def exchange_order_items(
        self,
        tool_context: ToolContext,
        reference: str,
        quantities: dict[str, Whole],
        variants: dict[str, str],
        reason: str,
        fingerprint: Fingerprint = None,
    ) -> Result:
        """Prepare to exchange shipped items for variants, or the same again. Both by line_id."""
        request = Request(Change.EXCHANGE, quantities, variants, reason=reason)
        return await self._ask(tool_context, reference, request, fingerprint)

    async def email_order_link(self, tool_context: ToolContext, reference: str) -> Result:
        """Email the buyer the link to the order's page, where they can change it."""
        order = (await _find(self.shop, tool_context, reference)).order
        await self.shop.aftersale.finder.email_link(order)
        return LinkEmailed(order.reference)

    async def _ask(
        self, context: ToolContext, reference: str, request: Request, fingerprint: str | None
    ) -> Result:
        after, found = self.shop.aftersale, await _find(self.shop, context, reference)
        order = found.order
        if not found.is_own:
            if request.change not in (await after.changes.options(order)).changes:
                # Raises the reason. No address is tried, since the answer would confirm a guess.
                await after.changes.plan(order, replace(request, details={}))
            return await self.email_order_link(context, order.reference)
        if fingerprint is None:
            plan = await after.changes.plan(order, request)
            action = _action(request, order.reference) | {"fingerprint": plan.fingerprint}
            return Prepared((Proposed(order, request, plan, action),))
        plan, order = await after.changes.confirm(order, request, fingerprint, context.session.id)
        if plan.via_staff:
            return WithStaff(await after.inbox.in_chat(context.session.id))
        changed = await _shown(self.shop, InHand(order, is_own=True))
        return replace(changed, is_redirected=plan.change is Change.ADDRESS)


def _action(request: Request, reference: str) -> dict[str, Any]:
    """The tool call that makes this request."""
    tool = {
        Change.CANCEL: OrderTools.cancel_order,
        Change.DROP: OrderTools.drop_order_items,
        Change.SWAP: OrderTools.swap_order_items,
        Change.ADDRESS: OrderTools.change_order_address,
        Change.RETURN: OrderTools.return_order_items,
        Change.EXCHANGE: OrderTools.exchange_order_items,
    }[request.change]
    given = {"quantities": request.lines, "variants": request.variants, "reason": request.reason}
    details = {name.partition(".")[2]: text for name, text in request.details.items()}
    return {"action": tool.__name__, "reference": reference, **present(given), **details}
