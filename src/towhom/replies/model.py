"""The trained reply model: its folder, and the probabilities that it gives."""

from itertools import pairwise
from typing import Annotated, Any

import msgspec
import numpy as np

from towhom.replies.features import Features
from towhom.replies.lines import Lines
from towhom.replies.vocabulary import Array, Vocabulary
from towhom.runtime.folder import CARD, VOCABULARY, Card, ModelFolder
from towhom.runtime.graph import Graph

TEXT_GRAPH, LINKS_GRAPH = "text.onnx", "links.onnx"
NEGLIGIBLE = 0.004


class Horizon(msgspec.Struct):
    """A guess depends on at most this many spoken messages of its channel."""

    earlier: int
    later: int


class ReplyCard(Card, kw_only=True):
    horizon: Horizon
    temperature: Annotated[float, msgspec.Meta(gt=0)]
    """Scores are divided by this, so that they give calibrated probabilities."""
    mention_probability: Annotated[float, msgspec.Meta(ge=0, le=1)]
    """How often the person called by name is the addressee."""
    training: dict[str, Any] = msgspec.field(default_factory=dict)
    scores: dict[str, Any] = msgspec.field(default_factory=dict)


class StoredVocabulary(msgspec.Struct):
    hashes: list[int]
    rarities: list[float]


class Ranking(msgspec.Struct):
    """One line's possible parents, likeliest first. A distance of 0 is the start of a thread."""

    distances: list[int]
    probabilities: list[float]


class ReplyModel:
    def __init__(self, folder: ModelFolder) -> None:
        self.card = folder.json(CARD, ReplyCard)
        stored = folder.json(VOCABULARY, StoredVocabulary)
        if len(stored.hashes) != len(stored.rarities):
            raise folder.damaged(VOCABULARY, "its two lists differ in length")
        self.vocabulary = Vocabulary(stored.hashes, stored.rarities)
        self._text, self._links = Graph(folder, TEXT_GRAPH), Graph(folder, LINKS_GRAPH)

    def encode(self, lines: Lines) -> Array:
        """(lines, D): each line's text as a vector. It depends on no other line."""
        return self._text.run(pieces=lines["pieces"], traits=lines["traits"])

    def score(self, vectors: Array, start: int, features: Features) -> Array:
        """(N, 1 + K): the score of starting a thread, then of each candidate."""
        own = np.arange(start, start + len(features.context))
        return self._links.run(vectors=vectors, own=own, **features._asdict())

    def rank(
        self, vectors: Array, start: int, features: Features, may_start: Array, top: int
    ) -> list[Ranking]:
        """Each line's parents that are not negligible, and at least `top` where it has so many."""
        possible = np.column_stack([may_start, features.allowed])
        scores = np.where(possible, self.score(vectors, start, features), -1e9)
        weights = np.exp((scores - scores.max(axis=1, keepdims=True)) / self.card.temperature)
        probabilities = weights / weights.sum(axis=1, keepdims=True, dtype=np.float64)
        own = np.arange(start, start + len(scores))[:, None]
        distances = own - np.column_stack([own, features.parents])
        counts = np.maximum((probabilities >= NEGLIGIBLE).sum(axis=1), min(top, scores.shape[1]))
        counts = np.minimum(counts, possible.sum(axis=1))
        order = np.argsort(-scores, axis=1, kind="stable")
        rows, ranks = np.nonzero(np.arange(order.shape[1]) < counts[:, None])
        cells = rows, order[rows, ranks]
        backs, chances = distances[cells].tolist(), probabilities[cells].tolist()
        ends = np.cumsum(counts).tolist()
        return [Ranking(backs[a:b], chances[a:b]) for a, b in pairwise([0, *ends])]
