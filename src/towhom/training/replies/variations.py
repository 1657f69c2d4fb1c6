"""A labelled chat as it might have been on another platform.

A model that sees only busy English IRC takes every pause for a new thread, and leans on names,
times and known words. So each epoch sees each chat changed in a new way.
"""

import math
import re
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from random import Random

from msgspec.structs import replace as edited

from towhom.core.messages import Message
from towhom.datasets.chats import LabelledChat

_CONTEXT = 200  # unlabelled messages kept before the first label
_BUSY_SECONDS = 50  # only a chat with a shorter mean gap is slowed down
_LEADING_NAME = re.compile(r"@?([^\s:,]+)[:,]?\s+")


@dataclass(frozen=True)
class Chances:
    slow: float = 0.5
    no_times: float = 0.15
    no_names: float = 0.4
    foreign: float = 0.1
    few_threads: float = 0.3
    live: float = 0.2
    native_replies: float = 0.3
    as_used: float = 0.85
    """That a chat with both links and native replies has all the replies in view."""
    no_topics: float = 0.6


def vary(chat: LabelledChat, chances: Chances, rng: Random) -> list[LabelledChat]:
    """Return one or more changed chats that between them hold the labels of this one."""
    chat = trim(chat)
    parts = (
        _few_threads(chat, rng)
        if chat.links and chat.threads and rng.random() < chances.few_threads
        else [chat]
    )
    changes: list[tuple[float, Callable[[Sequence[Message], Random], list[Message]]]] = [
        (1, lambda messages, rng: _retime(messages, rng, rng.random() < chances.slow)),
        (chances.no_times, lambda messages, _: [edited(m, time=None) for m in messages]),
        (chances.no_names, _drop_names),
        (chances.foreign, _encipher),
        (chances.no_topics, _flatten),
    ]
    for n, part in enumerate(parts):
        for chance, change in changes:
            if rng.random() < chance:
                part = replace(part, messages=change(part.messages, rng))
        if part.links and rng.random() < chances.as_used:
            part = part.as_used()
        elif rng.random() < chances.native_replies:
            part = part.showing([n for n in part.replies if rng.random() < 0.5])
        parts[n] = part
    return parts


def trim(chat: LabelledChat) -> LabelledChat:
    """Leave out events, which the network never sees, and what lies long before any label."""
    first = min([*chat.links, *chat.replies, *chat.threads], default=0)
    spoken = [n for n, message in enumerate(chat.messages) if message.kind == "message"]
    before = sum(n < first for n in spoken)
    return select(chat, spoken[max(0, before - _CONTEXT) :])


def select(chat: LabelledChat, positions: Sequence[int]) -> LabelledChat:
    """Keep these messages alone. A label whose parents are all left out goes too."""
    new = {old: n for n, old in enumerate(positions)}
    links = {new[n]: [new[p] for p in ps if p in new] for n, ps in chat.links.items() if n in new}
    return LabelledChat(
        chat.name,
        [chat.messages[n] for n in positions],
        links={n: parents for n, parents in links.items() if parents},
        replies={new[n]: new[p] for n, p in chat.replies.items() if n in new and p in new},
        is_export=chat.is_export,
        threads={
            new[n]: t for n, t in chat.threads.items() if n in new and links.get(new[n]) != []
        },
    )


def _few_threads(chat: LabelledChat, rng: Random) -> list[LabelledChat]:
    """Deal a busy chat's threads out to quieter rooms. People stay in one room where they can."""
    rooms: list[list[int]] = [[] for _ in range(rng.choice((2, 3, 5, 8)))]
    room_of: dict[object, list[int]] = {}
    for position, thread in sorted(chat.threads.items()):
        starter = chat.messages[position].person
        if thread not in room_of:
            room_of[thread] = room_of.setdefault(starter, rng.choice(rooms))
        room_of[thread].append(position)
    return [select(chat, room) for room in rooms if room]


def _retime(messages: Sequence[Message], rng: Random, slow: bool) -> list[Message]:
    """Stretch time, and change its grain between minutes and seconds."""
    seconds = [m.seconds for m in messages if m.time is not None]
    if len(seconds) < len(messages) or len(seconds) < 2:
        return list(messages)
    gaps = [max(0.0, b - a) for a, b in pairwise(seconds)]
    busy = sum(min(gap, 300) for gap in gaps) / len(gaps) < _BUSY_SECONDS
    by_minute = all(second % 60 == 0 for second in seconds)
    factor = math.exp(rng.uniform(math.log(5), math.log(200))) if slow and busy else 1.0
    if by_minute and (factor > 1 or rng.random() < 0.3):
        seconds = _spread(seconds, rng)
    grain = 60 if rng.random() < 0.15 else 1
    start = datetime(2000, 1, 1)
    offsets = [min(abs(s - seconds[0] // 60 * 60) * factor, 1e11) // grain * grain for s in seconds]
    return [
        edited(message, time=start + timedelta(seconds=offset))
        for message, offset in zip(messages, offsets, strict=True)
    ]


def _spread(minutes: Sequence[float], rng: Random) -> list[float]:
    """Give the messages of each minute random seconds, in order."""
    seconds: list[float] = []
    first = 0
    for n in range(1, len(minutes) + 1):
        if n == len(minutes) or minutes[n] != minutes[first]:
            seconds += sorted(minutes[first] + rng.uniform(0, 60) for _ in range(first, n))
            first = n
    return seconds


def _drop_names(messages: Sequence[Message], rng: Random) -> list[Message]:
    """Remove leading names, with which few people open a reply outside IRC."""
    names = {message.speaker.casefold() for message in messages}
    chance = rng.uniform(0.5, 1.2)
    changed = []
    for message in messages:
        match = _LEADING_NAME.match(message.text)
        drop = match and match[1].casefold() in names and rng.random() < chance
        changed.append(
            edited(message, text=message.text[match.end() :]) if match and drop else message
        )
    return changed


def _encipher(messages: Sequence[Message], rng: Random) -> list[Message]:
    """Shift the letters, to make a language that the model knows no word of."""
    shift = rng.choice((4, 10, 20))
    lower, upper = string.ascii_lowercase, string.ascii_uppercase
    table = str.maketrans(
        lower + upper, lower[shift:] + lower[:shift] + upper[shift:] + upper[:shift]
    )
    return [
        edited(
            message,
            text=message.text.translate(table),
            speaker=message.speaker.translate(table),
            mentions=tuple(m.translate(table) for m in message.mentions),
        )
        for message in messages
    ]


def _flatten(messages: Sequence[Message], _: Random) -> list[Message]:
    return [edited(m, thread_root=None) if m.thread_root else m for m in messages]
