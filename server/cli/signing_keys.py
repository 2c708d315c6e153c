"""`shopkeeper keys`."""

import asyncio

from protocol.ucp.documents.envelope import timestamp
from server.settings import Settings
from store.db.signing_keys import SigningKeys
from store.maintenance import open_signing_keys


def show() -> None:
    with open_signing_keys(Settings.load()) as keys:
        asyncio.run(_print(keys))


def rotate(revoke: bool) -> None:
    with open_signing_keys(Settings.load()) as keys:
        asyncio.run(keys.rotate(revoke=revoke))
        asyncio.run(_print(keys))


async def _print(keys: SigningKeys) -> None:
    signer = await keys.signer()
    for key in await keys.published():
        facts = []
        if key == signer:
            facts.append(f"signing since {timestamp(key.signs_from)}")
        elif key.signs_from > keys.clock():
            facts.append(f"signs from {timestamp(key.signs_from)}")
        if key.published_until:
            facts.append(f"published until {timestamp(key.published_until)}")
        print(f"{key.id}  {', '.join(facts)}")
