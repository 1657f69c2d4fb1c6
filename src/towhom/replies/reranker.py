"""A second opinion on the lines whose parent is in doubt, from networks that read their meaning."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from towhom.replies.encoder import Encoder, Sentence
from towhom.replies.features import Features
from towhom.replies.lines import TRAITS, Lines
from towhom.runtime.folder import ModelFolder
from towhom.runtime.graph import Array, Graph

RERANK_GRAPH = "rerank.onnx"
_AT_ONCE = 64
_LEGIBLE = 0.6  # the least share of words that the encoder knows


class RerankerCard(msgspec.Struct):
    doubt: Annotated[float, msgspec.Meta(ge=0, le=1)]
    """A line is ranked again if no option is as likely as this."""
    temperature: Annotated[float, msgspec.Meta(gt=0)]
    training: dict[str, Any] = {}


class Reranker:
    def __init__(self, folder: ModelFolder, card: RerankerCard) -> None:
        self.card, self.encoder, self._graph = card, Encoder(folder), Graph(folder, RERANK_GRAPH)

    def rescore(
        self,
        lines: Lines,
        sentences: Sequence[Sentence],
        start: int,
        features: Features,
        chances: Array,
    ) -> Iterator[tuple[Array, Array]]:
        """Yield some rows of `lines[start:]`, with calibrated (rows, 1 + K) scores for them.

        They are those in doubt by `chances`, unless the line and its candidates are in a language
        that the encoder cannot read. There its opinion would be the worse one.
        """
        options = np.column_stack([np.arange(start, start + len(chances)), features.parents])
        words, known = np.array([(s.words, s.known) for s in sentences])[options].sum(axis=1).T
        doubted = np.flatnonzero(
            (chances.max(axis=1) < self.card.doubt) & (known >= _LEGIBLE * words)
        )
        for first in range(0, len(doubted), _AT_ONCE):
            rows = doubted[first : first + _AT_ONCE]
            needed, places = np.unique(options[rows], return_inverse=True)
            places = places.reshape(len(rows), -1)
            inputs = {name: values[rows] for name, values in features._asdict().items()}
            inputs |= {"own": places[:, 0], "parents": places[:, 1:]}
            inputs |= {
                "pieces": lines["pieces"][needed],
                "traits": lines["traits"][needed, :TRAITS],
            }
            meanings = np.array([self._meaning(sentences[line]) for line in needed], np.float32)
            scores = self._graph.run(meanings=meanings, **inputs).astype(np.float64)
            yield rows, scores / self.card.temperature

    def _meaning(self, sentence: Sentence) -> Array:
        if sentence.meaning is None:
            sentence.meaning = self.encoder.meaning(sentence.text)
        return sentence.meaning
