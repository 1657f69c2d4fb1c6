"""What the text network reads of a message: the vectors of its words, and its outward form."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from math import log1p
from typing import NamedTuple

import numpy as np

from towhom.core.text import LETTER, UNSPACED, fold, is_unspaced, unaccented
from towhom.questions.wording import is_question
from towhom.runtime.graph import Array
from towhom.runtime.word_index import Index
from towhom.runtime.word_vectors import shipped_word_vectors, unit

FIRST_WORDS, LAST_WORDS = 28, 20
"""Of a long message only the two ends are read, since that is where people ask."""
_END = 400
"""The characters at each end in which those words are sought."""

_has_unspaced = re.compile(UNSPACED).search
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_QUOTED_LINE = re.compile(r"^ *>[^\n]*", re.MULTILINE)
_URL = re.compile(r"https?://[!-~]+")
_HANDLE = re.compile(rf"@(?:{LETTER}|[.-])+")
# Japanese is cut after each run of hiragana, so that its phrases recur and are quick to split.
_WORD = re.compile(rf"{LETTER}+|(?={UNSPACED})(?:(?![ぁ-ゖ]){UNSPACED}){{0,12}}[ぁ-ゖ]{{0,16}}|\S")


class Texts(NamedTuple):
    """M messages, which hold U different words between them."""

    vocabulary: list[str]
    """The first word is empty, for padding."""
    vectors: Array
    """(U, size)"""
    words: Array
    """(M, at most FIRST_WORDS + LAST_WORDS): places in `vocabulary`."""
    forms: Array
    """(M, features)"""

    def meanings(self) -> Array:
        """Return (M, size) unit vectors, close together for messages on the same subject."""
        sums = np.zeros((len(self.words), self.vectors.shape[1]), np.float32)
        for column in self.words.T:
            present = np.flatnonzero(column)
            sums[present] += self.vectors[column[present]]
        return unit(sums)

    def inputs(self, known: Index) -> dict[str, Array]:
        """Return the text network's inputs. It has vectors of its own for the `known` words."""
        numbers = np.array([known.get(word) for word in self.vocabulary])
        return {"vectors": self.vectors, "known": numbers, "words": self.words, "forms": self.forms}


def read_texts(texts: Sequence[str]) -> Texts:
    numbers = {"": 0}
    words, forms = np.zeros((len(texts), FIRST_WORDS + LAST_WORDS), np.int64), []
    for place, text in enumerate(texts):
        found = _words(prose := _prose(text))
        forms.append(_form(text, prose, len(found)))
        del found[FIRST_WORDS:-LAST_WORDS]
        words[place, : len(found)] = [numbers.setdefault(word, len(numbers)) for word in found]
    vectors = shipped_word_vectors().sums([word] for word in numbers)
    width = max(2, words.any(axis=0).sum())
    return Texts([*numbers], vectors, words[:, :width], np.array(forms, np.float32))


def _prose(text: str) -> str:
    """Fold a text, and leave one sign or word for each code block, quotation, URL and handle."""
    text = _QUOTED_LINE.sub(">", _CODE.sub("`", text))
    text = fold(text if len(text) <= 2 * _END else f"{text[:_END]} {text[-_END:]}")
    return _HANDLE.sub("@", _URL.sub("http", text)).replace("؟", "?").strip()


def _words(prose: str) -> list[str]:
    words = _WORD.findall(prose)
    if _has_unspaced(prose):
        words = [piece for word in words for piece in _pieces(word)]
    return list(map(_glossary().get, words, words))


@lru_cache(maxsize=1 << 14)
def _pieces(word: str) -> list[str]:
    pieces = shipped_word_vectors().pieces(word) if is_unspaced(word) else []
    return [piece for piece, _ in pieces] or [word]


@cache
def _glossary() -> dict[str, str]:
    """Map small words of other languages to English. A long one may be typed without accents."""
    lines = (files(__package__) / "glossary.txt").read_text("utf-8").splitlines()
    entries = [fold(line).split() for line in lines if not line.startswith("#")]
    words = {word: english for english, *others in entries for word in others}
    bare = {unaccented(word): english for word, english in words.items()}
    return {word: english for word, english in bare.items() if len(word) >= 5} | words


@cache
def small_words() -> frozenset[str]:
    """Return the words by which people ask, which say nothing of the subject."""
    return frozenset(_glossary().values())


def _form(text: str, prose: str, words: int) -> list[float]:
    return [
        prose.endswith("?") or is_question(prose),
        min(prose.count("?"), 3) / 3,
        prose.endswith("?"),
        log1p(words) / 3,
        min(log1p(text.count("\n")), 3) / 3,
        "```" in text,
        "`" in prose,
        "http" in prose,
        prose.startswith("@"),
        prose.startswith(">"),
        prose.startswith("[") and prose.endswith("]"),  # a picture or a file
    ]
