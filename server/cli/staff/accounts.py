"""`shopkeeper staff`."""

import sys

import typer

from server.cli.staff.terminal import operator, with_shop
from store.staff.accounts import MIN_PASSWORD


def list_accounts() -> None:
    names = with_shop(lambda shop: shop.staff.names())
    print("\n".join(names) or "There are no accounts. `shopkeeper staff add NAME` makes one.")


def add(name: str, from_stdin: bool) -> None:
    password = _new_password(from_stdin)
    with_shop(lambda shop: shop.staff.add(name, password, operator()))
    print(f"{name} can now sign in at /staff.")


def set_password(name: str, from_stdin: bool) -> None:
    password = _new_password(from_stdin)
    with_shop(lambda shop: shop.staff.set_password(name, password, operator()))
    print(f"{name} has a new password, and is signed out everywhere.")


def remove(name: str) -> None:
    with_shop(lambda shop: shop.staff.remove(name, operator()))
    print(f"Removed {name}.")


def _new_password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    prompt = f"Password ({MIN_PASSWORD} characters or more)"
    return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=True))
