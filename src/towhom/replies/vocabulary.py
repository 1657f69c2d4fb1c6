"""Turns a message's words into the numbers of the pieces that the network has learned."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from zlib import crc32

from numpy.typing import NDArray

from towhom.script import is_unspaced

MAX_PIECES = 40
MAX_STEMS = 16
_COMMON = 0.33  # a word less rare than this ("the", "you") says nothing about the subject
_STEM_LETTERS = 6
_MAX_WORDS = 80
_WORDS_KEPT = 50_000

_Word = tuple[tuple[int, ...], int, float, int]
"""Its pieces, its stem, its rarity and, in a script without spaces, its hash."""
Array = NDArray[Any]


def _hash(piece: str) -> int:
    return crc32(piece.encode())


def _trigrams(word: str) -> list[str]:
    marked = f"<{word[:20]}>"
    grams = [f"#{marked[i : i + 3]}" for i in range(len(marked) - 2)]
    return grams if len(grams) <= 4 else grams[:2] + grams[-2:]


def _edges(words: Sequence[str]) -> list[str]:
    """How a message opens and closes says most about its role."""
    if len(words) < 2:
        words = [*words, *words] or ["", ""]
    return [f"^ {words[0]}", f"^ {words[0]} {words[1]}", f"$ {words[-1]}"]


class Vocabulary:
    """Hashes of the words and character pieces seen in training, and how rare each is.

    A known word is one piece; an unknown one falls back on its character trigrams. No text is
    stored. Piece 0 is padding.
    """

    def __init__(self, hashes: Sequence[int], rarities: Sequence[float]) -> None:
        self.hashes, self.rarities = list(hashes), list(rarities)
        self._numbers = {piece: number for number, piece in enumerate(hashes, 1)}
        self._words = _Memo(self._describe)

    def __len__(self) -> int:
        return len(self.hashes) + 1

    @classmethod
    def learn(cls, chats: Iterable[Iterable[Sequence[str]]], size: int) -> "Vocabulary":
        """Keeps the commonest pieces. One that few chats use is likely a name, and is dropped."""
        in_messages: Counter[str] = Counter()
        in_chats: Counter[str] = Counter()
        message_count = chat_count = 0
        for chat in chats:
            seen: Counter[str] = Counter()
            for words in chat:
                seen.update({*words, *_edges(words)})
                message_count += 1
            for word in [piece for piece in seen if " " not in piece]:
                seen.update(_trigrams(word))
            in_messages.update(seen)
            in_chats.update(seen.keys())
            chat_count += 1
        spread = min(8, 1 + chat_count // 8)
        ranked = sorted(in_messages, key=lambda piece: (-in_messages[piece], piece))
        kept = [p for p in ranked if in_messages[p] >= 5 and in_chats[p] >= spread][:size]
        scale = math.log(message_count + 2)
        rarities = [max(0.0, round(1 - math.log(in_messages[p]) / scale, 2)) for p in kept]
        return cls([_hash(piece) for piece in kept], rarities)

    def encode(self, message: list[str]) -> tuple[list[int], list[int], list[float]]:
        """A message's pieces, the stems that it may share with others, and their rarities."""
        if len(self._words) > _WORDS_KEPT:
            self._words.clear()
        if len(message) > _MAX_WORDS:
            message = [*message[: _MAX_WORDS - 1], message[-1]]
        pieces = [self._numbers.get(crc32(edge.encode()), 0) for edge in _edges(message)]
        rarities: dict[int, float] = {}
        before = 0
        for own, stem, rarity, sign in map(self._words.__getitem__, message):
            pieces += own
            if sign and before:  # without spaces, two characters stand in for a word
                rarities.setdefault((before * 40503 + sign) & 0xFFFFFFFF | 1, 1)
            elif stem and stem not in rarities:
                rarities[stem] = rarity
            before = sign
        if len(rarities) > MAX_STEMS:
            rarities = dict(sorted(sorted(rarities.items()), key=lambda s: -s[1])[:MAX_STEMS])
        return pieces[:MAX_PIECES], list(rarities), list(rarities.values())

    def _describe(self, word: str) -> _Word:
        if number := self._numbers.get(_hash(word)):
            pieces, rarity = [number], self.rarities[number - 1]
        else:
            pieces, rarity = [self._numbers.get(_hash(gram), 0) for gram in _trigrams(word)], 1.0
        stem = _hash(word[:_STEM_LETTERS]) if len(word) > 1 and rarity > _COMMON else 0
        sign = _hash(word) if len(word) == 1 and is_unspaced(word) else 0
        return tuple(filter(None, pieces)), stem, rarity, sign


class _Memo(dict[str, _Word]):
    def __init__(self, describe: Callable[[str], _Word]) -> None:
        self._describe = describe

    def __missing__(self, word: str) -> _Word:
        described = self._describe(word)
        if len(word) < 100:
            self[word] = described
        return described
