"""The features of the newest line alone, with nothing after it: what a live room asks for.

`features.describe` defines them, and a property test holds this to it. Its arrays cost
milliseconds however few lines they hold, where a walk over the past takes a tenth of that.
"""

import struct
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from math import exp, expm1, log1p, sqrt

import numpy as np

from towhom.core.horizon import MAX_REACH
from towhom.replies.features import CANDIDATES, NEAR, Features, log_seconds
from towhom.replies.lines import Lines
from towhom.replies.window import REPEATS
from towhom.runtime.graph import Array

_LOG = [log1p(count) / 2 for count in range(MAX_REACH + 1)]
_FADE = [exp(-distance / 24) for distance in range(MAX_REACH + 1)]
_UNSHARED = (0.0, 0.0, 0.0)
_PAIR_FEATURES = 55
_pack_order, _pack_timing, _pack_named, _pack_calls, _pack_partners = (
    struct.Struct(f"{count}f").pack for count in (15, 7, 4, 7, 10)
)
_pack_words = struct.Struct("6f24x").pack  # then zeros for the sequel, which is yet to come


def describe_newest(lines: Lines, reach: int) -> Features:
    """Describe the last line as `describe` does, with any missing candidates at the end."""
    past = _Past(lines[: -reach - 2 : -1])
    chosen = past.choose()
    missing = [0] * (CANDIDATES - len(chosen))
    distances = np.array([chosen + missing])
    people = [past.lines_of[past.speakers[d]][0] for d in chosen]
    pairs = b"".join(past.pairs(chosen)) + bytes(4 * _PAIR_FEATURES * len(missing))
    return Features(
        len(lines) - 1 - distances,
        distances > 0,
        np.array([people + missing], np.int32),
        np.frombuffer(pairs, np.float32).reshape(1, CANDIDATES, -1),
        np.array([past.context()], np.float32),
    )


