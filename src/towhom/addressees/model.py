"""A trained addressee network, W2W or a baseline, run over windows of a chat."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from towhom.addressees.numbering import NOBODY, WordIndex, candidates, number_speakers
from towhom.runtime.folder import CARD, VOCABULARY, Card, ModelFolder
from towhom.runtime.graph import Array, Graph

TEXT_GRAPH, SESSION_GRAPH = "text.onnx", "session.onnx"
LONGEST_SESSION = 30
_BATCH = 64


class AddresseeCard(Card, kw_only=True):
    network: str
    length: Annotated[int, msgspec.Meta(ge=2, le=LONGEST_SESSION)]
    """The lines of a window. A guess depends on one fewer than this, before and after."""
    temperature: Annotated[float, msgspec.Meta(gt=0)]
    training: dict[str, Any] = msgspec.field(default_factory=dict)
    scores: dict[str, Any] = msgspec.field(default_factory=dict)


class StoredWords(msgspec.Struct):
    hashes: list[int]


class Reading(NamedTuple):
    """For each line, the means over the windows that hold it, of the people in those windows.

    The arrays have one entry for each such pair of a line and a person, sorted by line.
    """

    lines: Array
    people: Array
    probabilities: Array
    attention: Array
    """(pairs, scans): PAM's weights. A baseline has no scans."""


class AddresseeModel:
    def __init__(self, folder: ModelFolder) -> None:
        self.card = folder.json(CARD, AddresseeCard)
        self._words = WordIndex(folder.json(VOCABULARY, StoredWords).hashes)
        self._text, self._session = Graph(folder, TEXT_GRAPH), Graph(folder, SESSION_GRAPH)

    def encode(self, lines: Sequence[Sequence[str]]) -> Array:
        """(lines, D), from each line's tokens."""
        parts = (lines[start : start + 4096] for start in range(0, len(lines), 4096))
        return np.concatenate([self._text.run(words=self._words.encode(part)) for part in parts])

    def score(self, vectors: Array, speakers: Array, known: Array) -> Array:
        """(windows, length, users, 1 + scans): scores, then PAM's weights."""
        counts = speakers.max(axis=1, keepdims=True) + 1
        present = np.arange(max(2, counts.max())) < counts
        return self._session.run(lines=vectors, speakers=speakers, known=known, present=present)

    def read(
        self, vectors: Array, people: Array, runs: Array, known: Array | None = None
    ) -> Reading:
        """Slides a window, a line at a time, over each of some runs of lines.

        `people` numbers each line's speaker from 0, and `known` its addressee, if that is known.
        `runs` is (runs, lines in each), as indexes of those arrays. The result's `lines` count
        through the runs, end to end.
        """
        length, size = self.card.length, runs.shape[1]
        places = np.full((len(runs), max(size, length)), NOBODY)
        places[:, :size] = np.arange(runs.size).reshape(runs.shape)
        places = sliding_window_view(places, length, axis=1).reshape(-1, length)
        lines, real = runs.ravel()[places], places != NOBODY
        who = np.where(real, people[lines], NOBODY)
        addressed = np.where(real, known.ravel()[places], NOBODY) if known is not None else who
        speakers, told = number_speakers(who, addressed)

        found = []
        by_users = np.argsort(speakers.max(axis=1), kind="stable")  # so that little is padding
        for part in np.split(by_users, range(_BATCH, len(by_users), _BATCH)):
            output = self.score(vectors[lines[part]], speakers[part], told[part])
            allowed = candidates(speakers[part], output.shape[2])
            scores = np.where(allowed, output[..., 0] / self.card.temperature, -1e4)
            weights = np.exp(scores - scores.max(axis=2, keepdims=True))
            shares = weights / weights.sum(axis=2, keepdims=True)
            window, line, user = cells = np.nonzero(allowed)
            first_line = (speakers[part][:, :, None] == np.arange(output.shape[2])).argmax(axis=1)
            person = who[part][window, first_line[window, user]]
            found.append((places[part][window, line], person, shares[cells], output[cells][:, 1:]))
        return _means(*(np.concatenate(column) for column in zip(*found, strict=True)))


def _means(lines: Array, people: Array, shares: Array, attention: Array) -> Reading:
    base = people.max(initial=0) + 1
    pairs, pair = np.unique(lines * base + people, return_inverse=True)
    line, total, count = pairs // base, np.bincount(pair, shares), np.bincount(pair)
    weights = np.array([np.bincount(pair, scan) / count for scan in attention.T]).T
    return Reading(line, pairs % base, total / np.bincount(line, total)[line], weights)
