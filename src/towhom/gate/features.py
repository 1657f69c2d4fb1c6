"""The gate's `basic` inputs. "I" and "me" are the bot, and "they" the message's speaker."""

import re
from collections.abc import Sequence
from math import isnan, log, log1p

from towhom.core.text import fold, is_unspaced, tokens
from towhom.gate import words as cues
from towhom.gate.lines import GateMessage, Stranger, is_leading
from towhom.gate.loops import is_machine
from towhom.names.cues import HAILS, INTERJECTIONS, ORDINARY, SUBJECTS
from towhom.names.me import Me
from towhom.names.reader import SpokenMessage
from towhom.names.spans import NameSpan
from towhom.names.uses import After, Before, Use, after, before
from towhom.runtime.word_index import Index

_USES, _BEFORE, _AFTER = list(Use), list(Before), list(After)
_NO_NAME = [0.0] * (len(_USES) + len(_BEFORE) + len(_AFTER) + 11)
NOBODY = GateMessage(
    "", False, False, float("nan"), "", frozenset(), False, 0, {}, False, frozenset(), Stranger()
)
_SURNAME = re.compile(r" ([a-zà-ÿ]{2,20})\b")
_EMOJI = re.compile("[\U0001f300-\U0001faff\u2600-\u27bf]")


def basic_signals(
    message: GateMessage, spoken: SpokenMessage, past: Sequence[GateMessage], me: Me, common: Index
) -> list[float]:
    return [
        *_addressing(message, spoken, me),
        *_my_name(message, spoken, me, common),
        *_wording(message, spoken, common),
        *_my_last_message(message, past),
        *_their_last_message(message, past),
        *_the_room(message, past),
    ]


def has_surname(span: NameSpan, spoken: SpokenMessage) -> bool:
    """Return whether a surname follows: `@Sam Whitlock` may not be the bot Sam."""
    following = _SURNAME.match(spoken.naming.folded, span.end)
    if following is None or following[1] in ORDINARY or following[1] in cues.COMMANDS:
        return False
    return f" {following[1].title()}" in spoken.message.text[span.end : span.end + 40]


def _addressing(message: GateMessage, spoken: SpokenMessage, me: Me) -> list[float]:
    others = [
        (span, use)
        for span, use in spoken.naming.uses
        if span.people and not any(p in me or p.key == message.speaker for p in span.people)
    ]
    uses, called, stranger = [use for _, use in others], spoken.naming.called, message.stranger
    return [
        message.for_me,
        log((message.for_me + 0.003) / (1.003 - message.for_me)) / 4,
        message.addressees.get("", 0),
        message.names_me,
        bool(message.others),
        any(person in me for person in spoken.mentioned),
        spoken.answered is not None and spoken.answered in me,
        spoken.answered is not None and spoken.answered.key in message.others,
        bool(called) and called[0] not in me,
        any(is_leading(*pair) for pair in others),
        *(use in uses for use in _USES),
        stranger.opens,
        stranger.closes,
        stranger.capital and (stranger.opens or stranger.closes),
        stranger.opens and (message.asks or not cues.YOU.isdisjoint(spoken.naming.words)),
        stranger.leads and "".join(spoken.naming.words[1:2]) in cues.REQUESTS,
        stranger.leads,
        stranger.trails,
        stranger.trails and stranger.capital,
    ]


def _my_name(message: GateMessage, spoken: SpokenMessage, me: Me, common: Index) -> list[float]:
    if message.my_use is None:
        return _NO_NAME
    (span, use), text = message.my_use, spoken.naming.folded
    left, right = before(text, span.start), after(text, span.end)
    following = next(filter(str.isalnum, tokens(text[span.end : span.end + 40])), "")
    return [
        *(use is kind for kind in _USES),
        *(left is kind for kind in _BEFORE),
        *(right is kind for kind in _AFTER),
        1,
        span.at,
        not span.whole,
        len(span.people) > 1,
        span.form not in map(fold, me.names),
        span.form in ORDINARY or span.form in common,
        span.start == 0,
        following in cues.REQUESTS,
        following.endswith(("s", "ed")) and following not in cues.QUESTIONS,
        following in SUBJECTS,
        has_surname(span, spoken),
    ]


def _wording(message: GateMessage, spoken: SpokenMessage, common: Index) -> list[float]:
    text = message.text
    words = [word for word in spoken.naming.words[:60] if word[0].isalnum()]
    some = set(words)
    opening = [word for word in words[:3] if word not in INTERJECTIONS and word not in HAILS]
    first, lead = "".join(words[:1]), "".join(opening[:1])
    second = "".join(words[1:2])

    def has(phrases: tuple[str, ...]) -> bool:
        return any(phrase in text for phrase in phrases)

    return [
        log1p(len(text)) / 4,
        len(words) <= 2,
        sum(word in common for word in words[:12]) / max(len(words[:12]), 1),
        bool(is_unspaced(first)),
        message.asks,
        "!" in text,
        message.is_command,
        bool(_EMOJI.search(text)),
        any(map(str.isdigit, first)) or any(map(str.isdigit, second)),
        not some.isdisjoint(cues.YOU),
        not some.isdisjoint(cues.WE),
        not some.isdisjoint(cues.ME),
        not some.isdisjoint(cues.THIRD_PERSON),
        not some.isdisjoint(cues.CROWD) or has(cues.CROWD_PHRASES),
        not some.isdisjoint(cues.THANKS) or has(cues.THANKS_PHRASES),
        not some.isdisjoint(cues.REACTIONS),
        "please" in some or "pls" in some,
        "instead" in some or "too" in some or "again" in some,
        first in cues.GOES_ON or lead in cues.GOES_ON or has(cues.GOES_ON_PHRASES),
        first in ("and", "also"),
        first in cues.YES_OR_NO,
        first in HAILS and first not in cues.THANKS,
        first in INTERJECTIONS and first not in cues.YES_OR_NO,
        lead in cues.QUESTIONS,
        lead in cues.COMMANDS or has(cues.COMMAND_PHRASES),
        not some.isdisjoint(cues.COMMANDS),
        lead in ("i", "im", "ill", "ive", "my"),
        lead in ("it", "its", "that", "thats", "this", "there"),
        any(ask in text for ask in ("can you", "could you", "can u")),
        any(ask in text for ask in ("are you", "do you", "did you", "have you", "r u")),
        second in cues.YOU or second in cues.QUESTIONS,
    ]


