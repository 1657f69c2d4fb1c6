"""What the gate's network is told of a line. "I" and "me" are the listener, "they" its speaker.

A change here changes what a stored gate means: raise the format version.
"""

import re
from collections.abc import Sequence
from math import log, log1p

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
_NOBODY = GateMessage(
    "", False, False, float("nan"), "", frozenset(), False, 0, {}, False, frozenset(), Stranger()
)
_SURNAME = re.compile(r" ([a-zà-ÿ]{2,20})\b")
_EMOJI = re.compile("[\U0001f300-\U0001faff\u2600-\u27bf]")


def signals(
    line: GateMessage, turn: SpokenMessage, past: Sequence[GateMessage], me: Me, common: Index
) -> list[float]:
    """`past` has the latest first."""
    return [
        *_addressing(line, turn, me),
        *_my_name(line, turn, me, common),
        *_wording(line, turn, common),
        *_my_last_line(line, past),
        *_their_last_line(line, past),
        *_the_room(line, past),
    ]


def has_surname(span: NameSpan, turn: SpokenMessage) -> bool:
    """`@Sam Whitlock` may be someone else than the bot Sam."""
    following = _SURNAME.match(turn.naming.folded, span.end)
    if following is None or following[1] in ORDINARY or following[1] in cues.COMMANDS:
        return False
    return f" {following[1].title()}" in turn.message.text[span.end : span.end + 40]


def _addressing(line: GateMessage, turn: SpokenMessage, me: Me) -> list[float]:
    others = [
        (span, use)
        for span, use in turn.naming.uses
        if span.people and not any(p in me or p.key == line.speaker for p in span.people)
    ]
    uses, called, stranger = [use for _, use in others], turn.naming.called, line.stranger
    return [
        line.for_me,
        log((line.for_me + 0.003) / (1.003 - line.for_me)) / 4,
        line.addressees.get("", 0),
        line.names_me,
        bool(line.others),
        any(person in me for person in turn.mentioned),
        turn.answered is not None and turn.answered in me,
        turn.answered is not None and turn.answered.key in line.others,
        bool(called) and called[0] not in me,
        any(is_leading(*pair) for pair in others),
        *(use in uses for use in _USES),
        stranger.opens,
        stranger.closes,
        stranger.capital and (stranger.opens or stranger.closes),
        stranger.opens and (line.asks or not cues.YOU.isdisjoint(turn.naming.words)),
        stranger.leads and "".join(turn.naming.words[1:2]) in cues.REQUESTS,
        stranger.leads,
        stranger.trails,
        stranger.trails and stranger.capital,
    ]


def _my_name(line: GateMessage, turn: SpokenMessage, me: Me, common: Index) -> list[float]:
    if line.my_use is None:
        return _NO_NAME
    (span, use), text = line.my_use, turn.naming.folded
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
        has_surname(span, turn),
    ]


def _wording(line: GateMessage, turn: SpokenMessage, common: Index) -> list[float]:
    text = line.text
    words = [word for word in turn.naming.words[:60] if word[0].isalnum()]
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
        line.asks,
        "!" in text,
        line.is_command,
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


def _my_last_line(line: GateMessage, past: Sequence[GateMessage]) -> list[float]:
    back, mine = _latest(past, [remark.mine for remark in past])
    prompt = next((remark for remark in past[back + 1 :] if not remark.mine), _NOBODY)
    since = past[:back] if mine.mine else ()
    for_them = mine.addressees.get(line.speaker, 0)
    return [
        mine.mine,
        mine.mine / (back + 1),
        *_gap(line, mine),
        mine.is_command / (back + 1),
        mine.is_command * (back < 3) * bool(line.others),
        mine.asks,
        mine.asks * for_them,
        mine.text.rstrip().endswith("?"),
        any(offer in mine.text for offer in cues.OFFERS),
        log1p(len(mine.text)) / 4,
        for_them,
        line.speaker in mine.others,
        bool(mine.others) and line.speaker not in mine.others,
        mine.addressees.get("", 0),
        _overlap(line, mine),
        # The line that it followed.
        prompt.speaker == line.speaker,
        prompt.names_me,
        prompt.for_me,
        _overlap(line, prompt),
        0 < mine.seconds - prompt.seconds <= 12,  # as a bot answers
        # What has happened since.
        any(remark.speaker == line.speaker for remark in since),
        any(remark.speaker == line.speaker and remark.turns_away for remark in since),
        any(remark.speaker == line.speaker and remark.names_me for remark in since),
        any(line.speaker in remark.others for remark in since),
        any(remark.turns_away and line.speaker not in remark.others for remark in since),
        any(remark.bot for remark in since),
    ]


def _their_last_line(line: GateMessage, past: Sequence[GateMessage]) -> list[float]:
    back, theirs = _latest(past, [remark.speaker == line.speaker for remark in past])
    spoke = theirs is not _NOBODY
    answer = past[back - 1] if spoke and back else _NOBODY
    called = next(
        (r for r in past if r.speaker == line.speaker and (r.names_me or r.turns_away)), _NOBODY
    )
    return [
        spoke,
        spoke / (back + 1),
        *_gap(line, theirs),
        theirs.for_me,
        theirs.names_me,
        theirs.turns_away,
        theirs.stranger.leads,
        theirs.asks,
        _overlap(line, theirs),
        answer.mine,
        answer is not _NOBODY and not answer.mine and 0 < answer.seconds - theirs.seconds <= 6,
        called.names_me,
        called.turns_away,
    ]


def _the_room(line: GateMessage, past: Sequence[GateMessage]) -> list[float]:
    back, other = _latest(past, [not r.mine and r.speaker != line.speaker for r in past])
    last = other if not back else _NOBODY
    near = past[:10]
    return [
        is_machine(line, past),
        any(remark.seconds % 60 > 0 for remark in (line, *near)),  # the clock shows seconds
        last is not _NOBODY,
        last.asks,
        last.addressees.get(line.speaker, 0),
        line.speaker in last.others,
        last.turns_away and line.speaker not in last.others,
        last.names_me,
        last.for_me,
        last.bot,
        last.is_command,
        any(r.is_command and not r.mine for r in past[:2]) and line.names_me,
        any(word in cues.YOU for word in tokens(last.text)),
        _overlap(line, other),
        *_gap(line, past[0] if past else _NOBODY),
        len({remark.speaker for remark in near}) / 5,
        any(remark.mine and remark.bot for remark in past),
        sum(remark.names_me for remark in near) / 3,
    ]


def _latest(past: Sequence[GateMessage], marked: list[bool]) -> tuple[int, GateMessage]:
    """How many lines have come since the latest marked one, and that one."""
    back = marked.index(True) if True in marked else len(past)
    return back, past[back] if back < len(past) else _NOBODY


def _gap(line: GateMessage, earlier: GateMessage) -> tuple[float, float, float]:
    """Whether the time between is known, how long it is, and whether it is a long pause."""
    seconds = line.seconds - earlier.seconds
    if seconds != seconds:
        return 0, 0, 0
    return 1, log1p(min(max(seconds, 0), 1e5)) / 5, seconds > 900


def _overlap(line: GateMessage, other: GateMessage) -> float:
    return min(len(line.subjects & other.subjects), 3) / 2
