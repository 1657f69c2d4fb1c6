"""Walk JSON of any size, with no more than one message of it in memory."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from towhom.core.errors import ChatFormatError, Origin, excerpt
from towhom.core.spill import Spill
from towhom.readers.limits import MAX_NESTING, MAX_RECORD, TOO_DEEP, TOO_LONG

_Item = tuple[Origin, Any]
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(strict=False)


class Cursor:
    """A position in JSON text. It knows its line, and allows NaN, raw tabs and last commas."""

    def __init__(self, name: str, chunks: Iterable[str], limit: int = MAX_RECORD) -> None:
        self._name, self._chunks, self._limit = name, iter(chunks), limit
        self._text, self._at, self._line = "", 0, 1
        self._value_is_due = False

    @property
    def ahead(self) -> str:
        """Return the text after the cursor, as far as it has been read."""
        return self._text[self._at :]

    @property
    def origin(self) -> Origin:
        return Origin(self._name, self._line)

    def peek(self) -> str:
        """Return the next character that is not a space, or an empty string at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def fields(self) -> Iterator[str]:
        """Yield each key of an object. A value that the caller does not read is skipped."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                raise self._error("expecting a key")
            key = self.value()
            if not self._skip(":"):
                raise self._error("expecting ':'")
            self._value_is_due = True
            yield key
            if self._value_is_due:
                self.pass_over()

    def places(self) -> Iterator[None]:
        """Stop before each item of a list. The caller must read that item."""
        return self._entries("[", "]")

    def items(self) -> Iterator[_Item]:
        """Yield each item of a list, with its place."""
        for _ in self.places():
            yield self.origin, self.value()

    def listed(
        self, key: str, about: dict[str, Any], needs: Collection[str] = ()
    ) -> Iterator[_Item]:
        """Yield the items of an object's list `key`, once its keys `needs` are in `about`."""
        with Spill[_Item]() as spill:
            for found in self.fields():
                if found in needs:
                    about[found] = self.value()
                elif found == key and about.keys() >= set(needs):
                    yield from self.items()
                elif found == key:
                    for item in self.items():
                        spill.put(item)
            yield from spill

    def value(self) -> Any:
        """Read the next value whole, if it is within the limit."""
        self._value_is_due = False
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise self._refusal(TOO_DEEP) from None
            except ValueError as error:
                at = getattr(error, "pos", self._at)
                unfinished = at > len(self._text) - 12 or "Unterminated" in str(error)
                if unfinished and len(self._text) - self._at > self._limit:
                    raise self._refusal(TOO_LONG) from None
                if not unfinished or not self._read_more():
                    is_cut = "Unterminated" in str(error) or (unfinished and self._is_open())
                    self._move(len(self._text) if is_cut else at)
                    raise self._error(json_problem(error)) from None
            else:
                if end < len(self._text) - 2 or not self._read_more():  # a number may go on
                    self._move(end)
                    return value

    def pass_over(self, depth: int = 0) -> None:
        """Skip a value of any size."""
        if depth > MAX_NESTING:
            raise self._refusal(TOO_DEEP)
        if (sign := self.peek()) in ("{", "["):
            for _ in self.fields() if sign == "{" else self.places():
                self.pass_over(depth + 1)
        else:
            self.value()

    def documents(self) -> Iterator[str]:
        """Stop before each top-level value, and yield its first character."""
        while sign := self.peek():
            yield sign

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        if not self._skip(opening):
            raise self._error(f"expecting {opening!r}")
        self._value_is_due = False
        while not self._skip(closing):
            yield
            if not self._skip(",") and self.peek() != closing:
                raise self._error(f"expecting ',' or {closing!r}")

    def _skip(self, sign: str) -> bool:
        if found := self.peek() == sign:
            self._at += 1
        return found

    def _is_open(self) -> bool:
        return not self._text.rstrip().endswith(("}", "]"))

    def _error(self, cause: str) -> ChatFormatError:
        if not self.peek():
            return self._refusal("the JSON is cut off before its end. Copy or export it again.")
        found = excerpt(self.ahead[:40].splitlines()[0])
        return self._refusal(f"expected JSON, found {found} ({cause}). Repair it there.")

    def _refusal(self, problem: str) -> ChatFormatError:
        """Make an error that --skip-bad cannot skip, since the next message cannot be found."""
        return ChatFormatError(f"{self.origin}: {problem}")

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        chunk = next(self._chunks, None)
        if chunk is not None:
            self._text, self._at = self.ahead + chunk, 0
        return chunk is not None


def json_problem(error: ValueError) -> str:
    """Say in a few words why `json` refused a text."""
    if isinstance(error, json.JSONDecodeError):
        return error.msg.removesuffix(" at").removesuffix(" starting").lower()
    return "a number is too long"
