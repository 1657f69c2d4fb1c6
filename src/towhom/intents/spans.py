"""Slots as a tag on each token, and back. Tag 0 is outside; slot n has 2n + 1 and 2n + 2."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np

from towhom.runtime.graph import Array

OUTSIDE = 0
FORBIDDEN = -1e4
NumberedSpan = tuple[int, int, int]
"""A slot's number, and where it starts and ends."""


class Placed(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


def overlaps(one: Placed, *others: Placed) -> bool:
    return any(one.start < other.end and other.start < one.end for other in others)


def tags_of(places: Sequence[tuple[int, int]], spans: Iterable[NumberedSpan]) -> list[int]:
    """Tag each token with the first span that covers any of its characters."""
    tags = [OUTSIDE] * len(places)
    for slot, start, end in spans:
        tag = 2 * slot + 1
        for token, (left, right) in enumerate(places):
            if left < end and start < right and tags[token] == OUTSIDE:
                tags[token], tag = tag, 2 * slot + 2
    return tags


def spans_of(tags: Sequence[int]) -> list[NumberedSpan]:
    """Turn tags into spans of tokens. An inside tag with no start before it starts a span."""
    spans: list[NumberedSpan] = []
    for token, tag in enumerate(tags):
        slot, inside = divmod(tag - 1, 2)
        if inside and spans and spans[-1][::2] == (slot, token):
            spans[-1] = (slot, spans[-1][1], token + 1)
        elif tag != OUTSIDE:
            spans.append((slot, token, token + 1))
    return spans


def allowed_moves(count: int) -> Array:
    """Mark the allowed (from, to) pairs of tags: an inside tag may only follow its own slot."""
    tag = np.arange(count)
    slot, inside = np.divmod(tag - 1, 2)
    allowed: Array = (tag == OUTSIDE) | (inside == 0) | (slot[:, None] == slot)
    return allowed


def best_tags(scores: Array, moves: Array) -> list[int]:
    """Run Viterbi over (tokens, tags) and (from, to). A turn begins and ends outside any slot."""
    if len(moves) > 1 and (plain := _if_plainly_best(scores, moves)) is not None:
        return plain
    tags, arriving = np.arange(len(moves)), np.ascontiguousarray(moves.T)
    best, trail = moves[OUTSIDE] + scores[0], []
    for row in scores[1:]:
        options = arriving + best
        trail.append(options.argmax(axis=1))
        best = options[tags, trail[-1]] + row
    path = [int((best + arriving[OUTSIDE]).argmax())]
    for came_from in reversed(trail):
        path.append(int(came_from[path[-1]]))
    return path[::-1]


def _if_plainly_best(scores: Array, moves: Array) -> list[int] | None:
    """Return each token's best tag, if its lead is more than better moves could make up."""
    path = [OUTSIDE, *scores.argmax(axis=1).tolist(), OUTSIDE]
    to_gain, rivals = moves.max() - moves[path[:-1], path[1:]], np.partition(scores, -2)[:, -2:]
    leads = rivals[:, 1] - rivals[:, 0]
    return path[1:-1] if (leads > to_gain[:-1] + to_gain[1:]).all() else None
