"""Read Zoom's chat: a recording's, `00:03:10 Ana: hi` with tabs, or one saved in the meeting."""

import re
import zlib
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from towhom.readers.files.paths import date_in
from towhom.readers.files.source import Record, Source
from towhom.readers.reactions import with_reactions
from towhom.readers.records.times import Clock
from towhom.readers.text_log import date_of, entries, first_lines, time_of
from towhom.readers.zoom.headers import Header, parse
from towhom.readers.zoom.quotes import Quote, listed_reactions, quote_in, start_of

_REACH = 2000
"""How many messages back a quotation is looked for."""
_TITLE_LINES = 5
_RECORDING_START = re.compile(r"GMT(\d{8}-\d{6})")
_MEETING_FOLDER = re.compile(r"\d{4}-\d\d-\d\d \d\d\.\d\d\.\d\d ")


class _Held(NamedTuple):
    """A message that later lines may still quote."""

    line: int
    start: str
    record: dict[str, Any]
    reactions: dict[tuple[str, str], int]
    """Counts by emoji and person."""


def recognise(source: Source) -> float:
    lines = first_lines(source, 50)
    headers = [parse(line) for line in lines]
    # WeeChat has tabs too, and a nick or a command's output there can end in a colon.
    timed = sum(bool(re.match(r"[\d -]{0,11}\d:\d\d:\d\d\s", line)) for line in lines)
    if not any(headers[:_TITLE_LINES]) or sum(map(bool, headers)) * 2 <= timed:
        return 0
    return 2.5 if headers[0] else 0 if "\t" in lines[0] else 0.9  # a table's header, or a title


def read(source: Source) -> Iterator[Record]:
    meeting = _Meeting(source)
    for line, header, below in entries(source, parse, "17:05:09 From Ana to Everyone: hello"):
        if header is None:
            if title := "\n".join(below).strip():
                source.warn_of_title(line, title)
            continue
        try:
            meeting.add(line, header, below)
        except ValueError as problem:
            source.reject(line, problem)
        yield from meeting.release(_REACH)
    yield from meeting.release(0)


class _Meeting:
    def __init__(self, source: Source) -> None:
        self._source, self._path = source, PurePosixPath(source.name)
        self._held: deque[_Held] = deque()
        self._second, self._copies = "", Counter[int]()
        self._clock = Clock(date_in(source.name))
        self._began: datetime | None = None
        if began := _RECORDING_START.search(self._path.name):
            with suppress(ValueError):
                self._began = datetime.strptime(f"{began[1]}Z", "%Y%m%d-%H%M%S%z")

    def add(self, line: int, header: Header, below: list[str]) -> None:
        source, time, channel = self._source, self._time(header), self._channel(header)
        for name in filter(None, (header.speaker, header.recipient)):
            source.reading.provenance.add_names(name.casefold(), name)
        text, reactions = _text(header, below)
        quote = quote_in(text)
        quoted = quote and self._find(quote, channel)
        if quote and quote.kind != "reply":
            source.reading.tally.blanks += 1
            if quoted:
                quoted.reactions[quote.rest, header.speaker] = int(quote.kind == "reaction")
            return
        record = {
            "id": self._id(header, f"{time} {header.speaker} {header.recipient} {text}"),
            "speaker": header.speaker,
            "text": (text := quote.rest if quote else text) or "[no text]",
            "time": time,
            "channel": channel,
            "reply_to": quote and (quoted.record["id"] if quoted else f"before-line-{line}"),
        }
        source.exports.unlisted.add(channel)
        self._held.append(_Held(line, start_of(text), record, reactions))

    def release(self, keep: int) -> Iterator[Record]:
        while len(self._held) > keep:
            held = self._held.popleft()
            counts = ((emoji, count) for (emoji, _), count in held.reactions.items())
            yield self._source.at(held.line), with_reactions(held.record, counts)

    def _id(self, header: Header, content: str) -> str:
        """Return an id that the message has in every copy of the chat, and no other has."""
        if header.clock != self._second:
            self._second, self._copies = header.clock, Counter()
        self._copies[checksum := zlib.crc32(content.encode())] += 1
        return f"{header.clock.replace(':', '')}-{checksum + self._copies[checksum]:08x}"

    def _find(self, quote: Quote, channel: str) -> _Held | None:
        """Return the latest message that fits. A reply quotes the first message of its thread."""
        fallback: _Held | None = None
        latest_first: Iterator[_Held] = reversed(self._held)
        for held in latest_first:
            if quote.fits(held.start) and held.record["channel"] == channel:
                if quote.kind != "reply" or not held.record["reply_to"]:
                    return held
                fallback = fallback or held
        return fallback

    def _time(self, header: Header) -> datetime | str:
        if header.day:
            return f"{date_of(header.day)} {time_of(header.clock)}"
        hours, minutes, seconds = map(int, header.clock.split(":"))
        if header.is_recorded and self._began and self._began.year < datetime.max.year:
            return self._began + timedelta(hours=hours, minutes=minutes, seconds=seconds)
        return self._clock.read(hours, minutes, seconds)

    def _channel(self, header: Header) -> str:
        """Return the meeting's channel, or a private one for a message that not all could read."""
        folder, key = self._path.parent.name, self._source.name
        title = folder if _MEETING_FOLDER.match(folder) else self._path.stem
        if (recipient := header.recipient) is None:
            return self._source.exports.channel_for(key, title, ("zoom", False))
        is_group = "panelists" in recipient.lower()
        people = recipient if is_group else ", ".join(sorted((header.speaker, recipient)))
        return self._source.exports.channel_for(f"{key}: {people}", people, ("zoom", True))


def _text(header: Header, below: list[str]) -> tuple[str, dict[tuple[str, str], int]]:
    """Return a message's text, and the reactions that the layout with dates lists below it."""
    lines = [header.text, *(line.removeprefix("\t") for line in below)]
    lines = "\n".join(lines).replace("\u2028", "\n").strip().split("\n")
    reactions = {}
    while header.day and len(lines) > 1 and (listed := listed_reactions(lines[-1].strip())):
        reactions[listed[0], lines.pop()] = listed[1]
    return "\n".join(lines).strip(), reactions
