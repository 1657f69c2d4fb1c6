"""A pandas or Polars frame."""

from collections.abc import Iterator
from typing import Any, Protocol, TypeGuard

from towhom.readers.reading import Reading
from towhom.readers.records import Record


class Frame(Protocol):
    @property
    def columns(self) -> Any: ...


def is_frame(source: object) -> TypeGuard[Frame]:
    return False


def read(frame: Frame, reading: Reading) -> Iterator[Record]:
    raise NotImplementedError
