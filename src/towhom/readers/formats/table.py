"""CSV and TSV, as programs and spreadsheets save them."""

import csv
from collections.abc import Iterator
from typing import NamedTuple

from towhom.cells import restore
from towhom.errors import ChatFormatError, excerpt
from towhom.readers.fields import match_fields
from towhom.readers.records import Record
from towhom.readers.rows import read_rows
from towhom.readers.source import NotAChat, Source
from towhom.readers.spreadsheet import Repair

NAMES = ("csv", "tsv")
SUFFIXES = (".csv", ".tsv")

_DELIMITERS = ",;\t|"
_TITLE_LINES = 50


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    found: dict[str, str]
    """For each of towhom's fields, the name of its column."""

    @property
    def missing(self) -> list[str]:
        present = {"speaker" if field == "speaker_id" else field for field in self.found}
        return [field for field in ("speaker", "text") if field not in present]


def recognise(source: Source) -> float:
    header = _find_header(source)
    return 0.9 if not header.missing else 0.1 if len(header.found) > 1 else 0


def read(source: Source) -> Iterator[Record]:
    header = _find_header(source)
    _check(header, source)
    names, found = header.names, header.found
    fields = {name: field for field, name in found.items() if field not in source.reading.columns}
    keys = _unique([fields.get(name, restore(name)) for name in names])
    key_of = {field: keys[names.index(name)] for field, name in found.items()}
    needed = max(names.index(found[f]) for f in ("speaker", "speaker_id", "text") if f in found)
    repair = Repair(keys, key_of, source)
    own_output = "reply_source" in keys
    for number, cells in read_rows(source, header.line, header.delimiter, len(names)):
        if not any(map(str.strip, cells)) or _names(cells) == names:
            continue
        if len(cells) <= needed or any(map(str.strip, cells[len(keys) :])):
            source.reading.reject(
                source.at(number),
                f"expected {len(keys)} cells as in the header, found {len(cells)}. "
                f"Put text that holds a {header.delimiter!r} or a line break in double quotes.",
            )
            continue
        cells += [""] * (len(keys) - len(cells))
        record = dict(zip(keys, map(restore, cells) if own_output else cells, strict=False))
        try:
            repair.apply(record, own_output)
        except ValueError as problem:
            source.reading.reject(source.at(number), problem)
        else:
            yield source.at(number), record


def _find_header(source: Source) -> _Header:
    """The first line that names a speaker and a text or, failing that, the one nearest to it."""
    best = _Header(1, ",", [], {})
    lines = ((n, line) for n, line in enumerate(source.head_lines, 1) if line.strip())
    for _, (number, line) in zip(range(_TITLE_LINES), lines, strict=False):
        for delimiter in [d for d in _DELIMITERS if d in line] or [","]:
            names = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            found = match_fields(names, source.reading.columns, guess=True)
            header = _Header(number, delimiter, names, found)
            if not header.missing:
                return header
            best = max(best, header, key=lambda h: (len(h.found), min(len(h.names), 2)))
    return best


def _names(cells: list[str]) -> list[str]:
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _check(header: _Header, source: Source) -> None:
    place, columns = source.at(header.line), excerpt(header.names, 200)
    for field, name in source.reading.columns.items():
        if name and field not in header.found:
            raise ChatFormatError(
                f"{place}: expected a column {excerpt(name)}, found {columns}. "
                f"Give --column {field}= one of those."
            )
    if header.missing:
        options = " ".join(f"--column {field}=NAME" for field in header.missing)
        raise (NotAChat if "text" in header.missing else ChatFormatError)(
            f"{place}: expected a header with a column for the {' and the '.join(header.missing)}, "
            f"found {columns}. Add a header, or name the columns: {options}"
        )
    for name in header.found.values():
        if header.names.count(name) > 1:
            raise ChatFormatError(f"{place}: two columns are named {excerpt(name)}. Rename one.")


def _unique(names: list[str]) -> list[str]:
    keys: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        keys[name if name and name not in keys else f"{name or 'column'}_{number}"] = None
    return list(keys)
