"""An order's link, news of a change or a return, and messages between shoppers and staff."""

from language.orders.aftersale import message_words
from language.orders.returns import goods, return_note, swaps
from language.orders.status import event_title
from language.say import ENGLISH, Language, first_language
from language.shopper import language_of
from protocol.ucp.terms import Terms
from server.mail.letter import Block, Letter, Link
from server.services import Services
from store.aftersale.model import Thread
from store.errors import NotFound
from store.ids import reference
from store.orders import events
from store.orders.model import Order

QUOTED_TURNS = 10


async def order_link(services: Services, name: str) -> Letter | None:
    if not (order := await _order(services, name)):
        return None
    say = language_of(order, services.shop)
    blocks: list[Block] = [
        say("Someone asked the shop's assistant for the link that changes this order."),
        say("If that was not you, do nothing. They have not been given the link."),
        Link(say("See your order"), Terms(services.base_url).order_url(order.keys)),
    ]
    subject = say("The link to your order {reference}", reference=name)
    return Letter(order.buyer.email, say, subject, blocks, order.is_test)


def news_subject(event: events.OrderEvent, order: Order, say: Language) -> str:
    title = event_title(event, order, say)
    return say("Your order {reference}: {news}", reference=order.reference, news=title)


def change_news(
    event: events.LinesDropped | events.ItemsSwapped | events.ReturnEvent,
    order: Order,
    say: Language,
) -> str:
    title = event_title(event, order, say)
    if isinstance(event, events.LinesDropped):
        return f"{title}: {goods(event.lines, order, event)}"
    if isinstance(event, events.ItemsSwapped):
        return f"{title}: {swaps(event, say)}"
    return f"{title}: {return_note(event, order, say)}"


async def shopper_wrote(services: Services, thread: str) -> Letter | None:
    talk = await _thread(services, thread)
    if not (talk and talk.is_waiting):
        return None
    blocks: list[Block] = [
        f"From: {talk.email or 'no email address given'}",
        talk.reference and f"About order {talk.reference}",
        *(f"{m.staff or 'Shopper'}: {message_words(m, ENGLISH)}" for m in talk.messages),
        Link("Answer in the inbox", f"{services.base_url}/staff/inbox/{talk.id}"),
    ]
    if turns := (await services.shop.staff.chat_before(talk))[-QUOTED_TURNS:]:
        blocks.append("The conversation with the assistant:")
        blocks += [f"Shopper: {turn.heard}\nAssistant: {turn.said}" for turn in turns]
    return Letter(None, ENGLISH, f"A shopper asks for a person ({reference(talk.id)})", blocks)


async def staff_answered(services: Services, thread: str, number: str) -> Letter | None:
    """Only what staff wrote, since anyone can have given this address."""
    talk = await _thread(services, thread)
    if not (talk and talk.email) or talk.delivered >= int(number):
        return None
    order = await _order(services, talk.reference)
    say = first_language(
        talk.language, order.language if order else "", services.shop.settings.language
    )
    back = Link(say("Write back in the chat"), services.base_url)
    if order and not talk.conversation_id:
        if not services.shop.aftersale.finder.can_email(order):
            return None
        talk_url = Terms(services.base_url).order_url(order.keys)
        back = Link(say("Write back on your order's page"), talk_url)
    # The order's link goes only to its buyer, whose address staff may have corrected since.
    to = order.buyer.email if order and not talk.conversation_id else talk.email
    subject = say("An answer from {shop}", shop=services.shop.name)
    return Letter(to, say, subject, [talk.messages[int(number) - 1].text, back])


async def _order(services: Services, name: str) -> Order | None:
    try:
        return await services.shop.orders.by_reference(name)
    except NotFound:
        return None


async def _thread(services: Services, thread_id: str) -> Thread | None:
    try:
        return await services.shop.aftersale.inbox.get(thread_id)
    except NotFound:
        return None
