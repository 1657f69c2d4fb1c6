"""A bot's chat as it might have been typed on another platform. Its labels stay true."""

import math
import re
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise
from random import Random

from msgspec.structs import replace

from towhom.core.messages import Message
from towhom.datasets.chats.for_me import BotChat
from towhom.gate.words import COMMANDS
from towhom.names.me import Me
from towhom.runtime.word_index import Index

_CARELESS = re.compile(r"[,.!:'，。、]+(?=\s|$|[^\x00-\x7f])|'")


def vary(chat: BotChat, others: Sequence[BotChat], common: Index, rng: Random) -> BotChat:
    if rng.random() < 0.1:
        chat = _named_as_a_word(chat, common, rng)
    elif rng.random() < 0.1:
        chat = _called_bot(chat, rng)
    messages = [m if m.person in chat.me else _polite(m, rng) for m in _retimed(chat.messages, rng)]
    if rng.random() < 0.25:
        messages = [m if m.person in chat.me else _careless(m, rng) for m in messages]
    if rng.random() < 0.5:
        flagged = rng.random() < 0.3
        messages = [replace(m, bot=flagged and (m.bot or m.person in chat.me)) for m in messages]
    if rng.random() < 0.3:
        messages = [replace(m, mentions=()) for m in messages]
    if rng.random() < 0.3:
        messages = _with_native_replies(chat, messages, rng)
    count = min(len(others), rng.choice([0, 0, 1, 3]))
    before = _lead_in(chat, messages[0], rng.sample(others, count), rng)
    messages = [*before, *messages]
    if rng.random() < 0.12:
        messages = [replace(m, time=None) for m in messages]
    for_me = {position + len(before): label for position, label in chat.for_me.items()}
    return chat._replace(messages=messages, for_me=for_me)


def _named_as_a_word(chat: BotChat, common: Index, rng: Random) -> BotChat:
    """Bots are called Echo and Will. This one takes a word of a line that is not for it."""
    texts = (chat.messages[n].text for n, for_me in chat.for_me.items() if not for_me)
    words = [word for text in texts for word in re.findall(r"\b[a-z]{4,}\b", text)]
    if not (words := [word for word in words if word in common]):
        return chat
    return _renamed(chat, rng.choice(words).title())


def _called_bot(chat: BotChat, rng: Random) -> BotChat:
    """People say "bot" for its name, where it is the only one."""
    if any(m.bot and m.person not in chat.me for m in chat.messages):
        return chat
    name = re.compile(rf"@?\b(?:{'|'.join(map(re.escape, chat.me.names))})\b", re.IGNORECASE)
    messages = list(chat.messages)
    for position, for_me in chat.for_me.items():
        forms = ["bot", "bot", "hey bot", "ok bot"] if for_me else ["the bot", "this bot"]
        line = messages[position]
        if not line.mentions:
            messages[position] = replace(line, text=name.sub(rng.choice(forms), line.text))
    return chat._replace(messages=messages)


def _renamed(chat: BotChat, name: str) -> BotChat:
    old = re.compile("|".join(map(re.escape, sorted(chat.me.names, key=len)[::-1])), re.IGNORECASE)
    messages = [
        replace(
            m,
            speaker=name if m.person in chat.me else m.speaker,
            speaker_id=None,
            text=old.sub(lambda found: name.lower() if found[0].islower() else name, m.text),
            mentions=tuple(old.sub(lambda _: name, mention) for mention in m.mentions),
        )
        for m in chat.messages
    ]
    return chat._replace(messages=messages, me=Me(name).after(messages))


def _retimed(messages: Sequence[Message], rng: Random) -> list[Message]:
    pace, moved = math.exp(rng.gauss(0, 0.4)), [messages[0]]
    for before, message in pairwise(messages):
        gap = round((message.seconds - before.seconds) * pace * math.exp(rng.gauss(0, 0.3)))
        moved.append(_later(message, moved[-1], gap))
    return moved


def _later(message: Message, than: Message, seconds: float) -> Message:
    return replace(message, time=than.time and than.time + timedelta(seconds=seconds))


def _polite(message: Message, rng: Random) -> Message:
    """An order, put as a question."""
    first, _, rest = message.text.rstrip(".!?").partition(" ")
    if first.lower() not in COMMANDS or not rest or rng.random() > 0.3:
        return message
    opening = rng.choice(["can", "Can", "could"])
    return replace(message, text=f"{opening} you {first.lower()} {rest}?")


def _careless(message: Message, rng: Random) -> Message:
    text = message.text.lower()
    return replace(message, text=_CARELESS.sub("", text) if rng.random() < 0.5 else text)


def _with_native_replies(chat: BotChat, messages: list[Message], rng: Random) -> list[Message]:
    """The bot answers natively. A line that names someone may hang from any earlier one."""
    names = [name.lower() for name in (*chat.me.names, *(m.speaker for m in messages))]
    changed = messages[:1]
    for position, message in enumerate(messages[1:], 1):
        parent = None
        if message.person in chat.me:
            parent = changed[-1] if chat.for_me.get(position - 1) else None
        elif message.text.lower().lstrip("@").startswith(tuple(names)) and rng.random() < 0.4:
            parent = rng.choice(changed[-3:])
        changed.append(replace(message, reply_to=message.reply_to or (parent and parent.id)))
    return changed


def _lead_in(
    chat: BotChat, first: Message, others: Sequence[BotChat], rng: Random
) -> list[Message]:
    """Earlier talk of other people with the same bot, which ended a while ago."""
    earlier: list[Message] = []
    for number, other in enumerate(others):
        messages = _renamed(other, chat.me.names[0]).messages
        end = messages[-1].seconds + math.exp(rng.uniform(math.log(300), math.log(50_000)))
        moved = [
            _later(m, earlier[0] if earlier else first, round(m.seconds - end)) for m in messages
        ]
        earlier[:0] = [replace(m, id=f"{number} {m.id}", reply_to=None, bot=False) for m in moved]
    return earlier
