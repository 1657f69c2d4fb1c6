"""Find a table's header and split its rows, recovering after a stray quote."""

import csv
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from towhom.core.errors import ChatFormatError, Origin, excerpt
from towhom.readers.files.source import Source
from towhom.readers.limits import MAX_RECORD

_DELIMITERS = ",;\t|"
_TITLE_LINES = 50
_Line = tuple[int, str]
_OPEN_OR_LONG = (
    f"expected a row of at most {MAX_RECORD:,} characters, found a longer one. "
    "Close its quote, or shorten it."
)


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    found: dict[str, str]
    """For each of towhom's fields, the name of its column."""


def possible_headers(
    source: Source, match: Callable[[list[str]], dict[str, str]]
) -> Iterator[Header]:
    """Yield each of the first lines, split at each delimiter that it has."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    lines = ((n, line[:MAX_RECORD]) for n, line in enumerate(source.head_lines, 1) if line.strip())
    for number, line in islice(lines, _TITLE_LINES):
        for delimiter in [d for d in _DELIMITERS if d in line] or [","]:
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            yield Header(number, delimiter, names, match(names))


def check_columns(header: Header, source: Source) -> None:
    place = source.at(header.line)
    for field, name in source.reading.columns.items():
        if name and field not in header.found:
            raise ChatFormatError(
                f"{place}: expected a column {excerpt(name)}, found {excerpt(header.names, 200)}. "
                f"Give --column {field}= one of those."
            )
    for name in header.found.values():
        if header.names.count(name) > 1:
            raise ChatFormatError(f"{place}: two columns are named {excerpt(name)}. Rename one.")


def unique_names(names: list[str]) -> list[str]:
    keys: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        keys[name if name and name not in keys else f"{name or 'column'}_{number}"] = None
    return list(keys)


def full_rows(source: Source, header: Header, needed: int) -> Iterator[tuple[Origin, list[str]]]:
    """Yield the rows that are not blank, padded to the header. Each must reach cell `needed`."""
    width = len(header.names)
    for number, cells in _read_rows(source, header.line, header.delimiter, width):
        if not any(map(str.strip, cells)) or _names(cells) == header.names:
            continue
        if len(cells) <= needed or any(map(str.strip, cells[width:])):
            source.reject(
                number,
                f"expected {width} cells as in the header, found {len(cells)}. "
                f"Put text that holds a {header.delimiter!r} or a line break in double quotes.",
            )
        else:
            yield source.at(number), cells + [""] * (width - len(cells))


def _names(cells: list[str]) -> list[str]:
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _read_rows(
    source: Source, header_line: int, delimiter: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of each row below the header, with the number of its first line."""
    lines = _Lines(source, header_line, tabs=width - 1 if delimiter == "\t" else None)
    spaced = f"{delimiter} " in source.head_lines[header_line - 1]
    while True:
        try:
            rows = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=spaced)
            for cells in rows:
                yield lines.accept(), cells
            return
        except csv.Error:
            number, line = lines.retry()
        if lines.is_whole_row(line):  # most TSV has no quoting at all
            yield number, line.rstrip("\r\n").split("\t")
        else:
            source.reject(
                number,
                f"expected a quote to close at the end of its cell, found {excerpt(line.strip())}. "
                'Close the quote, and write a " inside a cell as "".',
            )


class _Lines:
    """Feeds `csv`, and ends early, as if the file did, where a quoted cell cannot go on."""

    def __init__(self, source: Source, header_line: int, tabs: int | None) -> None:
        self._source, self._tabs = source, tabs
        self._fresh = (line for line in source.lines() if line[0] > header_line)
        self._again: deque[_Line] = deque()
        self._row: list[_Line] = []
        self._read_again = self._size = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._again.popleft() if self._again else next(self._fresh, None):
            self._row.append(line)
            self._size += len(line[1])
            if self._size > MAX_RECORD + 2 and not self._source.reading.skip_bad:
                self._source.reading.reject(self._source.at(self._row[0][0]), _OPEN_OR_LONG)
            two_rows = len(self._row) == 2 and all(self.is_whole_row(t) for _, t in self._row)
            if two_rows or self._size > MAX_RECORD + 2:
                return
            yield line[1]

    def is_whole_row(self, line: str) -> bool:
        return self._tabs is not None and line.count("\t") >= self._tabs

    def accept(self) -> int:
        """End a row, and return the number of its first line."""
        number, self._row, self._size = self._row[0][0], [], 0
        return number

    def retry(self) -> _Line:
        """Return a broken row's first line, and queue its other lines to be read again."""
        first, *rest = self._row
        self._again.extendleft(reversed(rest))
        self._row, self._size = [], 0
        self._read_again += len(rest)
        if self._read_again > MAX_RECORD + 10 * first[0]:  # or the time would grow as a square
            raise ChatFormatError(
                f"{self._source.at(first[0])}: too many quotes are left open to tell where rows "
                "end. Export the table again, with its text in quotes."
            )
        return first
