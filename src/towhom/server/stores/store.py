"""What a store must do, and how it writes an entry."""

import secrets
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

import msgspec

from towhom.errors import TowhomError
from towhom.rooms.memory import REMEMBERED, Entry, Memory

STORE_VERSION = 1
PATIENCE = 2.0
"""Seconds to wait for the store to answer."""

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Entry).decode


class Retention(NamedTuple):
    messages: int = REMEMBERED
    """The latest of each room."""
    idle_seconds: float = 30 * 86400
    """A room is erased after this long without a message."""


class StoreDown(Exception):
    """The store cannot be used for now. The message holds no text of any room."""


class Store(Protocol):
    """One caller at a time may use it. Any call may raise StoreDown."""

    name: str
    """For people to read. It has no password."""

    def memory(self, room: str) -> Memory:
        """To be used inside `open` alone."""

    def open(self, room: str, *, write: bool) -> AbstractContextManager[object]:
        """A write keeps other writers out of the room. It is stored at its end, or not at all."""

    def erase(self, room: str) -> None: ...

    def scrub(self) -> None:
        """Removes the traces of what was deleted from the files, where the store can."""

    def expire(self) -> bool:
        """Erases some of the idle rooms, and says if there may be more."""

    def check(self) -> None: ...

    def close(self) -> None: ...


def new_revision() -> int:
    """Random, so that a room that was erased and begun again is never taken for the old one."""
    return secrets.randbits(62) + 1


def check_version(found: int, name: str) -> None:
    if found > STORE_VERSION:
        raise TowhomError(
            f"{name}: the store is newer than this towhom: expected format version "
            f"{STORE_VERSION} or lower, found {found}. Upgrade towhom to use it."
        )
