"""Parquet, a group of rows at a time."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from towhom.core.errors import TowhomError
from towhom.core.extras import require
from towhom.core.messages import AnalyzedMessage
from towhom.core.spill import Spill
from towhom.writers.jsonl import to_json

GROUP_ROWS, GROUP_BYTES = 10_000, 1 << 24
"""A row group ends at whichever comes first."""
OPTIONS = {"compression": "zstd", "write_page_checksum": True}
NOT_FOR_TERMINALS = (
    "Parquet is binary, and is not written to a terminal. Name a file, as in -o out.parquet"
)


def write(rows: Iterable[AnalyzedMessage], file: BinaryIO) -> None:
    """Write the rows. They wait on disk first, as the last may bring a new field or type."""
    if file.isatty():
        raise TowhomError(NOT_FOR_TERMINALS)
    require("parquet", "Writing Parquet", "pyarrow", "pyarrow.parquet")
    import pyarrow.parquet as pq

    from towhom.writers.arrow import Columns, to_table

    columns = Columns()
    with Spill[list[AnalyzedMessage]]() as spill:
        places = [spill.put(group) for group in _groups(map(columns.add, rows))]
        schema = columns.schema()
        with pq.ParquetWriter(file, schema, **OPTIONS) as writer:
            for group in map(spill.take, places):
                writer.write_table(to_table(group, schema))


def _groups(rows: Iterable[AnalyzedMessage]) -> Iterator[list[AnalyzedMessage]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += len(to_json(row))
        if len(group) >= GROUP_ROWS or size >= GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
