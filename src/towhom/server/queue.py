"""Run the requests' work on the rooms in turn, and notice when the store is down."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from weakref import WeakValueDictionary

from towhom.core.log import log
from towhom.live.stores.store import Locked, Store, StoreDown

P = ParamSpec("P")
T = TypeVar("T")
_RETRY_SECONDS = 0.2  # the longest that a store that failed is left alone


class WorkQueue:
    def __init__(self, store: Store) -> None:
        store.never_wait()
        self._store = store
        self._queue: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []
        self._turns = WeakValueDictionary[str, asyncio.Lock]()
        self._failure: tuple[float, str] | None = None

    async def run(self, work: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        """Queue a call that uses the store, and return its result."""
        return await self._when_unlocked(partial(work, *arguments, **options), time.monotonic())

    async def write(
        self,
        work: Callable[Concatenate[str, P], T],
        room: str,
        /,
        *arguments: P.args,
        **options: P.kwargs,
    ) -> T:
        """Queue a call that changes a room. Those that wait for its lock keep their order."""
        since = time.monotonic()
        async with self._turns.setdefault(room, asyncio.Lock()):
            result = await self._when_unlocked(partial(work, room, *arguments, **options), since)
        self._note_recovery()
        return result

    async def check(self) -> None:
        await self.run(self._store.check)
        self._note_recovery()

    async def _when_unlocked(self, work: Callable[[], T], since: float) -> T:
        while True:
            try:
                return await self._queued(work)
            except Locked as lock:
                if (waited := time.monotonic() - since) > lock.patience:
                    if lock.room is None:
                        self._note_failure(lock.cause, 0)
                    raise StoreDown(lock.cause) from None
            await asyncio.sleep(0.001 + min(waited / 10, 0.05))

    async def _queued(self, work: Callable[[], T]) -> T:
        """Do the work on the event loop, as a thread's handovers would cost a third of the speed.

        What has queued up is done together, which keeps the processor's caches warm.
        """
        loop = asyncio.get_running_loop()
        if not self._queue:
            loop.call_soon(self._run_queue)
        self._queue.append((work, result := loop.create_future()))
        return cast(T, await result)

    def _run_queue(self) -> None:
        queue, self._queue = self._queue, []
        for work, result in queue:
            if not result.cancelled():
                try:
                    result.set_result(self._attempt(work))
                except Exception as error:
                    result.set_exception(error)

    def _attempt(self, work: Callable[[], T]) -> T:
        started = time.monotonic()
        if self._failure and started < self._failure[0]:
            raise StoreDown(self._failure[1])  # so that those in the queue do not each wait in turn
        try:
            return work()
        except StoreDown as error:
            # A store that fails at once, as on a full disk, may still serve the next request.
            was_slow = time.monotonic() - started > _RETRY_SECONDS
            self._note_failure(error.cause, _RETRY_SECONDS if was_slow else 0)
            raise

    def _note_failure(self, cause: str, rest: float) -> None:
        if not self._failure:
            log.warning("The store %s is down (%s).", self._store.name, cause)
        self._failure = time.monotonic() + rest, cause

    def _note_recovery(self) -> None:
        if self._failure and time.monotonic() >= self._failure[0]:
            self._failure = None
            log.warning("The store %s is back.", self._store.name)
