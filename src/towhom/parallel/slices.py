"""Divides files of Parquet into runs of rows that can be read apart."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from towhom.conversation import Message
from towhom.errors import ChatFormatError
from towhom.readers import parquet
from towhom.readers.archives import kind_of
from towhom.readers.fields import match_fields
from towhom.readers.files import checked, say_passed_over
from towhom.readers.paths import channel_of, find_inputs
from towhom.readers.reading import Reading

ROWS, BYTES = 50_000, 1 << 25
"""A slice has at most so many rows and, where they are of like size, about so many bytes."""
_WHOLE_TIME = re.compile(r"\s*(\d{4}-\d\d-\d\d|-?[\d.]{9,}\s*$|$)")


class Slice(NamedTuple):
    path: Path
    name: str
    rows: range
    channel: str | None
    """That of the messages that state none."""
    stamp: tuple[int, int]
    """The file's size and time of change."""

    def read(self, reading: Reading) -> Iterator[Message]:
        records = parquet.read(self.path, self.name, reading, self.rows)
        for message in reading.selection.apply(checked(records, reading, self.name), reading.tally):
            message.channel = message.channel or self.channel
            yield message


def slices_of(paths: Iterable[str | os.PathLike[str]], reading: Reading) -> list[Slice]:
    paths, slices, others = list(paths), list[Slice](), []
    inputs = find_inputs(paths)
    for entry in inputs:
        path = entry.path
        if path and (path.suffix.lower() in (".parquet", ".pq") or kind_of(path) == "parquet"):
            channel = channel_of(entry.name) if len(inputs) > 1 or entry.in_folder else None
            stamp = path.stat().st_size, path.stat().st_mtime_ns
            with parquet.opened(path, entry.name) as file:
                count, size = file.metadata.num_rows, _rows_at_once(file, reading)
            for start in range(0, count, size):
                rows = range(start, min(start + size, count))
                slices.append(Slice(path.absolute(), entry.name, rows, channel, stamp))
        elif entry.in_folder:
            others.append(entry.name)
        else:
            raise _no_parquet(entry.name, "another format")
    if not slices:
        raise _no_parquet(", ".join(map(str, paths)), "no rows of it")
    say_passed_over(others, "are not Parquet")
    return slices


def _no_parquet(name: str, found: str) -> ChatFormatError:
    return ChatFormatError(
        f"{name}: expected Parquet for an output that is a folder, found {found}. "
        "Name an output file, such as -o out.jsonl; --jobs works with those too."
    )


def _rows_at_once(file: Any, reading: Reading) -> int:
    count = max(1, int(file.metadata.num_rows))
    if _depends_on_earlier_rows(file, reading):
        return count
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    size: int = sum(group.total_byte_size for group in groups)
    return max(1, min(ROWS, count * BYTES // max(size, 1)))


def _depends_on_earlier_rows(file: Any, reading: Reading) -> bool:
    """09:15 and 01/02/2024 are read in the light of other rows, and positions count bad ones."""
    columns = match_fields(file.schema_arrow.names, reading.columns, guess=True)
    if reading.skip_bad and "id" not in columns:
        return True
    if "time" not in columns:
        return False
    kind = str(file.schema_arrow.field(columns["time"]).type)
    if "string" not in kind:
        return kind.startswith(("time32", "time64"))
    first = next(file.iter_batches(1000, columns=[columns["time"]], use_threads=False), None)
    times = first.column(0).to_pylist() if first else []
    return not all(_WHOLE_TIME.match(time or "") for time in times)
