"""Reads a list of files, which may be archives or the parts of an app's export."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from towhom.core.errors import ChatFormatError
from towhom.core.log import log
from towhom.core.messages import Message
from towhom.readers.files import archives
from towhom.readers.files.attachments import attachments_among, formats_of
from towhom.readers.files.ordering import Sorter
from towhom.readers.files.paths import Input, channel_of, date_in
from towhom.readers.files.source import NotAChat, PartOfExport, Source, WrongExport, open_source
from towhom.readers.formats import Format, choose_format
from towhom.readers.reading import Reading
from towhom.readers.records.date_order import settle_dates
from towhom.readers.records.ids import number_by_position, without_placeholders
from towhom.readers.records.messages import Record, may_be_a_message, to_messages
from towhom.readers.records.time_order import in_time_order
from towhom.readers.records.times import TimeReader
from towhom.readers.records.zones import in_zone

_MEDIA = (
    *(".jpg", ".jpeg", ".png", ".gif", ".webp", ".heic", ".svg", ".tgs", ".mp4", ".mov", ".webm"),
    *(".mp3", ".m4a", ".ogg", ".opus", ".wav", ".pdf", ".vcf", ".css", ".js", ".woff2", ".ttf"),
)
_SHOWN = 3
_METADATA_LINES = 5


def checked(
    records: Iterable[Record], reading: Reading, path: str = "", is_table: bool = True
) -> Iterator[Message]:
    """Make messages of one file's records, with their times settled."""
    times, zone = TimeReader(reading.date_order, date_in(path)), reading.selection.zone
    messages = settle_dates(to_messages(records, reading, times), times, reading, is_table)
    return messages if zone is None else in_zone(messages, zone)


def read_files(inputs: list[Input], reading: Reading) -> Iterator[Message]:
    """Yield the messages of tables and logs, and then those of apps' exports, each with an id."""
    with ExitStack() as stack:
        files = _Files(reading, stack.enter_context(Sorter()))
        entries = [found for entry in inputs for found in files.expanded(entry, stack)]
        formats = formats_of(entries, reading)
        sent = attachments_among(entries, formats, reading)
        entries = [entry for entry in entries if entry.name not in sent]
        reading.tally.other_files += len(sent)
        are_files = all(entry.opener or (entry.path and entry.path.is_file()) for entry in entries)
        if are_files:
            reading.bytes_read, reading.bytes_total = 0, sum(map(_size, entries))
        reading.share_sorted = None
        number = number_by_position(reading.provenance)
        unsorted = (
            number(message)
            for entry in entries
            for message in files.read(
                entry, formats.get(entry.name), len(entries) > 1 or entry.in_folder
            )
        )
        rows = in_time_order(
            enumerate(unsorted),
            reading,
            on_disk=True,
            lazy=reading.lazy and not are_files,
            is_table=lambda _: files.is_table,
            on_sort=lambda: reading.warn("order", "The rows are put in order of time."),
        )
        messages = chain(without_placeholders(row for _, row in rows), map(number, files.finish()))
        for count, message in enumerate(messages, 1):
            if are_files or not reading.lazy:  # all is read, and most of the work is still to come
                reading.share_sorted = count / files.count
            yield message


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
        self._unfinished: dict[Format | None, Callable[[Reading], Iterator[Record]]] = {}
        self._files_read = self.count = 0
        self.is_table = True
        """Whether the file being read may be in any order, unlike a log or an app's export."""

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
            yield from self._read(entry, known, named)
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

    def _read(self, entry: Input, known: Format | None, named: bool) -> Iterator[Message]:
        reading, skipped, count = self._reading, self._reading.skipped, self.count
        with ExitStack() as stack:
            format, records = _records(entry, known, reading, stack)
            yield from self._messages(records, format, entry.name, named)
        if finish := getattr(format, "finish", None):
            if named:
                self._unfinished[format] = finish
                return
            yield from self._messages(finish(reading), format, entry.name, named)
        if self.count == count:
            found = "only bad lines" if reading.skipped > skipped else "none: it is empty"
            raise (PartOfExport if format and format.IS_EXPORT else NotAChat)(
                f"{entry.name}: expected messages, found {found}. "
                "Check the path, or export it again."
            )

    def _messages(
        self, records: Iterator[Record], format: Format | None, path: str, named: bool
    ) -> Iterator[Message]:
        """Yield the messages of a table or a log, and hand an export's to the sorter."""
        is_export = bool(format and format.IS_EXPORT)
        keeps_order = getattr(format, "KEEPS_ORDER", False)
        is_sorted, self.is_table = is_export and not keeps_order, not (is_export or keeps_order)
        title, own_channel = format.TITLE if format else "Parquet", channel_of(path)
        for message in checked(records, self._reading, path, self.is_table):
            self._reading.tally.formats[title] = None
            self.count += 1
            if named and not message.channel:  # two days' meetings are two, unlike their logs
                message.channel = message.origin.source if is_sorted else own_channel
            if is_sorted:
                self._sorter.add(message)
            else:
                yield message

    def finish(self) -> Iterator[Message]:
        """Yield the exports' messages, in order of channel and time."""
        reading = self._reading
        for format, finish in self._unfinished.items():
            yield from self._messages(finish(reading), format, "", named=True)
        if not self._files_read and self._best_error:
            raise self._best_error
        if self._files_read:
            say_passed_over(self._passed_over, "hold no chat")
        if not reading.selection.channels:
            reading.provenance.private_channels |= reading.private_beside_public()
        for message in self._sorter if self._sorter.count else ():
            if amend := reading.amendments.get(message.channel):
                amend(message)
            if (message.channel, message.id) in reading.deleted:
                reading.tally.blanks += 1
            else:
                yield message
        reading.tally.repeats += self._sorter.repeats


def say_passed_over(names: list[str], reason: str) -> None:
    if names:
        more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
        log.warning("Passed over files that %s: %s%s.", reason, ", ".join(names[:_SHOWN]), more)


def _records(
    entry: Input, known: Format | None, reading: Reading, stack: ExitStack
) -> tuple[Format | None, Iterator[Record]]:
    """Return a file's format, which is None for Parquet, and its records.

    `known` is the format that the file has been recognised as already.
    """
    named = (reading.format or "").lower()
    if entry.path and not entry.opener and "parquet" in (named, archives.kind_of(entry.path)):
        from towhom.readers.frames import parquet  # its library is an extra

        return None, parquet.read(entry.path, entry.name, reading)
    source = stack.enter_context(open_source(entry, reading))
    if not source.head.strip():
        return None, iter(())
    format = known if known and not named else choose_format(source)
    records = format.read(source)
    return format, records if format.IS_EXPORT else _from_first_message(records, source)


def _from_first_message(records: Iterator[Record], source: Source) -> Iterator[Record]:
    """Pass over lines of metadata above a chat. In a folder, a file of nothing else is no chat."""
    above: list[Record] = []
    for record in islice(records, _METADATA_LINES + 1):
        if not may_be_a_message(record[1], source.reading):
            above.append(record)
        elif above and all(isinstance(found, dict) and found for _, found in above):
            source.reading.warn("metadata", f"{above[0][0]}: passed over, as it is no message.")
            return chain([record], records)
        else:
            return chain(above, [record], records)
    if above and source.entry.in_folder:
        raise NotAChat(source.name)
    return chain(above, records)


def _is_media(entry: Input) -> bool:
    return entry.in_folder and entry.name.lower().endswith(_MEDIA)


def _size(entry: Input) -> int:
    return entry.size if entry.opener or not entry.path else entry.path.stat().st_size
