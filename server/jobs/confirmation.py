"""The confirmation email. It is plain text, and of what the shopper typed only a checked address
reaches a header."""

from collections.abc import Iterator
from email.charset import QP, Charset
from email.message import Message
from email.policy import compat32
from email.utils import formataddr, formatdate

from language.addresses import address_lines
from language.orders import trial_notice
from language.progress import has_news, progress
from language.receipts import sums
from protocol.ucp.terms import Terms
from store.orders.model import Order

# The default policy parses every header that it is given, at several times the cost of the rest.
_POLICY = compat32.clone(linesep="\r\n")
_UTF8 = Charset("utf-8")
_UTF8.body_encoding = QP


def confirmation(order: Order, shop_name: str, sender: str, recipient: str, terms: Terms) -> bytes:
    name = " ".join(shop_name.split())
    subject = terms.say("Your order {reference} from {shop}", reference=order.reference, shop=name)
    if order.is_test:
        subject = terms.say("[Test] {subject}", subject=subject)
    message = Message(_POLICY)
    message["From"] = formataddr((name, sender))
    message["Subject"] = subject
    message["Date"] = formatdate(order.created_at)
    # The same on every try, so that mail programs show a repeat once.
    message["Message-ID"] = f"<order-{order.reference}@{sender.rpartition('@')[2]}>"
    message["Auto-Submitted"] = "auto-generated"
    message.set_payload("\n".join(_lines(order, name, terms)) + "\n", _UTF8)
    # An address may not be encoded as other text is: one outside ASCII travels as UTF-8.
    return f"To: {recipient}\r\n".encode() + message.as_bytes()


def _lines(order: Order, shop_name: str, terms: Terms) -> Iterator[str]:
    quote, say = order.quote, terms.say
    # A delayed email can find the order already sent, refunded or canceled.
    thanks = say("Thank you for your order from {shop}.", shop=shop_name)
    yield progress(order, say) if has_news(order) else thanks
    if order.is_test:
        yield trial_notice(say)
    yield from ("", say("Order {reference}", reference=order.reference), "")
    for line in quote.lines:
        yield f"{line.quantity} x {line.title}: {say.money(line.subtotal, quote.currency)}"
    yield ""
    for row in sums(quote, say):
        yield f"{row.label}: {say.money(row.amount, quote.currency)}"
    if quote.shipping and (order.can_ship or order.fulfilments):
        yield ""
        yield say("Delivery ({option}) to:", option=quote.shipping.title)
        yield from (order.recipient.name, *address_lines(order.delivery.address, say))
    yield from ("", say("See your order:"), terms.order_url(order.keys))
