"""A request about an order as form fields: what its page sends, and what a link to it carries."""

import re
from collections.abc import Mapping

from store.aftersale.model import Change, Request
from store.basket import MAX_QUANTITY, BadQuantity

_QUANTITY, _VARIANT, _DETAILS = "quantity.", "variant.", ("recipient.", "address.")


def fields_of(request: Request) -> dict[str, str]:
    return {
        "do": request.change.value,
        **{_QUANTITY + line_id: str(units) for line_id, units in request.lines.items()},
        **{_VARIANT + line_id: variant for line_id, variant in request.variants.items()},
        **request.details,
        **({"reason": request.reason} if request.reason else {}),
    }


def request_in(fields: Mapping[str, str]) -> Request | None:
    """A quantity of zero or an empty variant leaves that line alone."""
    if fields.get("do") not in tuple(Change):
        return None

    def under(prefix: str) -> dict[str, str]:
        named = ((name, text.strip()) for name, text in fields.items() if name.startswith(prefix))
        return {name.removeprefix(prefix): text for name, text in named if text}

    quantities = under(_QUANTITY)
    if not all(re.fullmatch(r"[0-9]{1,9}", text) for text in quantities.values()):
        raise BadQuantity(0, MAX_QUANTITY)
    return Request(
        Change(fields["do"]),
        {line_id: int(text) for line_id, text in quantities.items() if int(text)},
        under(_VARIANT),
        {name: text for name, text in fields.items() if name.startswith(_DETAILS)},
        fields.get("reason", ""),
    )
