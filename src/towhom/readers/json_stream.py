"""Walks JSON of any size, with no more than one message's worth of it in memory."""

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
    """A place in the text. Whoever is given a key must take its value, or it is passed over."""

    def __init__(self, name: str, chunks: Iterable[str], limit: int = MAX_RECORD) -> None:
        self._name, self._chunks, self._limit = name, iter(chunks), limit
        self._text, self._at, self._line = "", 0, 1
        self._value_is_due = False

    @property
    def ahead(self) -> str:
        """The text after the cursor, as far as it has been read."""
        return self._text[self._at :]

    @property
    def origin(self) -> Origin:
        return Origin(self._name, self._line)

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def fields(self) -> Iterator[str]:
        """Enters an object."""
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
        """Enters a list, and stops before each item, which must then be taken."""
        return self._entries("[", "]")

    def items(self) -> Iterator[_Item]:
        """Enters a list, and gives each item whole."""
        for _ in self.places():
            yield self.origin, self.value()

    def listed(
        self, key: str, about: dict[str, Any], needs: Collection[str] = ()
    ) -> Iterator[_Item]:
        """Enters an object, and gives the items of its list `key`, once `about` has its `needs`.

        Those keys' values are put there. If they come after the list, its items wait on disk.
        """
        with Spill[_Item]() as spill:
            waiting = 0
            for found in self.fields():
                if found in needs:
                    about[found] = self.value()
                elif found == key and about.keys() >= set(needs):
                    yield from self.items()
                elif found == key:
                    for item in self.items():
                        waiting = spill.put(item)
            yield from map(spill.take, range(1, waiting + 1))

    def value(self) -> Any:
        """The next value whole, if it is no larger than a message may be."""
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
        """Skips a value of any size."""
        if depth > MAX_NESTING:
            raise self._refusal(TOO_DEEP)
        if (sign := self.peek()) in ("{", "["):
            for _ in self.fields() if sign == "{" else self.places():
                self.pass_over(depth + 1)
        else:
            self.value()

    def documents(self) -> Iterator[str]:
        """Stops before each top-level value, since files get joined, and gives its first sign."""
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
        """Past broken JSON the next message cannot be found, so nothing can be skipped."""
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
    """Why `json` refused a text, in a few words."""
    if isinstance(error, json.JSONDecodeError):
        return error.msg.removesuffix(" at").removesuffix(" starting").lower()
    return "a number is too long"
