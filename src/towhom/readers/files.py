"""Reads a list of files, which may be archives or the parts of an app's export."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from towhom.conversation import Message
from towhom.errors import ChatFormatError
from towhom.readers import archives
from towhom.readers.attachments import attachments_among, formats_of
from towhom.readers.date_order import settle_dates
from towhom.readers.formats import Format, choose_format
from towhom.readers.ordering import Sorter
from towhom.readers.paths import Input, channel_of, date_in
from towhom.readers.reading import Reading, log
from towhom.readers.records import Record, may_be_a_message, to_messages
from towhom.readers.source import NotAChat, PartOfExport, Source, WrongExport, open_source
from towhom.readers.times import TimeReader

_MEDIA = (
    *(".jpg", ".jpeg", ".png", ".gif", ".webp", ".heic", ".svg", ".tgs", ".mp4", ".mov", ".webm"),
    *(".mp3", ".m4a", ".ogg", ".opus", ".wav", ".pdf", ".vcf", ".css", ".js", ".woff2", ".ttf"),
)
_SHOWN = 3


def checked(records: Iterable[Record], reading: Reading, path: str = "") -> Iterator[Message]:
    times = TimeReader(reading.date_order, date_in(path))
    return settle_dates(to_messages(records, reading, times), times, reading)


def read_files(inputs: list[Input], reading: Reading) -> Iterator[Message]:
    """Plain files come as they are read. Apps' exports follow, in order of channel and time."""
    with ExitStack() as stack:
        files = _Files(reading, stack.enter_context(Sorter()))
        entries = [found for entry in inputs for found in files.expanded(entry, stack)]
        formats = formats_of(entries, reading)
        sent = attachments_among(entries, formats, reading)
        entries = [entry for entry in entries if entry.name not in sent]
        reading.tally.other_files += len(sent)
        if all(entry.opener or (entry.path and entry.path.is_file()) for entry in entries):
            reading.bytes_read, reading.bytes_total = 0, sum(map(_size, entries))
        reading.share_sorted = None
        for entry in entries:
            named = len(entries) > 1 or entry.in_folder
            yield from files.read(entry, formats.get(entry.name), named)
        yield from files.finish()


def holds_chat(path: Path, reading: Reading) -> bool:
    """Return whether a folder's reader would take this file for a chat, sound or not."""
    trial = Reading(columns=reading.columns, encoding=reading.encoding, quiet=True)
    try:
        return any(read_files([Input(path, in_folder=True)], trial))
    except ChatFormatError:
        return True


class _Files:
    def __init__(self, reading: Reading, sorter: Sorter) -> None:
        self._reading, self._sorter = reading, sorter
        self._passed_over: list[str] = []
        self._best_error: NotAChat | None = None
        self._files_read = 0

    def expanded(self, entry: Input, stack: ExitStack) -> list[Input]:
        """An archive's files, or else the file itself. Pictures and the like are left out."""
        found = [entry]
        kind = archives.kind_of(entry.path) if entry.path and not _is_media(entry) else None
        if entry.path and kind in ("zip", "tar"):
            try:
                found = archives.members(entry.path, kind, stack)
            except ChatFormatError as error:
                if not entry.in_folder:
                    raise
                log.warning("Passed over %s", error)
                found = []
        kept = [entry for entry in found if not _is_media(entry)]
        self._reading.tally.other_files += len(found) - len(kept)
        return kept

    def read(self, entry: Input, known: Format | None, named: bool) -> Iterator[Message]:
        """With `named`, a file that states no channel is one, named by its path."""
        try:
            for message, is_sorted in self._messages(entry, known):
                if named and not message.channel:  # two days' meetings are two, unlike their logs
                    message.channel = entry.name if is_sorted else channel_of(entry.name)
                if is_sorted:
                    self._sorter.add(message)
                else:
                    yield message
            self._files_read += 1
        except NotAChat as error:
            is_part = isinstance(error, PartOfExport) and named
            if not (entry.in_folder or is_part):
                raise
            if not is_part:
                self._pass_over(entry)
            if isinstance(error, WrongExport):
                self._best_error = self._best_error or error

    def _pass_over(self, entry: Input) -> None:
        self._passed_over.append(entry.name)
        self._reading.tally.other_files += 1

    def _messages(self, entry: Input, known: Format | None) -> Iterator[tuple[Message, bool]]:
        reading, skipped, count = self._reading, self._reading.skipped, 0
        with ExitStack() as stack:
            title, is_export, is_sorted, records = _records(entry, known, reading, stack)
            for count, message in enumerate(checked(records, reading, entry.name), 1):
                if count == 1:
                    reading.tally.formats[title] = None
                yield message, is_sorted
        if not count:
            found = "only bad lines" if reading.skipped > skipped else "none: it is empty"
            raise (PartOfExport if is_export else NotAChat)(
                f"{entry.name}: expected messages, found {found}. "
                "Check the path, or export it again."
            )

    def finish(self) -> Iterator[Message]:
        if not self._files_read and self._best_error:
            raise self._best_error
        if self._files_read:
            say_passed_over(self._passed_over, "hold no chat")
        if self._sorter.count:  # most of the work is still to come
            for count, message in enumerate(self._sorter, 1):
                self._reading.share_sorted = count / self._sorter.count
                yield message
            self._reading.tally.repeats += self._sorter.repeats


def say_passed_over(names: list[str], reason: str) -> None:
    if names:
        more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
        log.warning("Passed over files that %s: %s%s.", reason, ", ".join(names[:_SHOWN]), more)


def _records(
    entry: Input, known: Format | None, reading: Reading, stack: ExitStack
) -> tuple[str, bool, bool, Iterator[Record]]:
    """The format's title, whether it is an app's export, whether to sort it, and the records.

    `known` is the format that the file has been recognised as already.
    """
    named = (reading.format or "").lower()
    if entry.path and not entry.opener and "parquet" in (named, archives.kind_of(entry.path)):
        from towhom.readers import parquet  # its library is an extra

        return "Parquet", False, False, parquet.read(entry.path, entry.name, reading)
    source = stack.enter_context(open_source(entry, reading))
    if not source.head.strip():
        return "", False, False, iter(())
    format = known if known and not named else choose_format(source)
    records = format.read(source)
    if entry.in_folder and not format.IS_EXPORT:
        records = _if_chat(records, source)
    is_sorted = format.IS_EXPORT and not getattr(format, "KEEPS_ORDER", False)
    return format.TITLE, format.IS_EXPORT, is_sorted, records


def _if_chat(records: Iterator[Record], source: Source) -> Iterator[Record]:
    for first in records:
        if not may_be_a_message(first[1], source.reading):
            raise NotAChat(source.name)
        return chain([first], records)
    return records


def _is_media(entry: Input) -> bool:
    return entry.in_folder and entry.name.lower().endswith(_MEDIA)


def _size(entry: Input) -> int:
    return entry.size if entry.opener or not entry.path else entry.path.stat().st_size
