"""The per-minute allowances that workers draw on together.

An allowance is stored as the time when it will be whole again. Each use puts that time off, and
a use is refused if it would put it more than a minute away.
"""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, text, update

from store.db.database import Database
from store.db.tables import rate_limits

MINUTE = 60

_REPORT = text(
    "INSERT INTO rate_limits VALUES (:key, :now + :used) ON CONFLICT (key) DO UPDATE"
    " SET full_at = :used + CASE WHEN rate_limits.full_at > :now"
    " THEN rate_limits.full_at ELSE :now END RETURNING full_at"
)
_SET = update(rate_limits).where(rate_limits.c.key == bindparam("of_key"))


def wait_for(cost: float, full_at: float, now: float) -> float:
    """The seconds until an allowance has room for a use, which takes `cost` seconds to regain."""
    return max(0, max(0, full_at - now) + cost - MINUTE)


@dataclass(frozen=True)
class SharedLimits:
    db: Database

    async def report_and_take(
        self, key: str, used: float, cost: float, now: float
    ) -> tuple[float, float]:
        """Count what a worker has `used` by itself, then one more use if there is room.

        Returns when the allowance will be whole, and the seconds to wait if there was no room.
        """

        def write(connection: Connection) -> tuple[float, float]:
            report = {"key": key, "used": used, "now": now}
            full_at: float = connection.execute(_REPORT, report).scalar_one()
            if not (wait := wait_for(cost, full_at, now)):
                full_at += cost
                connection.execute(_SET, {"of_key": key, "full_at": full_at})
            return full_at, wait

        return await self.db.write(write)