def _my_last_message(message: GateMessage, past: Sequence[GateMessage]) -> list[float]:
    back, mine = latest(past, [earlier.mine for earlier in past])
    prompt = next((earlier for earlier in past[back + 1 :] if not earlier.mine), NOBODY)
    since = past[:back] if mine.mine else ()
    for_them = mine.addressees.get(message.speaker, 0)
    return [
        mine.mine,
        1 / (back + 1) if mine.mine else 0,
        *gap(message, mine),
        1 / (back + 1) if mine.is_command else 0,
        mine.is_command and back < 3 and bool(message.others),
        mine.asks,
        for_them if mine.asks else 0,
        mine.text.rstrip().endswith("?"),
        any(offer in mine.text for offer in cues.OFFERS),
        log1p(len(mine.text)) / 4,
        for_them,
        message.speaker in mine.others,
        bool(mine.others) and message.speaker not in mine.others,
        mine.addressees.get("", 0),
        overlap(message, mine),
        # The message that it followed.
        prompt.speaker == message.speaker,
        prompt.names_me,
        prompt.for_me,
        overlap(message, prompt),
        0 < mine.seconds - prompt.seconds <= 12,  # as a bot answers
        # What has happened since.
        any(earlier.speaker == message.speaker for earlier in since),
        any(earlier.speaker == message.speaker and earlier.turns_away for earlier in since),
        any(earlier.speaker == message.speaker and earlier.names_me for earlier in since),
        any(message.speaker in earlier.others for earlier in since),
        any(earlier.turns_away and message.speaker not in earlier.others for earlier in since),
        any(earlier.bot for earlier in since),
    ]


def _their_last_message(message: GateMessage, past: Sequence[GateMessage]) -> list[float]:
    back, theirs = latest(past, [earlier.speaker == message.speaker for earlier in past])
    spoke = theirs is not NOBODY
    answer = past[back - 1] if spoke and back else NOBODY
    called = next(
        (r for r in past if r.speaker == message.speaker and (r.names_me or r.turns_away)), NOBODY
    )
    return [
        spoke,
        1 / (back + 1) if spoke else 0,
        *gap(message, theirs),
        theirs.for_me,
        theirs.names_me,
        theirs.turns_away,
        theirs.stranger.leads,
        theirs.asks,
        overlap(message, theirs),
        answer.mine,
        answer is not NOBODY and not answer.mine and 0 < answer.seconds - theirs.seconds <= 6,
        called.names_me,
        called.turns_away,
    ]


def _the_room(message: GateMessage, past: Sequence[GateMessage]) -> list[float]:
    back, other = latest(past, [not r.mine and r.speaker != message.speaker for r in past])
    last = other if not back else NOBODY
    near = past[:10]
    return [
        is_machine(message, past),
        any(earlier.seconds % 60 > 0 for earlier in (message, *near)),  # the clock shows seconds
        last is not NOBODY,
        last.asks,
        last.addressees.get(message.speaker, 0),
        message.speaker in last.others,
        last.turns_away and message.speaker not in last.others,
        last.names_me,
        last.for_me,
        last.bot,
        last.is_command,
        any(r.is_command and not r.mine for r in past[:2]) and message.names_me,
        any(word in cues.YOU for word in tokens(last.text)),
        overlap(message, other),
        *gap(message, past[0] if past else NOBODY),
        len({earlier.speaker for earlier in near}) / 5,
        any(earlier.mine and earlier.bot for earlier in past),
        sum(earlier.names_me for earlier in near) / 3,
    ]


def latest(past: Sequence[GateMessage], marked: list[bool]) -> tuple[int, GateMessage]:
    """Return how many messages have come since the latest marked one, and that one."""
    back = marked.index(True) if True in marked else len(past)
    return back, past[back] if back < len(past) else NOBODY


def gap(message: GateMessage, earlier: GateMessage) -> tuple[float, float, float]:
    """Return whether the time between is known, its length, and whether it is a long pause."""
    seconds = message.seconds - earlier.seconds
    if isnan(seconds):
        return 0, 0, 0
    return 1, log1p(min(max(seconds, 0), 1e5)) / 5, seconds > 900


def overlap(message: GateMessage, other: GateMessage) -> float:
    return min(len(message.subjects & other.subjects), 3) / 2