class _Past:
    """Lists are indexed by distance, so that the newest line is 0."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.speakers: list[int] = lines["speaker"].tolist()
        self.calls, self.second_calls = lines["called"].T.tolist()
        self.hinted, self.passing = lines["hinted"][0].tolist(), lines["passing"][0].tolist()
        self.me = me = self.speakers[0]
        self.lines_of = lines_of = defaultdict[int, list[int]](list)
        for distance, speaker in enumerate(self.speakers[1:], 1):
            lines_of[speaker].append(distance)
        self.mine = lines_of.get(me, [])
        self.calling = [d for d, call in enumerate(self.calls) if call and d]
        self.calls_me = [d for d in self.calling if me in (self.calls[d], self.second_calls[d])]
        self.my_calls = [d for d in self.mine if self.calls[d]]
        self.shared = self._shared_words()

        time = lines["time"]
        gaps, pauses = log_seconds(np.array([time[0] - time[1:], time[:-1] - time[1:]]))
        self.gaps: list[float] = [0.0, *gaps.tolist()]
        self.pauses: list[float] = [*np.fmax(pauses, 0).tolist(), 0.0]  # before each line
        self.timed = sum(pause == pause for pause in pauses[:NEAR].tolist())
        self.pace = sum(self.pauses[:NEAR]) / max(self.timed, 1)

    def _shared_words(self) -> dict[int, tuple[float, float, float]]:
        stems = self.lines["stems"]
        own = [stem for stem in stems[0].tolist() if stem]
        cells = stems[1:].ravel()
        uses = defaultdict[int, list[int]](list)
        for cell in (stems[0, : len(own), None] == cells).ravel().nonzero()[0].tolist():
            uses[cell // len(cells)].append(1 + cell % len(cells) // stems.shape[1])
        shared: dict[int, tuple[float, float, float]] = {}
        rarities = self.lines["rarities"][0].tolist()
        for word, distances in uses.items():
            weight, share = rarities[word] ** 2, 1 / min(len(distances), REPEATS)
            for d in distances[:REPEATS]:
                by_model, by_window, by_both = shared.get(d, _UNSHARED)
                shared[d] = by_model + weight, by_window + share, by_both + weight * share
        return shared

    def choose(self) -> list[int]:
        pull = [1] * len(self.speakers)
        for person in (self.me, self.calls[0], self.second_calls[0], self.hinted[0]):
            for d in self.lines_of.get(person, ()):
                pull[d] = 7
        for d in self.calls_me:
            pull[d] = 7
        for distances in self.lines_of.values():
            pull[distances[0]] += 1
        for d, (_, _, by_both) in self.shared.items():
            pull[d] += 2 * (by_both > 0.3)
        allowed: list[int] | range = range(1, len(pull))
        if (topics := self.lines["topic"]).any():
            inside = (topics == topics[0]) | (self.lines["id"] == topics[0])
            allowed = (inside[1:].nonzero()[0] + 1).tolist()
        ranks = sorted([(64 * d // pull[d], d) for d in allowed])
        return sorted([d for _, d in ranks[:CANDIDATES]])

    def pairs(self, chosen: list[int]) -> Iterator[bytes]:
        """Yield each candidate's features, in the order of `features.describe`'s groups."""
        me, speakers, calls, mine = self.me, [*self.speakers, 0], self.calls, self.mine
        gaps, pauses, pace, shared = self.gaps, self.pauses, self.pace, self.shared
        my_target = calls[0] or self.hinted[0]
        my_partner = calls[self.my_calls[0]] if self.my_calls else 0
        firsts = [found[0] for found in self.lines_of.values()]
        longest = list(accumulate(pauses[: chosen[-1] if chosen else 0], max))
        people, calls_me = self._people({speakers[d] for d in chosen}), set(self.calls_me)
        texts, hinted = self.lines["text"], self.lines["hinted"][:, 0].tolist()
        same_text, passing = (texts == texts[0]).tolist(), self.lines["passing"][:, 0].tolist()
        rarities = self.lines["rarities"]
        weight = _weight(rarities[0]) if shared else 0
        for d in chosen:
            them, their_call, gap, silence = speakers[d], calls[d], gaps[d], longest[d - 1]
            theirs, named, partners, in_common = people[them]
            newer, mine_since = theirs.index(d), bisect_left(mine, d)
            absence = theirs[newer + 1] - d if newer + 1 < len(theirs) else 0
            before, after, they_call = speakers[d + 1], speakers[d - 1], d in calls_me
            yield _pack_order(
                _LOG[d], 1 / d, them == me, newer == 0, newer == 1,
                mine_since == 0, mine_since == 1, _LOG[mine_since], _LOG[bisect_right(firsts, d)],
                absence == 0, _LOG[absence],
                before == them, before == me, after == them, after == me,
            )  # fmt: skip
            if gap == gap:
                quick = exp(-expm1(gap * 5) / 60)
                yield _pack_timing(0.0, gap, gap - pace, quick, silence, gap - silence, pauses[d])
            else:
                yield _pack_timing(1.0, 0.0, 0.0, 0.0, silence, 0.0, pauses[d])
            yield named
            yield _pack_calls(
                they_call, hinted[d] == me, passing[d] == me, their_call != 0 and not they_call,
                my_target != 0 and my_target == their_call,
                my_partner == them, my_partner != 0 and my_partner == their_call,
            )  # fmt: skip
            yield partners
            if d in shared:
                by_model, by_window, by_both = shared[d]
                logs = log1p(by_model) * 1.5, log1p(by_window) * 1.5, log1p(by_both) * 1.5
                alike = by_model / (weight * _weight(rarities[d])) * 2
                yield _pack_words(*logs, alike, in_common, same_text[d])
            else:
                yield _pack_words(0.0, 0.0, 0.0, 0.0, in_common, same_text[d])

    def _people(self, people: set[int]) -> dict[int, tuple[list[int], bytes, bytes, float]]:
        """Compute the features that all the lines of one speaker share."""
        me, speakers, calls = self.me, self.speakers, self.calls
        my_calls, near = (calls[0], self.second_calls[0]), speakers[1 : NEAR + 1]
        my_last_call = calls[self.mine[0]] if self.mine else 0
        their_partners = {speakers[d]: calls[d] for d in reversed(self.calling)}
        i_called = [calls[d] for d in self.my_calls]
        called_me = [speakers[d] for d in self.calls_me]
        wanted, i_followed, they_followed, in_common = self._tallies()
        found = {}
        for them in people:
            i_call, partner = them in my_calls, their_partners.get(them, 0)
            named = _pack_named(
                i_call, them in self.hinted, them in self.passing, calls[0] != 0 and not i_call
            )
            partners = _pack_partners(
                my_last_call == them, called_me[:1] == [them],
                partner == me, partner not in (0, me),
                _LOG[i_called.count(them)], _LOG[called_me.count(them)], log1p(wanted[them]) / 2,
                _LOG[near.count(them)], log1p(i_followed[them]), log1p(they_followed[them]),
            )  # fmt: skip
            found[them] = self.lines_of[them], named, partners, log1p(in_common[them]) * 1.5
        return found

    def _tallies(self) -> tuple[dict[int, float], ...]:
        """Count by person: others' calls, my lines after and before theirs, and our words."""
        wanted, i_followed, they_followed, in_common = tallies = tuple(
            defaultdict[int, float](float) for _ in range(4)
        )
        speakers = [*self.speakers, 0]
        for d in self.calling[: bisect_right(self.calling, 2 * NEAR)]:
            wanted[self.calls[d]] += _FADE[d] * (speakers[d] != self.me)
        for d in self.mine:
            i_followed[speakers[d + 1]] += _FADE[d]
            they_followed[speakers[d - 1]] += _FADE[d - 1] * (d > 1)
        for d, (_, _, by_both) in self.shared.items():
            in_common[speakers[d]] += by_both
        return tallies

    def context(self) -> list[float]:
        near, away = self.speakers[1 : NEAR + 1], self.gaps[self.mine[0]] if self.mine else 0
        return [
            self.timed > 0,
            self.pace,
            self.pauses[0],
            away if away == away else 0,
            _nearness(self.mine),
            not self.mine,
            _LOG[len(self.mine)],
            _nearness(self.calls_me),
            _nearness(self.my_calls),
            self.calls[0] != 0 and self.calls[0] not in self.lines_of,
            len(near) / NEAR,
            _LOG[len(set(near))],
            bisect_right(self.calling, 2 * NEAR) / NEAR,
            *(0, 0, 0, 0),
        ]


def _nearness(distances: list[int]) -> float:
    return float(distances[0] ** -0.5) if distances else 0


def _weight(rarities: Array) -> float:
    return sqrt(float(rarities.dot(rarities)) + 0.5)
