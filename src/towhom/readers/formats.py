"""The input formats. Each is a module that defines what `Format` lists."""

from collections.abc import Iterator
from typing import Protocol

from towhom.core.errors import ChatFormatError, excerpt
from towhom.readers import json_list, jsonl, unsupported
from towhom.readers.csv import reader as table
from towhom.readers.discord import csv as discord_csv
from towhom.readers.discord import reader as discord
from towhom.readers.files.source import NotAChat, Source
from towhom.readers.irc import reader as irc
from towhom.readers.matrix import reader as matrix
from towhom.readers.records.messages import Record
from towhom.readers.slack import reader as slack
from towhom.readers.teams import reader as teams
from towhom.readers.telegram import reader as telegram
from towhom.readers.transcript import reader as transcript
from towhom.readers.whatsapp import reader as whatsapp
from towhom.readers.zulip import reader as zulip


class Format(Protocol):
    """What a module must define."""

    @property
    def NAMES(self) -> tuple[str, ...]:
        """Its names for `--format`."""

    @property
    def SUFFIXES(self) -> tuple[str, ...]:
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


# Of two that recognise a file equally well, the later wins.
_MODULES: list[Format] = [
    discord, discord_csv, unsupported, irc, json_list, jsonl, matrix,
    slack, table, teams, telegram, transcript, whatsapp, zulip,
]  # fmt: skip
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
