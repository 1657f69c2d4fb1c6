"""Answers "is this for me?" for each message of one channel, in turn."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from towhom.core.messages import AnalyzedMessage, ForMe
from towhom.core.text import fold
from towhom.gate.features import has_surname, signals
from towhom.gate.lines import GateMessage, Shares, gate_message
from towhom.gate.loops import is_loop
from towhom.gate.model import Thresholds
from towhom.names.calls import mentions_room
from towhom.names.me import Me
from towhom.names.reader import SpokenMessage
from towhom.names.spans import NameSpan
from towhom.names.uses import After, Use, after
from towhom.runtime.word_index import Index

GATE_REACH = 24
"""The gate looks back this many spoken messages."""
_FAINT, _NO_SIGN = 0.002, "no sign that it is for me"
_PLAIN_CALL = 0.9
"""The least probability of a line that opens with `Name,` or `@Name`, whatever came before."""
_UNKNOWN_AUTHOR = 0.5
"""The greatest probability of a reply to a missing message, unless it names me."""


class Answer(NamedTuple):
    for_me: ForMe
    probability: float
    reason: str


class Gate:
    def __init__(
        self,
        me: Me,
        common: Index,
        network: Callable[[Sequence[float]], float],
        thresholds: Thresholds,
    ) -> None:
        self._me, self._common = me, common
        self._network, self._thresholds = network, thresholds
        self._past: list[GateMessage] = []  # the latest first

    def overhear(self, row: AnalyzedMessage, turn: SpokenMessage | None, shares: Shares) -> None:
        """Takes note of a message that needs no answer."""
        if turn is not None:
            self._keep(gate_message(row, turn, shares, self._me, self._common))

    def judge(self, row: AnalyzedMessage, turn: SpokenMessage | None, shares: Shares) -> Answer:
        if turn is None:
            return _no("an event")
        line = gate_message(row, turn, shares, self._me, self._common)
        past = [remark for remark in self._past if line.topic in (remark.topic, remark.id)]
        is_blind = row.reply_to_missing is not None and not (line.names_me or line.my_use)
        most = _UNKNOWN_AUTHOR if is_blind else 1.0
        answer = self._by_rule(line, turn, past) or self._by_network(line, turn, past, most)
        self._keep(line)
        return answer

    def _keep(self, line: GateMessage) -> None:
        self._past = [line, *self._past[: GATE_REACH - 1]]

    def _by_rule(
        self, line: GateMessage, turn: SpokenMessage, past: list[GateMessage]
    ) -> Answer | None:
        me, naming = self._me, turn.naming
        if line.mine:
            return _no("my own message")
        mentions_me = any(person in me for person in turn.mentioned)
        named = mentions_me or any(person in me for person in naming.called)
        if (naming.room or mentions_room(turn.message)) and not named:
            return _no("a call to the whole room")
        if (line.names_me or line.for_me > 0.02) and is_loop(line, past):
            return _no("a loop with another bot")
        answers_me = turn.answered is not None and turn.answered in me
        if (answers_me or mentions_me) and not line.turns_away:
            return Answer("yes", 1.0, "a reply to me" if answers_me else "mentions me")
        answers_other = turn.answered is not None and turn.answered.key in line.others
        if answers_other and not (mentions_me or line.my_use):
            return _no("a reply to someone else")
        if line.for_me < _FAINT and not (line.my_use or any(r.mine or r.names_me for r in past)):
            return _no("addresses someone else" if line.others else _NO_SIGN)  # most lines, quickly
        return None

    def _by_network(
        self, line: GateMessage, turn: SpokenMessage, past: list[GateMessage], most: float
    ) -> Answer:
        found = signals(line, turn, past, self._me, self._common)
        chance, use = min(round(self._network(found), 4), most), line.my_use
        if use and _is_plain_call(use[0], turn, self._me) and not _is_relayed(use[0], past):
            chance = max(chance, _PLAIN_CALL)
        if chance < self._thresholds.no:
            if line.others or (line.turns_away and not use and line.for_me >= self._thresholds.no):
                return Answer("no", chance, "addresses someone else")
            return Answer("no", chance, "speaks about me" if use else _NO_SIGN)
        if use and (use[1] is not Use.ABOUT or line.for_me < 0.5):
            sure, unsure = "calls me by name", "names me"
        elif _has_asked(past, line.speaker):
            sure, unsure = "answers my question", "may answer my question"
        else:
            sure, unsure = "goes on talking with me", "may go on talking with me"
        if chance >= self._thresholds.yes:
            return Answer("yes", chance, sure)
        return Answer("unsure", chance, unsure)


def _is_plain_call(span: NameSpan, turn: SpokenMessage, me: Me) -> bool:
    """One of my names in full opens the line, and is followed by a pause or is an `@` alone."""
    if span.start or span.form not in map(fold, me.names) or len(span.people) > 1:
        return False
    right = after(turn.naming.folded, span.end)
    is_set_off = right <= After.PUNCTUATION or (span.at and not has_surname(span, turn))
    return is_set_off and span.people[0] in turn.naming.called


def _is_relayed(span: NameSpan, past: list[GateMessage]) -> bool:
    """After `!rules | ana`, the line that starts with `ana:` answers whoever asked for it."""
    return any(remark.is_command and span.form in remark.text for remark in past[:3])


def _has_asked(past: list[GateMessage], speaker: str) -> bool:
    """I have asked something since they last spoke."""
    latest = next((r for r in past if r.mine or r.speaker == speaker), None)
    return latest is not None and latest.mine and latest.asks


def _no(reason: str) -> Answer:
    return Answer("no", 0.0, reason)
