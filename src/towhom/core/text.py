"""What a word is in any script, and how to show users' text safely on a terminal."""

import re
import unicodedata
from collections.abc import Iterator

from towhom.core.compiled import IS_COMPILED

# Thai, Lao, Tibetan, Myanmar, Khmer, kana, Han and Hangul. Korean has spaces, but its particles
# join the word before them, so it is better read a syllable at a time too.
_UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3"
    "\U00020000-\U0003134f"
)
# Vowel signs and accents that `\w` leaves out, although they are inside words.
_MARKS = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"

LETTER = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])"
"""A pattern for one character of a word, in a script with spaces."""
UNSPACED = f"[{_UNSPACED}]"
"""A pattern for one character of a script without spaces."""

is_letter = re.compile(LETTER).match
is_unspaced = re.compile(UNSPACED).match

_TOKEN = re.compile(rf"{LETTER}+|\S")
_ASCII_TOKEN = re.compile(r"\w+|\S", re.ASCII)
_TOKEN_OR_NUMBER = re.compile(rf"\d+|(?:(?!\d){LETTER})+|\S")
_ACCENTS = re.compile("(?<=[a-zα-ωе])[\u0300-\u036f]+")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_SURROGATE = re.compile("[\ud800-\udfff]")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]")


def fold(text: str) -> str:
    """Return the text without differences of case, width or invisible marks."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold().replace("’", "'")


def unaccented(text: str) -> str:
    """Return the folded text without the accents of Latin and Greek letters."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", fold(text)))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def whole_characters(text: str) -> str:
    """Replace each lone surrogate, which JSON can spell but UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def tokens(text: str) -> list[str]:
    """Split into words. Each sign, and each character of an unspaced script, stands alone."""
    if not text.isascii():
        return _TOKEN.findall(text)
    if not IS_COMPILED:
        return _ASCII_TOKEN.findall(text)
    found, start = [], 0  # compiled, this is several times as fast as the pattern
    for at, sign in enumerate(text):
        if not ("a" <= sign <= "z" or "0" <= sign <= "9" or "A" <= sign <= "Z" or sign == "_"):
            if start < at:
                found.append(text[start:at])
            if sign not in " \t\n\r\f\v":
                found.append(sign)
            start = at + 1
    if start < len(text):
        found.append(text[start:])
    return found


def located_tokens(text: str) -> Iterator[re.Match[str]]:
    """Yield the `tokens` with their places, and split off numbers: `10gb` may fill two slots."""
    return _TOKEN_OR_NUMBER.finditer(text)


_SEQUENCE = re.compile(r"(?:\x1b\[|\x9b)[0-9;?]*[ -/]*[@-~]")  # colours and cursor moves
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Remove escape codes and direction overrides. Line breaks and tabs stay."""
    return _CONTROL.sub("", _SEQUENCE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def quoted(text: str) -> str:
    return "> " + text.replace("\n", "\n> ")
