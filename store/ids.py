"""Identifiers. An id or token is a key; a reference is only a name."""

import hashlib
import re
import secrets

REFERENCE = re.compile(r"[0-9A-Z]{5}-[0-9A-Z]{5}")

_UNMISTAKABLE = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
REFERENCE_PATTERN = f"[{_UNMISTAKABLE}]{{5}}-[{_UNMISTAKABLE}]{{5}}"


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(16)}"


def new_token() -> str:
    return secrets.token_urlsafe(24)


def is_strong(identifier: str) -> bool:
    """Whether it looks as hard to guess as a random UUID."""
    digits = re.search(r"[0-9a-f]{32}", identifier.lower().replace("-", ""))
    return bool(digits and len(set(digits[0])) >= 7)


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def reference(key: str) -> str:
    """A short name such as K7M2Q-9XD4A for logs, prompts and people. It opens nothing."""
    number, letters = int(digest("reference", key), 16), ""
    for _ in range(10):
        number, index = divmod(number, len(_UNMISTAKABLE))
        letters += _UNMISTAKABLE[index]
    return f"{letters[:5]}-{letters[5:]}"
