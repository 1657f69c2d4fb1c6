"""Split channels into parts that can each be analysed alone.

A guess looks no further than the model's horizon, so a piece of a channel takes that many messages
from each side. Native links reach any distance, so they are looked up here, and sent along.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress
from typing import NamedTuple

import msgspec

from towhom.core.horizon import NAME_REACH
from towhom.core.messages import Message, Person
from towhom.core.spill import Spill
from towhom.names.reader import LATE
from towhom.parallel.job import Job, encode, pack
from towhom.pipeline.history import FullHistory
from towhom.pipeline.stream import load_of

_IN_MEMORY = 3  # parts' worth of messages; more wait on disk


class Reference(msgspec.Struct, array_like=True, gc=False):
    """A message that another one refers to, by its row in the whole channel."""

    row: int
    id: str
    speaker: Person
    spoken: bool


class LinkedMessage(msgspec.Struct, array_like=True, gc=False):
    """A message, with all that its channel's history knew when it came."""

    ticket: int
    row: int
    message: Message
    parent: Reference | None = None
    topic: tuple[Reference, Reference] | None = None
    known: dict[str, Person | None] = {}
    """For each native mention, the earlier speaker whose key it is."""
    first_reply: Reference | None = None
    """The first reply to the same missing parent."""


decode_message = msgspec.msgpack.Decoder(LinkedMessage).decode


class Piece(msgspec.Struct, array_like=True):
    """A run of one channel. Its first `before` and last `after` spoken messages are context."""

    met: list[Person]
    """Who spoke before it."""
    messages: list[msgspec.Raw]
    before: int
    after: int


class Part(NamedTuple):
    first: int
    """It has no earlier ticket than this, nor has a later part of the same channel."""
    pieces: bytes


def split(
    messages: Iterable[tuple[int, Message]], job: Job, on_repeat: Callable[[Message], None]
) -> Iterator[Part]:
    """Yield the parts of messages that come with their tickets, each channel's in order."""
    with Spill[list[bytes]]() as spill:
        runs: dict[str | None, _Run] = {}
        in_memory: dict[str | None, _Run] = {}
        held = 0
        for ticket, message in messages:
            if (run := runs.get(message.channel)) is None:
                run = runs[message.channel] = _Run(spill, ticket, job.earlier)
            if not (load := run.add(message, ticket)):
                on_repeat(message)
            elif run.load >= max(job.part, run.overlap_load):
                yield Part(run.first, pack([run.take(max(job.later, 1), ticket)]))
            in_memory[message.channel] = run
            if (held := held + load) >= _IN_MEMORY * job.part:
                held = 0
                while in_memory:
                    in_memory.popitem()[1].spill()
        yield from _last_parts(runs.values(), job)


def _last_parts(runs: Iterable["_Run"], job: Job) -> Iterator[Part]:
    """Yield the ends of the channels that were cut, and the short channels packed together."""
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
    """A channel's messages since its last cut, after those that the next piece must see again."""

    def __init__(self, spill: Spill[list[bytes]], first: int, earlier: int) -> None:
        self._read_again = earlier - NAME_REACH + LATE  # before those, only speakers matter
        self._spill, self._history = spill, FullHistory()
        self._spilled: list[int] = []
        self._messages: list[bytes] = []
        self._speakers: list[Person | None] = []  # of every message; None for an event
        self._met: list[Person] = []
        self._before = 0
        self.first, self.was_cut = first, False
        self.load = self.overlap_load = 0

    def add(self, message: Message, ticket: int) -> int:
        """Add a message and return its load, or return 0 if the channel has had its id."""
        history, speaker, spoken = self._history, message.person, message.kind == "message"
        parent = None if message.reply_to is None else history.find(message.reply_to)
        if (row := history.add(message.id, speaker, spoken)) is None:
            return 0
        linked = LinkedMessage(ticket, row, message)
        if parent is not None:
            linked.parent = self._reference(parent)
        if spoken and message.thread_root is not None:
            first, latest = history.join_topic(message.thread_root, row)
            linked.topic = self._reference(first), self._reference(latest)
        if spoken and parent is None and message.reply_to is not None:
            linked.first_reply = self._reference(history.first_reply(message.reply_to, row))
        for mention in message.mentions:
            key = mention.removeprefix("@")
            linked.known[key] = history.person(key)
        self._messages.append(encode(linked))
        self._speakers.append(speaker if spoken else None)
        self.load += (load := load_of(message.text))
        return load

    def spill(self) -> None:
        self._spilled.append(self._spill.put(self._messages))
        self._messages = []

    def take(self, later: int, ticket: int) -> Piece:
        """Cut off a piece. Its last `later` spoken messages also start the next piece."""
        messages = list(chain(*map(self._spill.take, self._spilled), self._messages))
        spoken = list(compress(messages, self._speakers))
        speakers = list(filter(None, self._speakers))
        after = min(later, len(spoken))
        piece = Piece(self._met, list(map(msgspec.Raw, messages)), self._before, after)

        start = max(0, len(spoken) - after - self._read_again) if later else len(spoken)
        self._met = (self._met + speakers[:start])[-NAME_REACH:] if later else []
        self._spilled, self._messages, self._speakers = [], spoken[start:], [*speakers[start:]]
        self._before = len(self._messages) - after
        self.first = decode_message(spoken[-after]).ticket if after else ticket
        self.was_cut, self.load, self.overlap_load = True, 0, sum(map(load_of, self._messages))
        return piece

    def _reference(self, row: int) -> Reference:
        history = self._history
        return Reference(row, history.id_of(row), history.speaker(row), history.is_spoken(row))
