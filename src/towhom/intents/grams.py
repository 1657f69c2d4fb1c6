"""TF-IDF over a turn's words and characters: the input of the shortcut to its intent."""

from collections.abc import Sequence
from functools import lru_cache
from math import sqrt

import numpy as np

from towhom.intents.words import pieces_of, word_grams
from towhom.runtime.graph import Array
from towhom.runtime.word_index import PADDING, UNKNOWN, Index


def word_keys(folded: Sequence[str]) -> list[str]:
    return [f"w{gram}" for gram in word_grams(folded)]


def piece_keys(word: str) -> list[str]:
    return [f"p{piece}" for piece in pieces_of(word, 2, 5)]


class Grams:
    def __init__(self, hashes: Sequence[int], rarities: Sequence[float]) -> None:
        self._index = Index(hashes)
        self._rarities = np.array([0, max(rarities, default=1), *rarities], np.float32)
        self._of_unknown = float(self._rarities[UNKNOWN]) ** 2
        self._pieces = lru_cache(maxsize=1 << 15)(
            lambda word: self._index.numbers(piece_keys(word))
        )

    def __len__(self) -> int:
        return len(self._rarities)

    def has_word(self, word: str) -> bool:
        return f"w{word}" in self._index

    def weigh(self, folded: Sequence[str]) -> tuple[Array, Array]:
        """Return the features' numbers and values. Words and pieces are each scaled to length 1.

        Unknown features count towards that length, so a text of strange words scores low for
        every intent. The last feature is padding, so that there is always one.
        """
        words, pieces = self._index.numbers(word_keys(folded)), []
        for word in folded:
            pieces += self._pieces(word)
        known_words, known_pieces = set(words) - {UNKNOWN}, set(pieces) - {UNKNOWN}
        numbers = np.fromiter([*known_words, *known_pieces, PADDING], np.int64)
        values, cut = self._rarities[numbers], len(known_words)
        for own, kind in ((values[:cut], words), (values[cut:], pieces)):
            own /= sqrt(float(own @ own) + kind.count(UNKNOWN) * self._of_unknown)
        return numbers, values
