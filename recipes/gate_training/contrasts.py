"""Chats that differ from a labelled one in a single line, which shows the network what matters.

Both changes are at a line that goes on with the bot without naming it.
"""

import re
from collections.abc import Iterator, Sequence
from random import Random

from msgspec.structs import replace

from towhom.core.messages import Message
from towhom.datasets.chats.for_me import BotChat
from towhom.gate import words as cues

_OPENING_CALL = re.compile(r"@?[A-Z][a-z]+, ")


def contrasts(chats: Sequence[BotChat], rng: Random) -> Iterator[BotChat]:
    people = {m.speaker for chat in chats for m in chat.messages if m.person not in chat.me}
    names = sorted(name for name in people if re.fullmatch("[A-Z][a-z]+", name))
    asides = [
        line
        for chat in chats
        for line in (chat.messages[n] for n, for_me in chat.for_me.items() if not for_me)
        if (call := _OPENING_CALL.match(line.text))
        and any(message.speaker == call[0].strip("@, ") for message in chat.messages)
    ]
    for chat in chats if names and asides else ():
        for position in filter(chat.for_me.__getitem__, chat.for_me):
            line = chat.messages[position]
            named = any(name.lower() in line.text.lower() for name in chat.me.names)
            if named or line.reply_to or line.mentions or not position:
                continue
            yield _interrupted(chat, position, rng.choice(asides))
            words = line.text.lower().split()
            if len(words) > 2 and words[0] in cues.REQUESTS:
                yield _turned_away(chat, position, rng.choice(names), rng)


def _interrupted(chat: BotChat, position: int, aside: Message) -> BotChat:
    """Someone else first calls a third person. The line is still for the bot."""
    *before, line = chat.messages[: position + 1]
    aside = replace(aside, id="aside", time=before[-1].time, reply_to=None, mentions=())
    if aside.time and line.time:
        aside.time += (line.time - aside.time) / 2
    labels = {position: False, position + 1: True}
    return chat._replace(messages=[*before, aside, line], for_me=labels)


def _turned_away(chat: BotChat, position: int, name: str, rng: Random) -> BotChat:
    """The same request goes to a person who has not spoken."""
    *before, line = chat.messages[: position + 1]
    request = line.text[0].lower() + line.text[1:].rstrip(".?")
    form = rng.choice(
        ["{0}, {1}?", "{0}, {1}?", "{0}, {1}", "{1}, {0}?", "hey {0}, {1}", "{0} {1}"]
    )
    turned = replace(line, text=form.format(name, request))
    return chat._replace(messages=[*before, turned], for_me={position: False})
