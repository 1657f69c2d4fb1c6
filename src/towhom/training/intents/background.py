"""Messages that a bot is not about, from which it learns to reject."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from string import ascii_lowercase, digits

import numpy as np

from towhom.core.masking import shapes_only
from towhom.runtime.word_vectors import shipped_word_vectors, unit

_LIKE_AN_EXAMPLE, _LIKE_AN_INTENT = 0.55, 0.55
"""Cosines, of a message and of a topic's mean."""
_KEYS = (ascii_lowercase, "bcdfghjklmnpqrstvwxz", "asdfghjkl", "qwertyuiop", "zxcvbnm", digits)
_SIGNS = "#*/;=@$%&"


def topics() -> list[list[str]]:
    """Read background.txt. After its heading, each paragraph is a topic's name and messages."""
    text = Path(__file__).with_suffix(".txt").read_text("utf-8")
    return [shapes_only(paragraph).splitlines()[1:] for paragraph in text.split("\n\n")[1:]]


def background_for(texts: Sequence[str], labels: Sequence[int]) -> list[str]:
    """Return the messages, less those like an example and the topics like one of the intents."""
    every, vectors = topics(), shipped_word_vectors()
    of_topics = [vectors.texts(messages) for messages in every]
    common = np.concatenate(of_topics).mean(axis=0)  # mostly that of being a question
    examples, of_example = unit(vectors.texts(texts) - common), np.array(labels)
    intents = unit(np.array([examples[of_example == n].sum(axis=0) for n in sorted({*labels})]))
    kept = []
    for messages, found in zip(every, of_topics, strict=True):
        own = unit(found - common)
        if (intents @ unit(own.sum(axis=0))).max() < _LIKE_AN_INTENT:
            nearest = (own @ examples.T).max(axis=1)
            kept += [messages[n] for n in np.flatnonzero(nearest < _LIKE_AN_EXAMPLE)]
    return kept


def gibberish(count: int = 60) -> list[str]:
    """Return what a hand might type that falls on a keyboard."""
    rng = Random(0)

    def word() -> str:
        return "".join(rng.choices(rng.choice([*_KEYS, _SIGNS]), k=rng.randint(2, 9)))

    made = (" ".join(word() for _ in range(rng.choice([1, 1, 2, 3]))) for _ in range(count))
    return [text for text in made if not text.isdigit()]  # A number may well be an answer.
