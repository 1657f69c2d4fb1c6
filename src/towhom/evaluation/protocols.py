"""The three ways to score addressees on sessions. Their figures cannot be compared.

1. Every message, with all the session's other speakers as candidates, later ones included.
2. Every message that is for an earlier speaker, with only those as candidates.
3. The last message alone, with the addressees of the earlier messages known.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from towhom.addressees.numbering import NOBODY, candidates
from towhom.datasets.chats.sessions import Sessions
from towhom.runtime.graph import Array

Predictor = Callable[[Sessions], Array]
"""Scores (sessions, messages, users). Its input's only labels are the known addressees."""


@dataclass
class Outcomes:
    """Two (sessions, messages) arrays."""

    scored: Array
    ranks: Array
    """The place of the right addressee among the candidates, from 0."""

    def precision_at(self, n: int) -> float:
        return 100 * float((self.ranks[self.scored] < n).mean())

    def session_accuracy(self) -> float:
        return 100 * float(((self.ranks == 0) | ~self.scored).all(axis=1).mean())

    def by_position(self) -> dict[int, tuple[float, int]]:
        """Map each position in a session, from 1, to its accuracy and its number of cases."""
        counts, right = self.scored.sum(axis=0), (self.scored & (self.ranks == 0)).sum(axis=0)
        return {t + 1: (100 * float(right[t] / n), int(n)) for t, n in enumerate(counts) if n}


def judge(sessions: Sessions, predict: Predictor, protocol: int) -> Outcomes:
    """Rank the right addressees, hidden from the predictor. Ties go to whoever spoke first."""
    speakers, labels = sessions.speakers, sessions.labels
    length = speakers.shape[1]
    allowed, user = candidates(speakers, length), np.arange(length)
    known, scored = unlabelled(sessions).labels, labels != NOBODY
    if protocol == 2:
        spoken = np.maximum.accumulate(speakers, axis=1)
        allowed &= user <= spoken[:, :, None]
        scored &= labels <= spoken
    elif protocol == 3:
        known[:, :-1], scored[:, :-1] = labels[:, :-1], False
    scores = predict(replace(sessions, labels=known))
    right = np.take_along_axis(scores, labels[:, :, None], axis=2)
    tied = np.isclose(scores, right, rtol=1e-5, atol=0)  # Equal scores may differ by rounding.
    ahead = np.where(tied, user < labels[:, :, None], scores > right)
    return Outcomes(scored, (ahead & allowed).sum(axis=2))


def unlabelled(sessions: Sessions) -> Sessions:
    return replace(sessions, labels=np.full_like(sessions.labels, NOBODY))


def preceding(sessions: Sessions) -> Array:
    """Rank the earlier speakers, the nearest first, and then the later ones."""
    return _nearness(sessions.speakers)


def subsequent(sessions: Sessions) -> Array:
    """Rank the later speakers, the nearest first, and then the earlier ones."""
    return _nearness(sessions.speakers[:, ::-1])[:, ::-1]


def _nearness(speakers: Array) -> Array:
    message = np.arange(speakers.shape[1])
    spoke_at = np.where(speakers[:, :, None] == message, message[:, None], -np.inf)
    latest = np.maximum.accumulate(spoke_at, axis=1)
    first = np.where(spoke_at >= 0, spoke_at, len(message)).min(axis=1, keepdims=True)
    return np.where(latest >= 0, latest, -first)


SESSION_RULES: dict[str, Predictor] = {"preceding": preceding, "subsequent": subsequent}
