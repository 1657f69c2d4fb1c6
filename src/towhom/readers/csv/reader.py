"""Read CSV and TSV, as programs and spreadsheets save them."""

import csv
from collections.abc import Iterator
from functools import partial
from typing import Any

from towhom.core.csv_escape import restore
from towhom.core.errors import ChatFormatError, excerpt
from towhom.core.messages import REACTIONS, as_counts
from towhom.readers.csv.rows import Header, check_columns, full_rows, possible_headers, unique_names
from towhom.readers.csv.spreadsheet import Repair
from towhom.readers.files.source import NotAChat, Record, Source
from towhom.readers.limits import MAX_RECORD
from towhom.readers.records.fields import match_fields, missing_fields, name_conflict


def recognise(source: Source) -> float:
    header = _find_header(source)
    return 0.9 if not missing_fields(header.found) else 0.1 if len(header.found) > 1 else 0


def read(source: Source) -> Iterator[Record]:
    header = _find_header(source)
    if source.is_head_cut and (
        header.line == len(source.head_lines) or missing_fields(header.found)
    ):
        source.extend_head()
        header = _find_header(source)
        if len(source.head_lines[header.line - 1]) > MAX_RECORD:
            raise ChatFormatError(
                f"{source.at(header.line)}: expected a header of at most {MAX_RECORD:,} "
                "characters, found a longer one. Remove some columns."
            )
    check_columns(header, source)
    if missing := missing_fields(header.found):
        options = " ".join(f"--column {field}=NAME" for field in missing)
        raise (NotAChat if "text" in missing else ChatFormatError)(
            f"{source.at(header.line)}: expected a header with a column for the "
            f"{' and the '.join(missing)}, found {excerpt(header.names, 200)}. "
            f"Add a header, or name the columns: {options}"
        )
    names, found = header.names, header.found
    if problem := name_conflict(names, found, source.reading.columns):
        raise ChatFormatError(f"{source.at(header.line)}: {problem}")
    fields = {name: field for field, name in found.items() if field not in source.reading.columns}
    keys = unique_names([fields.get(name, restore(name)) for name in names])
    key_of = {field: keys[names.index(name)] for field, name in found.items()}
    needed = max(names.index(found[f]) for f in ("speaker", "speaker_id", "text") if f in found)
    repair = Repair(key_of, source)
    own_output = "reply_source" in keys
    has_counts = own_output and REACTIONS in keys and _has_counts(source, header)
    for origin, cells in full_rows(source, header, needed):
        record: dict[str, Any] = dict(
            zip(keys, map(restore, cells) if own_output else cells, strict=False)
        )
        if has_counts and (cell := record.pop(REACTIONS)):
            record[REACTIONS] = as_counts(cell) or cell
        try:
            repair.apply(record, own_output)
        except ValueError as problem:
            source.reading.reject(origin, problem)
        else:
            yield origin, record


def _has_counts(source: Source, header: Header) -> bool:
    """Return whether the first rows' `reactions` are towhom's, and not a column of the user's."""
    rows = csv.DictReader(source.head_lines[header.line - 1 : -1], delimiter=header.delimiter)
    return all(as_counts(cell) for row in rows if (cell := row.get(REACTIONS)))


def _find_header(source: Source) -> Header:
    """Return the first line that names a speaker and a text, or else the closest match."""
    best = Header(1, ",", [], {})
    match = partial(match_fields, chosen=source.reading.columns)
    for header in possible_headers(source, match):
        if not missing_fields(header.found):
            return header
        best = max(best, header, key=lambda h: (len(h.found), min(len(h.names), 2)))
    return best
