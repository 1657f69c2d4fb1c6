"""A turn's words, with their shapes and pieces."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from towhom.core.text import fold, located_tokens

MAX_TOKENS = 128
"""A turn is read this far, and no further than `MAX_CHARACTERS`."""
MAX_CHARACTERS = 2000
LONGEST_PHRASE = 6
_LONGEST_WORD = 24
_REPEATS = re.compile(r"(\D)\1+|(\d{10})\d+")


class Words(NamedTuple):
    written: list[str]
    folded: list[str]
    places: list[tuple[int, int]]


def words_of(text: str) -> Words:
    """Split a text into words. A text with none gives one empty word."""
    found = list(islice(located_tokens(text[:MAX_CHARACTERS]), MAX_TOKENS))
    written = [match[0][:_LONGEST_WORD] for match in found] or [""]
    return Words(written, list(map(fold, written)), [match.span() for match in found] or [(0, 0)])


def phrase_of(text: str) -> str:
    """Normalise a text's case and spacing."""
    return " ".join(fold(match[0]) for match in located_tokens(text))


def shape_of(word: str) -> str:
    """Return a word's shape: `Xx` for Paris, and `00000` for a postcode."""
    kinds = (
        "0" if sign.isdigit() else "X" if sign.isupper() else "x" if sign.isalpha() else "."
        for sign in word
    )
    return _REPEATS.sub(r"\1\2", "".join(kinds))


@lru_cache(maxsize=1 << 14)
def pieces_of(word: str, shortest: int, longest: int) -> tuple[str, ...]:
    """Return a word's character n-grams, in which a space marks each end."""
    word = f" {word} "
    sizes = range(shortest, longest + 1)
    return tuple(word[at : at + size] for size in sizes for at in range(len(word) - size + 1))


def word_grams(folded: Sequence[str]) -> list[str]:
    """Return the words and their pairs, with an empty word at each end of the turn."""
    return [*folded, *map(" ".join, pairwise(["", *folded, ""]))]
