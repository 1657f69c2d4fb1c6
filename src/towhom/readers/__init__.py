"""Reads files, folders, standard input and plain dicts as one stream of messages."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any

from towhom.conversation import Message
from towhom.errors import ChatFormatError, Origin
from towhom.readers.date_order import settle_dates
from towhom.readers.formats import choose_format
from towhom.readers.paths import Input, channel_of, date_in, find_inputs
from towhom.readers.reading import Reading, log
from towhom.readers.records import Record, may_be_a_message, to_messages
from towhom.readers.source import NotAChat, Source
from towhom.readers.times import TimeReader

PathLike = str | os.PathLike[str]
ChatSource = PathLike | Iterable[PathLike] | Iterable[Mapping[str, Any]]


def read(source: ChatSource, reading: Reading | None = None) -> Iterator[Message]:
    """The messages of a path, of several paths or of plain dicts, each with an id."""
    reading = reading or Reading()
    if isinstance(source, str | os.PathLike):
        return _read_paths([source], reading)
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise ChatFormatError(
            f"Expected a path, or a list of paths or of dicts, found one {type(source).__name__}. "
            "Put messages in a list: [{'speaker': 'Ana', 'text': 'hello'}]."
        )
    items: Iterator[Any] = iter(source)
    for first in items:
        if isinstance(first, str | os.PathLike):
            return _read_paths([first, *items], reading)
        numbered = enumerate(chain([first], items))
        records = ((Origin("messages", n, "item"), item) for n, item in numbered)
        return with_ids(_check(records, reading), reading)
    return iter(())


def read_inputs(inputs: list[Input], reading: Reading) -> Iterator[Message]:
    """The messages of these files, each with an id."""
    return with_ids(_read_files(inputs, reading), reading)


def _read_paths(paths: list[PathLike], reading: Reading) -> Iterator[Message]:
    inputs = find_inputs(paths, reading.ignore)
    if all(entry.path and entry.path.is_file() for entry in inputs):
        reading.bytes_total = sum(entry.path.stat().st_size for entry in inputs if entry.path)
    messages = read_inputs(inputs, reading)
    first = next(messages, None)
    if first is None:
        raise ChatFormatError(
            f"{', '.join(map(str, paths))}: found no chat in the folder. "
            "Name one of its files to see why, or a folder of JSON, CSV, TSV or IRC logs."
        )
    yield first
    yield from messages


def _read_files(inputs: list[Input], reading: Reading) -> Iterator[Message]:
    passed_over = []
    for entry in inputs:
        channel = channel_of(entry.name) if len(inputs) > 1 or entry.in_folder else None
        try:
            for message in _read_file(entry, reading):
                message.channel = message.channel or channel
                yield message
        except NotAChat:
            if not entry.in_folder:
                raise
            passed_over.append(entry.name)
    if 0 < len(passed_over) < len(inputs):
        more = f" and {len(passed_over) - 3} more" if len(passed_over) > 3 else ""
        log.warning("Passed over files that hold no chat: %s%s.", ", ".join(passed_over[:3]), more)


def _check(records: Iterable[Record], reading: Reading, path: str = "") -> Iterator[Message]:
    times = TimeReader(reading.date_order, date_in(path))
    return settle_dates(to_messages(records, reading, times), times, reading)


def with_ids(messages: Iterable[Message], reading: Reading) -> Iterator[Message]:
    positions: Counter[str | None] = Counter()
    for message in messages:
        positions[message.channel] += message.unread_before  # so that skipping moves no id
        message.id = message.id or str(positions[message.channel])
        positions[message.channel] += 1
        reading.replies_stated += message.reply_to is not None and message.kind == "message"
        yield message


def _read_file(entry: Input, reading: Reading) -> Iterator[Message]:
    """One file's messages, with no ids or channel but those that it states."""
    with open_source(entry, reading) as source:
        skipped, count = reading.skipped, 0
        if source.head.strip():
            records = choose_format(source).read(source)
            if entry.in_folder:
                records = _if_chat(records, source)
            for message in _check(records, reading, entry.name):
                count += 1
                yield message
    if not count:
        found = "only bad lines" if reading.skipped > skipped else "none: it is empty"
        raise NotAChat(
            f"{entry.name}: expected messages, found {found}. Check the path, or export it again."
        )


def _if_chat(records: Iterator[Record], source: Source) -> Iterator[Record]:
    for first in records:
        if not may_be_a_message(first[1], source.reading):
            raise NotAChat(source.name)
        return chain([first], records)
    return records


@contextmanager
def open_source(entry: Input, reading: Reading, live: bool = False) -> Iterator[Source]:
    """With `live`, a line of standard input is given as soon as it arrives."""
    if entry.path is None:
        if sys.stdin is None:
            raise ChatFormatError("Standard input is closed. Name a file, or pipe a chat in.")
        yield Source(entry.name, None, sys.stdin.buffer, reading, live)
        return
    try:
        raw = entry.path.open("rb")
    except OSError as error:
        raise ChatFormatError(f"{entry.name}: cannot be read: {error.strerror}.") from None
    with raw:
        yield Source(entry.name, entry.path, raw, reading)
