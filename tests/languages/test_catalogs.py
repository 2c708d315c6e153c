from pathlib import Path
from string import Formatter

from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from language.say import CATALOGS, LOCALES

ROOT = Path(__file__).resolve().parents[2]
METHODS = [("**.py", "python"), ("**/templates/**.html", "jinja2")]


def forms(message):
    return (message,) if isinstance(message, str) else tuple(message)


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


def test_every_message_is_translated_with_the_same_placeholders():
    """After a failure, run `make messages` and fill in what is new."""
    messages = {
        forms(message)
        for package in ("agent", "executor", "language", "protocol", "server")
        for _, _, message, _, _ in extract_from_dir(
            ROOT / package, METHODS, keywords={"say": None, "plural": (1, 2)}
        )
    }
    assert {("Subtotal",), ("Packing slip",)} <= messages

    faults = []
    for code in LOCALES.keys() - {"en"}:
        with (CATALOGS / f"{code}.po").open("rb") as file:
            catalog = read_po(file)
        translated = {forms(m.id): forms(m.string) for m in catalog if not m.fuzzy}
        for english in messages:
            texts = translated.get(english, ("",))
            # A plural's forms are in English's order, and any further ones are like its last.
            meant = [*english, *english[-1:] * len(texts)][: len(texts)]
            if not all(texts) or list(map(placeholders, texts)) != list(map(placeholders, meant)):
                faults.append((code, english[0]))
    assert faults == []
