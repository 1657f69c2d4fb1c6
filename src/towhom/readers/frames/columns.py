"""Make records of the rows of a table with typed columns: a frame or a Parquet file."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from towhom.core.errors import ChatFormatError, Origin, excerpt
from towhom.core.messages import HAS_ZONE
from towhom.readers.csv.rows import unique_names
from towhom.readers.files.source import NotAChat, Record
from towhom.readers.frames.values import as_field, as_json
from towhom.readers.reading import Reading
from towhom.readers.records.fields import (
    match_fields,
    missing_fields,
    name_conflict,
    passed_through,
)

BATCH = 1024
ABSENT = object()
"""In place of a value: this row does not have the field."""
FRAME = "the frame"


def to_records(
    names: list[str],
    rows: Iterable[Sequence[Any] | ValueError],
    name: str,
    reading: Reading,
    start: int = 0,
) -> Iterator[Record]:
    """Yield a record for each row, and reject those that are errors. A frame's count from 0."""
    found = match_fields(names, reading.columns)
    _check(names, found, name, reading)
    field_of = {column: field for field, column in found.items()}
    fields = [field_of.get(column) for column in names]
    keys = [f if f and f not in reading.columns else n for n, f in zip(names, fields, strict=True)]
    keys = keys if len(set(keys)) == len(keys) else unique_names(keys)
    own_output = "reply_source" in keys and HAS_ZONE in keys
    for number, row in enumerate(rows, start if name == FRAME else start + 1):
        origin = Origin(name, number, "row")
        try:
            if isinstance(row, ValueError):
                raise row
            record = {
                key: as_field(value, field) if field else as_json(value)
                for key, field, value in zip(keys, fields, row, strict=True)
                if value is not ABSENT
            }
        except ValueError as problem:
            reading.reject(origin, problem)
            continue
        if own_output and record.pop(HAS_ZONE, None) is False:
            moment = record.get("time")
            if isinstance(moment, datetime) and moment.tzinfo:
                record["time"] = moment.astimezone(UTC).replace(tzinfo=None)
        if any(value not in (None, "") for value in record.values()):
            yield origin, record


def unknown_columns(names: list[str], name: str, reading: Reading) -> dict[str, str]:
    """Map each column that passes through to its name in the output."""
    found = match_fields(names, reading.columns)
    _check(names, found, name, reading)
    read = {*found.values(), HAS_ZONE} if "reply_source" in names else set(found.values())
    return passed_through([column for column in names if column not in read])


def _check(names: list[str], found: dict[str, str], name: str, reading: Reading) -> None:
    def option(fields: list[str]) -> str:
        if name == FRAME:
            return f"columns={dict.fromkeys(fields, 'NAME')}"
        return " ".join(f"--column {field}=NAME" for field in fields)

    error = ChatFormatError if "text" in found or name == FRAME else NotAChat
    for field, column in reading.columns.items():
        if column and field not in found:
            raise error(
                f"{name}: expected a column {excerpt(column)}, found {excerpt(names, 200)}. "
                f"Name one of those: {option([field])}"
            )
    if missing := missing_fields(found):
        raise error(
            f"{name}: expected a column for the {' and the '.join(missing)}, "
            f"found {excerpt(names, 200)}. Name the columns: {option(missing)}"
        )
    if problem := name_conflict(names, found, reading.columns):
        before, _, field = problem.removesuffix("=NAME").rpartition("--column ")
        raise ChatFormatError(f"{name}: {before}{option([field])}")
    for column in found.values():
        if names.count(column) > 1:
            raise ChatFormatError(f"{name}: two columns are named {excerpt(column)}. Rename one.")
