"""`shopkeeper customers`."""

import sys

import typer

from language.staff.customers import erased_notice, holdings_words
from server.cli.staff.terminal import operator, with_shop


def export(email: str) -> None:
    sys.stdout.buffer.write(with_shop(lambda shop: shop.customers.export(email, operator())))


def erase(email: str, ask: bool) -> None:
    seen = None
    if ask:
        held = with_shop(lambda shop: shop.customers.holdings(email))
        print(holdings_words(held))
        if not held.unfinished:
            typer.confirm("Erase this person? It cannot be undone.", abort=True)
        seen = held.fingerprint
    held = with_shop(lambda shop: shop.customers.erase(email, operator(), seen=seen))
    print(erased_notice(held))
