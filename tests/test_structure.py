"""Rules of the code's shape that import-linter cannot state."""

import ast
import dataclasses
import re
from pathlib import Path
from typing import get_args, get_origin, get_type_hints

import pytest
from babel.messages.extract import extract_from_dir

import server.app  # noqa: F401  (It imports every refusal.)
from constants import UCP_EXTENSION_URIS
from language.errors import describe
from language.say import ENGLISH
from protocol.ucp.versions import VERSIONS
from server.cli.staff import Status
from store.addresses import Address
from store.errors import ShopError
from store.money import Money
from store.orders.model import OrderStatus

ROOT = Path(__file__).resolve().parents[1]
OUTSIDE_THE_STORE = ("agent", "executor", "language", "protocol", "server")


def sources(*packages):
    return {path: path.read_text() for name in packages for path in (ROOT / name).rglob("*.py")}


def kinds_of(error):
    return [error, *(kind for child in error.__subclasses__() for kind in kinds_of(child))]


def test_only_the_store_touches_the_database():
    uses = re.compile(r"(?<![/\"])shop\.db\b|\.db\.(read|write|transaction|engine)\b")
    assert [path for path, text in sources(*OUTSIDE_THE_STORE).items() if uses.search(text)] == []


def test_the_store_writes_no_sentence_on_the_way_to_an_order():
    for path, text in sources("store/checkout", "store/pricing", "store/orders").items():
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
                words = [a for a in node.exc.args if isinstance(a, ast.Constant | ast.JoinedStr)]
                assert not words or node.exc.func.id == "GiveUp", f"{path}:{node.lineno}"


@pytest.mark.parametrize("kind", list(filter(dataclasses.is_dataclass, kinds_of(ShopError))))
def test_every_refusal_has_words(kind):
    def example(hint):
        known = {str: "x", int: 2, bool: True, Address: Address(), Money: Money(1, "USD")}
        if get_origin(hint) is tuple:
            return (example(get_args(hint)[0]),)
        return (
            known[hint]
            if hint in known
            else example(get_args(hint)[0])
            if get_args(hint)
            else next(iter(hint))
        )

    hints = get_type_hints(kind)
    error = kind(*(example(hints[field.name]) for field in dataclasses.fields(kind)))
    assert describe(error) not in ("", str(error))


async def test_every_word_of_a_reply_is_a_message_that_babel_extracts(store, monkeypatch):
    keywords = {"say": None, "plural": (1, 2)}
    extracted = {
        text
        for package in OUTSIDE_THE_STORE
        for _, _, message, *_ in extract_from_dir(ROOT / package, keywords=keywords)
        for text in ([message] if isinstance(message, str) else message)
    }

    def marked(message):
        assert message in extracted
        return f"«{message}»"

    monkeypatch.setattr(ENGLISH.translations, "gettext", marked)
    ada = store.shopper()
    replies = [
        await ada.adds("cake"),
        await ada.adds("pot"),
        await ada.presses("update_checkout", discount_codes=["TEN", "NOPE"]),
        await ada.gives_details(postal_code="1"),
        await ada.gives_details(),
        await ada.pays("fail_token"),
        await ada.pays(),
    ]

    for reply in replies:
        text, count = reply.text, 1
        while count:
            text, count = re.subn("«[^«»]*»", "", text)
        assert text.strip() == ""


def test_no_message_hides_in_an_f_string():
    hidden = re.compile(r"\{[\w.]*say(\.plural)?\(")
    assert [path for path, text in sources(*OUTSIDE_THE_STORE).items() if hidden.search(text)] == []


def test_lists_that_are_kept_apart_for_a_quick_start_agree():
    assert tuple(UCP_EXTENSION_URIS) == VERSIONS
    assert list(Status) == list(OrderStatus)
