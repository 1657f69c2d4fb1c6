"""Files and folders that appear whole or not at all."""

import gzip
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from towhom.core.errors import TowhomError
from towhom.writers.permissions import Inputs, mode_for


@contextmanager
def whole_file(path: Path, inputs: Inputs = ()) -> Iterator[BinaryIO]:
    """Write beside `path`, and move the result there at the end. `.gz` is compressed.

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


@contextmanager
def whole_folder(path: Path, check: Callable[[Path], None], inputs: Inputs = ()) -> Iterator[Path]:
    """Fill a folder beside `path`, and move it there. `check` raises if the old must stay.

    The folder and its files are no more readable than the `inputs`.
    """
    check(path)
    mode = mode_for(inputs, folder=True)
    target = Path(os.path.realpath(path))
    stem = f".{target.name[:100]}.{secrets.token_hex(4)}"
    partial, earlier = target.with_name(f"{stem}.partial"), target.with_name(f"{stem}.earlier")
    try:
        try:
            partial.mkdir(mode)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None
        yield partial
        for written in filter(Path.is_file, partial.rglob("*")):
            written.chmod(written.stat().st_mode & mode)
            with written.open("ab") as file:
                os.fsync(file.fileno())
        check(path)  # again, since writing may have taken hours
        if target.exists():
            partial.chmod(target.stat().st_mode & (mode | 0o7000))
            target.rename(earlier)
        partial.rename(target)
    finally:
        if earlier.exists() and not target.exists():
            earlier.rename(target)
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)


def check_apart(folder: Path, inputs: Inputs, what: str) -> None:
    """Raise if an output folder would replace an input, or be read as part of one."""
    target = folder.resolve()
    for source in (Path(path).resolve() for path in inputs if path != "-"):
        if source.is_relative_to(target) or target.is_relative_to(source):
            raise TowhomError(
                f"{folder}: {what} would replace an input or lie inside one. "
                "Name a folder elsewhere."
            )
