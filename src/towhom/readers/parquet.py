"""Parquet."""

from collections.abc import Iterator
from pathlib import Path

from towhom.readers.reading import Reading
from towhom.readers.records import Record


def read(path: Path, name: str, reading: Reading) -> Iterator[Record]:
    raise NotImplementedError
