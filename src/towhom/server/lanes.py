"""Run whole chats in threads. A request waits only behind those of about its own size."""

import asyncio
import threading
from collections.abc import Callable

import anyio
from fastapi import HTTPException, Request, Response

from towhom.server.bodies import CHAT_BYTES, Body

Checkpoint = Callable[[], None]
"""Raises once the client has gone. Long work must call it often."""
_SMALL, _MEDIUM = 16_000, 500_000  # bytes
_AT_ONCE = 2


class Lanes:
    def __init__(self) -> None:
        self._lanes = {size: asyncio.Semaphore(_AT_ONCE) for size in (_SMALL, _MEDIUM, CHAT_BYTES)}
        self._threads = anyio.CapacityLimiter(_AT_ONCE * len(self._lanes))

    async def run(
        self, request: Request, work: Callable[[bytearray, Checkpoint], Response]
    ) -> Response:
        """Call `work` with the request's body. A large one is read only when its turn comes."""
        body, gone = Body(request, CHAT_BYTES), threading.Event()

        def checkpoint() -> None:
            if gone.is_set():
                raise HTTPException(499, "The client has gone.")

        async def watch() -> None:
            await request.receive()  # after the body, this can only be the disconnection
            gone.set()

        size = len(await body.read(until=_MEDIUM))
        async with next(lane for most, lane in self._lanes.items() if size <= most):
            data = await body.read()
            watching = asyncio.create_task(watch())
            try:
                return await anyio.to_thread.run_sync(work, data, checkpoint, limiter=self._threads)
            finally:
                watching.cancel()
