"""The shop's ES256 keys. They live in the database, so that every worker signs alike."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from sqlalchemy import Connection, delete, func, select, text, update

from store.db.database import Database
from store.db.tables import signing_keys as keys
from store.ids import new_id

# Longer than platforms may cache the profile, so they know a key before it signs.
NOTICE_SECONDS = 600
OVERLAP_SECONDS = 7 * 86400

# Workers that race to make the same key end up with one.
_ADD = text(
    "INSERT INTO signing_keys (number, id, private_pem, signs_from)"
    " VALUES (:number, :id, :private_pem, :signs_from) ON CONFLICT DO NOTHING"
)
_NEWEST_FIRST = select(
    keys.c.id, keys.c.private_pem, keys.c.signs_from, keys.c.published_until
).order_by(keys.c.number.desc())


@dataclass(frozen=True, slots=True)
class SigningKey:
    id: str
    private_pem: str = field(repr=False)
    signs_from: float
    published_until: float | None


@dataclass(frozen=True)
class SigningKeys:
    db: Database
    clock: Callable[[], float]

    async def published(self) -> list[SigningKey]:
        """Newest first. The first call makes the first key."""
        now = self.clock()
        if found := await self.db.read(_published, now):
            return found
        await self.db.write(_add, 1, now)
        return await self.db.read(_published, now)

    async def signer(self) -> SigningKey:
        published = await self.published()
        return next((key for key in published if key.signs_from <= self.clock()), published[-1])

    async def rotate(self, *, revoke: bool = False) -> None:
        """With `revoke`, the old keys go at once and the new one signs at once."""
        await self.db.write(_rotate, self.clock(), revoke)


def _rotate(connection: Connection, now: float, revoke: bool) -> None:
    last = connection.scalar(select(func.max(keys.c.number))) or 0
    start = now if revoke or not last else now + NOTICE_SECONDS
    connection.execute(delete(keys) if revoke else delete(keys).where(keys.c.published_until < now))
    replaced = update(keys).where(keys.c.published_until.is_(None), keys.c.number <= last)
    connection.execute(replaced, {"published_until": start + OVERLAP_SECONDS})
    _add(connection, last + 1, start)


def _published(connection: Connection, now: float) -> list[SigningKey]:
    stored = (SigningKey(*row) for row in connection.execute(_NEWEST_FIRST))
    return [key for key in stored if key.published_until is None or now < key.published_until]


def _add(connection: Connection, number: int, signs_from: float) -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    values = {"number": number, "id": new_id("key"), "private_pem": pem, "signs_from": signs_from}
    connection.execute(_ADD, values)
