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
    """The messages of a window. A guess depends on one fewer than this, before and after."""
    temperature: Annotated[float, msgspec.Meta(gt=0)]
    training: dict[str, Any] = msgspec.field(default_factory=dict)
    scores: dict[str, Any] = msgspec.field(default_factory=dict)


class StoredWords(msgspec.Struct):
    hashes: list[int]


class WindowScores(NamedTuple):
    """Each message's candidates, with their scores averaged over the windows that hold it.

    The arrays have one entry for each such pair of a message and a person, sorted by message.
    """

    messages: Array
    people: Array
    probabilities: Array
    attention: Array
    """(pairs, scans): PAM's weights. A baseline has no scans."""


class AddresseeModel:
    def __init__(self, folder: ModelFolder) -> None:
        self.card = folder.json(CARD, AddresseeCard)
        self._words = WordIndex(folder.json(VOCABULARY, StoredWords).hashes)
        self._text, self._session = Graph(folder, TEXT_GRAPH), Graph(folder, SESSION_GRAPH)

    def encode(self, messages: Sequence[Sequence[str]]) -> Array:
        """Return a (messages, D) array of vectors, from each message's words."""
        parts = (messages[start : start + 4096] for start in range(0, len(messages), 4096))
        return np.concatenate([self._text.run(words=self._words.encode(part)) for part in parts])

    def score(self, vectors: Array, speakers: Array, known: Array) -> Array:
        """Return the scores and then PAM's weights, as (windows, length, users, 1 + scans)."""
        counts = speakers.max(axis=1, keepdims=True) + 1
        present = np.arange(max(2, counts.max())) < counts
        return self._session.run(lines=vectors, speakers=speakers, known=known, present=present)

    def read(
        self, vectors: Array, people: Array, runs: Array, known: Array | None = None
    ) -> WindowScores:
        """Slide a window over each run of messages, and average its scores.

        `people` numbers each message's speaker from 0, and `known` its addressee, if that is known.
        `runs` is (runs, messages in each), as indexes of those arrays. The result's `messages`
        count through the runs, end to end.
        """
        length, size = self.card.length, runs.shape[1]
        places = np.full((len(runs), max(size, length)), NOBODY)
        places[:, :size] = np.arange(runs.size).reshape(runs.shape)
        places = sliding_window_view(places, length, axis=1).reshape(-1, length)
        messages, real = runs.ravel()[places], places != NOBODY
        who = np.where(real, people[messages], NOBODY)
        addressed = np.where(real, known.ravel()[places], NOBODY) if known is not None else who
        speakers, addressees = number_speakers(who, addressed)

        found = []
        by_users = np.argsort(speakers.max(axis=1), kind="stable")  # so that little is padding
        for part in np.split(by_users, range(_BATCH, len(by_users), _BATCH)):
            output = self.score(vectors[messages[part]], speakers[part], addressees[part])
            allowed = candidates(speakers[part], output.shape[2])
            scores = np.where(allowed, output[..., 0] / self.card.temperature, -1e4)
            weights = np.exp(scores - scores.max(axis=2, keepdims=True))
            shares = weights / weights.sum(axis=2, keepdims=True)
            window, step, user = cells = np.nonzero(allowed)
            first_step = (speakers[part][:, :, None] == np.arange(output.shape[2])).argmax(axis=1)
            person = who[part][window, first_step[window, user]]
            found.append((places[part][window, step], person, shares[cells], output[cells][:, 1:]))
        return _means(*(np.concatenate(column) for column in zip(*found, strict=True)))


def _means(messages: Array, people: Array, shares: Array, attention: Array) -> WindowScores:
    base = people.max(initial=0) + 1
    pairs, pair = np.unique(messages * base + people, return_inverse=True)
    owner, total, count = pairs // base, np.bincount(pair, shares), np.bincount(pair)
    weights = np.array([np.bincount(pair, scan) / count for scan in attention.T]).T
    return WindowScores(owner, pairs % base, total / np.bincount(owner, total)[owner], weights)
