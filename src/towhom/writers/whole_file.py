"""A file that appears whole or not at all."""

import gzip
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from towhom.writers.permissions import Inputs, mode_for


@contextmanager
def whole_file(path: Path, inputs: Inputs = ()) -> Iterator[BinaryIO]:
    """Writes beside `path`, and moves the result there at the end. `.gz` is compressed.

    The file is no more readable than the `inputs`, or than the file that it replaces.
    """
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("wb") as device:
            yield device
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    mode = mode_for(inputs)
    try:
        try:
            file = open(  # noqa: SIM115
                partial, "xb", 1 << 16, opener=lambda name, flags: os.open(name, flags, mode)
            )
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        with file:
            if target.exists():
                partial.chmod(target.stat().st_mode & mode)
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
