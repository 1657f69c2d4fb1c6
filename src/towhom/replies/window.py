"""The lines of one channel that are in reach, and who has said what in them."""

import math

from towhom.core.horizon import Horizon
from towhom.replies.lines import NEVER, Line, Speaker

_REPEATS = 6  # a word is followed back through this many of its earlier uses
_LONGEST_GAP = 1e6  # seconds
_UNKNOWN = float("nan")
_SLACK = 32  # old lines are dropped this many at a time


class Window:
    """A channel's lines. Those before `now` are the past, and the one at `now` is linked next.

    No feature rests on a line beyond the horizon, so a line gets the same features wherever a
    chat is cut. `spare` more lines are kept, so that the window can go back as far.
    """

    def __init__(self, horizon: Horizon, spare: int = 0) -> None:
        self.reach, self.ahead, self.candidates = horizon.reach, horizon.ahead, horizon.candidates
        self._kept = self.reach + spare
        self.restart([], 0)

    def restart(self, lines: list[Line], now: int) -> None:
        """Forget everything, and start again from these lines."""
        self.lines: list[Line] = []
        self.now, self.latest_bot, self.latest_native = 0, NEVER, NEVER
        self.uses: dict[int, tuple[int, ...]] = {}  # each stem's latest positions, newest first
        self._speakers: dict[str, Speaker] = {}
        for line in lines:
            self.add(line)
        for _ in range(now):
            self.advance()

    def add(self, line: Line) -> None:
        """Add a line after all the others."""
        line.position, line.shares_with, line.pause = len(self.lines), NEVER, _UNKNOWN
        line.natives_before = 0
        if self.lines:
            before = self.lines[-1]
            line.pause = self.log_seconds(line.time - before.time)
            line.natives_before = before.natives_before + (before.answers != 0)
        line.speaker = self._speaker(line.key)
        if keys := line.named:
            line.calls, line.also_calls = self._named(keys[0]), self._named(keys[1])
            line.hints, line.also_hints = self._named(keys[2]), self._named(keys[3])
            line.passes, line.also_passes = self._named(keys[4]), self._named(keys[5])
        self.lines.append(line)

    def advance(self) -> None:
        """Make the line at `now` part of the past."""
        now, uses = self.now, self.uses
        line = self.lines[now]
        speaker, newest = line.speaker, (now,)
        line.previous = speaker.before_latest = speaker.latest
        speaker.latest = now
        if line.calls is not None:
            speaker.latest_call = now
        if line.by_bot:
            self.latest_bot = speaker.latest_as_bot = now
        if line.answers:
            self.latest_native = now
        for stem in line.stems:
            earlier = uses.get(stem)
            uses[stem] = newest if earlier is None else newest + earlier[: _REPEATS - 1]
        self.now += 1

    def trim(self) -> None:
        """Drop the lines that are no longer needed."""
        if self.now > self._kept + _SLACK:
            self.restart(self.lines[self.now - self._kept :], self._kept)

    def seconds(self, gap: float) -> float:
        """Bound a gap between two times. NaN, for a missing time, stays NaN."""
        return 0.0 if gap < 0.0 else _LONGEST_GAP if gap > _LONGEST_GAP else gap

    def log_seconds(self, gap: float) -> float:
        """Scale a gap to 0 for none, 1 at 2.5 minutes and 2 at 6 hours."""
        return math.log1p(self.seconds(gap)) / 5.0

    def _named(self, key: str) -> Speaker | None:
        return self._speaker(key) if key else None

    def _speaker(self, key: str) -> Speaker:
        speaker = self._speakers.get(key)
        if speaker is None:
            speaker = self._speakers[key] = Speaker()
        return speaker
