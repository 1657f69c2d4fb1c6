"""Read Takeout's dates, which are spelled out in the account's language."""

import re

from towhom.core.errors import excerpt
from towhom.readers.irc.months import month_of
from towhom.readers.records.times import hour_of_day

_YEAR, _MONTH, _DAY = r"(?P<year>\d{4})", r"(?P<month>[^\W\d]+)", r"(?P<day>\d\d?)"
_DATES = [
    re.compile(layout)
    for layout in (
        rf"{_MONTH} {_DAY}, {_YEAR}",
        # Croatian, which has a dot after the year, gives Polish and Czech names to other months.
        rf"{_DAY}(?:\.|er)? (?:de )?{_MONTH},? (?:de )?{_YEAR}(?!\.)",
        rf"{_YEAR}\. {_MONTH} {_DAY}",
        rf"{_YEAR}[年년] ?(?P<month>\d\d?[月월]) ?{_DAY}",
    )
]
_CLOCK = re.compile(r"(\d\d?)[:.時时시] ?(\d\d?)[:.分분] ?(\d\d?)")
_HALF = re.compile(
    r"(?<![a-z])(?:(a\.? ?m\b|上午|凌晨|午前|오전)|p\.? ?m\b|[下中]午|晚上|午後|오후)"
)
_UTC = re.compile(r"UTC(?![+-])|協定世界時|协调世界时")
_MAX_LENGTH = 100


def read_date(written: str) -> str:
    """Return a time such as `Tuesday, May 14, 2024 at 9:00:00 AM UTC` in ISO 8601."""
    text = " ".join(written[:_MAX_LENGTH].split())
    date = next(filter(None, (layout.search(text) for layout in _DATES)), None)
    if date and _UTC.search(text):
        month, clock = month_of(date["month"]), _CLOCK.search(text, date.end())
        if month and clock:
            half = _HALF.search(text.lower(), date.end())
            hour = hour_of_day(int(clock[1]), half and ("A" if half[1] else "P"))
            day = f"{date['year']}-{month:02}-{date['day']:0>2}"
            return f"{day}T{hour:02}:{clock[2]:0>2}:{clock[3]:0>2}Z"
    raise ValueError(
        f"expected a date like 'Tuesday, May 14, 2024 at 9:00:00 AM UTC', found "
        f"{excerpt(written)}. Set the Google account's language to English, and export again."
    )
