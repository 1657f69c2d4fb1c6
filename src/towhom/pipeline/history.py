"""What a channel remembers of its earlier messages."""

from array import array
from typing import Generic, NamedTuple, Protocol, TypeVar

from towhom.core.messages import Person

Row = TypeVar("Row")
"""How a history refers to a message."""


class Topic(NamedTuple, Generic[Row]):
    """The first and the latest message of a platform's thread."""

    first: Row
    latest: Row


class History(Protocol[Row]):
    def add(self, id: str, speaker: Person, is_spoken: bool) -> Row | None:
        """Add a message and return its row, or return None if the id is taken."""

    def find(self, id: str) -> Row | None: ...

    def id_of(self, row: Row) -> str: ...

    def speaker(self, row: Row) -> Person: ...

    def addressee(self, row: Row) -> tuple[Person, float] | None:
        """Return a row's addressee and their probability, or None for an event."""

    def thread(self, row: Row) -> Row:
        """Return the row that starts a row's thread."""

    def person(self, key: str) -> Person | None:
        """Find someone who has spoken, by their id or, without one, their name."""

    def join_topic(self, key: str, row: Row) -> Topic[Row]:
        """Add a row to a platform's thread, and return the thread as it stood before.

        A thread starts at the spoken message whose id is its key, or else at its first message.
        """

    def first_reply(self, missing: str, row: Row) -> Row:
        """Return the first reply to an id that is not in the channel, which may be `row`."""

    def settle(self, row: Row, thread: Row, addressee: Person, probability: float) -> None:
        """Record the thread and the addressee of a spoken message."""


class KeyIndex:
    """An index that numbers distinct strings from 0, in a third of the memory of a dict."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._ends = array("Q", [0])
        self._hashes = array("I")
        self._slots = array("i", [-1]) * 8  # open addressing; never more than half full

    def __len__(self) -> int:
        return len(self._hashes)

    def __getitem__(self, number: int) -> str:
        return self._bytes[self._ends[number] : self._ends[number + 1]].decode()

    def find(self, key: str) -> int | None:
        number = self._slots[self._slot(key)]
        return None if number < 0 else number

    def add(self, key: str) -> int | None:
        """Add a key and return its number, or return None if it is here already."""
        slot = self._slot(key)
        if self._slots[slot] >= 0:
            return None
        number = self._slots[slot] = len(self._hashes)
        self._hashes.append(hash(key) & 0xFFFFFFFF)
        self._bytes += key.encode()
        self._ends.append(len(self._bytes))
        if 2 * number >= len(self._slots):
            self._grow()
        return number

    def _slot(self, key: str) -> int:
        code, mask = hash(key) & 0xFFFFFFFF, len(self._slots) - 1
        slot = code & mask
        while (n := self._slots[slot]) >= 0 and (self._hashes[n] != code or self[n] != key):
            slot = (slot + 1) & mask
        return slot

    def _grow(self) -> None:
        slots = self._slots = array("i", [-1]) * (2 * len(self._slots))
        mask = len(slots) - 1
        for number, code in enumerate(self._hashes):
            slot = code & mask
            while slots[slot] >= 0:
                slot = (slot + 1) & mask
            slots[slot] = number


class FullHistory:
    """Every message, in about fifty bytes, so that a native link can reach any distance."""

    def __init__(self) -> None:
        self._ids, self._threads, self._spoken = KeyIndex(), array("i"), bytearray()
        self._speakers, self._addressees, self._certainties = array("i"), array("i"), array("f")
        self._people: list[Person] = []
        self._numbers: dict[Person, int] = {}
        self._by_key: dict[str, Person] = {}
        self._topics, self._firsts, self._latests = KeyIndex(), array("i"), array("i")
        self._first_replies: dict[str, int] = {}

    def add(self, id: str, speaker: Person, is_spoken: bool) -> int | None:
        row = self._ids.add(id)
        if row is not None:
            self._threads.append(row)
            self._by_key[speaker.key] = speaker
            self._spoken.append(is_spoken)
            self._speakers.append(self._number(speaker))
            self._addressees.append(-1)
            self._certainties.append(1)
        return row

    def find(self, id: str) -> int | None:
        return self._ids.find(id)

    def id_of(self, row: int) -> str:
        return self._ids[row]

    def thread(self, row: int) -> int:
        return self._threads[row]

    def is_spoken(self, row: int) -> bool:
        return bool(self._spoken[row])

    def speaker(self, row: int) -> Person:
        return self._people[self._speakers[row]]

    def addressee(self, row: int) -> tuple[Person, float] | None:
        number = self._addressees[row]
        return None if number < 0 else (self._people[number], self._certainties[row])

    def settle(self, row: int, thread: int, addressee: Person, probability: float) -> None:
        self._threads[row] = thread
        self._addressees[row], self._certainties[row] = self._number(addressee), probability

    def person(self, key: str) -> Person | None:
        return self._by_key.get(key) or self._by_key.get(key.casefold())

    def join_topic(self, key: str, row: int) -> Topic[int]:
        number = self._topics.find(key)
        if number is None:
            root = self._ids.find(key)
            first = root if root is not None and self._spoken[root] else row
            self._topics.add(key)
            self._firsts.append(first)
            self._latests.append(row)
            return Topic(first, first)
        latest, self._latests[number] = self._latests[number], row
        return Topic(self._firsts[number], latest)

    def first_reply(self, missing: str, row: int) -> int:
        return self._first_replies.setdefault(missing, row)

    def _number(self, person: Person) -> int:
        number = self._numbers.get(person)
        if number is None:
            number = self._numbers[person] = len(self._people)
            self._people.append(person)
        return number
