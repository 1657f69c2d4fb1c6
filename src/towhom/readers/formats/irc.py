"""IRC logs in the style of Ubuntu's: `[17:05] <nick> text`, with events after `===`."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import Any

from towhom.errors import excerpt
from towhom.readers.paths import date_in
from towhom.readers.reading import MAX_RECORD
from towhom.readers.records import Record
from towhom.readers.source import TOO_LONG, Source
from towhom.readers.times import Clock

NAMES = ("irc",)
SUFFIXES = ()

_DAY = r"\d{4}-\d\d-\d\d"
_LINE = re.compile(
    rf"""\s*+(?:(?:(?P<channel>[^\s\[<]+)\ )?(?P<day>{_DAY})\ )?
    (?:\[(?:(?P<own_day>{_DAY})[ T])?(?P<clock>\d?\d:\d\d(?::\d\d)?)\]\s*+)?
    (?: <\ ?[~&@%+]?(?P<nick>[^\s<>][^<>]{{0,99}})>[ \t]{{0,2}}(?P<text>.*)
      | (?:===|\*\*\*|-!-)\s*+(?P<event>.*)
      | \*\s++(?P<actor>\S+)\ ?(?P<action>.*)
      | [-(](?P<notifier>[^\s:/]+?)(?:(?::\S+)?-|/\S+\))(?:\ |$)(?P<notice>.*)
    )""",
    re.VERBOSE | re.DOTALL,
)
_DATED = re.compile(rf"\s*\[{_DAY}[ T]")
_SYSTEM = re.compile(
    r"\[.*\]|\(.*@.*\)|(?:has |was |is now |now )?"
    r"(?:joined|left|quit|entered|kicked|known as|changed|changes|set|sets|parted)\b"
)
_COLOURS = re.compile(r"\x03(?:\d\d?(?:,\d\d?)?)?|[\x02\x0f\x16\x1d\x1f]")
_NICKS_KEPT = 10_000


def recognise(source: Source) -> float:
    lines = [line for line in source.head.splitlines() if line.strip()][:50]
    matches = [match for line in lines if (match := _LINE.match(line))]
    timed = sum(bool(m["clock"] or m["event"]) for m in matches)
    spoken = sum(
        bool(m["nick"] and m["text"] and "</" not in m[0] and "=" not in m["nick"]) for m in matches
    )
    return 1 if timed * 2 >= len(lines) or spoken == len(lines) else 0.3 if timed and spoken else 0


def read(source: Source) -> Iterator[Record]:
    day, clock = None, Clock(date_in(source.name))
    nicks: set[str] = set()
    for number, line in _whole_messages(source):
        try:
            match = _LINE.match(line)
            if match is None or not (match["clock"] or match["nick"] or match["event"] is not None):
                raise ValueError(
                    f"expected '[17:05] <nick> text' or '=== event', found {excerpt(line)}. "
                    "Repair the line, or pass over it with --skip-bad."
                )
            if (stated := match["own_day"] or match["day"]) and stated != day:
                day, clock = stated, Clock(_read_day(stated))
            record = _speech(match, nicks)
            if match["clock"]:
                record["time"] = clock.read(*map(int, match["clock"].split(":")))
        except ValueError as problem:
            source.reading.reject(source.at(number), problem)
            continue
        if match["channel"]:
            record["channel"] = match["channel"]
        yield source.at(number), record


def _whole_messages(source: Source) -> Iterator[tuple[int, str]]:
    """Logs with a date in every bracket come from apps whose messages can span several lines."""
    lines = ((number, line.rstrip()) for number, line in source.lines())
    if not _DATED.match(source.head):
        yield from (entry for entry in lines if entry[1])
        return
    first, parts, size = 0, [""], 0
    for number, line in chain(lines, [(0, "===")]):
        if _DATED.match(line) or line.startswith("==="):
            if size > MAX_RECORD:
                source.reading.reject(source.at(first), TOO_LONG)
            elif first:
                yield first, "\n".join(parts)
            first, parts, size = number, [], 0
        size += len(line)
        if line and size <= MAX_RECORD:
            parts.append(line)


def _read_day(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"expected a date, found {text!r}. Correct it.") from None


def _speech(match: re.Match[str], nicks: set[str]) -> dict[str, Any]:
    if match["event"] is not None:
        speaker, _, rest = match["event"].partition(" ")
        if speaker not in nicks or _SYSTEM.match(rest[:200]):
            return {"speaker": speaker, "text": match["event"], "kind": "event"}
        text = f"/me {rest}"  # old logs write an action like an event
    elif match["actor"]:
        speaker, text = match["actor"], f"/me {match['action']}"
    else:
        speaker = match["nick"] or match["notifier"]
        text = match["text"] or match["notice"] or ""
    if len(nicks) > _NICKS_KEPT:
        nicks.clear()
    nicks.add(speaker)
    return {"speaker": speaker, "text": _COLOURS.sub("", text)}
