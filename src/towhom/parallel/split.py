"""Cuts channels into parts that can each be analysed alone.

A guess looks no further than the model's horizon, so a piece of a channel takes that many messages
from each side. Native links reach any distance, so they are looked up here, and go with their line.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import compress
from typing import NamedTuple

import msgspec

from towhom.core.horizon import NAME_REACH
from towhom.core.messages import Message, Person
from towhom.core.spill import Spill
from towhom.names.reader import LATE
from towhom.parallel.job import Job, encode, pack
from towhom.pipeline.history import FullHistory
from towhom.pipeline.stream import load_of

_IN_MEMORY = 3  # parts' worth of lines; more wait on disk


class Mark(msgspec.Struct, array_like=True, gc=False):
    """A message that another one refers to, by its row in the whole channel."""

    row: int
    id: str
    speaker: Person
    spoken: bool


class Line(msgspec.Struct, array_like=True, gc=False):
    """A message, with all that its channel's ledger knew when it came."""

    ticket: int
    row: int
    message: Message
    parent: Mark | None
    topic: tuple[Mark, Mark] | None
    known: dict[str, Person | None]
    """For each native mention, the earlier speaker whose key it is."""
    first_reply: Mark | None = None
    """The first reply to the same missing parent."""


class Piece(msgspec.Struct, array_like=True):
    """A run of one channel. Its first and last spoken lines are only there to be seen."""

    met: list[Person]
    """Who spoke before it."""
    lines: list[msgspec.Raw]
    before: int
    after: int


class Part(NamedTuple):
    first: int
    """It has no earlier ticket than this, nor has a later part of the same channel."""
    pieces: bytes


def cut(
    messages: Iterable[tuple[int, Message]], job: Job, on_repeat: Callable[[Message], None]
) -> Iterator[Part]:
    """Takes messages in order, each with its ticket. A channel's parts come in their order."""
    with Spill[list[bytes]]() as spill:
        runs: dict[str | None, _Run] = {}
        unshelved: dict[str | None, _Run] = {}
        held = 0
        for ticket, message in messages:
            if (run := runs.get(message.channel)) is None:
                run = runs[message.channel] = _Run(spill, ticket, job.earlier)
            if not (load := run.add(message, ticket)):
                on_repeat(message)
            elif run.load >= max(job.part, run.overlap_load):
                yield Part(run.first, pack([run.take(max(job.later, 1), ticket)]))
            unshelved[message.channel] = run
            if (held := held + load) >= _IN_MEMORY * job.part:
                held = 0
                while unshelved:
                    unshelved.popitem()[1].shelve()
        yield from _last_parts(runs.values(), job)


def _last_parts(runs: Iterable["_Run"], job: Job) -> Iterator[Part]:
    """The ends of the channels that were cut, and the short channels packed together."""
    pieces: list[Piece] = []
    first = load = 0
    for run in runs:
        if run.was_cut:
            yield Part(run.first, pack([run.take(0, run.first)]))
            continue
        first, load = (first if pieces else run.first), load + run.load
        pieces.append(run.take(0, run.first))
        if load >= job.part:
            yield Part(first, pack(pieces))
            pieces, load = [], 0
    if pieces:
        yield Part(first, pack(pieces))


class _Run:
    """A channel's lines since its last cut, after those that the next piece must see again."""

    def __init__(self, spill: Spill[list[bytes]], first: int, earlier: int) -> None:
        self._read_again = earlier - NAME_REACH + LATE  # before those, only speakers matter
        self._spill, self._history = spill, FullHistory()
        self._shelved: list[int] = []
        self._lines: list[bytes] = []
        self._speakers: list[Person | None] = []  # of every line; None for an event
        self._met: list[Person] = []
        self._before = 0
        self.first, self.was_cut = first, False
        self.load = self.overlap_load = 0

    def add(self, message: Message, ticket: int) -> int:
        """The load that it adds, or 0 if the channel has had its id."""
        history, speaker, spoken = self._history, message.person, message.kind == "message"
        parent = None if message.reply_to is None else history.find(message.reply_to)
        if (row := history.add(message.id, speaker, spoken)) is None:
            return 0
        line = Line(ticket, row, message, None if parent is None else self._mark(parent), None, {})
        if spoken and message.thread_root is not None:
            first, latest = history.join_topic(message.thread_root, row)
            line.topic = self._mark(first), self._mark(latest)
        if spoken and parent is None and message.reply_to is not None:
            line.first_reply = self._mark(history.first_reply(message.reply_to, row))
        for mention in message.mentions:
            key = mention.removeprefix("@")
            line.known[key] = history.person(key)
        self._lines.append(encode(line))
        self._speakers.append(speaker if spoken else None)
        self.load += (load := load_of(message.text))
        return load

    def shelve(self) -> None:
        self._shelved.append(self._spill.put(self._lines))
        self._lines = []

    def take(self, later: int, ticket: int) -> Piece:
        """All but the last `later` spoken lines, which start the next piece."""
        lines = [line for place in self._shelved for line in self._spill.take(place)] + self._lines
        spoken, speakers = list(compress(lines, self._speakers)), list(filter(None, self._speakers))
        after = min(later, len(spoken))
        piece = Piece(self._met, list(map(msgspec.Raw, lines)), self._before, after)

        start = max(0, len(spoken) - after - self._read_again) if later else len(spoken)
        self._met = (self._met + speakers[:start])[-NAME_REACH:] if later else []
        self._shelved, self._lines, self._speakers = [], spoken[start:], [*speakers[start:]]
        self._before = len(self._lines) - after
        self.first = msgspec.msgpack.decode(spoken[-after], type=Line).ticket if after else ticket
        self.was_cut, self.load, self.overlap_load = True, 0, sum(map(load_of, self._lines))
        return piece

    def _mark(self, row: int) -> Mark:
        history = self._history
        return Mark(row, history.id_of(row), history.speaker(row), history.is_spoken(row))
