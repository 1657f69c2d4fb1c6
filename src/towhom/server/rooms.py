"""The server's rooms: a store, and a session for each room in use."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar, cast

from towhom.core.errors import UnknownMessageError, excerpt
from towhom.core.log import log
from towhom.core.messages import Message, RoomMessage
from towhom.live import edits
from towhom.live.context import context_of, row_with_context, rows_and_text
from towhom.live.memory import Entry
from towhom.live.session import Session, Setup
from towhom.live.stores.retention import counted
from towhom.live.stores.store import Store, StoreDown
from towhom.names.me import Me

T = TypeVar("T")
MOST_SESSIONS = 2000
"""Any other room is read from the store again when it next has a message."""
_RETRY_SECONDS = 0.2  # seconds for which a store that failed is left alone


class Rooms:
    def __init__(self, store: Store, setup: Setup) -> None:
        self.store, self._setup = store, setup
        self._sessions = OrderedDict[tuple[str, tuple[str, ...]], Session]()
        self._queue: list[tuple[Callable[..., Any], tuple[Any, ...], asyncio.Future[Any]]] = []
        self._failure: tuple[float, str] | None = None

    async def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """Queue a call to another method, and return its result. Call them only through this.

        The work is done on the event loop, as a thread's handovers would cost a third of the
        speed. What has queued up is done together, which keeps the processor's caches warm.
        """
        loop = asyncio.get_running_loop()
        if not self._queue:
            loop.call_soon(self._run_queue)
        self._queue.append((work, arguments, result := loop.create_future()))
        return cast(T, await result)

    def _run_queue(self) -> None:
        queue, self._queue = self._queue, []
        for work, arguments, result in queue:
            if not result.cancelled():
                try:
                    result.set_result(self._attempt(work, arguments))
                except Exception as error:
                    result.set_exception(error)

    def _attempt(self, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        if self._failure and time.monotonic() < self._failure[0]:
            raise StoreDown(self._failure[1])  # so that those in the queue do not each wait in turn
        try:
            result = work(*arguments)
        except StoreDown as error:
            if not self._failure:
                log.warning("The store %s is down (%s).", self.store.name, error)
            self._failure = time.monotonic() + _RETRY_SECONDS, str(error)
            self._sessions.clear()  # they may be ahead of what was stored
            raise
        if self._failure:
            self._failure = None
            log.warning("The store %s is back.", self.store.name)
        return result

    def add(
        self, room: str, message: Message, me: Me | None, context: int | None
    ) -> dict[str, Any]:
        key, memory = (room, me.names if me else ()), self.store.memory(room)
        session = self._sessions.pop(key, None) or Session(memory, self._setup, me, room)
        with self.store.open(room, write=True):
            row = row_with_context(memory, session.add(message), context)
        self._sessions[key] = session
        if len(self._sessions) > MOST_SESSIONS:
            self._sessions.popitem(last=False)
        return row

    def get(self, room: str, id: str, context: int | None) -> dict[str, Any]:
        memory = self.store.memory(room)
        with self.store.open(room, write=False):
            entry = edits.entry_for(memory, id)
            more = {"context": context_of(memory, entry, context)} if context else {}
        return entry.row.to_dict() | more

    def page(
        self, room: str, after: str | None, limit: int
    ) -> tuple[list[RoomMessage], str | None]:
        """Return up to `limit` rows, and the id to go on after if there are more."""
        memory = self.store.memory(room)
        found: list[Entry] = []
        with self.store.open(room, write=False):
            end = memory.head().end
            start = memory.start()
            if after is not None:
                start = edits.entry_for(memory, after, deleted_too=True).number + 1
            for at in range(start, end, limit + 1):
                found += (e for e in memory.between(at, at + limit + 1) if not e.deleted)
                if len(found) > limit:
                    return [entry.row for entry in found[:limit]], found[limit - 1].row.id
        return [entry.row for entry in found], None

    def thread(
        self, room: str, id: str, limit: int, max_chars: int
    ) -> tuple[str, list[RoomMessage], str]:
        """Return a thread's id, rows and text. `id` may be that of any of its messages."""
        memory = self.store.memory(room)
        with self.store.open(room, write=False):
            end = memory.head().end
            if not memory.in_thread(id, end, 1) and (entry := memory.get(id)):
                id = entry.row.thread
            rows, text = rows_and_text(memory, id, end, limit, max_chars)
        if not rows:
            raise UnknownMessageError(
                f"Expected a thread that the room remembers, found {excerpt(id)}. "
                "Give the 'thread' of an earlier row."
            )
        return id, rows, text

    def edit(self, room: str, id: str, text: object) -> RoomMessage:
        with self.store.open(room, write=True):
            row = edits.edit(self.store.memory(room), id, text)
        self._drop_sessions(room)
        self.store.scrub()
        return row

    def delete(self, room: str, id: str) -> None:
        unknown = None
        with self.store.open(room, write=True):
            try:
                edits.delete(self.store.memory(room), id)
            except UnknownMessageError as error:
                unknown = error  # raised after the commit, which keeps the note of this id
        if unknown:
            raise unknown
        self._drop_sessions(room)
        self.store.scrub()

    def erase(self, room: str) -> None:
        self._drop_sessions(room)
        self.store.erase(room)

    def expire(self) -> bool:
        """Erase some of the idle rooms, and return whether there may be more."""
        if rooms := self.store.expire():
            log.warning(
                "Erased %s without a message for %s (--idle-days).",
                counted(len(rooms), "room"),
                counted(self.store.retention.idle_days, "day"),
            )
        for room in rooms:
            self._drop_sessions(room)
        return bool(rooms)

    def _drop_sessions(self, room: str) -> None:
        """Drop a room's sessions, which hold some of its text."""
        for key in [key for key in self._sessions if key[0] == room]:
            del self._sessions[key]
