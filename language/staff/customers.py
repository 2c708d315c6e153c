"""What staff are told about the records of one person."""

from store.customers.service import Holdings


def holdings_words(held: Holdings) -> str:
    return (
        f"Orders: {len(held.orders)}. Checkouts: {held.checkouts}."
        f" Conversations: {held.conversations}. Inbox threads: {held.inbox_threads}."
        f" Other records that mention the address: {held.mentions}."
    )


def erased_notice(held: Holdings) -> str:
    return (
        f"Erased, with the amounts kept. {holdings_words(held)} Backups, your payment provider and"
        " any connected shop or system still have their own copies."
    )
