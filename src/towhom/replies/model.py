"""The trained reply model: its folder, and the probabilities that it gives."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from towhom.replies.features import CANDIDATES, Features
from towhom.replies.lines import Lines
from towhom.replies.vocabulary import Array, Vocabulary
from towhom.runtime.folder import CARD, VOCABULARY, Card, ModelFolder
from towhom.runtime.graph import Graph

TEXT_GRAPH, LINKS_GRAPH = "text.onnx", "links.onnx"
NEGLIGIBLE = 0.004
_IMPOSSIBLE = -1e9
_PLACES = np.arange(1 + CANDIDATES)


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
        own, inputs = np.arange(start, start + len(features.context)), features._asdict()
        if len(own) == 1:  # the network projects every vector that it is given
            vectors = vectors.take(np.concatenate([own, features.parents[0]]), axis=0)
            own, inputs["parents"] = _PLACES[:1], _PLACES[None, 1:]
        return self._links.run(vectors=vectors, own=own, **inputs)

    def rank(
        self,
        vectors: Array,
        start: int,
        features: Features,
        may_start: Sequence[bool],
        penalties: Array | None,
        top: int,
    ) -> list[Ranking]:
        """Each line's parents that are not negligible, and at least `top` where it has so many."""
        scores = self.score(vectors, start, features).astype(np.float64)
        scores[:, 1:][~features.allowed] = _IMPOSSIBLE
        if penalties is not None:
            scores[:, 1:] -= penalties
        if not all(may_start):
            scores[np.logical_not(may_start), 0] = _IMPOSSIBLE
        weights = np.exp((scores - scores.max(axis=1, keepdims=True)) / self.card.temperature)
        chances = (weights / weights.sum(axis=1, keepdims=True)).tolist()
        rows = zip(chances, features.parents.tolist(), may_start, strict=True)
        return [_ranking(own, *row, top) for own, row in enumerate(rows, start)]


def _ranking(
    own: int, chances: list[float], parents: list[int], may_start: bool, top: int
) -> Ranking:
    """A line's own place stands where a candidate is missing."""
    least = 0 if top else NEGLIGIBLE
    links = zip(chances[1:], parents, strict=True)
    options = [(p, n - own) for p, n in links if p >= least and n != own]
    if may_start and chances[0] >= least:
        options.append((chances[0], 0))
    options.sort(reverse=True)
    if top:
        del options[max(top, sum(p >= NEGLIGIBLE for p, _ in options)) :]
    return Ranking([-back for _, back in options], [p for p, _ in options])
