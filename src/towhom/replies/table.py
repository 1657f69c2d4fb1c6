"""The features of several lines, from any channels, as the arrays that the link graph reads."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from towhom.core.horizon import Horizon
from towhom.replies.candidates import Candidates
from towhom.replies.features import CONTEXT_FEATURES, PAIR_FEATURES, Describer
from towhom.replies.groups import Group
from towhom.replies.lines import Line
from towhom.replies.native_links import HABIT_FEATURES, NATIVE_FEATURES, NativeLinks, write_habits
from towhom.replies.window import Window
from towhom.runtime.graph import Array


class Features(NamedTuple):
    """N lines, with K places for candidates each. The nearest candidate comes first."""

    own: Array
    """(N,): each line's index in a list of lines."""
    parents: Array
    """(N, K): each candidate's index in that list, or the line's own for an empty place."""
    allowed: Array
    """(N, K): false for an empty place."""
    speakers: Array
    """(N, K): equal for candidates of one speaker."""
    pairs: Array
    """(N, K, pair features)"""
    context: Array
    """(N, context features)"""


class Table:
    """Room for the features of `size` lines, with `places` for the candidates of each."""

    def __init__(self, size: int, places: int, groups: Sequence[Group]) -> None:
        self.count, self.places = 0, places
        self.lines: list[Line] = []
        """The lines and their candidates, each once. The features' indices point into this."""
        self._has_native_links = "native_links" in groups
        self._width = PAIR_FEATURES + NATIVE_FEATURES * self._has_native_links
        self._has_habits = "native_habits" in groups
        self._context_width = CONTEXT_FEATURES + HABIT_FEATURES * self._has_habits
        self._arrays = Features(
            np.zeros(size, np.int64),
            np.zeros((size, places), np.int64),
            np.zeros((size, places), np.bool_),
            np.zeros((size, places), np.int32),
            np.zeros((size, places, self._width), np.float32),
            np.zeros((size, self._context_width), np.float32),
        )
        own, parents, allowed, speakers, pairs, context = self._arrays
        self._own: Any = own.data
        self._parents: Any = parents.ravel().data
        self._allowed: Any = allowed.ravel().view(np.uint8).data
        self._speakers: Any = speakers.ravel().data
        self._pairs: Any = pairs.ravel().data
        self._context: Any = context.ravel().data

    def add(self, found: Candidates) -> None:
        """Add a row for a line, before its window moves on."""
        row, places, width, basic = self.count, self.places, self._width, PAIR_FEATURES
        describer = Describer(found)
        is_native = found.window.latest_native >= found.oldest
        native = NativeLinks(found) if is_native and self._has_native_links else None
        cell = row * places
        own = self._own[row] = self._number(found.own)
        for line in found.lines:
            self._parents[cell], self._allowed[cell] = self._number(line), 1
            self._speakers[cell] = 1 + line.speaker.latest
            pair = self._pairs[cell * width : (cell + 1) * width]
            describer.write_pair(line, pair)
            if native is not None:
                native.write(line, pair, basic)
            cell += 1
        for empty in range(cell, (row + 1) * places):
            self._parents[empty], self._allowed[empty], self._speakers[empty] = own, 0, 0
        context = self._context[row * self._context_width : (row + 1) * self._context_width]
        describer.write_context(context)
        if is_native and self._has_habits:
            write_habits(found, context, CONTEXT_FEATURES)
        self.count += 1

    def clear(self) -> None:
        """Start again, in the same arrays."""
        self.count, self.lines = 0, []
        self._arrays.pairs.fill(0)
        self._arrays.context.fill(0)

    def features(self) -> Features:
        return Features._make([array[: self.count] for array in self._arrays])

    def two_rows_at_least(self) -> Features:
        """Return the features, with a spare row after a lone one.

        ONNX Runtime sums a lone row in another order, which can change a probability's last digit.
        """
        if self.count != 1:
            return self.features()
        self._arrays.own[1] = self._arrays.parents[1] = 0
        return Features._make([array[:2] for array in self._arrays])

    def vectors(self) -> bytes:
        """Return the vectors of `lines`, packed."""
        return b"".join([line.vector for line in self.lines])

    def _number(self, line: Line) -> int:
        if line.number >= len(self.lines) or self.lines[line.number] is not line:
            line.number = len(self.lines)
            self.lines.append(line)
        return line.number


def describe(
    lines: list[Line], positions: Iterable[int], horizon: Horizon, groups: Sequence[Group]
) -> Features:
    """Return the features of one channel's lines at these rising positions, which they index."""
    wanted, window = list(positions), Window(horizon)
    table = Table(len(wanted), horizon.candidates, groups)
    window.restart(lines, 0)
    for position in wanted:
        while window.now < position:
            window.advance()
        table.add(Candidates(window))
    features = table.features()
    placed = np.array([line.position for line in table.lines], np.int64)
    return features._replace(own=placed[features.own], parents=placed[features.parents])
