"""Read the files inside a zip or tar in place. Nothing is unpacked to disk."""

import gzip
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from towhom.core.errors import ChatFormatError
from towhom.readers.files.paths import Input, natural_order
from towhom.readers.files.source import WrongExport

MAX_FILES = 500_000
MAX_BYTES, ALWAYS_ALLOWED, MAX_GROWTH = 200 * 10**9, 100 * 10**6, 200
"""An archive may unpack to MAX_GROWTH times its size, or ALWAYS_ALLOWED, up to MAX_BYTES."""
_DAMAGED_ARCHIVE = (zipfile.BadZipFile, tarfile.TarError, UnicodeError)
_DAMAGED_DATA = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile)
_Member = tuple[str, int, Callable[[], IO[bytes]]]


def kind_of(path: Path) -> str | None:
    """Return `zip`, `tar`, `parquet`, `workbook` or None, by the file's first bytes."""
    if not path.is_file():
        return None  # a pipe can be read only once
    # `zipfile.is_zipfile` would miss a cut-off zip, and `tarfile.is_tarfile` takes a run of NULs.
    try:
        with path.open("rb") as file:
            head = file.read(4096)
        if head.startswith((b"PK\3\4", b"PK\5\6")):
            return "workbook" if _has_sheets(path, head) else "zip"
        if head.startswith(b"\xd0\xcf\x11\xe0"):  # an older Office file, or one with a password
            return "workbook"
        if head.startswith(b"PAR1\x15"):
            return "parquet"
        if head.startswith(b"\x1f\x8b"):
            head = zlib.decompressobj(31).decompress(head, 512)
    except (OSError, zlib.error):
        return None  # opening it as text names the cause
    return "tar" if head[257:262] == b"ustar" and b"\0" in head[:257] else None


def _has_sheets(path: Path, head: bytes) -> bool:
    with suppress(*_DAMAGED_ARCHIVE, NotImplementedError), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        is_open_document = "mimetype" in names and b"opendocument.spreadsheet" in head
        return is_open_document or "xl/workbook.xml" in names or "xl/workbook.bin" in names
    return False


def allowed_size(packed: int) -> int:
    """Return the most bytes that an archive of this size may unpack to."""
    return min(MAX_BYTES, max(ALWAYS_ALLOWED, MAX_GROWTH * packed))


def members(path: Path, kind: str, stack: ExitStack) -> list[Input]:
    """List an archive's files under its own path. They can be opened until `stack` ends."""
    allowed = allowed_size(path.stat().st_size)
    found: dict[Path | None, Input] = {}
    total = 0
    with explain_damage(path):
        for count, (name, size, opener) in enumerate(walk(path, kind, stack)):
            if kind == "zip" and name in ("[Content_Types].xml", "mimetype"):
                raise WrongExport(
                    f"{path}: expected a chat, found an office document. Save a spreadsheet as "
                    "CSV, and download a transcript as .vtt."
                )
            if (total := total + size) > allowed or count >= MAX_FILES:
                raise ChatFormatError(
                    f"{path}: expected an archive of at most {MAX_FILES:,} files that unpacks to "
                    f"at most {allowed:,} bytes, found more. If you trust it, unpack it and name "
                    "the folder."
                )
            written = PurePosixPath(name.replace("\\", "/"))
            parts = [part for part in written.parts if part not in ("/", "..")]
            if parts and not any(part[0] == "." or part == "__MACOSX" for part in parts):
                inside = path.joinpath(*parts)
                entry = Input(inside, True, partial(_opened, path, opener), size, found)
                found[Path(os.path.normpath(inside))] = entry
    if kind == "tar":
        return list(found.values())  # in any other order, it would be unpacked again and again
    return sorted(found.values(), key=lambda entry: natural_order(Path(entry.name)))


def walk(path: Path, kind: str, stack: ExitStack) -> Iterator[_Member]:
    """Yield each member's name, its unpacked size and a function that opens it."""
    return _zip(path, stack) if kind == "zip" else _tar(path, stack)


def _zip(path: Path, stack: ExitStack) -> Iterator[_Member]:
    archive = stack.enter_context(zipfile.ZipFile(path))
    for info in archive.infolist():
        if info.flag_bits & 1:
            raise ChatFormatError(
                f"{path}: the zip has a password. Unpack it, and name the folder."
            )
        if not info.filename.endswith(("/", "\\")):
            yield _name_of(info), info.file_size, partial(archive.open, info)


def _name_of(info: zipfile.ZipInfo) -> str:
    """Return a member's name. Slack and macOS write UTF-8 names without saying so."""
    try:
        return info.filename if info.flag_bits & 0x800 else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


def _tar(path: Path, stack: ExitStack) -> Iterator[_Member]:
    archive = stack.enter_context(tarfile.open(path))  # noqa: SIM115
    for info in archive:
        name = info.name if info.isfile() else ""  # the rest still counts towards the limits
        yield name, info.size, cast(Callable[[], IO[bytes]], partial(archive.extractfile, info))


@contextmanager
def _opened(path: Path, opener: Callable[[], IO[bytes]]) -> Iterator[IO[bytes]]:
    with explain_damage(path), opener() as file:
        yield file


@contextmanager
def explain_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except NotImplementedError:
        raise ChatFormatError(
            f"{path}: the archive is packed in a way that cannot be read. Unpack it, and name the "
            "folder."
        ) from None
    except _DAMAGED_ARCHIVE + _DAMAGED_DATA:
        raise ChatFormatError(
            f"{path}: the archive is damaged or cut off. Download or export it again."
        ) from None
