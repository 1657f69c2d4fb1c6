"""Merge exports of one chat that overlap, where no id says that they are one chat.

Two files are one chat if they agree on most of the time that both cover. Messages without ids are
then matched by their time and words, and the copy in the newer file is kept.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from math import inf
from operator import attrgetter
from typing import NamedTuple

import msgspec

from towhom.core.messages import Message
from towhom.core.spill import SpillDatabase
from towhom.readers.exports import DELETED, EDITED

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Message).decode
_FEW, _MANY = 3, 10


@dataclass(eq=False)
class _File:
    """One channel's messages in one file."""

    number: int
    channel: str | None
    keeps_order: bool
    has_ids: bool
    first: float = inf
    last: float = -inf
    changes: int = 0
    count: int = 0
    overlaps: bool = False

    @property
    def age(self) -> tuple[float, int, int, int]:
        """Return a key that sorts the newest export last."""
        return self.last, self.changes, self.count, self.number


class _Line(NamedTuple):
    row: int
    file: int
    seconds: float
    speaker: str
    words: str
    """The id, or else the text."""
    is_spoken: bool
    is_changed: bool
    """Whether an older copy may have other words."""


@dataclass
class _Shared:
    count: int = 0
    speakers: set[str] = field(default_factory=set)


class Overlaps(SpillDatabase):
    def __init__(self) -> None:
        super().__init__(
            "PRAGMA journal_mode = OFF; CREATE TABLE messages (file INTEGER, message BLOB);"
            "CREATE TABLE lines (row INTEGER PRIMARY KEY, file, seconds, speaker, words, spoken, "
            "changed); CREATE TABLE repeats (row INTEGER PRIMARY KEY)"
        )
        self._files: list[_File] = []
        self._by_name: dict[tuple[str, str | None], _File] = {}
        self.renamed: dict[str | None, str | None] = {}
        """For each channel that turned out to be another, that other."""
        self.repeats = 0

    def add(self, message: Message, keeps_order: bool) -> None:
        name = message.origin.source, message.channel
        if (file := self._by_name.get(name)) is None:
            file = _File(len(self._files), message.channel, keeps_order, bool(message.id))
            self._files.append(self._by_name.setdefault(name, file))
        row = self._run("INSERT INTO messages VALUES (?, ?)", [file.number, _encode(message)])
        if not is_dated(message):
            return
        seconds, is_spoken = message.seconds, message.kind == "message"
        is_changed = not message.id and (EDITED in message.extra or DELETED in message.extra)
        file.count, file.changes = file.count + 1, file.changes + is_changed
        if is_spoken:
            file.first, file.last = min(file.first, seconds), max(file.last, seconds)
        words = message.id or message.text
        line = row.lastrowid, file.number, seconds, message.speaker, words, is_spoken, is_changed
        self._run("INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?, ?)", line)

    def merged(self, titles: Mapping[str | None, str]) -> Iterator[tuple[Message, float | None]]:
        """Yield each message in its final channel, with the time to sort it by."""
        if len(self._files) > 1:
            self._run("CREATE INDEX by_time ON lines (seconds)")
            self._run("CREATE INDEX by_file ON lines (file, seconds) WHERE spoken AND NOT changed")
            self._join_channels(titles)
        chats = defaultdict[str | None, list[_File]](list)
        for file in self._files:
            file.channel = self.renamed.get(file.channel, file.channel)
            chats[file.channel].append(file)
        if len(chats) < len(self._files):
            self._find_repeats()
        self._run("CREATE INDEX in_file ON messages (file)")
        for files in chats.values():
            if all(file.count for file in files):
                files.sort(key=attrgetter("age"))
            for file in files:
                yield from self._messages(file)

    def _messages(self, file: _File) -> Iterator[tuple[Message, float | None]]:
        query = (
            "SELECT message FROM messages WHERE file = ? AND rowid NOT IN repeats ORDER BY rowid"
        )
        latest = -inf
        for (data,) in self._run(query, [file.number]):
            message = _decode(data)
            message.channel = file.channel
            if is_dated(message):
                latest = max(latest, message.seconds) if file.keeps_order else message.seconds
                yield message, latest
            else:
                yield message, None

    def _moments(self) -> Iterator[list[list[_Line]]]:
        """Yield the lines of each time that several files have, by file, the oldest first."""
        rows = self._run("SELECT * FROM lines ORDER BY seconds, row")
        for _, lines in groupby(map(_Line._make, rows), attrgetter("seconds")):
            by_file = defaultdict[int, list[_Line]](list)
            for line in lines:
                by_file[line.file].append(line)
            if len(by_file) > 1:
                yield [by_file[n] for n in sorted(by_file, key=lambda n: self._files[n].age)]

    def _join_channels(self, titles: Mapping[str | None, str]) -> None:
        order = {file.channel: file.number for file in reversed(self._files)}

        def root(channel: str | None) -> str | None:
            while channel in self.renamed:
                channel = self.renamed[channel]
            return channel

        for (old, new), shared in self._shared().items():
            if self._are_one(old, new, shared, titles):
                old.overlaps = new.overlaps = True
                kept, *others = sorted(
                    {root(old.channel), root(new.channel)}, key=order.__getitem__
                )
                self.renamed |= dict.fromkeys(others, kept)
        self.renamed = {channel: root(channel) for channel in self.renamed}

    def _shared(self) -> dict[tuple[_File, _File], _Shared]:
        """Count what each file shares with the next older one that has the same message."""
        pairs = defaultdict[tuple[_File, _File], _Shared](_Shared)
        for moment in self._moments():
            said: dict[str, int] = {}
            spoke: dict[str, int] = {}
            for lines in moment:
                spoken = [line for line in lines if line.is_spoken]
                for line in spoken:
                    old = spoke.get(line.speaker) if line.is_changed else said.get(line.words)
                    if old is not None:
                        shared = pairs[self._files[old], self._files[line.file]]
                        shared.count += 1
                        shared.speakers.add(line.speaker)
                said |= {line.words: line.file for line in spoken}
                spoke |= {line.speaker: line.file for line in spoken}
        return pairs

    def _are_one(
        self, old: _File, new: _File, shared: _Shared, titles: Mapping[str | None, str]
    ) -> bool:
        """Tell one chat from two that were sent the same messages, as a forward is."""
        one, other = titles.get(old.channel), titles.get(new.channel)
        is_dialogue = len(shared.speakers) > 1
        if one and other:
            is_enough = one == other or (is_dialogue and shared.count >= _FEW)
        else:
            is_enough = is_dialogue or old.has_ids or shared.count >= _MANY
        if not is_enough:
            return False
        span = max(old.first, new.first), min(old.last, new.last)
        query = (
            "SELECT COUNT(*) FROM lines WHERE file = ? AND seconds BETWEEN ? AND ? "
            "AND spoken AND NOT changed"
        )
        counts: list[int] = [self._run(query, [f.number, *span]).fetchone()[0] for f in (old, new)]
        return 2 * shared.count >= (min(counts) if one and one == other else max(counts))

    def _find_repeats(self) -> None:
        for moment in self._moments():
            chats = defaultdict[str | None, list[_Line]](list)
            for lines in reversed(moment):
                if not (file := self._files[lines[0].file]).has_ids:
                    newer = chats[file.channel]
                    own = _unmatched(lines, newer, file.overlaps)
                    repeats = [(line.row,) for line in set(lines).difference(own)]
                    self._run_many("INSERT INTO repeats VALUES (?)", repeats)
                    self.repeats += len(repeats)
                    newer += own


