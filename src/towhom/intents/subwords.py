"""A turn as a pretrained encoder reads it."""

import numpy as np
from tokenizers import Tokenizer

from towhom.core.text import whole_characters
from towhom.intents.words import Words
from towhom.runtime.graph import Array

MAX_SUBWORDS = 256


class Subwords:
    def __init__(self, definition: str) -> None:
        """`definition` is the content of a `tokenizer.json`."""
        self.definition, self._tokenizer = definition, Tokenizer.from_str(definition)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_SUBWORDS)

    def encode(self, text: str, words: Words) -> tuple[Array, Array]:
        """The subwords' numbers and, for each of towhom's tokens, the subword that it starts in."""
        found = self._tokenizer.encode(whole_characters(text[: words.places[-1][1]]))
        ends = np.maximum.accumulate([end for _, end in found.offsets] or [0])
        firsts = np.searchsorted(ends, [start for start, _ in words.places], side="right")
        return np.array(found.ids or [0]), firsts.clip(max=len(ends) - 1)
