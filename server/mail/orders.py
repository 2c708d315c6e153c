"""What the buyer is told of an order's events. `store/orders/subscribers.py` says which."""

from collections.abc import Iterator

from language.addresses import address_lines
from language.goods import age_confirmed, downloads
from language.orders.progress import has_news, progress, progress_of
from language.orders.status import not_ready_notice, trial_notice
from language.pickup import where_to_collect
from language.receipts import sums, tax_rows
from language.say import Language, sentences
from language.shopper import language_of
from protocol.ucp.terms import Terms
from server.mail.aftersale import change_news, news_subject
from server.mail.letter import Block, Figures, Letter, Link
from server.services import Services
from store.orders import events
from store.orders.events import OrderEvent
from store.orders.model import Order, RefundState
from store.orders.subscribers import confirms


def to_buyer(services: Services, order: Order, subject: str, *blocks: Block) -> Letter:
    """Any letter about an order, which ends with the order's link."""
    say = language_of(order, services.shop)
    link = Link(say("See your order"), Terms(services.base_url).order_url(order.keys))
    trial = trial_notice(say) if order.is_test else ""
    return Letter(order.buyer.email, say, subject, (*blocks, trial, link), order.is_test)


def news_of(services: Services, order: Order, event: OrderEvent) -> Letter | None:
    """`order` is as it stands now. None if the news is no longer true."""
    say, name, shop = language_of(order, services.shop), order.reference, services.shop.name
    if confirms(event):
        subject = say("Your order {reference} from {shop}", reference=name, shop=shop)
        return to_buyer(services, order, subject, *_confirmation(order, shop, say))
    blocks: list[Block] = [progress_of(event, order, say)]
    match event:
        case events.Fulfilled(id=parcel_id) if not order.is_pickup:
            subject = (
                say("Part of your order {reference} has been shipped", reference=name)
                if order.unfulfilled or parcel_id != order.fulfilments[-1].id
                else say("Your order {reference} has been shipped", reference=name)
            )
            blocks += _parcel(order, parcel_id, say)
        case events.TrackingCorrected(parcel_id=parcel_id):
            subject = say("Corrected tracking for your order {reference}", reference=name)
            blocks += _parcel(order, parcel_id, say)
        case events.ReadyForPickup() if order.can_ship and event == order.pickup_notice:
            subject = say("Your order {reference} is ready for pickup", reference=name)
            blocks.append(_listed(say("Waiting for you:"), order.unfulfilled, order))
        case events.Canceled():
            subject = say("Your order {reference} was canceled", reference=name)
            blocks.append(say("Nothing was charged.") if order.is_unpaid else "")
        case events.PaymentFailed() if order.is_unpaid:
            subject = say("The payment for your order {reference} failed", reference=name)
        case events.DetailsCorrected() if order.can_ship or order.fulfilments:
            subject = news_subject(event, order, say)
            blocks.append(_destination(order, say))
        case events.RefundEnded():
            return _refund(services, order, event, say)
        case (
            events.LinesDropped()
            | events.ItemsSwapped()
            | events.ReturnRequested()
            | events.ReturnDecided()
            | events.ReturnReceived()
            | events.ReplacementSent()
        ):
            subject = news_subject(event, order, say)
            blocks.insert(0, change_news(event, order, say))
        case _:
            return None
    return to_buyer(services, order, subject, *blocks)


def _confirmation(order: Order, shop_name: str, say: Language) -> Iterator[Block]:
    quote = order.quote
    # A delayed email can find the order already sent, refunded or canceled.
    thanks = say("Thank you for your order from {shop}.", shop=shop_name)
    yield progress(order, say) if has_news(order) else thanks
    yield say("Order {reference}", reference=order.reference)
    for rows in (
        [(f"{line.quantity} x {line.title}", line.subtotal) for line in quote.lines],
        [(row.label, row.amount) for row in sums(quote, say)],
        tax_rows(quote, say),
    ):
        if rows:
            yield Figures([(label, say.money(amount, quote.currency)) for label, amount in rows])
    yield from (f"{line.title}: {notice.text}" for line in quote.lines for notice in line.notices)
    if order.can_ship or order.fulfilments:
        yield _destination(order, say)
    for download in downloads(order, say):
        yield "\n".join((download.text, *download.links))
    yield age_confirmed(order, say)
    if order.note:
        yield say("Your note: “{note}”", note=order.note)


def _parcel(order: Order, parcel_id: str, say: Language) -> Iterator[Block]:
    parcel = next(parcel for parcel in order.fulfilments if parcel.id == parcel_id)
    yield _listed(say("In this parcel:"), parcel.lines, order)
    if order.can_ship:
        yield _listed(say("Still to come:"), order.unfulfilled, order)
    yield _destination(order, say)
    if parcel.tracking.url:
        yield Link(say("Track this parcel"), parcel.tracking.url)


def _refund(
    services: Services, order: Order, event: events.RefundEnded, say: Language
) -> Letter | None:
    refund = next(refund for refund in order.refunds if refund.id == event.id)
    name, amount = order.reference, say.money(refund.owed or refund.amount, order.quote.currency)
    if event.kind == "refund_completed" and refund.state is RefundState.COMPLETED:
        subject = say("{amount} refunded on your order {reference}", amount=amount, reference=name)
        how = (
            say("The shop has paid this back to you directly.")
            if refund.by_hand
            else say("It goes back the way you paid. Your bank may take some days to show it.")
        )
    elif event.kind == "refund_failed" and refund.owed:
        subject = say("A refund on your order {reference} failed", reference=name)
        how = say("{amount} has not reached you. Please contact the shop.", amount=amount)
    else:
        return None
    goods = _listed(say("The refund is for:"), refund.lines, order)
    return to_buyer(services, order, subject, progress_of(event, order, say), goods, how)


def _listed(title: str, quantities: events.Quantities, order: Order) -> str:
    lines = [line for line in order.quote.lines if line.id in quantities]
    listed = [f"{quantities[line.id]} x {line.title}" for line in lines]
    return "\n".join((title, *listed)) if listed else ""


def _destination(order: Order, say: Language) -> str:
    if not (option := order.quote.shipping):
        return ""
    if order.is_pickup:
        is_early = order.can_ship and not order.pickup_notice
        return sentences(where_to_collect(option, say), not_ready_notice(say) if is_early else "")
    title = say("Delivery ({option}) to:", option=option.title)
    return "\n".join((title, order.recipient.name, *address_lines(order.delivery.address, say)))
