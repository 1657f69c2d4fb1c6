"""Place times that state no zone in the one that the user names."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta, tzinfo

from towhom.core.messages import Message
from towhom.readers.records.time_order import SKEW

_SKEW = timedelta(seconds=SKEW)


def in_zone(messages: Iterable[Message], zone: tzinfo) -> Iterator[Message]:
    """Give times the zone. In the hour that autumn repeats, earlier messages tell which."""
    last: dict[str | None, datetime] = {}
    newest_first: dict[str | None, bool] = {}
    for message in messages:
        channel, time = message.channel, message.time
        if time and 1970 < time.year < 9999:  # a transcript's times count from 1970, in no zone
            before = last.get(channel)
            first = second = time
            if not time.tzinfo:
                first, second = (time.replace(tzinfo=zone, fold=n).astimezone(UTC) for n in (0, 1))
            if first >= second or before is None:
                time = first
                if before and abs(time - before) > _SKEW:
                    newest_first[channel] = time < before
            elif newest_first.get(channel, before - second > second - first):
                time = first if second > before + _SKEW else second
            else:
                time = second if first < before - _SKEW else first
            message.time = last[channel] = time
        yield message
