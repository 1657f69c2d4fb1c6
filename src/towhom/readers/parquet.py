"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from towhom.errors import ChatFormatError, TowhomError
from towhom.readers.columns import BATCH
from towhom.readers.reading import Reading
from towhom.readers.records import Record


def read(path: Path, name: str, reading: Reading) -> Iterator[Record]:
    with _opened(path, name) as file:
        from towhom.readers import arrow

        length, size = file.metadata.num_rows, path.stat().st_size

        def batches() -> Iterator[Any]:
            for group in range(file.num_row_groups):
                for batch in file.iter_batches(BATCH, [group], use_threads=False):
                    reading.bytes_read += size * batch.num_rows // max(length, 1)
                    yield batch

        yield from arrow.read(file.schema_arrow, batches(), length, name, reading)


def is_own_output(path: Path) -> bool:
    with _opened(path, str(path)) as file:
        return "reply_source" in file.schema_arrow.names


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise TowhomError(
            f"{name}: reading Parquet needs pyarrow. Install it with: pip install '.[parquet]'"
        ) from None
    try:
        raw = path.open("rb")
    except OSError as error:
        raise ChatFormatError(f"{name}: cannot be read: {error.strerror}.") from None
    try:
        with raw:
            yield pq.ParquetFile(
                raw,
                buffer_size=1 << 16,
                pre_buffer=False,
                coerce_int96_timestamp_unit="us",
                page_checksum_verification=True,
            )
    except (pa.ArrowException, OSError, UnicodeError):
        raise ChatFormatError(
            f"{name}: expected Parquet, found a file that is damaged, cut off, encrypted or of "
            "another kind. Copy or export it again."
        ) from None
