"""What the network is told about each line and its candidate parents.

N lines, K candidates each. "I" and "me" are the speaker of the line to be linked, and "they" the
speaker of a candidate. Stored models read these as the group `basic`, so they must not change.
"""

from typing import NamedTuple

import numpy as np

from towhom.core.horizon import MAX_AHEAD, Horizon
from towhom.replies.lines import Lines
from towhom.replies.window import Window
from towhom.runtime.graph import Array

CANDIDATES = 20
CALLS_SOMEONE_SILENT = 9
"""The place of that feature in the context."""
NEAR = 20  # the lines from which the room's pace and habits are judged
_NEVER = np.float32(1e6)


class Features(NamedTuple):
    parents: Array
    """(N, K): each candidate's index in the lines, or the line's own where there is none."""
    allowed: Array
    """(N, K): false where there are fewer than K candidates."""
    speakers: Array
    """(N, K): equal for candidates of one speaker."""
    pairs: Array
    """(N, K, pair features)"""
    context: Array
    """(N, context features)"""


def describe(lines: Lines, start: int, stop: int, horizon: Horizon) -> Features:
    """Return the features of `lines[start:stop]`."""
    candidates = _Candidates(Window(lines, start, stop, horizon))
    groups = [_order, _timing, _names, _partners, _words, _sequel]
    pairs = [feature for group in groups for feature in group(candidates)]
    table = np.empty((len(pairs), *candidates.parents.shape), np.float32)
    for plane, feature in zip(table, pairs, strict=True):
        plane[...] = feature
    if not candidates.allowed.all():
        table *= candidates.allowed
    context = np.concatenate(_context(candidates), axis=1, dtype=np.float32)
    return Features(
        candidates.parents, candidates.allowed, candidates.them, table.transpose(1, 2, 0), context
    )


class _Candidates:
    """The relations that several features need, and the candidates chosen by them."""

    def __init__(self, window: Window) -> None:
        self.window = w = window
        self.me = w.now(w.speaker)
        self.speakers = w.past(w.speaker)  # (N, reach), as are the next five
        self.mine = self.speakers == self.me
        self.calls = w.past(w.called[:, 0])
        self.calls_me = (self.calls == self.me) | (w.past(w.called[:, 1]) == self.me)
        self.to_previous, self.to_next = w.neighbours()
        self.latest = w.past(self.to_next) >= w.distance  # its speaker has said nothing since
        self.shared = w.shared_words()

        self.next_speakers = w.future(w.speaker)  # (N, MAX_AHEAD)
        self.next_calls = w.future(w.called[:, 0])

        time = w.lines["time"]
        self.pause = log_seconds(np.diff(time, prepend=np.nan))  # before each line
        self.pauses = w.from_now(self.pause, np.nan)
        near = self.pauses[:, :NEAR]
        self.timed = (~np.isnan(near)).sum(axis=1, keepdims=True)
        self.pace = np.nansum(near, axis=1, keepdims=True) / np.maximum(self.timed, 1)

        self.back, self.allowed = self._choose()  # (N, K), as are the next three
        self._cells = w.rows * w.reach + self.back
        self.parents = w.rows + w.start - (self.back + 1) * self.allowed
        self.them = w.speaker[self.parents] * self.allowed
        self._people = w.rows * w.people + self.them

    def _choose(self) -> tuple[Array, Array]:
        """Choose the nearest K lines. One that has to do with me counts as nearer than it is."""
        w = self.window
        involved = self.mine | self.calls_me
        for named in (w.called[:, 0], w.called[:, 1], w.hinted[:, 0]):
            involved |= self.speakers == w.now(named)
        alike = self.shared[2] > 0.3
        pull = involved.view(np.uint8) * 6 + alike.view(np.uint8) * 2 + self.latest + 1
        allowed = self.speakers > 0
        if (topic := w.lines["topic"]).any():
            allowed &= (w.past(topic) == w.now(topic)) | (w.past(w.lines["id"]) == w.now(topic))
        rank = w.distance * 64 / pull
        rank[~allowed] = _NEVER
        order: Array = rank.astype(np.int32) * w.reach + np.arange(
            w.reach, dtype=np.int32
        )  # no ties
        back = np.sort(np.sort(order, axis=1)[:, :CANDIDATES] % w.reach, axis=1)
        return back, allowed.ravel().take(w.rows * w.reach + back)

    def pick(self, view: Array) -> Array:
        """Pick the candidates' cells from a view of the past."""
        return view.ravel().take(self._cells)

    def theirs(self, tally: Array) -> Array:
        """Pick the cells of the candidates' speakers from a tally."""
        return tally.ravel().take(self._people)

    def first(self, view: Array, where: Array) -> Array:
        """Return (N, 1): the value in the nearest marked cell, or 0."""
        column = where.argmax(axis=1)[:, None]
        return view[self.window.rows, column] * where[self.window.rows, column]

    def nearness(self, where: Array) -> Array:
        """Return (N, 1): 1 if the first cell is marked, less for later ones, and 0 for none."""
        return self.first(
            np.broadcast_to(self.window.distance[: where.shape[1]] ** -0.5, where.shape), where
        )


