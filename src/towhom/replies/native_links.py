"""Features from the native replies around a line."""

import math

from towhom.replies.candidates import Candidates
from towhom.replies.lines import Line

NATIVE_FEATURES, HABIT_FEATURES = 6, 2
_OF_ROOM, _OF_MINE = 64, 8  # the lines from which a habit is judged


class NativeLinks:
    """How the platform links each candidate to the other candidates. An id of 0 is none."""

    def __init__(self, found: Candidates) -> None:
        self._answered: set[int] = set()
        self._answered_by_me: set[int] = set()
        self._my_id = self._my_parent = self._answered_above = 0
        self._read(found)

    def _read(self, found: Candidates) -> None:
        self._me = found.own.speaker
        for line in reversed(found.lines):  # so that my nearest line stays
            if line.answers:
                self._answered.add(line.answers)
                self._answered_above = line.answers if _is_just_above(line, found) else 0
            if line.speaker is self._me:
                self._my_id, self._my_parent = line.id, line.answers
                if line.answers:
                    self._answered_by_me.add(line.answers)

    def write(self, line: Line, row: "memoryview[float]", first: int) -> None:
        """Write a candidate's features into a row of zeros, from the place `first` on."""
        if self._answered and line.id in self._answered:
            row[first] = 1.0
            row[first + 1] = line.id in self._answered_by_me
            row[first + 2] = line.id == self._answered_above
            row[first + 3] = line.id == self._my_parent
        if line.answers:
            row[first + 4] = line.answers == self._my_id
            row[first + 5] = line.answers == self._my_parent and line.speaker is not self._me


def write_habits(found: Candidates, row: "memoryview[float]", first: int) -> None:
    """Describe how often the room, and the line's speaker, reply natively.

    Where people do, a line without a native reply seldom reaches far back.
    """
    earlier = found.window.lines[max(found.oldest, found.now - _OF_ROOM)]
    row[first] = math.log1p(found.own.natives_before - earlier.natives_before) / 2
    mine, count = found.mine[:_OF_MINE], 0.0
    for line in mine:
        count += line.answers != 0
    row[first + 1] = 2 * count / (len(mine) + 1)


def _is_just_above(line: Line, found: Candidates) -> bool:
    """Tell whether this is the first candidate, unless a thread has left places empty before it."""
    is_full = len(found.lines) == found.window.candidates
    return line is found.lines[0] and (is_full or line.position == found.now - 1)
