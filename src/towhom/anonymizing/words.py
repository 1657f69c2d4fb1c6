"""Cut text into comparable pieces, and say which are ordinary words or usual names.

A piece is a run of letters, a run of digits, or one character of a script without spaces.
recipes/word_list.py builds the lists.
"""

import json
import re
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from unicodedata import normalize

from towhom.core.text import LETTER, UNSPACED, fold, is_unspaced
from towhom.names.cues import ORDINARY

PIECE = re.compile(
    rf"[A-Za-z]++(?![^ -~])|\d+|(?:(?![\d_]){LETTER}[\xad\u200b\u2060\ufeff]*)+|{UNSPACED}"
)
_UNACCENTED = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("łøđı", "lodi")


class Rarity(IntEnum):
    """How usual a spelling is as an ordinary word."""

    COMMON = 0
    RARE = 1
    NO_WORD = 2


@lru_cache(maxsize=1 << 16)
def plain(piece: str) -> str:
    """Return a piece without its case, width and any accents: a missed spelling would leak."""
    return normalize("NFC", normalize("NFD", fold(piece)).translate(_UNACCENTED))


def pieces(text: str) -> list[str]:
    return list(map(plain, PIECE.findall(text)))


def rarity(word: str) -> Rarity:
    """Look up a plain word. One or two letters, or a small number, can mean anything."""
    if is_unspaced(word):
        is_short = len(word) == 1 or (len(word) == 2 and "ぁ" <= word[0] <= "ー")
        return Rarity.COMMON if is_short else Rarity.NO_WORD
    is_small = len(word) < (6 if word.isdigit() else 2)
    if is_small or word in ORDINARY or word in _lists()["common"]:
        return Rarity.COMMON
    return Rarity.RARE if len(word) == 2 or word in _lists()["rare"] else Rarity.NO_WORD


def is_usual_name(word: str) -> bool:
    """Tell whether a plain word is a first name or a surname somewhere."""
    return word in _lists()["names"]


@cache
def _lists() -> dict[str, frozenset[str]]:
    lists = json.loads((files(__package__) / "words.json").read_bytes())
    return {kind: frozenset(words) for kind, words in lists.items()}
