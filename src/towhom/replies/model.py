"""The trained reply model: its folder, and its two graphs."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np

from towhom.core.horizon import Horizon
from towhom.names.reader import SpokenMessage
from towhom.replies.groups import FORMAT_1, Group, trait_count, traits_of
from towhom.replies.lines import Line, LineMaker, Texts, attach_vectors, make_lines
from towhom.replies.meanings import meanings_of
from towhom.replies.reranker import Reranker, RerankerCard
from towhom.replies.table import Features
from towhom.replies.vocabulary import Vocabulary
from towhom.runtime.folder import CARD, VOCABULARY, Card, ModelFolder
from towhom.runtime.graph import Array, Graph
from towhom.runtime.word_vectors import WordVectors, own_word_vectors, shipped_word_vectors

TEXT_GRAPH, LINKS_GRAPH = "text.onnx", "links.onnx"
_ENCODED_AT_ONCE = 128  # messages whose embeddings fit in a core's own cache
_PLACES = (4, 8, 12)
"""A channel's first lines have few candidates. With a count that four does not divide, ONNX Runtime
sums a row in an order that depends on its place in the batch."""


class ReplyCard(Card, kw_only=True):
    horizon: Horizon
    temperature: Annotated[float, msgspec.Meta(gt=0)]
    """Scores are divided by this, so that they give calibrated probabilities."""
    mention_probability: Annotated[float, msgspec.Meta(ge=0, le=1)]
    """How often the person called by name is the addressee."""
    features: tuple[Group, ...] = FORMAT_1
    word_vectors: Literal["own", "shipped"] | None = None
    """Only a shipped model shares the package's, since those may be rebuilt."""
    opening_penalty: float = 0
    """Taken off a start's score for a chat's second message, unless that calls someone new."""
    reranker: RerankerCard | None = None
    training: dict[str, Any] = msgspec.field(default_factory=dict)
    scores: dict[str, Any] = msgspec.field(default_factory=dict)


class StoredVocabulary(msgspec.Struct):
    hashes: list[int]
    rarities: list[float]


class _LoneReader(NamedTuple):
    maker: LineMaker
    meanings: Array
    encode: Callable[[], Array]
    """Runs the text graph on what the other two hold."""


class ReplyModel:
    def __init__(self, folder: ModelFolder) -> None:
        self.card = folder.json(CARD, ReplyCard)
        stored = folder.json(VOCABULARY, StoredVocabulary)
        if len(stored.hashes) != len(stored.rarities):
            raise folder.damaged(VOCABULARY, "its two lists differ in length")
        self.vocabulary = Vocabulary(stored.hashes, stored.rarities)
        self.word_vectors = _word_vectors(folder, self.card)
        self._text, self._links = Graph(folder, TEXT_GRAPH), Graph(folder, LINKS_GRAPH)
        self.reranker = self.card.reranker and Reranker(folder, self.card.reranker)
        most, is_fixed = self.card.horizon.candidates, self._links.fixed_size("parents", axis=1)
        self.places = (*(size for size in _PLACES if size < most and not is_fixed), most)
        """The numbers of places for candidates that the link graph is run with."""
        # Lone messages use the same arrays again. A thread takes out those that it is using.
        self._idle_readers: list[_LoneReader] = []
        self.idle_batches: dict[int, Any] = {}
        """The linker's batches of one line, by their places."""

    def read(self, messages: Sequence[SpokenMessage]) -> list[Line]:
        """Make lines of messages from any channels, each with the vector of its text."""
        lines: list[Line] = []
        for first in range(0, len(messages), _ENCODED_AT_ONCE):
            part = messages[first : first + _ENCODED_AT_ONCE]
            lines += self._read_one(part) if len(part) == 1 else self._read_many(part)
        return lines

    def _read_many(self, messages: Sequence[SpokenMessage]) -> list[Line]:
        lines, texts = make_lines(messages, self.vocabulary)
        attach_vectors(lines, self.encode(messages, texts))
        if self.reranker:
            self.reranker.read(lines, messages, texts)
        return lines

    def _read_one(self, messages: Sequence[SpokenMessage]) -> list[Line]:
        try:
            reader = self._idle_readers.pop()
        except IndexError:
            reader = self._lone_reader()
        maker, meanings, encode = reader
        lines: list[Line] = maker.make(messages)
        meanings_of(messages, self.word_vectors, meanings)
        attach_vectors(lines, encode())
        if self.reranker:
            self.reranker.read(lines, messages, maker.texts)
        self._idle_readers.append(reader)
        return lines

    def _lone_reader(self) -> _LoneReader:
        """Add a spare row, for the reason that `Table.two_rows_at_least` gives."""
        maker = LineMaker(2, self.vocabulary)
        meanings = np.zeros((2, self.word_vectors.size if self.word_vectors else 0), np.float32)
        width = trait_count(self.card.features)
        traits = maker.texts.traits.ravel()[: 2 * width].reshape(2, width)
        inputs = self._text_inputs(maker.texts.pieces, traits, meanings)
        return _LoneReader(maker, meanings[:1], self._text.prepare(**inputs))

    def encode(self, messages: Sequence[SpokenMessage], texts: Texts) -> Array:
        """Encode each message's text as a vector, which depends on no other message."""
        traits = traits_of(texts, self.card.features)
        return self.run_text(texts.pieces, traits, meanings_of(messages, self.word_vectors))

    def run_text(self, pieces: Array, traits: Array, meanings: Array) -> Array:
        return self._text.run(**self._text_inputs(pieces, traits, meanings))

    def _text_inputs(self, pieces: Array, traits: Array, meanings: Array) -> dict[str, Array]:
        inputs = {"pieces": pieces, "traits": traits}
        return inputs if self.word_vectors is None else inputs | {"meanings": meanings}

    def score(self, vectors: Array, features: Features) -> Array:
        """Return (N, 1 + K) scores: of starting a thread, then of each candidate."""
        return self._links.run(vectors=vectors, **features._asdict())

    def prepare_score(self, vectors: Array, features: Features) -> Callable[[], Array]:
        """Return a call that scores whatever these arrays then hold."""
        return self._links.prepare(vectors=vectors, **features._asdict())


def _word_vectors(folder: ModelFolder, card: ReplyCard) -> WordVectors | None:
    if card.word_vectors == "own":
        return own_word_vectors(folder)
    return card.word_vectors and shipped_word_vectors()
