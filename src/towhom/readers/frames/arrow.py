"""Make records of Arrow's batches, from a Parquet file or a pyarrow table."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from towhom.core.errors import excerpt
from towhom.readers.files.source import Record
from towhom.readers.frames.columns import ABSENT, BATCH, to_records
from towhom.readers.reading import Reading

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_UNDECODABLE = (ValueError, OverflowError, RecursionError, pa.ArrowNotImplementedError)


def read(
    schema: Any,
    batches: Iterable[Any],
    length: int,
    name: str,
    reading: Reading,
    start: int = 0,
    constants: Mapping[str, str | None] | None = None,
) -> Iterator[Record]:
    """Yield records from row `start` of `length`. `constants` are columns that are not stored."""
    kept = [n for n, column in enumerate(schema.names) if not _UNNAMED_INDEX.fullmatch(column)]
    index = _range_index(schema, length)
    constants = {k: v for k, v in (constants or {}).items() if k not in (*schema.names, *index)}

    def rows() -> Iterator[Sequence[Any] | ValueError]:
        done = start
        for whole in batches:
            for offset in range(0, whole.num_rows, BATCH):
                batch = whole.slice(offset, BATCH)
                columns = [(batch.column(n), schema.field(n)) for n in kept]
                for row in _rows(columns, batch.num_rows):
                    if (index or constants) and not isinstance(row, ValueError):
                        row = (*row, *(n[done] for n in index.values()), *constants.values())
                    done += 1
                    yield row

    names = [*(schema.names[n] for n in kept), *index, *constants]
    return to_records(names, rows(), name, reading, start)


def _range_index(schema: Any, length: int) -> dict[str, range]:
    """Return the named, evenly spaced index that pandas stores as metadata, if any."""
    with suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
        (index,) = json.loads(schema.metadata[b"pandas"])["index_columns"]
        numbers = range(index["start"], index["stop"], index["step"])
        if index["name"] and index["name"] not in schema.names and len(numbers) == length:
            return {str(index["name"]): numbers}
    return {}


def _rows(columns: list[tuple[Any, Any]], count: int) -> list[Sequence[Any] | ValueError]:
    """Decode columns into rows. A row with a value that cannot be decoded becomes an error."""
    values = []
    for array, field in columns:
        try:
            values.append(_values(array, field))
        except _UNDECODABLE:
            if count > 1:
                singles = ([(a.slice(n, 1), f) for a, f in columns] for n in range(count))
                return [row for single in singles for row in _rows(single, 1)]
            problem = (
                f"expected a value of the type {field.type} in {excerpt(field.name)}, "
                "found one that is damaged or out of range. Correct it, or drop the column."
            )
            return [ValueError(problem)]
    return list(zip(*values, strict=True))


def _values(array: Any, field: Any) -> list[Any]:
    if (wanted := _for_python(array.type)) != array.type:
        array = array.cast(wanted, safe=False)
    values: list[Any] = array.to_pylist()
    notes = field.metadata or {}  # those of towhom's own output
    is_json = notes.get(b"towhom.encoding") == b"json" and array.type == pa.string()
    null = ABSENT if notes.get(b"towhom.null") == b"absent" else None
    if is_json or null is ABSENT:
        return [null if v is None else json.loads(v) if is_json else v for v in values]
    return values


def _for_python(kind: Any) -> Any:
    """Return the type to cast to: times in microseconds, as in Python, and zones as UTC."""
    types = pa.types
    if types.is_timestamp(kind):
        return pa.timestamp("us" if kind.unit == "ns" else kind.unit, kind.tz and "UTC")
    if types.is_time64(kind):
        return pa.time64("us")
    if types.is_duration(kind) and kind.unit == "ns":
        return pa.duration("us")
    if types.is_dictionary(kind) and types.is_temporal(kind.value_type):
        return _for_python(kind.value_type)
    if types.is_struct(kind):
        return pa.struct([field.with_type(_for_python(field.type)) for field in kind])
    if types.is_map(kind) and (item := _for_python(kind.item_type)) != kind.item_type:
        return pa.map_(kind.key_type, item)
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    if is_list and (item := _for_python(kind.value_type)) != kind.value_type:
        return pa.large_list(item)
    return kind
