"""An external, poll-only approval system. docs/approvals.md has its contract."""

from typing import Any
from urllib.parse import quote as escape

import httpx
from opentelemetry import metrics

from store.approvals.model import Decision, Ticket, Verdict
from store.db.jobs import TryLater
from store.money import format_money
from store.settings.model import ApprovalService

MAX_PROPOSAL = 10_000
MAX_NOTE = 1000

_DECIDED = (Verdict.APPROVED, Verdict.REJECTED, Verdict.CHANGES_REQUESTED)
_errors = metrics.get_meter("shopkeeper").create_counter("shopkeeper.approvals.api_errors")


def proposal(ticket: Ticket) -> str:
    """The order in words. When it is too long, the dearest lines stay and the rest are summed."""
    basket, quote = ticket.attempt.purchase.basket, ticket.attempt.purchase.quote

    def money(amount: int) -> str:
        return format_money(amount, quote.currency)

    text = f"Order {ticket.reference} for {money(quote.total)}. {ticket.why}\n"
    text += f"Buyer: {basket.buyer.name or basket.recipient.name} <{basket.buyer.email}>\n"
    if quote.shipping and quote.is_pickup:
        text += f"Pickup: {quote.shipping.title}\n"
    elif quote.ships:
        text += f"Ships to: {basket.address}\n"
    lines = sorted(quote.lines, key=lambda line: -line.net)
    for index, line in enumerate(lines):
        row = f"{line.quantity} × {line.title}: {money(line.net)}\n"
        if len(text) + len(row) > MAX_PROPOSAL - 100:
            rest = lines[index:]
            return f"{text}And {len(rest)} more lines: {money(sum(one.net for one in rest))}"
        text += row
    return text.rstrip()


class ExternalDecider:
    def __init__(self, service: ApprovalService) -> None:
        token = service.api_token
        self.poll_interval = service.poll_interval
        self._http = httpx.AsyncClient(
            base_url=service.api_url or "",
            headers={"Authorization": f"Bearer {token.get_secret_value()}"} if token else {},
            timeout=10,
        )

    async def submit(self, ticket: Ticket) -> str:
        """Returns the system's id for the ticket."""
        quote = ticket.attempt.purchase.quote
        metadata = {"reference": ticket.reference, "total": quote.total, "currency": quote.currency}
        body = {"proposal": proposal(ticket), "requester": "shopkeeper", "metadata": metadata}
        match await self._call("POST", "/approvals", body):
            case {"success": True, "ticket": {"ticket_id": str() | int() as ticket_id}}:
                return str(ticket_id)
        raise _failure("The approval system did not accept the ticket.")

    async def poll(self, external_id: str) -> Decision | None:
        reply = await self._call("GET", f"/approvals/{escape(external_id, safe='')}/status")
        status = reply.get("status") if isinstance(reply, dict) else None
        if status == Verdict.PENDING:
            return None
        if status not in _DECIDED:
            raise _failure("The approval system gave a status that is not in its contract.")
        reviewer, reason, next_action = (
            str(reply.get(name) or "")[:MAX_NOTE].replace("\0", "")
            for name in ("reviewer", "decision_reason", "next_action")
        )
        return Decision(Verdict(status), reviewer or "approval system", reason, next_action)

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _call(self, method: str, path: str, body: object = None) -> Any:
        try:
            response = await self._http.request(method, path, json=body)
            if not response.is_success:
                raise _failure(f"The approval system answered HTTP {response.status_code}.")
            return response.json()
        except (httpx.HTTPError, ValueError) as error:
            raise _failure(f"The approval system failed: {type(error).__name__}.") from None


def _failure(message: str) -> TryLater:
    _errors.add(1)
    return TryLater(message)
