"""The input formats. Each module here is one, and is found by being here: see `Format`."""

import importlib
import pkgutil
from collections.abc import Iterator
from typing import Protocol, cast

from towhom.errors import ChatFormatError, excerpt
from towhom.readers.records import Record
from towhom.readers.source import NotAChat, Source


class Format(Protocol):
    """What a module must define."""

    NAMES: tuple[str, ...]
    """Its names for `--format`."""
    SUFFIXES: tuple[str, ...]
    """Extensions that mean this format, when no content is recognised."""
    TITLE: str
    """As in "Read a Slack export"."""
    IS_EXPORT: bool
    """An app wrote it. Its files are merged, sorted by time and rid of repeated ids, and other
    files inside it are taken for attachments. A module that sets `KEEPS_ORDER` is never sorted."""

    def recognise(self, source: Source) -> float:
        """From `source.head`: 0 if this is not the format, 1 if it is, more if that is certain.

        The highest wins, so an app's own JSON outbids plain JSON by answering 2.
        """

    def read(self, source: Source) -> Iterator[Record]:
        """Each message as a dict of towhom's fields, with its place in the file.

        Where a later file can change a message, `read` yields nothing, and the module's
        `finish(reading)` yields the messages of all its files.
        """


_MODULES = [
    cast(Format, importlib.import_module(f"{__name__}.{module.name}"))
    for module in pkgutil.iter_modules(__path__)
]
FORMATS = {name: module for module in _MODULES for name in module.NAMES}
_BY_SUFFIX = {suffix: module for module in _MODULES for suffix in module.SUFFIXES}


def recognised(source: Source) -> Format | None:
    score, best = max((module.recognise(source), n) for n, module in enumerate(_MODULES))
    return _MODULES[best] if score > 0 else _BY_SUFFIX.get(source.suffix)


def choose_format(source: Source) -> Format:
    """The format that the user named, or the content shows, or failing that the extension."""
    names = ", ".join([*FORMATS, "parquet"])
    if named := source.reading.format:
        if named.lower() not in FORMATS:
            raise ChatFormatError(f"Unknown format {excerpt(named)}. Use one of: {names}.")
        return FORMATS[named.lower()]
    if found := recognised(source):
        return found
    raise NotAChat(
        f"{source.name}, line 1: expected an app's export, JSON, a table with a header or an IRC "
        f"log, found {excerpt(source.head.strip().splitlines()[0])}. "
        f"If it is one of those, name it with --format ({names})."
    )
