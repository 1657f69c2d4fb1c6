"""`Bursts`: wait briefly for the rest of a call, so that a bot answers it once."""

import asyncio
import threading
import time
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from towhom.core.errors import TowhomError, excerpt
from towhom.core.messages import RoomMessage

Item = TypeVar("Item")
Row = TypeVar("Row", bound=RoomMessage | Mapping[str, Any])
WAIT, MAX_WAIT = 3.0, 15.0


@dataclass
class _Burst(Generic[Item]):
    deadline: float
    items: list[Item] = field(default_factory=list)


class Waiting:
    """The bursts that are still open, one for each speaker and place. Threads may share it."""

    def __init__(self, wait: float, max_wait: float) -> None:
        for name, seconds in ("wait", wait), ("max_wait", max_wait):
            if not (isinstance(seconds, int | float) and 0 <= seconds <= 3600):
                raise TowhomError(
                    f"Expected `{name}` to be 0 to 3600 seconds, found {excerpt(seconds)}. "
                    "Leave it out for the default."
                )
        self._wait, self._max_wait, self._lock = wait, max_wait, threading.Lock()
        self._open: dict[Hashable, _Burst[Any]] = {}

    @contextmanager
    def join(
        self, row: RoomMessage | Mapping[str, Any], item: Item
    ) -> Iterator[tuple[float, list[Item]]]:
        """Give the seconds to wait inside the block, and a list.

        After the block, the list holds the burst's items, unless a later one has joined.
        """
        fields, whole = row.to_dict() if isinstance(row, RoomMessage) else row, list[Item]()
        speaker = fields.get("speaker_id") or str(fields.get("speaker")).casefold()
        root = fields.get("thread_root")  # a call may go on in the thread that it opens
        is_own_thread = root in (fields.get("id"), fields.get("continues"))
        key = fields.get("channel"), None if is_own_thread else root, speaker
        with self._lock:
            now = time.monotonic()
            goes_on = fields.get("continues") and key in self._open
            burst = None
            if (fields.get("for_me") == "yes" or goes_on) and not fields.get("repeat"):
                burst = self._open.setdefault(key, _Burst(now + self._max_wait))
                burst.items.append(item)
                size = len(burst.items)
        if burst is None:
            yield 0, whole
            return
        try:
            yield max(0, min(self._wait, burst.deadline - now)), whole
        finally:
            with self._lock:
                if len(burst.items) == size:
                    whole += self._open.pop(key).items


class Bursts:
    """Hands over a call that came in several messages once, as a whole.

    Args:
        wait: The seconds of silence from the speaker that end a burst.
        max_wait: The most seconds from its first message.
    """

    def __init__(self, *, wait: float = WAIT, max_wait: float = MAX_WAIT) -> None:
        self._waiting = Waiting(wait, max_wait)

    async def gather(self, row: Row) -> list[Row]:
        """Return the burst that this row ends, or `[]` if there is nothing to answer.

        Call it for every row, each in a task of its own. A row is a `RoomMessage`, or a dict
        from the pipe or the server.
        """
        with self._waiting.join(row, row) as (seconds, burst):
            if seconds:
                await asyncio.sleep(seconds)
        return burst
