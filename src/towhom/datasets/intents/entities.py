"""What the readers of other tools' entities share."""

import re
from collections.abc import Iterable, Mapping, Sequence

from towhom.core.errors import excerpt
from towhom.datasets.intents.bot import Bot, SlotSpan
from towhom.intents.words import LONGEST_PHRASE, phrase_of, words_of

BUILT_IN = "built-in entities (where examples mark one, its words are learned, but not parsed)"
ROLES = "entity roles (the entities themselves are learned)"
REGEXES = "regexes"
_WIDE = re.compile("[\U00010000-\U0010ffff]")


def from_utf16(text: str, spans: Iterable[SlotSpan]) -> list[SlotSpan]:
    """Offsets that count an emoji twice, as characters."""
    if not _WIDE.search(text):
        return list(spans)
    units = [at for at, sign in enumerate(text) for _ in range(1 + (sign > "\uffff"))]

    def moved(offset: int) -> int:
        return (
            units[offset]
            if 0 <= offset < len(units)
            else offset - (len(units) - len(text)) * (offset > 0)
        )

    return [SlotSpan(name, moved(start), moved(end)) for name, start, end in spans]


def innermost(spans: Sequence[SlotSpan], bot: Bot) -> list[SlotSpan]:
    """Where one entity holds another, the inner one. Of two on the same words, the later."""
    kept: list[SlotSpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        while kept and kept[-1].start <= span.start and span.end <= kept[-1].end:
            if (outer := kept.pop()).name != span.name:
                bot.leave_out("entities that hold others (the inner ones are learned)", outer.name)
        kept.append(span)
    return kept


def outermost(text: str, spans: Iterable[SlotSpan], bot: Bot) -> tuple[SlotSpan, ...]:
    """Of spans that overlap in a public set, the longest, or else the first."""
    kept: list[SlotSpan] = []
    for span in sorted(dict.fromkeys(spans), key=lambda span: span.start - span.end):
        if is_free(span, kept):
            kept.append(span)
        else:
            bot.leave_out("the shorter of overlapping slots", f"{span.name} in {excerpt(text, 30)}")
    return tuple(kept)


def is_free(span: SlotSpan, taken: Iterable[SlotSpan]) -> bool:
    return all(span.end <= other.start or other.end <= span.start for other in taken)


def phrases_of(bot: Bot, slots: Iterable[str]) -> dict[str, str]:
    return {phrase_of(value): slot for slot in slots for value in bot.lists.get(slot, ())}


def with_listed(
    text: str, spans: Sequence[SlotSpan], phrases: Mapping[str, str]
) -> tuple[SlotSpan, ...]:
    """Adds spans for list entities, which those tools match and so do not mark in examples."""
    found, words = list(spans), words_of(text if phrases else "")
    for size in range(LONGEST_PHRASE, 0, -1):
        for first in range(len(words.folded) - size + 1):
            if slot := phrases.get(" ".join(words.folded[first : first + size])):
                span = SlotSpan(slot, words.places[first][0], words.places[first + size - 1][1])
                if is_free(span, found):
                    found.append(span)
    return tuple(found)