def _log(counts: Array) -> Array:
    return np.log1p(counts.astype(np.float32)) / 2


def log_seconds(gaps: Array) -> Array:
    """Scale gaps to 0 for none, 1 at 2.5 minutes and 2 at 6 hours. NaN stays NaN."""
    return np.log1p(np.minimum(np.maximum(gaps, 0), _NEVER).astype(np.float32)) / 5


def _known(values: Array) -> Array:
    unknown = np.isnan(values)
    return np.where(unknown, np.float32(0), values) if unknown.any() else values


def _among(people: Array, person: Array) -> Array:
    return (people[..., 0] == person) | (people[..., 1] == person)


def _order(s: _Candidates) -> list[Array]:
    w = s.window
    distance = (s.back + 1).astype(np.float32)
    mine_since = s.pick(np.cumsum(s.mine, axis=1, dtype=np.int16)) - (s.them == s.me)
    to_next, to_previous = s.to_next[s.parents], s.to_previous[s.parents]
    latest = to_next >= distance
    after_next = s.to_next[np.minimum(s.parents + to_next, len(w.lines) - 1)]
    absence = np.where(distance + to_previous <= w.reach, to_previous, 0)
    before = np.where((s.back < w.reach - 1) & (s.parents > 0), w.speaker[s.parents - 1], 0)
    after = w.speaker[np.minimum(s.parents + 1, len(w.lines) - 1)]
    return [
        _log(distance),
        1 / distance,
        s.them == s.me,
        latest,
        ~latest & (to_next + after_next >= distance),  # their last line but one
        mine_since == 0,
        mine_since == 1,
        _log(mine_since),
        _log(s.pick(np.cumsum(s.latest, axis=1, dtype=np.int16))),  # people heard since
        absence == 0,  # their first line
        _log(absence),
        before == s.them,
        before == s.me,
        after == s.them,
        after == s.me,
    ]


def _timing(s: _Candidates) -> list[Array]:
    w = s.window
    time = w.lines["time"]
    gap = log_seconds(w.now(time) - time[s.parents])
    longest = s.pick(np.maximum.accumulate(w.from_now(_known(s.pause)), axis=1))
    own_pause = np.where(s.back < w.reach - 1, s.pause[s.parents], np.float32(0))
    return [
        np.isnan(gap),
        _known(gap),
        _known(gap - s.pace),
        _known(np.exp(-np.expm1(gap * 5) / 60)),
        longest,  # the longest silence between the two
        _known(gap - longest),
        _known(own_pause),
    ]


def _names(s: _Candidates) -> list[Array]:
    w = s.window
    my_call, their_call = w.now(w.called[:, 0]), w.called[:, 0][s.parents]
    i_call, they_call = _among(w.now(w.called), s.them), s.pick(s.calls_me)
    my_target = np.where(my_call > 0, my_call, w.now(w.hinted[:, 0]))
    return [
        i_call,
        _among(w.now(w.hinted), s.them),
        _among(w.now(w.passing), s.them),
        (my_call > 0) & ~i_call,
        they_call,
        w.hinted[:, 0][s.parents] == s.me,
        w.passing[:, 0][s.parents] == s.me,
        (their_call > 0) & ~they_call,
        (my_target > 0) & (my_target == their_call),
    ]


