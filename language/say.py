"""One language's messages and formats.

Every sentence for a shopper is the first argument of `say` or the first two of `say.plural`,
where `pybabel extract` finds it. It does not look inside f-strings.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from babel.lists import format_list
from babel.support import NullTranslations

from store.money import format_money


@dataclass(frozen=True)
class Language:
    locale: str
    translations: NullTranslations

    def __call__(self, message: str, /, **facts: object) -> str:
        return self.translations.gettext(message).format(**facts)

    def plural(self, one: str, many: str, count: int, /, **facts: object) -> str:
        return self.translations.ngettext(one, many, count).format(count=count, **facts)

    def money(self, amount: int, currency: str) -> str:
        return format_money(amount, currency)

    def all_of(self, things: Sequence[str]) -> str:
        return format_list(things, locale=self.locale)


def sentences(*texts: str) -> str:
    return " ".join(filter(None, texts))


def paragraphs(*texts: str) -> str:
    """With blank lines between, since many clients read the text as Markdown."""
    return "\n\n".join(filter(None, texts))


# Britain's list has no comma before "and".
ENGLISH = Language("en_GB", NullTranslations())
