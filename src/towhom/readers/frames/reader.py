"""Read a pandas or Polars frame, or a pyarrow table, without importing their libraries."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeGuard

from towhom.readers.files.source import Record
from towhom.readers.frames.columns import BATCH, FRAME, to_records
from towhom.readers.reading import Reading

_KINDS = {
    "pandas": ("DataFrame",),
    "polars": ("DataFrame", "LazyFrame"),
    "pyarrow": ("Table", "RecordBatch"),
}


class Frame(Protocol):
    @property
    def columns(self) -> Any: ...


def is_frame(source: object) -> TypeGuard[Frame]:
    return _library_of(source) is not None


def read(frame: Frame, reading: Reading) -> Iterator[Record]:
    library = _library_of(frame)
    table: Any = frame
    if library == "polars" and hasattr(type(table), "collect"):
        table = table.collect()
    if table.shape == (0, 0):
        return iter(())
    if library == "pyarrow":
        from towhom.readers.frames import arrow

        batches = table.to_batches() if hasattr(table, "to_batches") else [table]
        return arrow.read(table.schema, batches, len(table), FRAME, reading)
    if library == "polars":
        return to_records(list(table.columns), table.iter_rows(), FRAME, reading)
    levels = _named_levels(table)

    def rows() -> Iterator[Sequence[Any]]:
        for start in range(0, len(table), BATCH):
            part = table.iloc[start : start + BATCH]
            columns = [column for _, column in part.items()]
            columns += map(part.index.get_level_values, levels)
            yield from zip(*(column.tolist() for column in columns), strict=True)

    return to_records(names_in(table), rows(), FRAME, reading)


def names_in(frame: Any) -> list[str]:
    """List a pandas frame's columns, and then the named levels of its index."""
    return [*map(str, frame.columns), *_named_levels(frame).values()]


def _named_levels(frame: Any) -> dict[int, str]:
    columns = set(map(str, frame.columns))
    levels = enumerate(frame.index.names)
    return {n: str(name) for n, name in levels if name is not None and str(name) not in columns}


def _library_of(source: object) -> str | None:
    for library, kinds in _KINDS.items():
        if any(isinstance(source, getattr(sys.modules.get(library), kind, ())) for kind in kinds):
            return library
    return None
