"""Reading the email that a shop in local mode writes to its folder."""

import email
import email.policy
from pathlib import Path


def parsed(content):
    return email.message_from_string(content.decode(), policy=email.policy.default)


def text(message, subtype="plain"):
    return message.get_body((subtype,)).get_content().replace("\r\n", "\n")


def files():
    return sorted(Path("shop-data/mail").glob("*.eml"))


def written():
    return [parsed(file.read_bytes()) for file in files()]


async def arrives(store, seconds=0):
    """Empties the folder, runs the jobs, and returns what they wrote."""
    for file in files():
        file.unlink()
    await store.after(seconds)
    return written()
