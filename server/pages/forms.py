"""Reading what people type."""

import re
from collections import defaultdict
from decimal import Decimal

from starlette.requests import Request

from store.errors import InvalidInput
from store.money import to_major, to_minor

Form = defaultdict[str, str]


async def read_form(request: Request, most_fields: int = 50) -> Form:
    """A GET's query or a POST's body. A field that is not there reads as empty."""
    is_post = request.method == "POST"
    given = (
        await request.form(max_files=0, max_fields=most_fields) if is_post else request.query_params
    )
    return defaultdict(str, {name: str(text).replace("\0", "") for name, text in given.items()})


def whole_number(name: str, text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}", text.strip()):
        raise InvalidInput(f"{name} must be a whole number, zero or more.")
    return int(text)


def amount(text: str, currency: str) -> int:
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,6}|,[0-9]{1,2})?", text.strip()):
        raise InvalidInput(f"Give the amount in digits, as in {to_major(1250, currency)}.")
    return to_minor(Decimal(text.replace(",", ".")), currency)
