"""What the gate keeps of a spoken message."""

import re
from collections.abc import Mapping
from itertools import pairwise

import msgspec

from towhom.core.messages import ROOM, AnalyzedMessage, Person
from towhom.core.text import is_unspaced, tokens
from towhom.gate import words as cues
from towhom.gate.stated import commanded, namesake
from towhom.names.cues import HAILS, ORDINARY
from towhom.names.me import Me
from towhom.names.reader import SpokenMessage
from towhom.names.spans import NameSpan
from towhom.names.uses import Use
from towhom.runtime.word_index import Index

_WORD = r"[^\W\d_]{2,20}"
_CLAUSE = re.compile(r"[.!?,:;，、\n]+")
_CALL_LIKE = re.compile(rf"\s*({_WORD})(?: ({_WORD}))?\s*")
_UNSPACED_CALL = re.compile(
    r"\w{1,4}(?:さん|くん|ちゃん|君|先生|老师|总|姐|哥|님|씨)|(?:พี่|น้อง|คุณ)\S"
)
Shares = Mapping[Person, float]
"""How likely each addressee is."""
_SHORT = 300


class Stranger(msgspec.Struct):
    """Signs of a call to someone who has not spoken, and so is in no roster."""

    opens: bool = False
    """`Priya, look` or `thanks Priya`"""
    closes: bool = False
    """`right, Priya?`"""
    capital: bool = False
    leads: bool = False
    """`priya can you`: with no punctuation, a weaker sign."""
    trails: bool = False


class GateMessage(msgspec.Struct):
    speaker: str
    mine: bool
    bot: bool
    seconds: float
    """NaN without a time."""
    text: str
    """Folded, and cut short."""
    subjects: frozenset[str]
    asks: bool
    for_me: float
    """By the reply model, or by what is stated."""
    addressees: dict[str, float]
    names_me: bool
    """As a call, a mention or a native reply."""
    others: frozenset[str]
    """Whom else it calls, mentions or natively answers."""
    stranger: Stranger
    id: str = ""
    topic: str | None = None
    """The platform's thread, unless this is its root."""
    my_use: tuple[NameSpan, Use] | None = None
    """Of the places that name me, the one most like a call."""
    names_a_namesake: bool = False
    commands_me: bool | None = None
    """Whether I am the bot that its command names. None unless it names one."""
    is_native: bool = False
    """It is a native reply, or has a native mention."""
    answered_in_thread: bool = False
    """I have since spoken in the platform's thread that it starts."""
    parent: str | None = None
    parent_probability: float = 0

    @property
    def turns_away(self) -> bool:
        return bool(self.others) or self.stranger.opens or self.stranger.closes

    @property
    def is_command(self) -> bool:
        """Return whether it is like `!weather`, which some bot will answer at once."""
        return self.text[:1] in ("!", "/", ".", "$") and self.text[1:2].isalpha()

    @property
    def is_courtesy(self) -> bool:
        """Return whether it is a polite phrase, and gives no order."""
        is_order = not cues.COMMANDS.isdisjoint(tokens(self.text)[:5])
        return not is_order and any(phrase in self.text for phrase in cues.COURTESIES)


def gate_message(
    row: AnalyzedMessage, spoken: SpokenMessage, shares: Shares, me: Me, common: Index
) -> GateMessage:
    naming = spoken.naming
    people = [*map(Person, row.addressee_ids, row.addressees)] or [ROOM]
    shares = shares or dict.fromkeys(people, row.addressee_probability)
    leading = [p for span, use in naming.uses[:1] if is_leading(span, use) for p in span.people]
    called, bot = [*naming.called, *leading], commanded(spoken, me)
    found = [(span, use) for span, use in naming.uses if any(p in me for p in span.people)]
    meant = [namesake(span, use, spoken, me) for span, use in found]
    my_uses = [pair for pair, other in zip(found, meant, strict=True) if other is None]
    if is_mistaken := bool(found) and not my_uses:
        called = [person for person in called if person not in me]
        shares = {person: share for person, share in shares.items() if person not in me}
    stated = [*called, *spoken.mentioned, *filter(None, [spoken.answered, bot, *meant])]
    text = naming.folded
    return GateMessage(
        speaker=spoken.speaker.key,
        mine=spoken.speaker in me or (row.bot and me.answers_to(row.speaker)),
        bot=row.bot,
        seconds=spoken.seconds,
        text=text[:_SHORT],
        subjects=_subjects(naming.words[:80]),
        asks=any(sign in text for sign in ("?", "؟", *cues.QUESTION_PHRASES)),
        for_me=min(1, sum(share for person, share in shares.items() if person in me)),
        addressees={person.key: share for person, share in shares.items()},
        names_me=any(person in me for person in stated),
        others=frozenset(p.key for p in stated if p not in me and p.key != spoken.speaker.key),
        stranger=_stranger(row.text, {span.form for span, _ in naming.uses}, common),
        id=row.id,
        topic=None if row.thread_root == row.id else row.thread_root,
        my_use=min(my_uses, key=lambda pair: pair[1].value, default=None),
        names_a_namesake=is_mistaken,
        commands_me=None if bot is None else bot in me,
        is_native=row.reply_source == "native" or bool(spoken.mentioned or spoken.answered),
        parent=row.reply_to,
        parent_probability=row.reply_probability,
    )


def is_leading(span: NameSpan, use: Use) -> bool:
    """Return whether a name opens the message with no punctuation: `ana reboot first`."""
    return use is Use.HINT and span.start == 0 and span.whole and span.form not in ORDINARY


def _subjects(words: list[str]) -> frozenset[str]:
    """Return the stems of the content words or, in unspaced scripts, pairs of characters."""
    stems = [word[:5] for word in words if len(word) > 2 and word not in ORDINARY]
    if not all(map(str.isascii, words)):
        stems += (a + b for a, b in pairwise(words) if is_unspaced(a) and is_unspaced(b))
    return frozenset(stems)


def _stranger(text: str, known_names: set[str], common: Index) -> Stranger:
    def may_be_name(word: str) -> bool:
        folded = word.casefold()
        if folded in known_names or not word.isalpha():
            return False
        if folded in ORDINARY or folded in cues.COMMANDS:
            return False
        inside_a_sentence = word.istitle() and f", {word}" in text
        return folded in cues.KIN or inside_a_sentence or folded not in common

    found = Stranger()
    if len(text) > _SHORT:
        text = f"{text[: _SHORT // 2]} _ {text[-_SHORT // 2 :]}"
    clauses = [clause for clause in _CLAUSE.split(text) if clause]
    for number, clause in enumerate(clauses):
        if call := _CALL_LIKE.fullmatch(clause):
            first, second = call.groups()
            hailed = bool(second) and first.casefold() in HAILS
            name = second if hailed else first
            alone = not second or hailed or (second.istitle() and may_be_name(second))
            short = len(name) <= 4 or not is_unspaced(name)
            if alone and short and (hailed or len(clauses) > 1) and may_be_name(name):
                is_last = number == len(clauses) - 1 and not hailed
                found.opens, found.closes = found.opens or not is_last, found.closes or is_last
                found.capital |= name[0].isupper()
    if words := text.split():
        honoured = _UNSPACED_CALL.match(text) and not any(map(text.startswith, known_names))
        found.opens |= bool(honoured)
        found.leads = len(words) > 1 and may_be_name(words[0])
        last = words[-1].rstrip("?!.")
        found.trails = len(words) > 1 and may_be_name(last)
        found.capital |= found.trails and last[0].isupper()
    return found
