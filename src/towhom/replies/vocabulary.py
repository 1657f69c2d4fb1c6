"""Turn a message's words into the numbers of the pieces that the network has learned."""

import math
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TypeVar
from zlib import crc32

import numpy as np

from towhom.core.text import is_unspaced
from towhom.runtime.graph import Array

MAX_PIECES = 40
MAX_STEMS = 16
_COMMON = 0.33  # a word less rare than this ("the", "you") says nothing about the subject
_STEM_LETTERS = 6
_MAX_WORDS = 80
_WORDS_KEPT = 50_000

_Word = tuple[tuple[int, ...], int, float, int]
"""Its pieces, its stem, its rarity and, in a script without spaces, its hash."""
_RECORD = np.dtype([("pieces", "i4", 4), ("stem", "u4"), ("rarity", "f4"), ("sign", "u4")])
_pack = struct.Struct("=4iIfI").pack
_FEW = 24  # messages that take less time one by one than as arrays
_T = TypeVar("_T")


def _hash(piece: str) -> int:
    return crc32(piece.encode())


def _trigrams(word: str) -> list[str]:
    marked = f"<{word[:20]}>"
    last = len(marked) - 3
    return [
        f"#{marked[i : i + 3]}" for i in (range(last + 1) if last < 4 else (0, 1, last - 1, last))
    ]


def _edges(words: Sequence[str]) -> list[str]:
    """Return a message's first and last words, which say most about its role."""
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
        self._records = _Memo(self._record)

    def __len__(self) -> int:
        return len(self.hashes) + 1

    @classmethod
    def learn(cls, chats: Iterable[Iterable[Sequence[str]]], size: int) -> "Vocabulary":
        """Keep the commonest pieces. One that few chats use is likely a name, and is dropped."""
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
        """Return a message's pieces, the stems that it may share, and their rarities."""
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

    def encode_into(self, lines: Array, messages: Sequence[list[str]]) -> None:
        """Fill the `pieces`, `stems` and `rarities` of empty lines, as `encode` gives them."""
        rest = range(len(messages)) if len(messages) <= _FEW else self._encode_most(lines, messages)
        for line in rest:
            pieces, stems, rarities = self.encode(messages[line])
            lines["pieces"][line, : len(pieces)] = pieces
            lines["stems"][line, : len(stems)] = stems
            lines["rarities"][line, : len(stems)] = rarities

    def _encode_most(self, lines: Array, messages: Sequence[list[str]]) -> list[int]:
        """Encode in one pass, and return the lines left out: long ones and unspaced scripts."""
        records = b"".join(map(self._records.__getitem__, chain.from_iterable(messages)))
        words, lengths = np.frombuffer(records, _RECORD), np.array(list(map(len, messages)))
        line = np.repeat(np.arange(len(messages)), lengths)  # of each word

        stemmed = np.flatnonzero(words["stem"])
        _, firsts = np.unique(line[stemmed] << 32 | words["stem"][stemmed], return_index=True)
        stemmed = stemmed[np.sort(firsts)]
        crowded = (np.bincount(line[stemmed]) > MAX_STEMS)[line[stemmed]]
        many = stemmed[crowded]  # these lines keep their rarest
        stemmed[crowded] = many[
            np.lexsort((words["stem"][many], -words["rarity"][many], line[many]))
        ]
        left = lengths > _MAX_WORDS
        left[line[words["sign"] > 0]] = True
        stemmed = stemmed[(_places(line[stemmed]) < MAX_STEMS) & ~left[line[stemmed]]]
        cells = line[stemmed], _places(line[stemmed])
        lines["stems"][cells] = words["stem"][stemmed]
        lines["rarities"][cells] = words["rarity"][stemmed]

        edges = map(crc32, map(str.encode, chain.from_iterable(map(_edges, messages))))
        numbers = [self._numbers.get(edge, 0) for edge in edges]
        lines["pieces"][:, :3] = np.array(numbers).reshape(-1, 3)
        pieces = words["pieces"].ravel()
        found = np.flatnonzero(pieces)
        owner = line[found // 4]
        place = 3 + _places(owner)
        kept = (place < MAX_PIECES) & ~left[owner]
        lines["pieces"][owner[kept], place[kept]] = pieces[found[kept]]
        return list(np.flatnonzero(left))

    def _record(self, word: str) -> bytes:
        pieces, stem, rarity, sign = self._describe(word)
        return _pack(*(*pieces, 0, 0, 0, 0)[:4], stem, rarity, sign)

    def _describe(self, word: str) -> _Word:
        if number := self._numbers.get(_hash(word)):
            pieces, rarity = [number], self.rarities[number - 1]
        else:
            pieces, rarity = [self._numbers.get(_hash(gram), 0) for gram in _trigrams(word)], 1.0
        stem = _hash(word[:_STEM_LETTERS]) if len(word) > 1 and rarity > _COMMON else 0
        sign = _hash(word) if len(word) == 1 and is_unspaced(word) else 0
        return tuple(filter(None, pieces)), stem, rarity, sign


def _places(lines: Array) -> Array:
    """Count, for each of these rising numbers, how many before it are the same."""
    counts = np.bincount(lines)
    places: Array = np.arange(len(lines)) - (counts.cumsum() - counts)[lines]
    return places


class _Memo(dict[str, _T]):
    def __init__(self, describe: Callable[[str], _T]) -> None:
        self._describe = describe

    def __missing__(self, word: str) -> _T:
        described = self._describe(word)
        if len(self) > _WORDS_KEPT:
            self.clear()
        if len(word) < 100:
            self[word] = described
        return described
