"""Hide long numbers and addresses from training, so that no model's folder can give them away.

Hashing them would not do: all PINs can be tried in a moment. Intent models of format 2 read their
input through `shapes_only`, so a change to what it finds needs a new format.
"""

import re
from collections.abc import Iterator

from towhom.core.text import LETTER

_NAME = rf"(?:{LETTER}|[-+%])"
_URL = re.compile(r"(?<=://)\S+")
_EMAIL = re.compile(rf"(?<!{_NAME})(?:{_NAME}++['.．]?){{1,9}}+[@＠](?:{_NAME}++[.．]?)+")
_ENDING = r"(?!js\b)(?:[a-z]{2,}+|[A-Z]{2,}+|Com|Org|Net)"  # not "Node.js" or "St.Louis"
_HOST = re.compile(rf"(?<!{_NAME})(?:{_NAME}++[.．]){{1,9}}{_ENDING}(?!{LETTER})(?:[/?#:]\S+)?")
_CODE = re.compile(rf"(?<!{LETTER})(?=(?:(?:(?!\d){LETTER})*+\d){{4}}){LETTER}+")
_DIGITS = re.compile(r"\d(?:(?:[^\w:]|[_ー]){0,3}+\d){3,}")  # four or more, in any groups
_TIME_OR_PRICE = re.compile(r"\d\d\.\d\d")
_AMOUNT = re.compile(r"\d{4}[a-z]{1,3}")  # its unit stays, as in "1030am" and "5000mah"


def shapes_only(text: str) -> str:
    """Return the text with `0000` for a PIN and `xxx@xxxx.xx` for an address, in their places."""
    return _masked(text, "0", "x")


def blanked(text: str) -> str:
    """Return the text with spaces for the digits and letters that `shapes_only` would hide."""
    return _masked(text, " ", " ")


def _masked(text: str, digit: str, letter: str) -> str:
    signs = list(text)
    for start, end in _private_spans(text):
        for at in range(start, end):
            if text[at].isdigit():
                signs[at] = digit
            elif text[at].isalpha():
                signs[at] = letter.upper() if text[at].isupper() else letter
    return "".join(signs)


def _private_spans(text: str) -> Iterator[tuple[int, int]]:
    if "." in text or "@" in text or "://" in text or not text.isascii():
        for pattern in (_URL, _EMAIL, _HOST):
            yield from (found.span() for found in pattern.finditer(text))
    yield from (
        run.span() for run in _DIGITS.finditer(text) if not _TIME_OR_PRICE.fullmatch(run[0])
    )
    yield from (word.span() for word in _CODE.finditer(text) if not _AMOUNT.fullmatch(word[0]))
