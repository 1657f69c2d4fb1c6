"""Bots set into real talk, where most lines near a bot's are not for it."""

import math
from datetime import timedelta

from msgspec.structs import replace

from towhom.datasets.chats.for_me import BotChat
from towhom.names.me import Me

BEFORE, AFTER = 24, 10  # real messages round an invented exchange


def staged(chat, stretches, rng):
    """Set an invented exchange into real talk, whose people take some of its parts."""
    before, after = _window(stretches, rng)
    real = list(dict.fromkeys(m.person.key for m in [*after[:4], *before[:-4:-1]]))
    invented = list(dict.fromkeys(m.person.key for m in chat.messages if m.person not in chat.me))
    rng.shuffle(real)
    cast = {part: key for part, key in zip(invented, real, strict=False) if rng.random() < 0.6}
    flagged = rng.random() < 0.7
    scene = _Scene(before)
    for position, line in enumerate(chat.messages):
        if after and after[0].person.key not in cast.values() and rng.random() < 0.2:
            scene.add(after.pop(0), _between(rng, 1, 8), False)
        pause = line.seconds - chat.messages[position - 1].seconds if position else math.nan
        line = replace(
            line,
            id=f"invented {line.id}",
            reply_to=line.reply_to and f"invented {line.reply_to}",
            thread_root=line.thread_root and f"invented {line.thread_root}",
            speaker_id=cast.get(line.person.key, line.speaker_id),
            bot=flagged if line.person in chat.me else line.bot,
        )
        pause = _between(rng, 5, 120) if math.isnan(pause) else pause
        scene.add(line, pause, chat.for_me.get(position))
    for line in after:  # a real question from someone in the exchange might pass for a follow-up
        is_unclear = line.person.key in cast.values() and _asks(line)
        scene.add(line, _between(rng, 3, 90), None if is_unclear else False)
    return scene.chat(chat)


def interrupted(chat, stretches, rng):
    """Let a bot speak unasked in real talk, which then goes on as it did."""
    before, after = _window(stretches, rng)
    lines = [m for m in chat.messages if m.person in chat.me]
    scene, flagged, prompter = _Scene(before), rng.random() < 0.8, None
    for number, line in enumerate(after):
        prompt = scene.messages[-1]
        if lines and not _asks(prompt) and rng.random() < (0.25 if number else 1):
            echo = " ".join(prompt.text.split()[: rng.choice([0, 4, 12])])
            text = " ".join([echo, *(m.text for m in rng.choices(lines, k=rng.randint(1, 6)))])
            parent = prompt.id if rng.random() < 0.3 else None
            unasked = replace(lines[0], id=f"unasked {number}", text=text.strip(), bot=flagged)
            unasked = replace(unasked, reply_to=parent, thread_root=None, mentions=())
            scene.add(unasked, _between(rng, 2, 12), None)
            prompter = prompt.person.key
        is_unclear = line.person.key == prompter and _asks(line)
        scene.add(line, _between(rng, 3, 90), None if is_unclear else False)
    return scene.chat(chat)


def as_a_bot(chat, links, rng):
    """Mark the person who plays the bot as one, and let them answer within seconds.

    People go on talking to a person in bursts, as they do not to a bot, so those lose their labels.
    """
    messages, for_me = [], dict(chat.for_me)
    for position, line in enumerate(chat.messages):
        if line.person in chat.me:
            line = replace(line, bot=True)
            if messages and line.time and messages[-1].time:
                soon = messages[-1].time + timedelta(seconds=_between(rng, 2, 15))
                line.time = min(line.time, soon)
        elif for_me.get(position) and position in links:
            answers_me = chat.messages[max(links[position])].person in chat.me
            if not (answers_me or _asks(line)):
                del for_me[position]
        messages.append(line)
    return chat._replace(messages=messages, for_me=for_me)


def real_talk(chats):
    """Return each labelled chat's timed messages outside platform threads, if there are enough."""
    stretches = (
        [m for m in chat.as_used().messages if m.kind == "message" and m.time and not m.thread_root]
        for chat in chats
    )
    return [stretch for stretch in stretches if len(stretch) > BEFORE + AFTER]


class _Scene:
    def __init__(self, messages):
        self.messages, self.for_me = list(messages), {}

    def add(self, line, pause, label):
        if label is not None:
            self.for_me[len(self.messages)] = label
        time = self.messages[-1].time + timedelta(seconds=pause)
        self.messages.append(replace(line, time=time))

    def chat(self, invented):
        me = Me(invented.me.names).after(self.messages)
        return BotChat(invented.name, self.messages, me, self.for_me)


def _window(stretches, rng):
    stretch = rng.choice(stretches)
    middle = rng.randint(BEFORE, len(stretch) - AFTER)
    return stretch[middle - BEFORE : middle], stretch[middle : middle + AFTER]


def _between(rng, least, most):
    return round(math.exp(rng.uniform(math.log(least), math.log(most))))


def _asks(message):
    return "?" in message.text or "？" in message.text
