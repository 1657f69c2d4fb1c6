"""A bot talks with several people at once, which the reply network has not learned from people.

Someone who calls a person nearly always answers that person's latest line. Someone who calls a bot
afresh has a request of their own, and goes on from what the bot then tells them, whatever it has
told others since. So the lines of other people's exchanges with a bot are marked down as parents.
"""

from itertools import takewhile

import numpy as np

from towhom.replies.lines import Lines
from towhom.runtime.graph import Array

_OVER = 600  # seconds after which an exchange with a bot is over
_AT_ONCE = 12  # seconds within which a bot answers
_AFRESH, _GOING_ON = 10, 5  # taken off a candidate's score


def penalties(lines: Lines, start: int, parents: Array, reach: int) -> Array | None:
    """Return (N, K) penalties for `lines[start:]`, or None where no bot has spoken."""
    if not lines["bot"].any():
        return None
    chat, found = _Exchanges(lines, reach), np.zeros(parents.shape, np.float32)
    for row, candidates in enumerate(parents.tolist()):
        if marked := chat.penalties(start + row, candidates):
            found[row] = marked
    return found


class _Exchanges:
    """No answer rests on a line beyond the reach."""

    def __init__(self, lines: Lines, reach: int) -> None:
        self._reach = reach
        self._speakers, self._calls = lines["speaker"].tolist(), lines["called"][:, 0].tolist()
        self._by_bot, self._times = lines["bot"].tolist(), lines["time"].tolist()
        self._refers_back = lines["refers_back"]

    def penalties(self, own: int, candidates: list[int]) -> list[float]:
        first, me, call = max(0, own - self._reach), self._speakers[own], self._calls[own]
        if self._by_bot[own]:
            prompt = None if call else self._prompt(own, first)
            return [] if prompt is None else [_GOING_ON * (n != prompt) for n in candidates]
        by_bots = [n for n in range(own - 1, first - 1, -1) if self._by_bot[n]]
        bots = {self._speakers[n] for n in by_bots}
        if not bots or (call and (call not in bots or self._refers_back[own])):
            return []
        recent = (n for n in by_bots if not self._times[own] - self._times[n] > _OVER)
        answer = next((n for n in recent if self._partner(n, first, bots) == me), None)
        if answer is None and not call:
            return []
        if answer is not None and not call and me in self._speakers[answer:own]:
            return []  # they have gone on already, perhaps to someone else
        penalty = _AFRESH if answer is None else _GOING_ON
        partners = (self._partner(n, first, bots) if n < own else 0 for n in candidates)
        return [penalty * (partner not in (0, me)) for partner in partners]

    def _partner(self, line: int, first: int, bots: set[int]) -> int:
        """Return the person whose exchange with a bot the line is part of, or 0."""
        if self._by_bot[line]:
            prompt = None if self._calls[line] else self._prompt(line, first)
            return int(self._calls[line] if prompt is None else self._speakers[prompt])
        after = line + 1
        answered = self._by_bot[after] and self._partner(after, first, bots) == self._speakers[line]
        return int(self._speakers[line]) if answered or self._calls[line] in bots else 0

    def _prompt(self, line: int, first: int) -> int | None:
        """Find what a bot's nameless line answers: a call to it, or else the line before."""
        before = range(line - 1, max(first, line - 3) - 1, -1)
        recent = list(takewhile(lambda n: not self._by_bot[n], before))
        calls = [n for n in recent if self._calls[n] == self._speakers[line]]
        for prompt in calls[:1] or [n for n in recent[:1] if not self._calls[n]]:
            gap = self._times[line] - self._times[prompt]
            if not (gap <= 0 or gap > _AT_ONCE):
                return prompt
        return None
