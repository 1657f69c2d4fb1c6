"""A turn as a pretrained encoder reads it."""

from typing import Any

import numpy as np

from towhom.core.text import whole_characters
from towhom.intents.words import Words
from towhom.runtime.graph import Array

MAX_SUBWORDS = 256


def subwords_of(tokenizer: Any, text: str, words: Words) -> tuple[Array, Array]:
    """Return the subwords' numbers and, for each word, the subword that it starts in."""
    found = tokenizer.encode(whole_characters(text[: words.places[-1][1]]))
    ends = np.maximum.accumulate([end for _, end in found.offsets] or [0])
    firsts = np.searchsorted(ends, [start for start, _ in words.places], side="right")
    return np.array(found.ids or [0]), firsts.clip(max=len(ends) - 1)
