"""Which records are one person's, and which only mention them."""

from dataclasses import dataclass

from sqlalchemy import Connection, or_, select

from store.aftersale.tables import threads
from store.checkout import repository as records
from store.checkout.model import Record
from store.checkout.tables import checkouts
from store.conversations.model import conversation_key
from store.conversations.tables import a2a_tasks, conversations, turns
from store.customers.mentions import Mentions
from store.db.tables import idempotency_keys
from store.orders import repository as book
from store.orders.model import Order
from store.orders.tables import orders
from store.payments import repository as attempts
from store.payments.model import Attempt
from store.payments.tables import attempts as attempts_table


@dataclass(frozen=True, slots=True)
class Found:
    orders: list[Order]
    checkouts: list[Record]
    attempts: list[Attempt]
    conversations: set[str]
    threads: set[str]

    @property
    def references(self) -> set[str]:
        """Of its orders, placed or not."""
        return {o.reference for o in self.orders} | {a.reference for a in self.attempts}

    def __bool__(self) -> bool:
        return any((self.orders, self.checkouts, self.attempts, self.conversations, self.threads))


@dataclass(frozen=True, slots=True)
class Copies:
    """The ids of stored answers that repeat a person's details."""

    replies: set[str]
    tasks: set[str]

    def __bool__(self) -> bool:
        return bool(self.replies or self.tasks)


def find(connection: Connection, person: Mentions) -> tuple[Found, Found]:
    """Their own, and the rest: such as someone else's order that once had this address."""

    def is_theirs(email: str) -> bool:
        return email.lower() == person.email

    ids = person.rows(connection, orders.c.id, orders.c.document)
    named = sorted((book.get(connection, "id", key) for key in ids), key=lambda o: o.created_at)
    own_orders = [order for order in named if is_theirs(order.buyer.email)]
    bought_in = {order.checkout_id for order in own_orders}

    ids = person.rows(connection, checkouts.c.id, checkouts.c.document) | bought_in
    baskets = [records.by_id(connection, key) for key in sorted(ids)]
    own = [
        record
        for record in baskets
        if (record.id in bought_in if record.order else is_theirs(record.basket.buyer.email))
    ]
    talks = {record.conversation for record in own if record.conversation}
    # A name and an address can be given before any email address is.
    in_talks = select(checkouts.c.id).where(checkouts.c.conversation.in_(talks))
    later = (records.by_id(connection, key) for key in connection.scalars(in_talks).all())
    own += [r for r in later if not (r.basket.buyer.email or r.order or r.id in ids)]

    key, own_ids = attempts_table.c.id, {record.id for record in own}
    ids = person.rows(connection, key, attempts_table.c.document)
    ids |= set(connection.scalars(select(key).where(attempts_table.c.checkout_id.in_(own_ids))))
    tries = [attempts.get(connection, key) for key in sorted(ids)]
    of_others = {order.attempt_id for order in named if order not in own_orders}
    own_tries = [attempt for attempt in tries if attempt.id not in of_others]

    spoken = person.rows(connection, conversations.c.id, conversations.c.state)
    spoken |= person.rows(connection, *turns.c["conversation_id", "heard", "tool_calls", "reply"])
    own_threads = set(
        connection.scalars(
            select(threads.c.id).where(
                or_(threads.c.email == person.email, threads.c.conversation_id.in_(talks))
            )
        )
    )
    their_chats = select(threads.c.conversation_id).where(threads.c.id.in_(own_threads))
    talks |= set(filter(None, connection.scalars(their_chats)))
    about = threads.c.reference.in_([order.reference for order in own_orders])
    written = person.rows(connection, threads.c.id, threads.c.document)
    written |= set(connection.scalars(select(threads.c.id).where(about)))
    return Found(own_orders, own, own_tries, talks, own_threads), Found(
        [order for order in named if order not in own_orders],
        [record for record in baskets if record not in own],
        [attempt for attempt in tries if attempt.id in of_others],
        spoken - talks,
        written - own_threads,
    )


def find_copies(connection: Connection, person: Mentions, own: Found, others: Found) -> Copies:
    keys = idempotency_keys.c
    replies = person.rows(connection, keys.id, keys.reply)
    if about := [keys.reply.contains(record.id, autoescape=True) for record in own.checkouts]:
        replies.update(connection.scalars(select(keys.id).where(or_(*about))))

    tasks = person.rows(connection, a2a_tasks.c.id, a2a_tasks.c.document)
    talks = own.conversations | others.conversations
    for task in connection.execute(select(*a2a_tasks.c["id", "context_id", "owner"])):
        if conversation_key(task.context_id, task.owner) in talks:
            tasks.add(task.id)
    return Copies(replies, tasks)
