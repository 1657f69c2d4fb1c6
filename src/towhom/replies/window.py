"""A run of lines, each with a view of the lines before and after it."""

import numpy as np

from towhom.core.horizon import MAX_AHEAD, Horizon
from towhom.replies.lines import Lines
from towhom.replies.vocabulary import MAX_STEMS
from towhom.runtime.graph import Array

REPEATS = 6  # a word is followed back through this many of its earlier uses


class Window:
    """Views of `lines[start:stop]`, the N lines to be linked.

    In a view of the past, shaped (N, reach), column d holds the line d + 1 back. In a view of the
    future, shaped (N, MAX_AHEAD), it holds the line d + 1 ahead. Nothing further away can be seen,
    so a line gets the same features wherever a chat is cut.
    """

    def __init__(self, lines: Lines, start: int, stop: int, horizon: Horizon) -> None:
        self.lines, self.start, self.stop = lines, start, stop
        self.reach, self._ahead = horizon.reach, horizon.ahead
        self.distance = np.arange(1, self.reach + 1, dtype=np.float32)
        self.size = stop - start
        self.rows = np.arange(self.size)[:, None]
        # People are numbered from 1 within the window, so that they can index a table.
        columns = [lines["speaker"][:, None], lines["called"], lines["hinted"], lines["passing"]]
        hashes = np.concatenate(columns, axis=1)
        numbers, someone = np.zeros(hashes.shape, np.int32), hashes != 0
        people, found = np.unique(hashes[someone], return_inverse=True)
        numbers[someone] = found + 1
        self.people = len(people) + 1
        numbers = np.asfortranarray(numbers)  # it is read a column at a time
        self.speaker = numbers[:, 0]
        self.called, self.hinted, self.passing = numbers[:, 1:3], numbers[:, 3:5], numbers[:, 5:]

    def now(self, column: Array) -> Array:
        """Return (N, 1): the lines' own values."""
        return column[self.start : self.stop, None]

    def past(self, column: Array, fill: float = 0) -> Array:
        missing = max(0, self.reach - self.start)
        known = column[self.start - self.reach + missing : self.stop - 1]
        backwards = np.concatenate([known[::-1], np.full(missing, fill, column.dtype)])
        return self._slide(backwards, self.reach)[::-1]

    def from_now(self, column: Array, fill: float = 0) -> Array:
        """Return a view like `past`, in which column d holds the line d back."""
        known = column[max(0, self.start - self.reach + 1) : self.stop]
        padding = np.full(self.size + self.reach - 1 - len(known), fill, column.dtype)
        return self._slide(np.concatenate([known[::-1], padding]), self.reach)[::-1]

    def future(self, column: Array, fill: float = 0) -> Array:
        known = column[self.start + 1 : self.stop + MAX_AHEAD]
        padding = np.full(self.size + MAX_AHEAD - 1 - len(known), fill, column.dtype)
        view = self._slide(np.concatenate([known, padding]), MAX_AHEAD)
        if self._ahead == MAX_AHEAD:
            return view
        return np.where(np.arange(MAX_AHEAD) < self._ahead, view, np.array(fill, column.dtype))

    def tally(self, people: Array, where: Array, weights: Array | None = None) -> Array:
        """Count (N, people): how often each person is in the marked cells of a view."""
        marked = np.flatnonzero(where)
        rows = marked // where.shape[1]
        columns = marked - rows * where.shape[1]
        cells = rows * self.people + people[rows, columns]
        amounts = None if weights is None else weights[rows, columns]
        counts = np.bincount(cells, amounts, minlength=self.size * self.people)
        return counts.reshape(self.size, self.people)

    def neighbours(self, among: Array | None = None) -> tuple[Array, Array]:
        """Find how far back and ahead each line's speaker has their nearest line among these."""
        chosen = np.arange(len(self.lines)) if among is None else np.flatnonzero(among)
        order = chosen[np.argsort(self.speaker[chosen] * np.int64(len(self.lines)) + chosen)]
        same = self.speaker[order[1:]] == self.speaker[order[:-1]]
        earlier, later = order[:-1][same], order[1:][same]
        previous, following = np.full((2, len(self.lines)), 2 * self.reach, np.int32)
        previous[later] = following[earlier] = later - earlier
        return previous, following

    def shared_words(self) -> tuple[Array, Array, Array]:
        """Return three views of the past: the stems shared with each line, weighed three ways.

        By rarity in the training data; by rarity in the window, which serves any language; and by
        both. Sorting brings the uses of a stem together, so no pair of lines is ever compared.
        """
        first = max(0, self.start - self.reach)
        stems = self.lines["stems"][first : self.stop]
        filled = np.flatnonzero(stems := stems.ravel())
        # With its place in the low bits no key ties, and numbers sort far faster than indices do.
        keys = np.sort(stems[filled].astype(np.uint64) << 32 | filled.astype(np.uint64))
        stem, filled = keys >> 32, keys.astype(np.uint32).astype(np.intp)
        line = filled // MAX_STEMS
        rarity = self.lines["rarities"][first : self.stop].ravel()[filled]
        line += first - self.start

        uses = np.flatnonzero(line >= 0)
        repeats = np.zeros(len(line))
        found, cells = [], []
        for step in range(1, REPEATS + 1):
            uses = uses[uses >= step]
            uses = uses[
                (stem[uses - step] == stem[uses]) & (line[uses] - line[uses - step] <= self.reach)
            ]
            repeats[uses] = step
            found.append(uses)
            cells.append(line[uses] * self.reach + line[uses] - line[uses - step] - 1)
        use, cell = np.concatenate(found), np.concatenate(cells)
        by_model, by_window = rarity[use] ** 2, 1 / repeats[use]

        def add_up(weights: Array) -> Array:
            return np.bincount(cell, weights, self.size * self.reach).reshape(self.size, self.reach)

        return add_up(by_model), add_up(by_window), add_up(by_model * by_window)

    def _slide(self, values: Array, width: int) -> Array:
        return np.ndarray((self.size, width), values.dtype, values, strides=values.strides * 2)