def _partners(s: _Candidates) -> list[Array]:
    """Describe who has been talking with whom."""
    w = s.window
    calling = s.calls > 0
    my_calls = s.mine & calling
    my_partner = s.first(s.calls, my_calls)
    their_call = w.called[:, 0][s.parents]
    they_spoke = s.theirs(w.tally(s.speakers, s.speakers[:, :NEAR] > 0))
    # The call that each speaker made last: no later line of theirs calls anyone.
    _, to_next_call = w.neighbours(among=w.called[:, 0] > 0)
    last_call = calling & (w.past(to_next_call) >= w.distance)
    their_partner = s.theirs(w.tally(s.speakers, last_call, s.calls))
    fade = np.broadcast_to(np.exp(-w.distance / 24), s.mine.shape)
    i_followed = s.theirs(w.tally(s.speakers[:, 1:], s.mine[:, :-1], fade))
    they_followed = s.theirs(w.tally(s.speakers[:, :-1], s.mine[:, 1:], fade))
    return [
        my_partner == s.them,
        (my_partner > 0) & (my_partner == their_call),
        s.first(s.calls, s.mine) == s.them,  # my previous line called them
        s.first(s.speakers, s.calls_me) == s.them,
        their_partner == s.me,
        (their_partner > 0) & (their_partner != s.me),
        _log(s.theirs(w.tally(s.calls, my_calls))),
        _log(s.theirs(w.tally(s.speakers, s.calls_me))),
        _log(
            s.theirs(w.tally(s.calls, (calling & ~s.mine)[:, : 2 * NEAR], fade))
        ),  # others are calling them
        _log(they_spoke),
        _log(i_followed) * 2,
        _log(they_followed) * 2,
    ]


def _words(s: _Candidates) -> list[Array]:
    w = s.window
    by_model, by_window, by_both = map(s.pick, s.shared)
    weight = np.sqrt((w.lines["rarities"] ** 2).sum(axis=1) + 0.5)
    return [
        _log(by_model) * 3,
        _log(by_window) * 3,
        _log(by_both) * 3,
        by_model / (w.now(weight) * weight[s.parents]) * 2,
        _log(s.theirs(w.tally(s.speakers, s.shared[2] > 0, s.shared[2]))) * 3,
        w.lines["text"][s.parents] == w.now(w.lines["text"]),
    ]


def _sequel(s: _Candidates) -> list[Array]:
    """Describe what the next few lines give away."""
    w = s.window
    fade = np.broadcast_to(1 / w.distance[:MAX_AHEAD], s.next_speakers.shape)
    mine = s.next_speakers == s.me
    calling = s.next_calls > 0
    return [
        s.next_speakers[:, :1] == s.them,
        s.first(s.next_speakers, ~mine) == s.them,
        _log(s.theirs(w.tally(s.next_speakers, s.next_speakers > 0, fade))) * 2,
        s.theirs(w.tally(s.next_speakers, s.next_calls == s.me)) > 0,
        s.theirs(w.tally(s.next_speakers, calling & (s.next_calls != s.me))) > 0,
        s.first(s.next_calls, mine & calling) == s.them,
    ]


def _context(s: _Candidates) -> list[Array]:
    w = s.window
    time = w.lines["time"]
    away = log_seconds(w.now(time) - s.first(w.past(time), s.mine)) * s.mine.any(axis=1)[:, None]
    heard = s.speakers[:, :NEAR] > 0
    next_pause = w.future(s.pause, np.nan)[:, :1]
    my_call = w.now(w.called[:, 0])
    return [
        s.timed > 0,
        s.pace,
        _known(s.pauses[:, :1]),
        _known(away),
        s.nearness(s.mine),
        ~s.mine.any(axis=1, keepdims=True),
        _log(s.mine.sum(axis=1, keepdims=True)),
        s.nearness(s.calls_me),
        s.nearness(s.mine & (s.calls > 0)),
        (my_call > 0) & ~(s.speakers == my_call).any(axis=1, keepdims=True),  # calls someone silent
        heard.mean(axis=1, keepdims=True),
        _log((s.latest[:, :NEAR] & heard).sum(axis=1, keepdims=True)),  # people in the room
        (s.calls[:, : 2 * NEAR] > 0).mean(axis=1, keepdims=True) * 2,
        (s.next_speakers > 0).mean(axis=1, keepdims=True),
        _known(next_pause),
        s.nearness(s.next_speakers == s.me),
        s.nearness(s.next_calls == s.me),
    ]
