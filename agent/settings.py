"""The settings that the agent owns."""

from typing import Literal

from pydantic import DirectoryPath, Field

from store.settings.loading import PackageSettings, Section

PUBLIC_DAILY_CALLS = 20_000
GUESTS_SHARE = 20  # One address may spend a twentieth of the day's calls.

Thinking = Literal["low", "medium", "high", "auto"]  # `auto` leaves it to the model.


class AgentLimits(Section):
    thinking: Thinking = "low"
    call_seconds: float = Field(15, gt=0)  # For one request to a model.
    turn_seconds: float = Field(30, gt=0)  # For all of a turn's requests.
    hedge_after_seconds: float | None = Field(None, gt=0)  # Then a second request races the first.
    retries: int = Field(2, ge=0)
    calls_per_turn: int = Field(8, ge=1)
    daily_calls: int | None = Field(None, ge=0)
    guest_daily_calls: int | None = Field(None, ge=0)
    retention_days: float = Field(30, ge=2)  # Replies must be replayable for 48 hours.

    def calls_a_day(self, is_local: bool) -> int | None:
        return PUBLIC_DAILY_CALLS if self.daily_calls is None and not is_local else self.daily_calls

    def a_guests_calls_a_day(self, daily_calls: int) -> int:
        share = max(daily_calls // GUESTS_SHARE, self.calls_per_turn)
        return share if self.guest_daily_calls is None else self.guest_daily_calls


class AgentSettings(PackageSettings):
    model: str | None = None
    fallback_models: tuple[str, ...] = ()
    specialists: frozenset[Literal["research", "quantities"]] = frozenset()
    policy_dir: DirectoryPath | None = None
    contact: str | None = Field(None, max_length=200)  # For questions that no policy answers.
    adk_app: str | None = Field(None, pattern=r"^[\w.]+:\w+$")  # As in "my_shop:extend".
    agent: AgentLimits = AgentLimits()
