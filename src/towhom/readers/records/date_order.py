"""Settle what 01/02/2024 or 24-03-14 means, once for a whole file."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain

from towhom.core.errors import ChatFormatError, excerpt
from towhom.core.messages import Message
from towhom.core.spill import Spill
from towhom.readers.reading import DateOrder, Reading
from towhom.readers.records.times import EitherDate, TimeReader

Pending = tuple[Message, EitherDate | None]
_BLOCK = 64
_WIDER = 3
"""Days mistaken for years spread a chat over at least so many times its length."""


def settle_dates(
    messages: Iterable[Pending], times: TimeReader, reading: Reading, is_table: bool
) -> Iterator[Message]:
    """Pass messages on, holding them back from the first unclear date until a later one tells.

    A table may be newest first or sorted by speaker, which a log never is.
    """
    remaining = iter(messages)
    for message, either in remaining:
        if either is None:
            yield message
            continue
        with Spill[list[Pending]]() as spill:
            places, block = [], []
            courses = {order: _Course() for order in times.orders}
            for held, dates in chain([(message, either)], remaining):
                block.append((held, dates))
                for order in times.orders if held.time or dates else ():
                    courses[order].add(held, dates.readings[order] if dates else held.time)
                if len(times.orders) == 1:
                    break
                if len(block) == _BLOCK:
                    places.append(spill.put(block))
                    block = []
            courses = {order: courses[order] for order in times.orders}
            order = _chosen(courses, message, either, reading, is_table)
            for held, dates in chain(chain.from_iterable(map(spill.take, places)), block):
                if dates is not None:
                    held.time = dates.readings[order]
                yield held


class _Course:
    """How the times run under one reading of the dates."""

    def __init__(self) -> None:
        self._last: dict[str | None, tuple[datetime, str]] = {}
        self._speakers: set[tuple[str | None, str]] = set()
        self._first_day, self._last_day = datetime.max.toordinal(), 0
        self._days_back = self._days_on = self._own_days_back = self._hours_on = 0
        self._is_by_speaker, self._has_run = True, False

    def add(self, message: Message, time: datetime | None) -> None:
        assert time is not None
        time, speaker, day = time.replace(tzinfo=None), message.person.key, time.toordinal()
        self._first_day, self._last_day = min(self._first_day, day), max(self._last_day, day)
        before, last_speaker = self._last.get(message.channel, (time, None))
        self._last[message.channel] = time, speaker
        days = day - before.toordinal()
        self._days_back += days < -1
        self._days_on += days > 1
        if days == 0:
            self._hours_on += (time > before) - (time < before)
        if speaker == last_speaker:
            self._has_run = True
            self._own_days_back += days < -1
        elif self._is_by_speaker:
            self._is_by_speaker = (message.channel, speaker) not in self._speakers
            self._speakers.add((message.channel, speaker))

    @property
    def days(self) -> int:
        return self._last_day - self._first_day

    def is_orderly(self, is_table: bool) -> bool:
        if not is_table:
            return not self._days_back
        return (
            (not self._days_back and self._hours_on >= 0)
            or (not self._days_on and self._hours_on <= 0)
            or (not self._own_days_back and self._is_by_speaker and self._has_run)
        )


def _chosen(
    courses: dict[DateOrder, _Course],
    first: Message,
    either: EitherDate,
    reading: Reading,
    is_table: bool,
) -> DateOrder:
    if len(courses) > 1 and "ymd" in courses:
        year_first = courses["ymd"].days
        year_last = min(course.days for order, course in courses.items() if order != "ymd")
        if _WIDER * year_first < year_last:
            return "ymd"
        if _WIDER * year_last < year_first or "ymd" not in either.usual:
            del courses["ymd"]
    if len(courses) == 1:
        return next(iter(courses))
    fitting = [order for order, course in courses.items() if course.is_orderly(is_table)]
    if len(fitting) != 1 or "ymd" in courses:
        unclear = "which number is the year"
        if "ymd" not in courses:
            unclear = "whether the day or the month comes first"
        options = " or ".join(f"--date-order {order}" for order in courses)
        raise ChatFormatError(
            f"{first.origin}: the date {excerpt(either.written)} is ambiguous, and no other date "
            f"in the file shows {unclear}. Add {options}."
        )
    reading.warn(
        "date order",
        f"{first.origin.source}: dates are read as {fitting[0]}, since only that keeps them in "
        "order. --date-order overrides this.",
    )
    return fitting[0]
