"""Score "is this for me?", beside the rules that a bot answers to its name, or to a reply too."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import astuple

from towhom.core.errors import ChatFormatError, excerpt
from towhom.core.log import log
from towhom.core.messages import ForMe
from towhom.core.text import LETTER, fold, is_letter
from towhom.datasets.chats import LabelledChat, Paths, as_list
from towhom.datasets.chats.for_me import BotChat, read_bot_chats
from towhom.evaluation import gold
from towhom.evaluation.measures import share
from towhom.evaluation.scores import Result, Score, side_by_side
from towhom.gate.model import Thresholds
from towhom.gate.rules import Answer, Gate
from towhom.names.me import Me, is_name
from towhom.pipeline.channel import Channel, FinalRow
from towhom.pipeline.history import FullHistory
from towhom.pipeline.models import Models
from towhom.readers.reading import Reading

PLAYED = 3
"""In a chat that names no bot, this many of the people most often addressed play it in turn."""


class Outcome(NamedTuple):
    for_me: bool
    answer: ForMe


def read_gate_chats(paths: Paths, reading: Reading, me: Sequence[str] = ()) -> list[BotChat]:
    chats, others = read_bot_chats(paths, reading, me)
    played = [played for chat in others for played in played_by_people(chat, me)]
    if not (chats := [chat for chat in chats + played if chat.for_me]):
        raise ChatFormatError(
            f"{', '.join(map(str, as_list(paths)))}: expected labels that show who is addressed, "
            "found none. Give messages a 'for_me' of yes or no, or give a chat with reply links."
        )
    if me and played and not any(m.person in chat.me for chat in played for m in chat.messages):
        log.warning(
            "Nobody speaks as %s, so no reply counts as one to the bot. Check --me.",
            " or ".join(map(excerpt, me)),
        )
    return chats


def played_by_people(chat: LabelledChat, names: Sequence[str] = ()) -> Iterator[BotChat]:
    """Yield the chat once for each person who plays the bot.

    Where it has links, its native replies are in view, and count only among the linked messages.
    """
    people = {message.person.key: message.person for message in chat.messages}
    addressees = gold.addressees(chat)
    first, last = min(chat.links, default=0), max(chat.links, default=len(chat.messages))
    for position, parent in chat.replies.items():
        author = chat.messages[parent].person
        if first <= position <= last and author != chat.messages[position].person:
            addressees[position] = author.key
    shown = chat.as_used().messages
    named = (key for key in addressees.values() if key and all(map(is_name, astuple(people[key]))))
    common = Counter(named).most_common(PLAYED)
    for me in [Me(names)] if names else [Me([people[key].name, key]) for key, _ in common]:
        me = me.after(chat.messages)
        for_me = {
            position: key is not None and people[key] in me
            for position, key in addressees.items()
            if chat.messages[position].person not in me
        }
        yield BotChat(chat.name, shown, me, for_me)


def verdicts_of(chat: BotChat, models: Models) -> list[FinalRow]:
    """Return the rows that a live room would give its gate, worked out in batches for speed."""
    channel, finals = Channel(FullHistory(), models.horizon.live(), chat.me), []
    for position, message in enumerate(chat.messages):
        channel.add(message, position)
        if channel.backlog >= 512:
            finals += channel.settle(models)
    return sorted(finals + channel.settle(models), key=lambda final: final.ticket)


def answers_to(chat: BotChat, models: Models, gate: Gate) -> dict[int, Answer]:
    """Return the gate's answers for the labelled messages, by position."""
    answers = {}
    for final in verdicts_of(chat, models):
        if final.ticket in chat.for_me:
            answers[final.ticket] = gate.judge(final.row, final.spoken, final.shares)
        else:
            gate.remember(final.row, final.spoken, final.shares)
    return answers


def score_gate(
    chats: Sequence[BotChat],
    models: Models,
    thresholds: Thresholds,
    track: Callable[[Sequence[BotChat]], Iterable[BotChat]] = iter,
) -> dict[str, Score]:
    by_model, by_name, by_platform = [], [], []
    for chat in track(chats):
        gate = Gate.of(models.gate, chat.me, thresholds)
        names = _name_pattern(chat.me)
        mine = {message.id for message in chat.messages if message.person in chat.me}
        for position, answer in answers_to(chat, models, gate).items():
            message, label = chat.messages[position], chat.for_me[position]
            named = names.search(fold(" ".join([message.text, *message.mentions])))
            by_model.append(Outcome(label, answer.for_me))
            by_name.append(Outcome(label, "yes" if named else "no"))
            by_platform.append(Outcome(label, "yes" if named or message.reply_to in mine else "no"))
    rules = {"name occurs": measure(by_name), "name or reply": measure(by_platform)}
    return side_by_side(measure(by_model), rules)


def _name_pattern(me: Me) -> re.Pattern[str]:
    """Match any of the names as a whole word or, in a script without spaces, anywhere."""
    names = [fold(name) for name in me.names]
    whole = [
        f"(?<!{LETTER}){re.escape(n)}(?!{LETTER})" if is_letter(n) else re.escape(n) for n in names
    ]
    return re.compile("|".join(whole))


def measure(outcomes: Sequence[Outcome]) -> Iterator[Result]:
    mine = [o for o in outcomes if o.for_me]
    right = [o.answer == ("yes" if o.for_me else "no") for o in outcomes]
    for name, hits in {
        "gate_precision": [o.for_me for o in outcomes if o.answer == "yes"],
        "gate_recall": [o.answer == "yes" for o in mine],
        "gate_recall_with_unsure": [o.answer != "no" for o in mine],
        "gate_right": right,
        "gate_unsure": [o.answer == "unsure" for o in outcomes],
        "gate_wrong": [o.answer == ("no" if o.for_me else "yes") for o in outcomes],
    }.items():
        yield Result(name, share(hits) if hits else 0.0, len(hits))
