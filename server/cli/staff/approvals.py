"""`shopkeeper approvals`."""

from language.staff.orders import decision_notice
from server.cli.staff.terminal import minute, operator, print_table, with_shop
from store.approvals.model import Decision, Ticket, Verdict
from store.money import format_money
from store.shop import Shop


def list_approvals(limit: int) -> None:
    if waiting := with_shop(lambda shop: shop.approvals.pending(limit)):
        print_table(
            ("Order", "Buyer", "Items", "Total", "Why", "Expires (UTC)"), map(_row, waiting)
        )
    else:
        print("No order is waiting for approval.")


def decide(reference: str, verdict: str, reason: str) -> None:
    async def outcome(shop: Shop) -> str:
        decision = Decision(Verdict(verdict), operator(), reason)
        ticket = await shop.approvals.decide(reference, decision)
        return decision_notice(ticket, await shop.approvals.order_of(ticket)).text

    print(with_shop(outcome))


def _row(ticket: Ticket) -> tuple[str, ...]:
    basket, quote = ticket.attempt.purchase.basket, ticket.attempt.purchase.quote
    items = "\n".join(f"{line.quantity} × {line.title}" for line in quote.lines)
    total = format_money(quote.total, quote.currency)
    return ticket.reference, basket.buyer.email, items, total, ticket.why, minute(ticket.expires_at)
