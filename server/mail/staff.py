"""The one email in which staff hear what is new. It names no shopper."""

from collections.abc import Sequence
from contextlib import suppress

from language.orders.returns import goods
from language.say import ENGLISH
from language.staff.attention import stuck_payment_words
from language.staff.orders import trouble_words
from server.mail.letter import Block, Letter, Link
from server.services import Services
from store.errors import NotFound
from store.pricing.model import Quote

MOST_LISTED = 20  # Under each heading.


async def staff_news(services: Services, **news: str) -> Letter | None:
    """`news` has names by topic. What has been dealt with meanwhile is left out."""
    shop = services.shop
    new = {(topic, name) for topic, names in news.items() for name in names.split()}
    attention = [
        f"{attempt.reference}: {stuck_payment_words(attempt)[0]}"
        for attempt in await shop.staff.stuck_payments()
        if ("payments", attempt.reference) in new
    ] + [
        f"{trouble.about or 'The shop'}: {trouble_words(trouble)[0]}"
        for trouble in await shop.staff.troubles()
        if ("troubles", trouble.news_id) in new
    ]
    approvals = [
        f"{_summary(ticket.reference, ticket.attempt.purchase.quote)}. {ticket.why}"
        for ticket in await shop.approvals.pending()
        if ("approvals", ticket.reference) in new
    ]
    returns = [
        f"{order.reference}: {goods(asked.lines, order)}"
        for order in await shop.aftersale.returns.open()
        for asked in order.returns
        if ("returns", f"{order.reference}/{asked.id}") in new and asked.awaits_staff
    ]
    references, orders = news.get("orders", "").split(), []
    for reference in references[:MOST_LISTED]:
        with suppress(NotFound):  # A test order can be cleared.
            order = await shop.orders.by_reference(reference)
            status = order.status.replace("_", " ") + (" (test)" if order.is_test else "")
            orders.append(f"{_summary(reference, order.quote)}, {status}")
    headings: list[str] = []
    blocks: list[Block] = []
    for title, page, lines, count in (
        ("Needs attention", "attention", attention, len(attention)),
        ("Waiting for approval", "approvals", approvals, len(approvals)),
        ("Returns and exchanges", "inbox", returns, len(returns)),
        ("New orders", "orders", orders, len(orders) + len(references[MOST_LISTED:])),
    ):
        if count:
            headings.append(f"{title}: {count}")
            link = Link(f"Open {page}", f"{services.base_url}/staff/{page}")
            blocks += [_listed(title, lines[:MOST_LISTED], count), link]
    return Letter(None, ENGLISH, ". ".join(headings), blocks) if blocks else None


def _summary(reference: str, quote: Quote) -> str:
    return f"{reference}: {ENGLISH.money(quote.total, quote.currency)}"


def _listed(title: str, lines: Sequence[str], count: int) -> str:
    more = [f"And {count - len(lines)} more."] if count > len(lines) else []
    return "\n".join((f"{title}:", *lines, *more))
