"""Slots as a tag on each token, and back. Tag 0 is outside; slot n has 2n + 1 and 2n + 2."""

from collections.abc import Iterable, Sequence

import numpy as np

from towhom.runtime.graph import Array

OUTSIDE = 0
FORBIDDEN = -1e4
Run = tuple[int, int, int]
"""A slot's number, and where it starts and ends."""


def tags_of(places: Sequence[tuple[int, int]], spans: Iterable[Run]) -> list[int]:
    """A token belongs to the first span that covers any of its characters."""
    tags = [OUTSIDE] * len(places)
    for slot, start, end in spans:
        tag = 2 * slot + 1
        for token, (left, right) in enumerate(places):
            if left < end and start < right and tags[token] == OUTSIDE:
                tags[token], tag = tag, 2 * slot + 2
    return tags


def runs_of(tags: Sequence[int]) -> list[Run]:
    """In tokens. A tag that goes on from nothing starts a span."""
    runs: list[Run] = []
    for token, tag in enumerate(tags):
        slot, goes_on = divmod(tag - 1, 2)
        if goes_on and runs and runs[-1][::2] == (slot, token):
            runs[-1] = (slot, runs[-1][1], token + 1)
        elif tag != OUTSIDE:
            runs.append((slot, token, token + 1))
    return runs


def allowed_moves(count: int) -> Array:
    """(from, to): a tag that goes on may only follow its own slot."""
    tag = np.arange(count)
    slot, goes_on = np.divmod(tag - 1, 2)
    allowed: Array = (tag == OUTSIDE) | (goes_on == 0) | (slot[:, None] == slot)
    return allowed


def best_tags(scores: Array, moves: Array) -> list[int]:
    """Viterbi, over (tokens, tags) and (from, to). A turn begins and ends outside."""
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
