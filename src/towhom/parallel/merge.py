"""Complete each channel's drafts in order, and return the rows to the input's slices."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import msgspec

from towhom.core.messages import ROOM, AnalyzedMessage, Person
from towhom.parallel.analyze_part import Draft, Ticketed, Unsettled, UnsettledByChannel
from towhom.parallel.job import SLICE_BITS, encode, pack, unpack

_BYTES_HELD = 1 << 24


class _Completion(msgspec.Struct, array_like=True, gc=False):
    ticket: int
    thread: str
    inherited: tuple[Person, float] | None
    """The addressee, if the draft left it open."""


_Bundle = list[tuple[bytes, list[_Completion]]]
"""Packs of one slice's drafted rows, each with what completes it."""


class Merger:
    def __init__(self, amend: Callable[[AnalyzedMessage], None] | None = None) -> None:
        """`amend` may change each row, once it has its thread, in the order of its channel."""
        self._amend = amend
        self._channels: defaultdict[str | None, _ChannelAnswers] = defaultdict(_ChannelAnswers)

    def merge(self, drafts: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
        """Complete drafts, given in order, and yield bundles with the number of their slice."""
        bundles, held = defaultdict[int, list[msgspec.Raw]](list), 0
        for data in drafts:
            draft = msgspec.msgpack.decode(data, type=Draft)
            completions = defaultdict[int, list[_Completion]](list)
            threads: dict[int, str] = {}
            for channel, unsettled in unpack(draft.by_channel, UnsettledByChannel):
                for completion in map(self._channels[channel].settle, unsettled):
                    completions[completion.ticket >> SLICE_BITS].append(completion)
                    threads[completion.ticket] = completion.thread
            if self._amend:
                draft.rows = _amended(draft.rows, threads, self._amend)
            for number, rows in draft.rows.items():
                bundles[number].append(msgspec.Raw(encode((rows, completions[number]))))
            if (held := held + len(data)) >= _BYTES_HELD:
                yield from ((number, encode(bundles.pop(number))) for number in list(bundles))
                held = 0
        yield from ((number, encode(bundle)) for number, bundle in bundles.items())


def _amended(
    packs: dict[int, bytes], threads: dict[int, str], amend: Callable[[AnalyzedMessage], None]
) -> dict[int, bytes]:
    """Amend the spoken rows in the order of `threads`, which goes by ticket, and then events."""
    slices = {number: unpack(data, list[Ticketed]) for number, data in packs.items()}
    rows = {ticket: row for ticketed in slices.values() for ticket, row in ticketed}
    for ticket in {**threads, **rows}:
        rows[ticket].thread = threads.get(ticket, rows[ticket].thread)
        amend(rows[ticket])
    return {number: pack(ticketed) for number, ticketed in slices.items()}


def in_order(bundles: Iterable[bytes]) -> list[Ticketed]:
    """Return one slice's finished rows, each with its number within the slice."""
    rows: dict[int, AnalyzedMessage] = {}
    for bundle in bundles:
        for drafted, completions in msgspec.msgpack.decode(bundle, type=_Bundle):
            rows.update(unpack(drafted, list[Ticketed]))
            for completion in completions:
                row = rows[completion.ticket]
                row.thread = completion.thread
                if completion.inherited:
                    person, certainty = completion.inherited
                    row.addressees = [person.name] if person.key else []
                    row.addressee_ids = [person.key] if person.key else []
                    row.addressee_probability = round(certainty, 4)
    return [(ticket % (1 << SLICE_BITS), rows[ticket]) for ticket in sorted(rows)]


class _ChannelAnswers:
    """The thread and the addressee of every row of a channel so far."""

    def __init__(self) -> None:
        self._threads: list[str] = []
        self._addressees: list[Person] = []
        self._certainties = array("f")
        self._people: dict[Person, Person] = {}  # so that each is held once

    def settle(self, unsettled: Unsettled) -> _Completion:
        joined = unsettled.thread
        thread = self._threads[joined] if isinstance(joined, int) else joined
        addressee, certainty, inherited = unsettled.addressee, unsettled.certainty, None
        if unsettled.shares or isinstance(addressee, int):
            addressee, certainty = inherited = self._inherited(unsettled)
        while len(self._threads) < unsettled.row:  # events
            self._note("", ROOM, 1)
        self._note(thread, self._people.setdefault(addressee, addressee), certainty)
        return _Completion(unsettled.ticket, thread, inherited)

    def _inherited(self, unsettled: Unsettled) -> tuple[Person, float]:
        if not unsettled.shares:
            assert isinstance(unsettled.addressee, int)
            row = unsettled.addressee
            return self._addressees[row], unsettled.certainty * self._certainties[row]
        named: dict[str, Person] = {}
        shares = defaultdict[str, float](float)
        for addressee, share in unsettled.shares:
            person = self._addressees[addressee] if isinstance(addressee, int) else addressee
            named.setdefault(person.key, person)
            shares[person.key] += share
        key = max(shares, key=shares.__getitem__)
        return named[key], shares[key]

    def _note(self, thread: str, addressee: Person, certainty: float) -> None:
        self._threads.append(thread)
        self._addressees.append(addressee)
        self._certainties.append(certainty)
