"""Buyer consent: booleans until 2026-04-08, and a map of purposes since."""

from collections.abc import Mapping
from typing import Any

from language.checkouts import consent_purposes
from protocol import Json
from protocol.ucp.terms import Terms
from store.basket import CONSENT_PURPOSES
from store.errors import InvalidInput

_PREFIX = "dev.ucp.consent."
_OLD_NAMES = {name: name for name in CONSENT_PURPOSES} | {"sale_or_sharing": "sale_of_data"}


def write_consent(choices: Mapping[str, bool], terms: Terms) -> Json:
    """Nothing is granted until the buyer says so."""
    if not terms.dialect.has_consent_purposes:
        return {old: choices.get(name, False) for name, old in _OLD_NAMES.items()}
    return {
        _PREFIX + name: {
            "granted": choices.get(name, False),
            "source": "platform" if name in choices else "business",
            "description": description,
        }
        for name, description in consent_purposes(terms.say).items()
    }


def read_consent(consent: Mapping[str, Any]) -> dict[str, bool]:
    """Either form. Purposes that the shop never offered, and its own defaults, are ignored."""
    choices = {}
    for name, old in _OLD_NAMES.items():
        match consent.get(_PREFIX + name, consent.get(old)):
            case None | {"source": "business"}:
                pass
            case bool(granted) | {"granted": bool(granted)}:
                choices[name] = granted
            case _:
                raise InvalidInput(f"Consent for {name} must be true or false.")
    return choices
