"""One language's messages and formats.

Every sentence for a shopper is the first argument of `say` or the first two of `say.plural`,
where `pybabel extract` finds it. It does not look inside f-strings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from io import BytesIO
from pathlib import Path

from babel.dates import format_date
from babel.lists import format_list
from babel.support import NullTranslations, Translations

from store.money import format_money

CATALOGS = Path(__file__).with_name("catalogs")
# Babel's locale for each language that the shop speaks. Britain's list has no comma before "and".
LOCALES = {"en": "en_GB", "de": "de", "es": "es", "fr": "fr"}


@dataclass(frozen=True)
class Language:
    code: str
    translations: NullTranslations

    @property
    def locale(self) -> str:
        return LOCALES[self.code]

    def __call__(self, message: str, /, **facts: object) -> str:
        return self.translations.gettext(message).format(**facts)

    def plural(self, one: str, many: str, count: int, /, **facts: object) -> str:
        return self.translations.ngettext(one, many, count).format(count=count, **facts)

    def money(self, amount: int, currency: str) -> str:
        return format_money(amount, currency, self.code)

    def time(self, moment: datetime) -> str:
        if self is ENGLISH:
            return f"{moment:%d %b %Y, %H:%M %Z}"
        day = format_date(moment, locale=self.locale)
        return f"{day}, {moment:%H:%M %Z}"

    def all_of(self, things: Sequence[str]) -> str:
        return format_list(things, locale=self.locale)


def sentences(*texts: str) -> str:
    return " ".join(filter(None, texts))


def paragraphs(*texts: str) -> str:
    """With blank lines between, since many clients read the text as Markdown."""
    return "\n\n".join(filter(None, texts))


ENGLISH = Language("en", NullTranslations())


def first_language(*codes: str) -> Language:
    """The first of these that the shop speaks, or else English."""
    code = next((code for code in codes if code in LOCALES), "en")
    return ENGLISH if code == "en" else _translated(code)


@cache
def _translated(code: str) -> Language:
    """Compiled on first use, so that installing needs no build step."""
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with (CATALOGS / f"{code}.po").open("rb") as source:
        write_mo(compiled, read_po(source), use_fuzzy=False)
    compiled.seek(0)
    return Language(code, Translations(compiled))
