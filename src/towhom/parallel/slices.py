"""Divide files of Parquet into slices, and those among the tasks that read them."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from towhom.core.errors import ChatFormatError
from towhom.core.messages import Message
from towhom.readers.files.archives import kind_of
from towhom.readers.files.paths import Input, channel_of, find_inputs
from towhom.readers.files.read import say_passed_over
from towhom.readers.files.results import is_result
from towhom.readers.files.source import NotAChat
from towhom.readers.frames import parquet
from towhom.readers.frames.columns import unknown_columns
from towhom.readers.reading import Reading
from towhom.readers.records.fields import match_fields
from towhom.readers.records.messages import to_messages

ROWS, BYTES = 50_000, 1 << 25
"""A slice has at most so many rows and, where they are of like size, about so many bytes."""
_READERS_OF_A_GROUP = 8  # each decodes the row group from its start


class RowRange(NamedTuple):
    """The rows of a file that one task reads."""

    path: Path
    name: str
    rows: range
    """Its step is the length of a slice."""
    channel: str | None
    """That of the messages that state none."""
    stamp: tuple[int, ...]
    """The file's size and times of change."""

    def slices(self, reading: Reading) -> Iterator[list[Message]]:
        """Yield the messages of each step of `rows`."""
        records = parquet.read(self.path, self.name, reading, self.rows)
        messages = to_messages(records, reading, self.name)
        for start in self.rows:
            found = list(islice(messages, None if start == self.rows[-1] else self.rows.step))
            for message in found:
                message.channel = reading.selection.as_channel or message.channel or self.channel
            yield found


def ranges_of(paths: Iterable[str | os.PathLike[str]], reading: Reading) -> list[RowRange]:
    paths, ranges, others = list(paths), list[RowRange](), []
    inputs = _without_results(find_inputs(paths))
    for entry in inputs:
        try:
            ranges += _ranges(entry, len(inputs) > 1 or entry.in_folder, reading)
        except NotAChat:
            if not entry.in_folder:
                raise
            others.append(entry.name)
    if not ranges:
        raise _no_parquet(", ".join(map(str, paths)), "no such messages")
    say_passed_over(others, "are no chat in Parquet")
    return ranges


def _without_results(inputs: list[Input]) -> list[Input]:
    """Leave out the earlier results in a folder that also has other Parquet."""
    found = [e for e in inputs if e.in_folder and e.path and kind_of(e.path) == "parquet"]
    results = dict.fromkeys(entry.name for entry in found if is_result(entry))
    if len(results) == len(found):
        return inputs
    say_passed_over(list(results), "are earlier results")
    return [entry for entry in inputs if entry.name not in results]


def _ranges(entry: Input, named: bool, reading: Reading) -> Iterator[RowRange]:
    path = entry.path
    if not path or not (path.suffix.lower() in (".parquet", ".pq") or kind_of(path) == "parquet"):
        raise _no_parquet(entry.name, "another format")
    with parquet.opened(path, entry.name) as file:
        schema, metadata = file.schema_arrow, file.metadata
    unknown_columns(
        [*dict.fromkeys([*schema.names, *parquet.partition_of(path)])], entry.name, reading
    )
    if not (count := metadata.num_rows):
        return
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    size = sum(group.total_byte_size for group in groups)
    step = max(1, min(ROWS, count * BYTES // max(size, 1)))
    length = step * max(1, max(group.num_rows for group in groups) // step // _READERS_OF_A_GROUP)
    length = count if _needs_earlier_rows(schema, reading) else length
    status, channel = path.stat(), channel_of(entry.name) if named else None
    stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    for start in range(0, count, length):
        rows = range(start, min(start + length, count), step)
        yield RowRange(path.absolute(), entry.name, rows, channel, stamp)


def _needs_earlier_rows(schema: Any, reading: Reading) -> bool:
    """Return whether a file must be read from its start.

    Times such as 09:15 and 01/02/2024 depend on other rows, and positions count skipped rows.
    """
    time = match_fields(schema.names, reading.columns).get("time")
    kind = schema.field(time).type if time in schema.names else pa.int64()
    is_whole = (
        pa.types.is_timestamp(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind)
    )
    return reading.skip_bad or not is_whole


def _no_parquet(name: str, found: str) -> ChatFormatError:
    return NotAChat(
        f"{name}: expected messages in Parquet for an output that is a folder, found {found}. "
        "Name an output file, such as -o out.jsonl; --jobs works with those too."
    )
