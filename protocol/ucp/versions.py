"""How each UCP version differs from the newest. No other code compares versions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True, slots=True)
class Dialect:
    has_consent_purposes: bool = True  # Otherwise consent is four booleans.
    types_destinations: bool = True
    has_rich_descriptions: bool = True
    keys_member: Literal["keys", "signing_keys"] = "keys"

    signs_amounts: bool = True  # Discounts, refunds and removed quantities are negative.
    can_remove_order_lines: bool = True
    fails_by_status: bool = False  # Otherwise a business failure is HTTP 200.
    final_severity: str = "unrecoverable"  # Of an error that no update can put right.
    matches_capability_versions: bool = True  # Otherwise a name in common is enough.
    has_carts_and_catalog: bool = True
    has_mcp: bool = True
    can_get_orders: bool = True
    lists_instruments: bool = True
    openapi_file: str = "rest.openapi.json"
    has_webhook_headers: bool = True  # Otherwise the event's id is in the body, signed as a JWS.

    has_registries: bool = True  # Otherwise named entries are lists, and handlers are in `payment`.
    has_flat_instruments: bool = False  # Otherwise `selected` and `display` are in each one.


_AUGUST = Dialect()
_APRIL = replace(
    _AUGUST,
    has_consent_purposes=False,
    types_destinations=False,
    has_rich_descriptions=False,
    keys_member="signing_keys",
)
_JANUARY = replace(
    _APRIL,
    signs_amounts=False,
    can_remove_order_lines=False,
    fails_by_status=True,
    final_severity="requires_buyer_input",
    matches_capability_versions=False,
    has_carts_and_catalog=False,
    has_mcp=False,
    can_get_orders=False,
    lists_instruments=False,
    openapi_file="openapi.json",
    has_webhook_headers=False,
)
_FIRST = replace(_JANUARY, has_registries=False, has_flat_instruments=True)

DIALECTS = {
    "2026-08-25": _AUGUST,
    "2026-04-08": _APRIL,
    "2026-01-23": _JANUARY,
    "2026-01-11": _FIRST,
}
VERSIONS = tuple(DIALECTS)  # Newest first.
NATIVE = VERSIONS[0]

Feature = Callable[[Dialect], bool]


def always(dialect: Dialect) -> bool:
    return True


def oldest_with(feature: Feature) -> str:
    return [version for version, dialect in DIALECTS.items() if feature(dialect)][-1]
