"""The gate's `exchange` inputs: whether the speaker and I are in a conversation, and of what kind.

"I" and "me" are the bot, and "they" the message's speaker.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import log1p

from towhom.core.text import tokens
from towhom.gate import words as cues
from towhom.gate.features import NOBODY, gap, latest, overlap
from towhom.gate.lines import GateMessage

_KIND = "(?:bot|robot|ai|assistant)"
_ABOUT_A_BOT = re.compile(rf"\b(?:the|this|that|a|our|your|my) (?:\w+ )?{_KIND}\b|\bbots\b")
_CALLS_A_BOT = re.compile(rf"\A(?:\w+,? )?(?<!the )(?<!a )(?<!this ){_KIND}\b|, {_KIND}\W*\Z")
_IT_ACTS = re.compile(r"\A(?:\w+,? )?(?:(?:does|did|is|can|will) (?:it|he|she)|(?:it|he|she) \w)")
_NEGATION = re.compile(r"n't\b|\b(?:no|not|nothing|never|dont|doesnt|cant|isnt|wont|didnt)\b")
_TYPING = 12  # characters a second


def exchange_signals(message: GateMessage, past: Sequence[GateMessage]) -> list[float]:
    _, theirs = latest(past, [line.speaker == message.speaker for line in past])
    return [
        *_guessed_parent(message, past),
        *_my_last_answer(message, past),
        *_habits(message, past),
        *_wording(message),
        theirs.answered_in_thread and message.topic is None,
    ]


def _guessed_parent(message: GateMessage, past: Sequence[GateMessage]) -> list[float]:
    parent, sure = _parent(message, past), message.parent_probability
    is_own = parent.speaker == message.speaker
    return [
        sure,
        sure * (message.parent is None),
        sure * parent.mine,
        sure * is_own,
        parent.for_me * is_own,
        parent.names_me and is_own,
        parent.for_me * (not is_own),
        max(message.addressees.values(), default=0) - message.for_me,
    ]


def _my_last_answer(message: GateMessage, past: Sequence[GateMessage]) -> list[float]:
    """Describe my latest message to them, which need not be my latest."""
    to_them = [line.mine and line.addressees.get(message.speaker, 0) > 0.4 for line in past]
    back, answer = latest(past, to_them)
    since = past[:back] if answer.mine else ()
    theirs = [line for line in since if line.speaker == message.speaker]
    _, prompt = latest(past[back:], [line.speaker == message.speaker for line in past[back:]])
    return [
        answer.mine,
        1 / (back + 1) if answer.mine else 0,
        *gap(message, answer),
        answer.asks,
        answer.is_native,
        overlap(message, answer),
        answer.mine and not theirs,
        min(len(theirs), 4) / 2,
        any(line.turns_away for line in theirs),
        any(not line.mine and line.addressees.get(message.speaker, 0) > 0.5 for line in since),
        any(line.mine for line in since),
        prompt.names_me,
        prompt.for_me,
        prompt.asks or _opens_a_request(prompt),
        prompt is not NOBODY and prompt.parent is None,
        log1p(len(prompt.text)) / 4,
        overlap(message, prompt),
        overlap(answer, prompt),
    ]


def _habits(message: GateMessage, past: Sequence[GateMessage]) -> list[float]:
    theirs = [line for line in past if line.speaker == message.speaker]
    mine = [line for line in past if line.mine]
    turns = [(line, before) for line, before in pairwise(past) if line.mine and not before.mine]
    answered = sum(before.speaker == message.speaker for _, before in turns)
    is_quick = [
        0 < line.seconds - before.seconds < len(line.text) / _TYPING for line, before in turns
    ]
    others = {line.speaker for line in past[:6] if not line.mine} - {message.speaker}
    return [
        min(answered, 4) / 2,
        answered / max(len(theirs), 1),
        sum(line.for_me for line in theirs[:3]) / 2,
        sum(line.for_me for line in theirs) / max(len(theirs), 1),
        any(line.names_me and line.is_native for line in theirs),
        any(line.others and line.is_native for line in theirs),
        sum(line.is_native for line in past) / max(len(past), 1),
        sum(is_quick) / max(len(turns), 1),
        sum(before.for_me < 0.5 for _, before in turns) / max(len(turns), 1),
        min(len(mine), 8) / 4,
        sum(len(line.text) for line in mine) / max(len(mine), 1) / 200,
        len(others) / 2,
        not others,
        len(past) < 8,
    ]


def _wording(message: GateMessage) -> list[float]:
    text = message.text
    words = [word for word in tokens(text[:80]) if word[0].isalnum()]
    first = "".join(words[:1])
    return [
        bool(_ABOUT_A_BOT.search(text)),
        bool(_CALLS_A_BOT.search(text)),
        bool(_IT_ACTS.match(text)),
        bool(_NEGATION.search(text)),
        first in ("who", "whos"),
        first in ("how", "what", "whats", "where", "which", "why", "when"),
        first in cues.REACTIONS,
        first in cues.THANKS,
        _opens_a_request(message),
        not words,
        len(words) == 1,
        len(words) > 12,
        "://" in text,
        "\n" in text or "`" in text,
    ]


def _opens_a_request(message: GateMessage) -> bool:
    return not cues.REQUESTS.isdisjoint(tokens(message.text[:40])[:3])


def _parent(message: GateMessage, past: Sequence[GateMessage]) -> GateMessage:
    return next((line for line in past if line.id == message.parent), NOBODY)
