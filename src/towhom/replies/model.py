"""The trained reply model: its folder, and the probabilities that it gives."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Annotated, Any

import msgspec
import numpy as np

from towhom.core.horizon import Horizon
from towhom.core.messages import NEGLIGIBLE, Ranking
from towhom.replies.features import CALLS_SOMEONE_SILENT, CANDIDATES, Features
from towhom.replies.groups import FORMAT_1, Group, traits_of
from towhom.replies.lines import Lines
from towhom.replies.reranker import Reranker, RerankerCard
from towhom.replies.vocabulary import Vocabulary
from towhom.runtime.folder import CARD, VOCABULARY, Card, ModelFolder
from towhom.runtime.graph import Array, Graph

TEXT_GRAPH, LINKS_GRAPH = "text.onnx", "links.onnx"
_IMPOSSIBLE = -1e9
_AT_ONCE = 96  # lines whose hidden layers fit in a core's own cache
_PLACES = np.arange(1 + CANDIDATES)


class ReplyCard(Card, kw_only=True):
    horizon: Horizon
    temperature: Annotated[float, msgspec.Meta(gt=0)]
    """Scores are divided by this, so that they give calibrated probabilities."""
    mention_probability: Annotated[float, msgspec.Meta(ge=0, le=1)]
    """How often the person called by name is the addressee."""
    features: tuple[Group, ...] = FORMAT_1
    opening_penalty: float = 0
    """Taken off a start's score for a chat's second message, unless that calls someone new."""
    reranker: RerankerCard | None = None
    training: dict[str, Any] = msgspec.field(default_factory=dict)
    scores: dict[str, Any] = msgspec.field(default_factory=dict)


class StoredVocabulary(msgspec.Struct):
    hashes: list[int]
    rarities: list[float]


class ReplyModel:
    def __init__(self, folder: ModelFolder) -> None:
        self.card = folder.json(CARD, ReplyCard)
        stored = folder.json(VOCABULARY, StoredVocabulary)
        if len(stored.hashes) != len(stored.rarities):
            raise folder.damaged(VOCABULARY, "its two lists differ in length")
        self.vocabulary = Vocabulary(stored.hashes, stored.rarities)
        self._text, self._links = Graph(folder, TEXT_GRAPH), Graph(folder, LINKS_GRAPH)
        self.reranker = self.card.reranker and Reranker(folder, self.card.reranker)

    def encode(self, lines: Lines) -> Array:
        """Encode each line's text as a vector, which depends on no other line."""
        return self._text.run(pieces=lines["pieces"], traits=traits_of(lines, self.card.features))

    def score(self, vectors: Array, start: int, features: Features) -> Array:
        """Return (N, 1 + K) scores: of starting a thread, then of each candidate."""
        count = len(features.context)
        if count == 1:  # the network projects every vector that it is given
            needed = vectors.take(np.concatenate([[start], features.parents[0]]), axis=0)
            inputs = features._asdict() | {"parents": _PLACES[None, 1:]}
            return self._links.run(vectors=needed, own=_PLACES[:1], **inputs)
        scores = []
        for rows in (slice(n, n + _AT_ONCE) for n in range(0, count, _AT_ONCE)):
            own = np.arange(start, start + count)[rows]
            first = max(0, start + rows.start - self.card.horizon.reach)
            inputs = {name: values[rows] for name, values in features._asdict().items()}
            inputs |= {"own": own - first, "parents": features.parents[rows] - first}
            scores.append(self._links.run(vectors=vectors[first : own[-1] + 1], **inputs))
        return np.concatenate(scores)

    def rank(
        self,
        vectors: Array,
        start: int,
        features: Features,
        may_start: Sequence[bool],
        penalties: Array | None,
        top: int,
        rescore: Callable[[Array], Iterable[tuple[Array, Array]]] | None = None,
    ) -> list[Ranking]:
        """Rank each line's parents that are not negligible, and at least `top` of them.

        `rescore` is given the probabilities, and gives better scores for some of the lines.
        """
        scores = self.score(vectors, start, features).astype(np.float64) / self.card.temperature
        possible = np.concatenate([np.array(may_start)[:, None], features.allowed], axis=1)
        offsets = np.where(possible, 0, _IMPOSSIBLE)
        if self.card.opening_penalty and start < 2:
            second = slice(1 - start, 2 - start)
            calls_nobody_new = 1 - features.context[second, CALLS_SOMEONE_SILENT]
            offsets[second, 0] -= self.card.opening_penalty * calls_nobody_new
        if penalties is not None:
            offsets[:, 1:] -= penalties / self.card.temperature
        chances = _softmax(scores + offsets)
        for rows, better in rescore(chances) if rescore else ():
            chances[rows] = _softmax(better + offsets[rows])
        distances = np.zeros(chances.shape, np.int64)
        distances[:, 1:] = np.arange(start, start + len(chances))[:, None] - features.parents
        return _rankings(chances, distances, possible, top)


def _softmax(scores: Array) -> Array:
    weights: Array = np.exp(scores - scores.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _rankings(chances: Array, distances: Array, possible: Array, top: int) -> list[Ranking]:
    """Sort each row of these (N, 1 + K) arrays. Of two equals, the nearer comes first."""
    kept = possible if top else possible & (chances >= NEGLIGIBLE)
    lines, chances = kept.nonzero()[0], chances[kept]
    order = np.lexsort((-chances, lines))
    back, likely = distances[kept][order].tolist(), chances[order].tolist()
    ends = accumulate(np.bincount(lines, minlength=len(kept)).tolist(), initial=0)
    rankings = [Ranking(back[first:end], likely[first:end]) for first, end in pairwise(ends)]
    for ranking in rankings if top else ():
        count = max(top, sum(p >= NEGLIGIBLE for p in ranking.probabilities))
        del ranking.distances[count:], ranking.probabilities[count:]
    return rankings
