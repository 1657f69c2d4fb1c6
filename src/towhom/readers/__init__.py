"""Reads files, folders, standard input, frames and plain dicts as one stream of messages."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from towhom.conversation import Message
from towhom.errors import ChatFormatError, Origin
from towhom.readers import frames
from towhom.readers.files import checked, read_files
from towhom.readers.paths import Input, find_inputs
from towhom.readers.reading import Reading
from towhom.readers.source import open_source

__all__ = ["ChatSource", "PathLike", "open_source", "read", "read_inputs", "with_ids"]

PathLike = str | os.PathLike[str]
ChatSource = PathLike | Iterable[PathLike] | Iterable[Mapping[str, Any]] | frames.Frame


def read(source: ChatSource, reading: Reading | None = None) -> Iterator[Message]:
    """The messages of a path, of several paths, of a frame or of plain dicts, each with an id."""
    reading = reading or Reading()
    if isinstance(source, str | os.PathLike):
        source = [source]
    if frames.is_frame(source):
        return with_ids(checked(frames.read(source, reading), reading), reading)
    if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
        raise ChatFormatError(
            f"Expected a path, or a list of paths or of dicts, found one {type(source).__name__}. "
            "Put messages in a list: [{'speaker': 'Ana', 'text': 'hello'}]."
        )
    items: Iterator[Any] = iter(source)
    for first in items:
        if isinstance(first, str | os.PathLike):
            reading.provenance.paths = [os.fspath(path) for path in (first, *items)]
            return _read_paths(reading.provenance.paths, reading)
        numbered = enumerate(chain([first], items))
        records = ((Origin("messages", n, "item"), item) for n, item in numbered)
        return with_ids(checked(records, reading), reading)
    return iter(())


def read_inputs(inputs: list[Input], reading: Reading) -> Iterator[Message]:
    """The messages of these files, each with an id."""
    return with_ids(read_files(inputs, reading), reading)


def _read_paths(paths: list[str], reading: Reading) -> Iterator[Message]:
    messages = read_inputs(find_inputs(paths, reading.ignore), reading)
    if (first := next(messages, None)) is not None:
        yield first
        yield from messages
    elif reading.tally.left_out:
        raise ChatFormatError(
            f"Expected messages between --since and --until, found all {reading.tally.left_out:,} "
            "outside them. Choose other dates."
        )
    else:
        raise ChatFormatError(
            f"{', '.join(paths)}: found no chat in the folder or archive. Name one of "
            "its files to see why. An archive inside another is not opened: unpack the outer one."
        )


def with_ids(messages: Iterable[Message], reading: Reading) -> Iterator[Message]:
    """Those that are chosen. A position counts the others too, so that choosing moves no id."""
    return reading.selection.apply(map(number_by_position(), messages), reading.tally)


def number_by_position() -> Callable[[Message], Message]:
    """Gives each message that has no id its position in its channel."""
    positions = defaultdict[str | None, int](int)

    def number(message: Message) -> Message:
        position = positions[message.channel] + message.unread_before  # nor does skipping
        message.id = message.id or str(position)
        positions[message.channel] = position + 1
        return message

    return number