def is_dated(message: Message) -> bool:
    return message.time is not None and message.time.year > 1970


def _unmatched(older: list[_Line], newer: list[_Line], overlaps: bool) -> list[_Line]:
    """Return the older lines of one moment that are not among the newer ones."""
    keys: list[Callable[[_Line], Hashable]] = [attrgetter("speaker", "words")]
    if overlaps:  # a contact may have another name by now, and media another placeholder
        keys += attrgetter("words"), _outline
    for key in keys:
        older, newer = _less(older, newer, key), _less(newer, older, key)
    # Nobody sends two messages in one millisecond.
    changed = [line for line in newer if line.is_changed or line.seconds % 1]
    return _less(older, changed, attrgetter("speaker"))


def _outline(line: _Line) -> Hashable:
    if not line.is_spoken:
        return None
    is_media = line.words.startswith("[") and line.words.partition("\n")[0].endswith("]")
    return line.speaker if is_media else line.row


def _less(lines: list[_Line], others: list[_Line], key: Callable[[_Line], Hashable]) -> list[_Line]:
    """Return the lines, without one for each of the others that has the same key."""
    counts, left = Counter(map(key, others)), []
    for line in lines:
        counts[key(line)] -= 1
        if counts[key(line)] < 0:
            left.append(line)
    return left
