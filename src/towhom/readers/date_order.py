"""Settles whether 01/02/2024 is in January or February, once for a whole file."""

from collections.abc import Iterable, Iterator
from itertools import chain

from towhom.conversation import Message
from towhom.errors import ChatFormatError, excerpt
from towhom.readers.reading import DateOrder, Reading
from towhom.readers.times import EitherDate, TimeReader
from towhom.shelf import Shelf

Pending = tuple[Message, EitherDate | None]
_BLOCK = 64


def settle_dates(
    messages: Iterable[Pending], times: TimeReader, reading: Reading
) -> Iterator[Message]:
    """Passes messages on, holding them back from the first unclear date until a later one tells."""
    remaining = iter(messages)
    for message, either in remaining:
        if either is None:
            yield message
            continue
        with Shelf[list[Pending]]() as shelf:
            places, block, steps = [], [], _Steps()
            for pending in chain([(message, either)], remaining):
                steps.add(*pending)
                block.append(pending)
                if times.order is not None:
                    break
                if len(block) == _BLOCK:
                    places.append(shelf.put(block))
                    block = []
            order = times.order or _only_order_that_fits(steps, message, either, reading)
            for held, dates in chain(chain.from_iterable(map(shelf.take, places)), block):
                if dates is not None:
                    held.time = getattr(dates, order)
                yield held


class _Steps:
    """Counts the steps back in time, of a day or more, that each reading would make."""

    def __init__(self) -> None:
        self.back: dict[DateOrder, int] = {"dmy": 0, "mdy": 0}
        self._last: dict[tuple[str | None, DateOrder], int] = {}

    def add(self, message: Message, either: EitherDate | None) -> None:
        for order in self.back:
            if moment := getattr(either, order) if either else message.time:
                key, day = (message.channel, order), moment.toordinal()
                self.back[order] += day < self._last.get(key, day) - 1
                self._last[key] = day


def _only_order_that_fits(
    steps: _Steps, first: Message, either: EitherDate, reading: Reading
) -> DateOrder:
    fitting = [order for order, back in steps.back.items() if back == 0]
    if len(fitting) != 1:
        raise ChatFormatError(
            f"{first.origin}: the date {excerpt(either.written)} is ambiguous, and no other date "
            "in the file shows whether the day or the month comes first. "
            "Add --date-order dmy or --date-order mdy."
        )
    reading.warn(
        "date order",
        f"{first.origin.source}: dates are read as {fitting[0]}, since only that keeps them in "
        "order. --date-order overrides this.",
    )
    return fitting[0]
