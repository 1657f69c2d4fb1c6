"""Settles the drafts of each channel in order, and deals the rows back to the input's slices."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from towhom.core.messages import ROOM, AnalyzedMessage, Person
from towhom.parallel.analyze_part import Draft, Open, Opens, Ticketed
from towhom.parallel.job import SLICE_BITS, encode, unpack

_BYTES_HELD = 1 << 24


class _Stitch(msgspec.Struct, array_like=True, gc=False):
    ticket: int
    thread: str
    inherited: tuple[Person, float] | None
    """The addressee, if the draft left it open."""


_Bundle = list[tuple[bytes, list[_Stitch]]]
"""Packs of one slice's drafted rows, each with what completes it."""


class Stitcher:
    def __init__(self) -> None:
        self._channels: defaultdict[str | None, _Seam] = defaultdict(_Seam)

    def stitch(self, drafts: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
        """Takes each channel's parts in order. Gives bundles, each with the number of its slice."""
        bundles, held = defaultdict[int, list[msgspec.Raw]](list), 0
        for data in drafts:
            draft = msgspec.msgpack.decode(data, type=Draft)
            stitches = defaultdict[int, list[_Stitch]](list)
            for channel, opens in unpack(draft.opens, Opens):
                for stitch in map(self._channels[channel].settle, opens):
                    stitches[stitch.ticket >> SLICE_BITS].append(stitch)
            for number, rows in draft.rows.items():
                bundles[number].append(msgspec.Raw(encode((rows, stitches[number]))))
            if (held := held + len(data)) >= _BYTES_HELD:
                yield from ((number, encode(bundles.pop(number))) for number in list(bundles))
                held = 0
        yield from ((number, encode(bundle)) for number, bundle in bundles.items())


def in_order(bundles: Iterable[bytes]) -> list[Ticketed]:
    """One slice's finished rows, each with its number within the slice."""
    rows: dict[int, AnalyzedMessage] = {}
    for bundle in bundles:
        for drafted, stitches in msgspec.msgpack.decode(bundle, type=_Bundle):
            rows.update(unpack(drafted, list[Ticketed]))
            for stitch in stitches:
                row = rows[stitch.ticket]
                row.thread = stitch.thread
                if stitch.inherited:
                    person, certainty = stitch.inherited
                    row.addressees = [person.name] if person.key else []
                    row.addressee_ids = [person.key] if person.key else []
                    row.addressee_probability = round(certainty, 4)
    return [(ticket % (1 << SLICE_BITS), rows[ticket]) for ticket in sorted(rows)]


class _Seam:
    """The thread and the addressee of every row of a channel so far."""

    def __init__(self) -> None:
        self._threads: list[str] = []
        self._addressees: list[Person] = []
        self._certainties = array("f")
        self._people: dict[Person, Person] = {}  # so that each is held once

    def settle(self, open: Open) -> _Stitch:
        thread = self._threads[open.thread] if isinstance(open.thread, int) else open.thread
        addressee, certainty, inherited = open.addressee, open.certainty, None
        if open.shares or isinstance(addressee, int):
            addressee, certainty = inherited = self._inherited(open)
        while len(self._threads) < open.row:  # events
            self._note("", ROOM, 1)
        self._note(thread, self._people.setdefault(addressee, addressee), certainty)
        return _Stitch(open.ticket, thread, inherited)

    def _inherited(self, open: Open) -> tuple[Person, float]:
        if not open.shares:
            assert isinstance(open.addressee, int)
            row = open.addressee
            return self._addressees[row], open.certainty * self._certainties[row]
        named: dict[str, Person] = {}
        shares = defaultdict[str, float](float)
        for addressee, share in open.shares:
            person = self._addressees[addressee] if isinstance(addressee, int) else addressee
            named.setdefault(person.key, person)
            shares[person.key] += share
        key = max(shares, key=shares.__getitem__)
        return named[key], shares[key]

    def _note(self, thread: str, addressee: Person, certainty: float) -> None:
        self._threads.append(thread)
        self._addressees.append(addressee)
        self._certainties.append(certainty)
