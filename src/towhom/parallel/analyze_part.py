"""Analyses one part, with the code that analyses a whole channel.

Two answers can rest on a message at any distance: a reply takes its parent's thread, and a native
reply to oneself takes its parent's addressee. A draft only says from which row to take them.
"""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from towhom.core.messages import AnalyzedMessage, Person
from towhom.parallel.job import SLICE_BITS, Job, encode, pack, unpack
from towhom.parallel.split import Line, Mark, Piece
from towhom.pipeline.channel import Channel, FinalRow
from towhom.pipeline.history import Topic
from towhom.pipeline.stream import BATCH

_INHERITED = "\ud800"  # starts no real key, since the readers let no half character through
_line_from = msgspec.msgpack.Decoder(Line).decode

Addressee = Person | int
"""Someone, or the row whose addressee it is."""


class Open(msgspec.Struct, array_like=True, gc=False):
    """What is still to be settled about a spoken message."""

    ticket: int
    row: int
    thread: str | int
    """An id, or the row whose thread it joins."""
    addressee: Addressee
    certainty: float
    shares: list[tuple[Addressee, float]] = []
    """Every likely addressee, if one is a row. It may turn out to be one of the others."""


Opens = list[tuple[str | None, list[Open]]]
"""For each channel, in the order of its messages."""
Ticketed = tuple[int, AnalyzedMessage]


class Draft(msgspec.Struct, array_like=True):
    """The rows are packed apart, since stitching takes parts in turn and must be quick."""

    opens: bytes
    rows: dict[int, bytes]
    """By the number of their slice."""


def draft(part: bytes, job: Job) -> bytes:
    opens: Opens = []
    slices = defaultdict[int, list[Ticketed]](list)
    for piece in unpack(part, list[Piece]):
        lines = list(map(_line_from, piece.lines))
        opens.append((lines[0].message.channel if lines else None, []))
        for line, row, open in _own_rows(piece, lines, job):
            slices[line.ticket >> SLICE_BITS].append((line.ticket, row))
            opens[-1][1].extend([open] if open else [])
    return encode(Draft(pack(opens), {number: pack(rows) for number, rows in slices.items()}))


def _own_rows(
    piece: Piece, lines: list[Line], job: Job
) -> Iterator[tuple[Line, AnalyzedMessage, Open | None]]:
    spoken = [n for n, line in enumerate(lines) if line.message.kind == "message"]
    only_seen = {*spoken[: piece.before], *spoken[len(spoken) - piece.after :]}
    history = _PieceHistory()
    for verdict in _verdicts(piece, lines, history, job):
        if verdict.ticket in only_seen:
            continue
        line, open = lines[verdict.ticket], None
        if line.row in history.settled:
            open = Open(line.ticket, line.row, *history.settled.pop(line.row))
            if any(person.key.startswith(_INHERITED) for person in verdict.shares):
                open.shares = [(_addressee(p), share) for p, share in verdict.shares.items()]
            if isinstance(open.addressee, int):
                verdict.row.addressee_ids = []
        yield line, verdict.row, open


def _verdicts(
    piece: Piece, lines: list[Line], history: "_PieceHistory", job: Job
) -> Iterator[FinalRow]:
    channel, models = Channel(history, job.models.horizon), job.models
    for speaker in piece.met:
        channel.meet(speaker)
    for number, line in enumerate(lines):
        history.line = line
        channel.add(line.message, number)
        if channel.backlog >= BATCH:
            yield from channel.settle(models, job.top)
    yield from channel.settle(models, job.top, last=True)


def _addressee(person: Person) -> Addressee:
    return int(person.key[1:]) if person.key.startswith(_INHERITED) else person


class _PieceHistory:
    """Tells of the `line` that is being added what the whole channel's ledger did.

    The row `~n` stands for "the thread of row n".
    """

    line: Line

    def __init__(self) -> None:
        self._marks: dict[int, Mark] = {}
        self.settled: dict[int, tuple[str | int, Addressee, float]] = {}

    def add(self, id: str, speaker: Person, spoken: bool) -> int:
        return self._note(Mark(self.line.row, id, speaker, spoken))

    def find(self, id: str) -> int | None:
        return None if self.line.parent is None else self._note(self.line.parent)

    def join_topic(self, key: str, row: int) -> Topic[int]:
        assert self.line.topic is not None
        return Topic(*map(self._note, self.line.topic))

    def first_reply(self, missing: str, row: int) -> int:
        assert self.line.first_reply is not None
        return self._note(self.line.first_reply)

    def person(self, key: str) -> Person | None:
        return self.line.known[key]

    def id_of(self, row: int) -> str:
        return "" if row < 0 else self._marks[row].id

    def speaker(self, row: int) -> Person:
        return self._marks[row].speaker

    def addressee(self, row: int) -> tuple[Person, float] | None:
        return (Person(f"{_INHERITED}{row}", ""), 1.0) if self._marks[row].spoken else None

    def thread(self, row: int) -> int:
        return ~row if self._marks[row].spoken else row

    def settle(self, row: int, thread: int, addressee: Person, probability: float) -> None:
        joined = ~thread if thread < 0 else self.id_of(thread)
        self.settled[row] = joined, _addressee(addressee), probability

    def _note(self, mark: Mark) -> int:
        self._marks[mark.row] = mark
        return mark.row
