"""Tools that lead to payment. None can pay without the shopper's own credential or confirmation."""

from dataclasses import dataclass, replace
from typing import Annotated

from google.adk.tools import ToolContext

from agent.replies.checkout import CheckoutShown
from agent.replies.outcomes import Done
from agent.replies.result import Result
from agent.tools.shop_tool import ActionOnly, Whole
from agent.turn.state import access_of, turn_of
from constants import ADK_FINGERPRINT_STATE
from protocol.ucp.payment import read_payment
from store.checkout.errors import NotReady
from store.checkout.model import Status
from store.errors import PaymentRefused
from store.payments import sandbox
from store.payments.provider import Payment
from store.shop import Shop

_DIALOGS = "payment_dialogs"  # Pairs of a tool call's id and the fingerprint that it showed.
_REMEMBERED_DIALOGS = 16


@dataclass(frozen=True)
class PaymentTools:
    shop: Shop
    test_card: bool  # Under `adk web`, where no caller can send a payment.

    async def start_payment(self, tool_context: ToolContext) -> Result:
        """Get the final quote when the shopper wants to check out, or what is still missing."""
        return CheckoutShown(await self.shop.checkouts.review(access_of(tool_context)))

    async def complete_checkout(
        self,
        tool_context: ToolContext,
        total: Annotated[Whole | None, ActionOnly] = None,
        fingerprint: Annotated[str | None, ActionOnly] = None,
    ) -> Result:
        """Only when the shopper says to place the order now. It needs their own payment."""
        turn, access = turn_of(tool_context), access_of(tool_context)
        message, say = turn.message, turn.audience.say
        if message.payment:
            payment = read_payment(message.payment.get_secret_value(), message.request_key)
            if fingerprint is None and turn.opened and turn.opened.interrupts:
                # The model may have made an edit that no reply has shown yet.
                fingerprint = tool_context.state.get(ADK_FINGERPRINT_STATE, "")
            payment = replace(payment, total=total, fingerprint=fingerprint)
        elif (
            self.test_card
            and self.shop.takes_test_payments
            and isinstance(self.shop.provider, sandbox.Sandbox)
        ):
            if not tool_context.tool_confirmation:
                return await self._ask_to_use_test_card(tool_context)
            if not tool_context.tool_confirmation.confirmed:
                raise PaymentRefused(say("The order was not confirmed. Nothing was charged."))
            # A dialog too old to be remembered matches no checkout.
            shown = dict(tool_context.state.get(_DIALOGS, ())).get(
                tool_context.function_call_id, ""
            )
            payment = Payment(sandbox.HANDLER_ID, sandbox.APPROVED_TOKEN, fingerprint=shown)
        else:
            checkout = await self.shop.checkouts.get(access)
            if not checkout.status.is_open:
                return CheckoutShown(checkout)
            if message.actions:
                raise PaymentRefused(
                    say("No order was placed, as no payment came with this message.")
                )
            return Done(
                say("No order is placed until you pay: use the pay button or the checkout page."),
                checkout,
            )
        return CheckoutShown(await self.shop.payments.complete(access, payment))

    async def _ask_to_use_test_card(self, tool_context: ToolContext) -> Result:
        checkout = await self.shop.checkouts.review(access_of(tool_context))
        if checkout.status is Status.INCOMPLETE:
            raise NotReady
        if checkout.status is Status.READY:
            dialog = [tool_context.function_call_id, checkout.fingerprint]
            dialogs = [*tool_context.state.get(_DIALOGS, ()), dialog]
            tool_context.state[_DIALOGS] = dialogs[-_REMEMBERED_DIALOGS:]
            to = turn_of(tool_context).audience
            hint = to.say(
                "Pay {amount} with the sandbox's test card?", amount=to.money(checkout.quote.total)
            )
            tool_context.request_confirmation(hint=hint)
            tool_context.actions.skip_summarization = True
        return CheckoutShown(checkout)
