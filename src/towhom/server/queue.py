"""Run the requests' work on the rooms in turn, and notice when the store is down."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any, ParamSpec, TypeVar, cast

from towhom.core.log import log
from towhom.live.stores.store import Store, StoreDown

P = ParamSpec("P")
T = TypeVar("T")
_RETRY_SECONDS = 0.2  # seconds for which a store that failed is left alone


class WorkQueue:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []
        self._failure: tuple[float, str] | None = None

    async def run(self, work: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        """Queue a call that uses the store, and return its result.

        The work is done on the event loop, as a thread's handovers would cost a third of the
        speed. What has queued up is done together, which keeps the processor's caches warm.
        """
        loop = asyncio.get_running_loop()
        if not self._queue:
            loop.call_soon(self._run_queue)
        self._queue.append((partial(work, *arguments, **options), result := loop.create_future()))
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
        if self._failure and time.monotonic() < self._failure[0]:
            raise StoreDown(self._failure[1])  # so that those in the queue do not each wait in turn
        try:
            result = work()
        except StoreDown as error:
            if not self._failure:
                log.warning("The store %s is down (%s).", self._store.name, error.cause)
            self._failure = time.monotonic() + _RETRY_SECONDS, error.cause
            raise
        if self._failure:
            self._failure = None
            log.warning("The store %s is back.", self._store.name)
        return result
