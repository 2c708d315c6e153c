"""Read the values of a row that are not numbers."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from html import unescape

from selectolax.lexbor import LexborHTMLParser

from store.errors import InvalidInput

MAX_DESCRIPTION = 5000
MAX_HTML = 100_000
MAX_LINK = 2000
MAX_NOTICE = 1000
MAX_NOTICES = 10

_YES = "true yes y 1 1.0 x on wahr vrai verdadero ja oui active published publish live visible"
_NO = "false no n 0 0.0 -1 off falsch faux falso nein non draft archived unlisted private hidden"
_FLAGS = (
    dict.fromkeys(_YES.split(), True)
    | dict.fromkeys(_NO.split(), False)
    | {"enabled": True, "disabled": False, "inactive": False, "discontinued": False}
)
_LIMITLESS = "backorder onbackorder preorder presale unlimited madetoorder buildtoorder"
_BUYABLE = f"instock lowstock available limitedavailability onlineonly {_LIMITLESS}"
_SOLD_OUT = (
    "outofstock notinstock nostock soldout unavailable notavailable discontinued instoreonly"
    " reserved"
)
_AVAILABILITY = dict.fromkeys(_BUYABLE.split(), True) | dict.fromkeys(_SOLD_OUT.split(), False)

_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9:]*(?:\s[^<>]*)?/?>|<!--")
_BREAK = re.compile(r"<(?=/?(?:p|br|div|li|ul|ol|tr|td|th|h[1-6]|d[dt]|blockquote)\b)", re.I)
_FORMATTING = re.compile(r"</?(?:b|i|u|p|br|em|strong|span|su[bp])(?:\s[^<>]*)?/?>", re.I)
_ENTITY = re.compile(r"&#?\w{1,10};")
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\u200b\ufeff\ud800-\udfff]")
_SPREADSHEET_TEXT = re.compile(r"'(.*)|=\"(.*)\"")
_ROUNDED_CODE = re.compile(r"\d(?:[.,]\d+)?E\+\d\d", re.I)
_DATE = re.compile(r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?:[T ]+(\d\d?)(:.*))?")
_ITEM_END = re.compile(r"</(?<=[\w)%]</)li\b", re.I)  # Or a list's items would run together.
_NOTICE_TYPE = re.compile(r'(?:^|,) ?"?(legal_disclaimer|safety_warning|prop_65)"? ?:', re.I)


def one_line(text: str) -> str:
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(_CONTROLS.sub("", text).split())


def plain(text: str) -> str:
    """A name, without formatting tags and with entities such as &amp; resolved."""
    if "<" in text:
        text = _FORMATTING.sub("", _BREAK.sub(" <", text))
    if "&" in text:
        text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)
    return one_line(text)


def prose(html: str) -> str:
    """A description as text, cut to a length that a reader or a model can use."""
    html = html[:MAX_HTML]
    if not _TAG.search(html):
        return plain(html)[:MAX_DESCRIPTION]
    page = LexborHTMLParser(_BREAK.sub(" <", _ITEM_END.sub(";</li", html)))
    page.strip_tags(["script", "style", "iframe", "noscript"])
    return one_line(page.text())[:MAX_DESCRIPTION]


def notices(cells: Iterable[str]) -> list[tuple[str, str]]:
    """Each one's type and text. None is cut short, and one of no known type is still shown."""
    found: dict[tuple[str, str], None] = {}
    for cell in filter(None, cells):
        parts = ["consumer_notice", *_NOTICE_TYPE.split(cell[:MAX_HTML])]
        for kind, message in zip(parts[::2], parts[1::2], strict=True):
            if text := _notice_text(message.strip()):
                found[kind.lower(), text] = None
    if len(found) > MAX_NOTICES or any(len(text) > MAX_NOTICE for _, text in found):
        raise InvalidInput(
            f"An item may have {MAX_NOTICES} consumer notices, of {MAX_NOTICE:,} characters each."
        )
    return list(found)


def _notice_text(message: str) -> str:
    """A link's address is part of the warning, so it is written out."""
    if message.count('"') == 2 and message[0] == message[-1] == '"':
        message = message[1:-1]
    message = re.sub(r"\\([:,])", r"\1", message)
    if not _TAG.search(message):
        return plain(message)
    page = LexborHTMLParser(_BREAK.sub(" <", message))
    for anchor in page.css("a[href]"):
        if (address := link(anchor.attributes["href"] or "")) and address != anchor.text():
            anchor.insert_after(f" ({address})")
    page.strip_tags(["script", "style"])
    return one_line(page.text())


