"""Settles the drafts of each channel in order, and deals the rows back to the input's slices."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from towhom.addressees.chains import ROOM
from towhom.conversation import AnalyzedMessage, Person
from towhom.parallel.drafting import Draft, Open
from towhom.parallel.job import SLICE_BITS, encode, pack, unpack

Ticketed = tuple[int, AnalyzedMessage]
_BYTES_HELD = 1 << 25


class Stitcher:
    def __init__(self) -> None:
        self._channels: defaultdict[str | None, _Seam] = defaultdict(_Seam)

    def stitch(self, drafts: bytes) -> Iterator[Ticketed]:
        """Takes each channel's parts in their order."""
        for draft in unpack(drafts, list[Draft]):
            if draft.open is not None:
                self._channels[draft.result.channel].settle(draft.result, draft.open)
            yield draft.ticket, draft.result


def stitch(parts: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Packs of finished rows, each with the number of the slice that they came from."""
    stitcher, held = Stitcher(), 0
    slices = defaultdict[int, list[msgspec.Raw]](list)
    for drafts in parts:
        for row in stitcher.stitch(drafts):
            slices[row[0] >> SLICE_BITS].append(msgspec.Raw(data := encode(row)))
            held += len(data)
        if held >= _BYTES_HELD:
            yield from ((number, pack(slices.pop(number))) for number in list(slices))
            held = 0
    yield from ((number, pack(rows)) for number, rows in slices.items())


def in_order(packs: Iterable[bytes]) -> list[Ticketed]:
    """One slice's rows, each with its number within the slice."""
    mask = (1 << SLICE_BITS) - 1
    rows = {ticket & mask: row for data in packs for ticket, row in unpack(data, list[Ticketed])}
    return [(number, rows[number]) for number in sorted(rows)]


class _Seam:
    """The thread and the addressee of every row of a channel so far."""

    def __init__(self) -> None:
        self._threads: list[str] = []
        self._addressees: list[Person] = []
        self._certainties = array("f")
        self._people: dict[Person, Person] = {}  # so that each is held once

    def settle(self, result: AnalyzedMessage, open: Open) -> None:
        if open.thread_of is not None:
            result.thread = self._threads[open.thread_of]
        addressee, certainty = open.addressee, open.certainty
        if open.shares or isinstance(addressee, int):
            addressee, certainty = self._inherited(open)
            people = [addressee] if addressee.key else []
            result.addressees = [person.name for person in people]
            result.addressee_ids = [person.key for person in people]
            result.addressee_probability = round(certainty, 4)
        while len(self._threads) < open.row:  # events
            self._note("", ROOM, 1)
        self._note(result.thread, self._people.setdefault(addressee, addressee), certainty)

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
