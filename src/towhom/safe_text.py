"""Keeps what users wrote from steering a terminal."""

import re

_SEQUENCE = re.compile(r"(?:\x1b\[|\x9b)[0-9;?]*[ -/]*[@-~]")  # colours and cursor moves
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text without escape codes or direction overrides. Line breaks and tabs stay."""
    return _CONTROL.sub("", _SEQUENCE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())
