"""Shoppers' messages to staff, and the answers."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from store.addresses import is_email
from store.aftersale import repository
from store.aftersale.errors import EmptyMessage, TooManyMessages
from store.aftersale.model import Message, Plan, Thread
from store.card_numbers import without_card_numbers
from store.checkout.errors import DetailInvalid
from store.checkout.model import Access
from store.db import audit, mail
from store.db.database import Database
from store.db.mail import Mail
from store.errors import NotFound
from store.ids import digest, reference
from store.orders.model import Order
from store.text import TooLong, one_line

SHOPPER_WROTE, STAFF_ANSWERED = "shopper_wrote", "staff_answered"

MAX_MESSAGE_LENGTH = 2000
MESSAGES_IN_AN_HOUR = 12
MOST_MESSAGES = 200
MOST_LISTED = 200
# A shopper who is still in the chat reads an answer sooner than this, and gets no email.
EMAIL_AFTER_SECONDS = 90

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def message_text(text: str) -> str:
    if len(text) > MAX_MESSAGE_LENGTH:
        raise TooLong("message", MAX_MESSAGE_LENGTH)
    return without_card_numbers(_CONTROL.sub(" ", text.replace("\r\n", "\n"))).strip()


@dataclass(frozen=True)
class Inbox:
    """A conversation has at most one thread, and so has an order's page."""

    db: Database
    clock: Callable[[], float]

    async def write_in_chat(self, access: Access, text: str, email: str, about: str = "") -> Thread:
        """`about` is an order's reference. It and the email address replace earlier ones."""
        if (email := one_line("email", email)) and not is_email(email):
            raise DetailInvalid(email, "email")
        begun = Thread(
            digest("thread", access.key), access.key, about, email, language=access.language
        )
        message = Message(self.clock(), message_text(text))
        return await self.db.write(self._add, begun, message, access.client or access.key)

    async def write_on_order(self, order: Order, text: str) -> Thread:
        message = Message(self.clock(), message_text(text))
        return await self.db.write(self._add, _of_order(order, None), message, order.id)

    async def pass_on(self, plan: Plan, order: Order, conversation_id: str | None) -> Thread:
        begun, message = _of_order(order, conversation_id), Message(self.clock(), plan=plan)
        return await self.db.write(self._add, begun, message, order.id)

    async def in_chat(self, conversation_id: str) -> Thread | None:
        return await self.db.read(repository.thread, "conversation_id", conversation_id)

    async def on_order(self, order: Order) -> Thread | None:
        return await self.db.read(repository.thread, "id", _of_order(order, None).id)

    async def mark_delivered(self, shown: Thread) -> None:
        """The shopper has it as far as `shown` goes."""

        def write(connection: Connection) -> None:
            if talk := repository.thread(connection, "id", shown.id, lock=True):
                delivered = max(talk.delivered, len(shown.messages))
                repository.save(connection, replace(talk, delivered=delivered))

        if shown.unread:
            await self.db.write(write)

    async def listed(self, is_waiting: bool) -> list[Thread]:
        return await self.db.read(repository.listed, is_waiting, MOST_LISTED)

    async def get(self, thread_id: str) -> Thread:
        return await self.db.read(_existing, thread_id, False)

    async def answer(self, thread_id: str, staff: str, text: str, seen: int) -> Thread:
        """`seen` counts the messages that staff were shown. A later one keeps it waiting."""
        if not (text := message_text(text)):
            raise EmptyMessage

        def write(connection: Connection) -> Thread:
            talk, now = _existing(connection, thread_id, True), self.clock()
            unseen = talk.messages[seen:]
            if any((message.staff, message.text) == (staff, text) for message in unseen):
                return talk  # The form was sent twice.
            messages = *talk.messages, Message(now, text, staff)
            talk = replace(talk, messages=messages, is_waiting=any(not m.staff for m in unseen))
            repository.save(connection, talk)
            audit.record(connection, now, staff, "shopper_answered", reference(talk.id))
            letter = Mail(
                STAFF_ANSWERED, {"thread": talk.id, "number": str(len(messages))}, talk.reference
            )
            mail.queue(
                connection, letter, now + (EMAIL_AFTER_SECONDS if talk.conversation_id else 0)
            )
            return talk

        return await self.db.write(write)

    async def close(self, thread_id: str, staff: str, seen: int) -> Thread:
        """It needs no answer, unless the shopper has written since."""

        def write(connection: Connection) -> Thread:
            talk = _existing(connection, thread_id, True)
            if len(talk.messages) == seen:
                repository.save(connection, talk := replace(talk, is_waiting=False))
                audit.record(connection, self.clock(), staff, "thread_closed", reference(talk.id))
            return talk

        return await self.db.write(write)

    def _add(self, connection: Connection, begun: Thread, message: Message, sender: str) -> Thread:
        now, key = self.clock(), digest("messages", sender)
        has_room = repository.has_room(connection, key, MESSAGES_IN_AN_HOUR, now)
        before = repository.thread(connection, "id", begun.id, lock=True)
        talk = replace(
            before or begun,
            reference=begun.reference or (before or begun).reference,
            email=begun.email or (before or begun).email,
        )
        is_empty = not (message.text or message.plan)
        if is_empty and not (before and begun.email):
            raise EmptyMessage
        if not has_room or len(talk.messages) >= MOST_MESSAGES:
            raise TooManyMessages
        repository.use(connection, key, now + 3600)
        is_repeat = bool(before) and replace(talk.messages[-1], at=message.at) == message
        if not (is_empty or is_repeat):
            talk = replace(talk, messages=(*talk.messages, message), is_waiting=True)
            # One email for each wait, however many messages it holds.
            if not (before and before.is_waiting):
                mail.queue(
                    connection, Mail(SHOPPER_WROTE, {"thread": talk.id}, talk.reference), now
                )
        repository.save(connection, talk)
        return talk


def _of_order(order: Order, conversation_id: str | None) -> Thread:
    name = digest("thread", conversation_id or order.id)
    return Thread(name, conversation_id, order.reference, order.buyer.email)


def _existing(connection: Connection, thread_id: str, lock: bool) -> Thread:
    if talk := repository.thread(connection, "id", thread_id, lock=lock):
        return talk
    raise NotFound("There is no such message. Old ones are forgotten.")
