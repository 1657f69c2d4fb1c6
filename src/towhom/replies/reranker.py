"""A second opinion on the lines whose parent is in doubt, from networks that read their meaning."""

from typing import Annotated, Any

import msgspec
import numpy as np

from towhom.replies.encoder import Encoder
from towhom.replies.features import Features
from towhom.replies.lines import Lines
from towhom.replies.vocabulary import Array
from towhom.runtime.folder import ModelFolder
from towhom.runtime.graph import Graph

RERANK_GRAPH = "rerank.onnx"
_AT_ONCE = 64

Meanings = list[str | Array]
"""For each line, its sentence until its vector is first needed."""


class RerankerCard(msgspec.Struct):
    doubt: Annotated[float, msgspec.Meta(ge=0, le=1)]
    """A line is ranked again if no option is as likely as this."""
    temperature: Annotated[float, msgspec.Meta(gt=0)]
    training: dict[str, Any] = {}


class Reranker:
    def __init__(self, folder: ModelFolder, card: RerankerCard) -> None:
        self.card, self._encoder, self._graph = card, Encoder(folder), Graph(folder, RERANK_GRAPH)

    def doubtful(self, chances: Array) -> Array:
        return np.flatnonzero(chances.max(axis=1) < self.card.doubt)

    def score(
        self, lines: Lines, meanings: Meanings, start: int, features: Features, rows: Array
    ) -> Array:
        """(rows, 1 + K): calibrated scores for these rows of the features of `lines[start:]`."""
        scores = []
        for some in np.split(rows, range(_AT_ONCE, len(rows), _AT_ONCE)):
            inputs = {name: values[some] for name, values in features._asdict().items()}
            options = np.column_stack([start + some, inputs["parents"]])
            needed, places = np.unique(options, return_inverse=True)
            places = places.reshape(options.shape)
            inputs |= {"own": places[:, 0], "parents": places[:, 1:]}
            inputs |= {name: lines[name][needed] for name in ("pieces", "traits")}
            vectors = [self._vector(meanings, line) for line in needed.tolist()]
            scores.append(self._graph.run(meanings=np.array(vectors, np.float32), **inputs))
        calibrated: Array = np.concatenate(scores, dtype=np.float64) / self.card.temperature
        return calibrated

    def _vector(self, meanings: Meanings, line: int) -> Array:
        if isinstance(meaning := meanings[line], str):
            meaning = meanings[line] = self._encoder.meaning(meaning)
        return meaning
