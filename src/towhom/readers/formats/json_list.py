"""A JSON list of objects, or objects one after another over many lines. Read as a stream."""

import json
import re
from collections.abc import Iterator
from typing import Any

from towhom.errors import ChatFormatError, excerpt
from towhom.readers.reading import MAX_RECORD
from towhom.readers.records import TOO_DEEP, Record, json_problem
from towhom.readers.source import TOO_LONG, Source

NAMES = ("json",)
SUFFIXES = (".json",)

_START = re.compile(r'\s*(?:\[\s*(?:[{\]"\[]|\Z)|\{[ \t]*[\r\n]+\s*")')
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False)


def recognise(source: Source) -> float:
    return 1.5 if _START.match(source.head) else 0


def read(source: Source) -> Iterator[Record]:
    cursor = _Cursor(source)
    while cursor.peek():
        if not cursor.skip("["):
            yield source.at(cursor.line), cursor.value()
            continue
        while not cursor.skip("]"):
            yield source.at(cursor.line), cursor.value()
            if not cursor.skip(",") and cursor.peek() != "]":
                raise cursor.error("expecting ',' or ']'")


class _Cursor:
    """A place in the text, with no more than one message's worth of it in memory."""

    def __init__(self, source: Source) -> None:
        self._source, self._chunks = source, source.chunks()
        self._text, self._at = "", 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def skip(self, sign: str) -> bool:
        found = self.peek() == sign
        self._at += found
        return found

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise self._refusal(TOO_DEEP) from None
            except ValueError as error:
                at = getattr(error, "pos", self._at)
                unfinished = at > len(self._text) - 12 or "Unterminated" in str(error)
                if unfinished and len(self._text) - self._at > MAX_RECORD:
                    raise self._refusal(TOO_LONG) from None
                if not unfinished or not self._read_more():
                    self._move(len(self._text) if "Unterminated" in str(error) else at)
                    raise self.error(json_problem(error)) from None
            else:
                if end < len(self._text) or not self._read_more():  # a number may go on
                    self._move(end)
                    return value

    def error(self, cause: str) -> ChatFormatError:
        if not self.peek():
            return self._refusal("the JSON is cut off before its end. Copy or export it again.")
        found = excerpt(self._text[self._at : self._at + 40].splitlines()[0])
        return self._refusal(f"expected JSON, found {found} ({cause}). Repair it there.")

    def _refusal(self, problem: str) -> ChatFormatError:
        """Past broken JSON the next message cannot be found, so nothing can be skipped."""
        return ChatFormatError(f"{self._source.at(self.line)}: {problem}")

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        chunk = next(self._chunks, None)
        if chunk is not None:
            self._text, self._at = self._text[self._at :] + chunk, 0
        return chunk is not None
