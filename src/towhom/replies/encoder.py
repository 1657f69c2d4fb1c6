"""What a message means, as a unit vector from a pretrained sentence encoder."""

import re
from functools import lru_cache

import msgspec
import numpy as np

from towhom.names.calls import Naming
from towhom.names.uses import Use
from towhom.runtime.folder import ModelFolder
from towhom.runtime.graph import Array, Graph
from towhom.runtime.tokenizer import load_tokenizer

ENCODER_GRAPH = "encoder.onnx"
MAX_SUBWORDS = 40
_MAX_CHARACTERS = 600  # more than those subwords ever cover
_AFTER_A_CALL = " \t\n,:;、>"

_WORD = re.compile(r"[^\W\d_]{2,12}")  # so a script without spaces counts as many


def sentence_of(naming: Naming) -> str:
    """Return the text without the names that it calls, which would look like a subject."""
    text, done, kept = naming.folded, 0, []
    for span, use in naming.uses:
        if use is Use.CALL or (use is Use.HINT and span.people):
            kept.append(text[done : span.start])
            done = len(text) - len(text[span.end :].lstrip(_AFTER_A_CALL))
    return " ".join(" ".join([*kept, text[done:]]).split())[:_MAX_CHARACTERS]


class Sentence(msgspec.Struct):
    text: str
    words: int
    known: int
    """Of its words, those that the encoder has whole."""
    meaning: Array | None = None
    """Worked out when it is first needed."""


class Encoder:
    def __init__(self, folder: ModelFolder) -> None:
        self._tokenizer = load_tokenizer(folder, MAX_SUBWORDS)
        self._graph = Graph(folder, ENCODER_GRAPH)
        self.meaning = lru_cache(maxsize=4096)(self._meaning)

    def read(self, naming: Naming) -> Sentence:
        text = sentence_of(naming)
        words = _WORD.findall(text)
        known = sum(self._tokenizer.token_to_id(w) is not None for w in words)
        return Sentence(text, len(words), known)

    def _meaning(self, sentence: str) -> Array:
        """Encode one sentence alone, since in 8 bits its vector would depend on its batch."""
        subwords = np.array([self._tokenizer.encode(sentence).ids], np.int64)
        return self._graph.run(subwords=subwords).reshape(-1).astype(np.float16)
