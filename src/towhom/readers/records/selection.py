"""Select messages by channel and date."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from towhom.core.errors import ChatFormatError, excerpt
from towhom.core.messages import Message
from towhom.readers.tally import Tally

Moment = str | date | datetime


@dataclass(frozen=True)
class Selection:
    channels: tuple[str, ...] = ()
    since: datetime | None = None
    before: datetime | None = None
    zone: tzinfo | None = None

    def apply(self, messages: Iterable[Message], tally: Tally) -> Iterator[Message]:
        """Yield the messages that pass. One without a time goes with the one before it."""
        is_in_range, has_times = self.since is None, False
        unfound, others = set(self.channels), dict[str, None]()
        for message in messages:
            if self.channels:
                names = _names_of(message.channel).intersection(self.channels)
                unfound -= names
                if not names:
                    others[message.channel or ""] = None
                    tally.left_out += 1
                    continue
            if message.time and (self.since or self.before):
                is_in_range, has_times = self._is_in_range(message.time), True
            if is_in_range:
                yield tally.count(message)
            else:
                tally.left_out += 1
        if unfound and (tally.left_out or tally.messages):
            known = excerpt(list(filter(None, others)), 300) if any(others) else "no others"
            raise ChatFormatError(
                f"Expected a channel named {excerpt(min(unfound))}, found {known}. "
                "Correct --channel, or leave it out."
            )
        if (self.since or self.before) and not has_times and (tally.left_out or tally.messages):
            raise ChatFormatError(
                "Expected times to choose by, found none. Leave out --since and --until."
            )

    def _is_in_range(self, moment: datetime) -> bool:
        moment = moment if moment.tzinfo else moment.replace(tzinfo=self.zone or UTC)
        return (self.since or moment) <= moment and not (self.before and self.before <= moment)


def select(
    channels: str | Sequence[str] | None,
    since: Moment | None,
    until: Moment | None,
    zone: str | tzinfo | None,
) -> Selection:
    """Check the options and make a selection. A day as `until` includes the whole of it."""
    names = [channels] if isinstance(channels, str) else channels or ()
    place = _zone(zone) if isinstance(zone, str) else zone
    start, end = _moment(since, "since", place), _moment(until, "until", place)
    if start and end and end <= start:
        raise ChatFormatError(
            f"Expected --since to be before --until, found {since} and {until}. Swap them."
        )
    return Selection(tuple(_plain(str(name)) for name in names), start, end, place)


def _plain(name: str) -> str:
    return name.strip().casefold().removeprefix("#")


def _names_of(channel: str | None) -> set[str]:
    """Return the names that select a channel. For a path, they include its last part."""
    last = (channel or "").rpartition("/")[2]
    return {_plain(channel or ""), _plain(last), _plain(last.rpartition(".")[0] or last)}


def _zone(name: str) -> tzinfo:
    try:
        if offset := re.fullmatch(r"([+-])(\d\d?)(?::?([0-5]\d))?", name):
            size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(-size if offset[1] == "-" else size)
        return UTC if name.upper() in ("UTC", "Z") else ZoneInfo(name)
    except (ValueError, KeyError, OSError):
        raise ChatFormatError(
            f"Unknown time zone {excerpt(name)}. Write it like Europe/Berlin, UTC or +05:30."
        ) from None


def _moment(given: Moment | None, option: str, zone: tzinfo | None) -> datetime | None:
    try:
        if isinstance(given, str):
            text = given.strip()
            given = (date if len(text) <= 10 else datetime).fromisoformat(text)
        if given is None:
            return None
        moment, length = given, timedelta(microseconds=1)
        if not isinstance(moment, datetime):
            moment, length = datetime.combine(moment, time()), timedelta(days=1)
        moment = moment + length if option == "until" else moment
    except (ValueError, TypeError, OverflowError):
        raise ChatFormatError(
            f"Expected a date for --{option}, found {excerpt(given)}. "
            "Write it like 2024-03-14 or 2024-03-14T17:05."
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone or UTC)
