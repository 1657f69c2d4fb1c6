"""How much a store keeps, and for how long. Each store remembers its own."""

from typing import NamedTuple

from towhom.core.errors import TowhomError, excerpt
from towhom.live.memory import REMEMBERED

DAY = 86400
ALL_MESSAGES = 10**9
"""The most that `--remember` takes."""
_MOST_DAYS = 36500


class Retention(NamedTuple):
    messages: int = REMEMBERED
    """The latest of each room."""
    idle_days: float = 30
    """A room is erased after this long without a message."""

    def __str__(self) -> str:
        kept = f"the last {counted(self.messages, 'message')}"
        return (
            f"keeps {'every message' if self.messages == ALL_MESSAGES else kept} of each room "
            f"(--remember), and erases a room after {counted(self.idle_days, 'day')} without one "
            "(--idle-days)"
        )


class Options(NamedTuple):
    """What the user asked for. None leaves that part of the retention as the store has it."""

    messages: int | None = None
    idle_days: float | None = None

    def check(self) -> None:
        messages, days = self
        if messages is not None and not (isinstance(messages, int) and messages > 0):
            raise TowhomError(
                f"Expected `remember` to be 1 or more, found {excerpt(messages)}. Leave it out "
                f"for {REMEMBERED:,}."
            )
        if days is not None and not (isinstance(days, int | float) and 0 < days <= _MOST_DAYS):
            raise TowhomError(
                f"Expected idle days above 0 and up to {_MOST_DAYS}, found {excerpt(days)}. "
                "Leave them out to keep the store's."
            )

    def applied_to(self, kept: Retention) -> Retention:
        messages = min(self.messages or kept.messages, ALL_MESSAGES)
        return Retention(messages, self.idle_days or kept.idle_days)


def presumed(largest_room: int, days_left: float = 0) -> Retention:
    """Return the default retention, or a longer one where the rooms show that they had one.

    Format 1 did not record its retention.
    """
    default = Retention()
    messages = ALL_MESSAGES if largest_room > default.messages else default.messages
    return Retention(messages, max(default.idle_days, days_left))


def counted(number: float, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,.10g} {noun}s"
