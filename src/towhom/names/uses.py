"""Tell a call ("Ana, look") from talk about someone ("Ana said so") by the words beside it."""

import re
from enum import Enum, IntEnum, auto

from msgspec.structs import replace

from towhom.core.text import LETTER, UNSPACED, is_unspaced
from towhom.names import cues
from towhom.names.spans import NameSpan


class Use(Enum):
    CALL = auto()
    HINT = auto()
    """Named first or last, without a sign that settles it: "ana reboot first"."""
    PASSING = auto()
    """Named in mid-sentence, with nothing to show how."""
    ABOUT = auto()


class Before(IntEnum):
    NOTHING = auto()
    PUNCTUATION = auto()
    HAIL = auto()
    INTERJECTION = auto()
    CLOSER = auto()
    TAKES_OBJECT = auto()
    WORD = auto()


class After(IntEnum):
    NOTHING = 0
    PUNCTUATION = auto()
    ASKS = auto()
    TELLS = auto()
    WORD = auto()


_CALL, _HINT, _PASSING, _ABOUT = Use
_USES = {
    # after the name:    nothing  punctuation  asks      tells   another word
    Before.NOTHING:      (_CALL,  _CALL,       _CALL,    _ABOUT, _HINT),
    Before.PUNCTUATION:  (_CALL,  _CALL,       _HINT,    _ABOUT, _HINT),
    Before.HAIL:         (_CALL,  _CALL,       _CALL,    _HINT,  _CALL),
    Before.INTERJECTION: (_CALL,  _CALL,       _CALL,    _ABOUT, _HINT),
    Before.CLOSER:       (_CALL,  _HINT,       _HINT,    _ABOUT, _PASSING),
    Before.TAKES_OBJECT: (_ABOUT, _ABOUT,      _PASSING, _ABOUT, _ABOUT),
    Before.WORD:         (_HINT,  _HINT,       _HINT,    _ABOUT, _PASSING),
}  # fmt: skip

_WORD = rf"{LETTER}+(?:'{LETTER}+)?|{UNSPACED}"
_LAST_WORD = re.compile(rf"(?<!{LETTER})(?:{_WORD})\Z|{UNSPACED}\Z")
_NEXT_WORDS = re.compile(rf"[\s,]*(?:(?:{'|'.join(cues.ADVERBS)}) )?({_WORD})\s*({_WORD})?")
_THE_END = re.compile(r"(?:[:;=]-?[dpo3]\b|\(edited\)|xd\b|\W)*+\Z")
_PAUSE = re.compile(r"[ *]*(?:[,:;!?.>、。،؟–—\n]|-+ )")
_BETWEEN_NAMES = re.compile(rf"[\s,&+、]*(?:(?:{'|'.join(cues.JOINERS)})\s*)?")
_POSSESSIVE = re.compile(r"'s\b")


def judge(text: str, spans: list[NameSpan]) -> list[Use]:
    """Return how each name in folded text is used. The names of a list share a use."""
    if len(spans) == 1:
        return [_use(text, spans[0])]
    uses: list[Use] = []
    listed: list[NameSpan] = []
    for span, following in zip(spans, [*spans[1:], None], strict=True):
        listed.append(span)
        if following and _BETWEEN_NAMES.fullmatch(text, span.end, following.start):
            continue
        first = listed[0]
        shared = _use(text, replace(first, end=span.end, at=first.at and first is span))
        group = [Use.CALL if member.at and member is not first else shared for member in listed]
        if first.at or (
            len(listed) == 2 and shared is not Use.CALL and _PAUSE.match(text, first.end)
        ):
            group[0] = _use(text, first)  # "Ana, Bo said so"
        uses += group
        listed = []
    return uses


def _use(text: str, span: NameSpan) -> Use:
    if _POSSESSIVE.match(text, span.end):
        return Use.ABOUT
    if span.at or (span.start == 0 and text.startswith((": ", ", "), span.end)):
        return Use.CALL
    left, right = before(text, span.start), after(text, span.end)
    if left is Before.PUNCTUATION and right is After.PUNCTUATION:
        aside = _NEXT_WORDS.match(text, span.end)
        if aside and aside[1] in cues.TELLS:  # "my lead, Ana, said so"
            return Use.ABOUT
    use = _USES[left][right]
    if use is Use.CALL and (not span.whole or span.form in cues.ORDINARY):
        # The start of a name, or a name such as Will, must be set off on both sides.
        set_off = left <= Before.HAIL and right <= After.PUNCTUATION
        if not span.whole and left is not Before.HAIL and right is After.NOTHING:
            set_off = left is Before.PUNCTUATION and "?" in text[span.end :]  # not "by bus, car"
        return Use.CALL if set_off else Use.HINT
    return use


def before(text: str, start: int) -> Before:
    left = text[max(0, start - 30) : start].rstrip(" \t*")
    if not left or left[-1] == "\n":
        return Before.NOTHING
    last = _LAST_WORD.search(left)
    if last is None:
        return Before.WORD if left[-1] in "(:=[/" else Before.PUNCTUATION
    word = last[0]
    opens_clause = not left[: last.start()].rstrip().removesuffix("good")[-1:].isalnum()
    if word in cues.ALSO_VERBS_OR_NOUNS and not opens_clause:
        return Before.TAKES_OBJECT
    if word in cues.HAILS or left.endswith(cues.HAILING_PHRASES):
        return Before.HAIL
    if word in cues.TAKE_OBJECT:
        return Before.TAKES_OBJECT
    if word in cues.INTERJECTIONS and opens_clause:
        return Before.INTERJECTION
    return Before.CLOSER if word in cues.CLOSERS else Before.WORD


def after(text: str, end: int) -> After:
    if _THE_END.match(text, end):
        return After.NOTHING
    if _PAUSE.match(text, end):
        return After.PUNCTUATION
    following = _NEXT_WORDS.match(text, end)
    if following is None:
        return After.WORD
    word, second = following.groups()
    if is_unspaced(word) and text[end] == " ":  # where spaces are rare, one is a pause
        return After.PUNCTUATION
    if word in cues.AUXILIARIES:
        return After.ASKS if second in cues.SUBJECTS else After.TELLS
    if word in cues.ASKS:
        return After.ASKS
    past_tense = len(word) > 4 and word.endswith("ed") and not word.endswith("eed")
    with_me = word == "and" and second in ("i", "me")
    return After.TELLS if word in cues.TELLS or past_tense or with_me else After.WORD
