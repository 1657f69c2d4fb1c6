"""Analyse a stream of messages from any number of channels, in flat memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from towhom.core.horizon import Horizon
from towhom.core.messages import AnalyzedMessage, Message
from towhom.core.spill import Spill
from towhom.pipeline.channel import Channel, FinalRow
from towhom.pipeline.history import FullHistory
from towhom.pipeline.models import Models

BATCH = 768
"""A channel's messages go through the network this many at a time."""
SWEEP = 12_000
"""After this many messages, every channel is settled, and the idle ones go to disk."""
_CHARACTERS_PER_MESSAGE = 500


def load_of(text: str | bytes) -> int:
    """Return how many messages a text counts as: several, if it is long."""
    return 1 + len(text) // _CHARACTERS_PER_MESSAGE


def analyze_messages(
    messages: Iterable[Message],
    models: Models,
    *,
    top: int = 0,
    on_repeat: Callable[[Message], None],
    on_batch: Callable[[], None] = lambda: None,
) -> Iterator[AnalyzedMessage]:
    """Yield a row for each message, in order. One whose id is taken goes to `on_repeat`."""
    with Spill[Any]() as spill:
        channels, queue = _Channels(spill, models.horizon), _Queue(spill)
        ticket = load = 0
        for message in messages:
            channel = channels.open(message.channel)
            if not channel.add(message, ticket):
                on_repeat(message)
                continue
            ticket += 1
            load += load_of(message.text)
            if channel.backlog >= BATCH:
                yield from queue.release(channel.settle(models, top, last=False))
            if load >= SWEEP:
                load = 0
                for channel in channels.sweep():
                    on_batch()
                    yield from queue.release(channel.settle(models, top, last=False))
        for channel in channels.close():
            on_batch()
            yield from queue.release(channel.settle(models, top, last=True))


class _Channels:
    """All channels. Any may go on at any time, so a silent one is spilled, not closed."""

    def __init__(self, spill: Spill[Channel[int]], horizon: Horizon) -> None:
        self._spill, self._horizon = spill, horizon
        self._all: dict[str | None, Channel[int] | int] = {}  # or its place in the spill
        self._active: dict[str | None, Channel[int]] = {}
        self._resting: dict[str | None, Channel[int]] = {}

    def open(self, name: str | None) -> Channel[int]:
        channel = self._active.get(name)
        if channel is None:
            self._resting.pop(name, None)
            channel = self._all[name] = self._active[name] = self._fetch(self._all.get(name))
        return channel

    def sweep(self) -> list[Channel[int]]:
        """Return the channels used since the last sweep, and spill the others."""
        for name, channel in self._resting.items():
            self._all[name] = self._spill.put(channel)
        self._resting, self._active = self._active, {}
        return list(self._resting.values())

    def close(self) -> Iterator[Channel[int]]:
        return map(self._fetch, self._all.values())

    def _fetch(self, stored: Channel[int] | int | None) -> Channel[int]:
        if isinstance(stored, int):
            return self._spill.take(stored)
        return stored or Channel(FullHistory(), self._horizon)


_Rows = list[tuple[int, AnalyzedMessage]]


class _Queue:
    """Rows that wait to come out in the order of their tickets, on disk if there are many."""

    _BLOCK = 2048

    def __init__(self, spill: Spill[_Rows]) -> None:
        self._spill = spill
        self._next = self._load = 0
        self._held: dict[int, AnalyzedMessage] = {}
        self._spilled: dict[int, list[int]] = {}  # for each block of tickets, places in the spill

    def release(self, finals: list[FinalRow]) -> Iterator[AnalyzedMessage]:
        """Take rows, and yield each that has no earlier row still missing."""
        for final in finals:
            self._held[final.ticket] = final.row
        while True:
            if (row := self._held.pop(self._next, None)) is not None:
                self._next += 1
                yield row
            elif places := self._spilled.pop(self._next // self._BLOCK, None):
                for place in places:
                    self._held.update(self._spill.take(place))
            else:
                break
        self._load += sum(load_of(v.row.text) for v in finals if v.ticket >= self._next)
        if self._load > SWEEP:
            self._load = 0
            self._spill_late_rows()

    def _spill_late_rows(self) -> None:
        for block, tickets in groupby(sorted(self._held), lambda ticket: ticket // self._BLOCK):
            if block != self._next // self._BLOCK:
                rows = [(ticket, self._held.pop(ticket)) for ticket in tickets]
                self._spilled.setdefault(block, []).append(self._spill.put(rows))
