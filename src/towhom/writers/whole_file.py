"""A file that appears whole or not at all."""

import gzip
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Writes beside `path`, and moves the result there at the end. `.gz` is compressed."""
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("wb") as device:
            yield device
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        try:
            file = partial.open("xb", buffering=1 << 16)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        with file:
            if target.exists():
                shutil.copymode(target, partial)
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
                    yield cast(BinaryIO, packed)
            else:
                yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        if os.path.exists(partial):
            partial.unlink()
