"""Turns a message's words into the numbers of the pieces that the network has learned."""

import math
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from towhom.script import is_unspaced

MAX_PIECES = 40
MAX_STEMS = 16
_COMMON = 0.33  # a word less rare than this ("the", "you") says nothing about the subject
_STEM_LETTERS = 6
_MAX_WORDS = 80
_EDGES = 3
_WORDS_KEPT = 50_000
_WORD = np.dtype([("pieces", "<i4", 4), ("stem", "<u4"), ("rarity", "<f4"), ("unspaced", "<u4")])
_pack = struct.Struct("<4iIfI").pack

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

    def encode(self, messages: Sequence[list[str]]) -> tuple[Array, Array, Array]:
        """Three tables with a row for each message, padded with zeros.

        They hold its pieces, the stems that it may share with other messages, and their rarities.
        Python only looks each word up; the rest is done on all the words at once.
        """
        messages = [_cut(words) for words in messages]
        if len(self._words) > _WORDS_KEPT:
            self._words.clear()
        packed = b"".join(map(self._words.__getitem__, chain.from_iterable(messages)))
        words = np.frombuffer(packed, _WORD)
        counts = np.array([len(words) for words in messages])
        owners = np.repeat(np.arange(len(messages)), counts)

        pieces = np.zeros((len(messages), MAX_PIECES), np.int32)
        pieces[:, :_EDGES] = self._edge_pieces(messages)
        word, slot = np.nonzero(words["pieces"])
        _spread(pieces[:, _EDGES:], owners[word], words["pieces"][word, slot])

        # Without spaces, two characters stand in for a word.
        stem, rarity = words["stem"].copy(), words["rarity"].copy()
        sign = words["unspaced"]
        second = 1 + np.flatnonzero((sign[1:] > 0) & (sign[:-1] > 0) & (owners[1:] == owners[:-1]))
        stem[second], rarity[second] = (sign[second - 1] * np.uint32(40503) + sign[second]) | 1, 1
        found = np.flatnonzero(stem)
        found = found[np.unique(owners[found] << 32 | stem[found], return_index=True)[1]]
        found = found[np.argsort(owners[found] * 2 - rarity[found], kind="stable")]  # rarest first
        stems = np.zeros((len(messages), MAX_STEMS), np.uint32)
        rarities = np.zeros(stems.shape, np.float32)
        _spread(stems, owners[found], stem[found])
        _spread(rarities, owners[found], rarity[found])
        return pieces, stems, rarities

    def _edge_pieces(self, messages: Sequence[list[str]]) -> Array:
        known = self._numbers.get
        edges = [known(crc32(edge.encode()), 0) for words in messages for edge in _edges(words)]
        return np.array(edges).reshape(-1, _EDGES)

    def _describe(self, word: str) -> bytes:
        """A word as one `_WORD`."""
        if number := self._numbers.get(_hash(word)):
            pieces, rarity = [number], self.rarities[number - 1]
        else:
            pieces, rarity = [self._numbers.get(_hash(gram), 0) for gram in _trigrams(word)], 1.0
        stem = _hash(word[:_STEM_LETTERS]) if len(word) > 1 and rarity > _COMMON else 0
        unspaced = _hash(word) if len(word) == 1 and is_unspaced(word) else 0
        return _pack(*pieces, *[0] * (4 - len(pieces)), stem, rarity, unspaced)


class _Memo(dict[str, bytes]):
    def __init__(self, describe: Callable[[str], bytes]) -> None:
        self._describe = describe

    def __missing__(self, word: str) -> bytes:
        packed = self._describe(word)
        if len(word) < 100:
            self[word] = packed
        return packed


def _cut(words: list[str]) -> list[str]:
    return words if len(words) <= _MAX_WORDS else [*words[: _MAX_WORDS - 1], words[-1]]


def _spread(table: Array, rows: Array, values: Array) -> None:
    """Writes values, sorted by row, into the left of their rows. Those that overflow are lost."""
    columns = np.arange(len(rows)) - np.searchsorted(rows, np.arange(len(table)))[rows]
    fits = columns < table.shape[1]
    table[rows[fits], columns[fits]] = values[fits]
