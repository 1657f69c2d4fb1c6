"""Analyse one part, with the code that analyses a whole channel.

Two answers can rest on a message at any distance: a reply takes its parent's thread, and a native
reply to oneself takes its parent's addressee. A draft only says from which row to take them.
"""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from towhom.core.messages import AnalyzedMessage, Person
from towhom.parallel.job import SLICE_BITS, Job, encode, pack, unpack
from towhom.parallel.split import LinkedMessage, Piece, Reference, decode_message
from towhom.pipeline.channel import Channel, FinalRow
from towhom.pipeline.history import Topic
from towhom.pipeline.stream import BATCH

_INHERITED = "\ud800"  # starts no real key, since the readers let no half character through

Addressee = Person | int
"""Someone, or the row whose addressee it is."""


class Unsettled(msgspec.Struct, array_like=True, gc=False):
    """What is still to be settled about a spoken message."""

    ticket: int
    row: int
    thread: str | int
    """An id, or the row whose thread it joins."""
    addressee: Addressee
    certainty: float
    shares: list[tuple[Addressee, float]] = []
    """Every likely addressee, if one is a row. It may turn out to be one of the others."""


UnsettledByChannel = list[tuple[str | None, list[Unsettled]]]
"""For each channel, in the order of its messages."""
Ticketed = tuple[int, AnalyzedMessage]


class Draft(msgspec.Struct, array_like=True):
    """A part's results. The rows are packed apart, so that merging need not unpack them."""

    by_channel: bytes
    rows: dict[int, bytes]
    """By the number of their slice."""


def draft(part: bytes, job: Job) -> bytes:
    by_channel: UnsettledByChannel = []
    slices = defaultdict[int, list[Ticketed]](list)
    for piece in unpack(part, list[Piece]):
        messages = list(map(decode_message, piece.messages))
        by_channel.append((messages[0].message.channel if messages else None, []))
        for linked, row, unsettled in _own_rows(piece, messages, job):
            slices[linked.ticket >> SLICE_BITS].append((linked.ticket, row))
            if unsettled:
                by_channel[-1][1].append(unsettled)
    return encode(Draft(pack(by_channel), {number: pack(rows) for number, rows in slices.items()}))


def _own_rows(
    piece: Piece, messages: list[LinkedMessage], job: Job
) -> Iterator[tuple[LinkedMessage, AnalyzedMessage, Unsettled | None]]:
    spoken = [n for n, linked in enumerate(messages) if linked.message.kind == "message"]
    only_seen = {*spoken[: piece.before], *spoken[len(spoken) - piece.after :]}
    history = _PieceHistory()
    for final in _final_rows(piece, messages, history, job):
        if final.ticket in only_seen:
            continue
        linked, unsettled = messages[final.ticket], None
        if linked.row in history.settled:
            unsettled = Unsettled(linked.ticket, linked.row, *history.settled.pop(linked.row))
            if any(person.key.startswith(_INHERITED) for person in final.shares):
                unsettled.shares = [(_addressee(p), share) for p, share in final.shares.items()]
            if isinstance(unsettled.addressee, int):
                final.row.addressee_ids = []
        yield linked, final.row, unsettled


def _final_rows(
    piece: Piece, messages: list[LinkedMessage], history: "_PieceHistory", job: Job
) -> Iterator[FinalRow]:
    channel, models = Channel(history, job.models.horizon), job.models
    for speaker in piece.met:
        channel.meet(speaker)
    for number, linked in enumerate(messages):
        history.current = linked
        channel.add(linked.message, number)
        if channel.backlog >= BATCH:
            yield from channel.settle(models, job.top)
    yield from channel.settle(models, job.top, last=True)


def _addressee(person: Person) -> Addressee:
    return int(person.key[1:]) if person.key.startswith(_INHERITED) else person


class _PieceHistory:
    """A `History` that repeats what the whole channel's history said of the `current` message.

    The row `~n` stands for "the thread of row n".
    """

    current: LinkedMessage

    def __init__(self) -> None:
        self._references: dict[int, Reference] = {}
        self.settled: dict[int, tuple[str | int, Addressee, float]] = {}

    def add(self, id: str, speaker: Person, spoken: bool) -> int:
        return self._note(Reference(self.current.row, id, speaker, spoken))

    def find(self, id: str) -> int | None:
        return None if self.current.parent is None else self._note(self.current.parent)

    def join_topic(self, key: str, row: int) -> Topic[int]:
        assert self.current.topic is not None
        return Topic(*map(self._note, self.current.topic))

    def first_reply(self, missing: str, row: int) -> int:
        assert self.current.first_reply is not None
        return self._note(self.current.first_reply)

    def person(self, key: str) -> Person | None:
        return self.current.known[key]

    def id_of(self, row: int) -> str:
        return "" if row < 0 else self._references[row].id

    def speaker(self, row: int) -> Person:
        return self._references[row].speaker

    def addressee(self, row: int) -> tuple[Person, float] | None:
        return (Person(f"{_INHERITED}{row}", ""), 1.0) if self._references[row].spoken else None

    def thread(self, row: int) -> int:
        return ~row if self._references[row].spoken else row

    def settle(self, row: int, thread: int, addressee: Person, probability: float) -> None:
        joined = ~thread if thread < 0 else self.id_of(thread)
        self.settled[row] = joined, _addressee(addressee), probability

    def _note(self, reference: Reference) -> int:
        self._references[reference.row] = reference
        return reference.row