def link(text: str) -> str | None:
    """An http(s) URL or a path on this server. Anything else is dropped."""
    if text.startswith("//"):
        text = f"https:{text}"
    allowed = text[:8].lower().startswith(("http://", "https://", "/")) and "\\" not in text
    return text.replace(" ", "%20") if allowed and len(text) <= MAX_LINK else None


def identifier(text: str) -> str:
    """A SKU or barcode, without the marks that keep a spreadsheet from changing it."""
    found = _SPREADSHEET_TEXT.fullmatch(text)
    return (found[1] or found[2] or "").strip() if found else text


def was_rounded(code: str) -> bool:
    """Whether a spreadsheet has turned a long code into something like 7.41E+11."""
    return "+" in code and bool(_ROUNDED_CODE.fullmatch(code))


def listed(text: str) -> tuple[str, ...]:
    """Values separated by commas. A backslash before a comma keeps it."""
    parts = (part.replace("\\,", ",").strip() for part in re.split(r"(?<!\\),", text))
    return tuple(filter(None, parts)) if text else ()


def flag(text: str, name: str) -> bool:
    """An empty cell means yes."""
    answer = yes_or_no(text) if text else True
    if answer is None:
        raise InvalidInput(f'The {name} value "{text[:40]}" is neither yes nor no.')
    return answer


def availability(text: str) -> bool | None:
    """Whether words such as "in stock" or a schema.org URL allow a sale. None if unknown."""
    word = _bare_word(text)
    return _AVAILABILITY.get(word, _FLAGS.get(word))


def is_about_stock(text: str) -> bool:
    return _bare_word(text) in _AVAILABILITY


def whole(text: str, name: str) -> int | None:
    """A limit. An empty cell or zero means that there is none."""
    if text and not (found := re.fullmatch(r"(\d{1,9})(?:[.,]0+)?", text)):
        raise InvalidInput(f'The {name} "{text[:40]}" is not a whole number.')
    return (int(found[1]) or None) if text and found else None


def age(text: str) -> int | None:
    if not text or _FLAGS.get(text.lower()) is False or text.lower() in ("-", "none", "n/a"):
        return None
    found = re.fullmatch(r"\D{0,8}([12]\d)(?:[.,]0+)?\D{0,16}", text)
    if not found:
        raise InvalidInput(f'The minimum age "{text[:40]}" is not an age such as 18.')
    return int(found[1])


def yes_or_no(text: str) -> bool | None:
    return _FLAGS.get(identifier(text).lower())


def says_yes(text: str) -> bool:
    return bool(text and yes_or_no(text))


def is_limitless(availability: str) -> bool:
    return _bare_word(availability) in _LIMITLESS.split()


def _bare_word(text: str) -> str:
    return re.sub(r".*[/:]|[\s_-]", "", text[:80].lower())


def _without_month_name(text: str) -> str:
    for pattern in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"):
        with suppress(ValueError):
            return time.strftime("%Y-%m-%d", time.strptime(re.sub("[-, ]+", " ", text), pattern))
    return text


def moment(text: str, *, ending: bool) -> int:
    """Unix seconds. No time zone means UTC, and a bare end date includes its day."""
    try:
        found = _DATE.fullmatch(text) or _DATE.fullmatch(_without_month_name(text))
        if not found:
            raise ValueError
        first, separator, middle, last, hour, rest = found.groups()
        year, month, day = first, middle, last
        if len(first) < 4:
            day_first = separator == "." or int(first) > 12 or int(first) == int(middle)
            if not day_first and int(middle) <= 12:
                raise ValueError
            year, month, day = (last, middle, first) if day_first else (last, first, middle)
        clock = f"T{hour:0>2}{rest}" if hour else ""
        when = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{clock}")
    except ValueError:
        raise InvalidInput(
            f'The sale date "{text[:40]}" is not clear. Write it as YYYY-MM-DD.'
        ) from None
    whole_day = timedelta(days=ending and not hour)
    return int(when.replace(tzinfo=when.tzinfo or UTC).timestamp() + whole_day.total_seconds())
