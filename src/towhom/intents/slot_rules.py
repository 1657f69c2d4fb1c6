"""What a bot's project says of a slot, beside its examples, and where a text matches that."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from towhom.core.parses import EntityType, TimePart
from towhom.core.text import tokens, unaccented, whole_characters
from towhom.intents.listed import Sealed, key_of
from towhom.intents.patterns import Pattern
from towhom.intents.words import MAX_CHARACTERS, words_of
from towhom.names.cues import word_set

LONGEST_VALUE = 16
"""In tokens. A longer listed value is found by the tagger alone."""
_DETERMINERS = word_set(
    "the this that my our your his her their",
    "der die dem den ein eine einem einen einer mein meine meinem meinen meiner",
    "el los las mi mis una l le la les ma mes mon un une il lo mia mio een het mijn meu minha uma",
)
"""Without "a", "an", "das" and "de", which in some languages mean "to" and "from"."""


class SlotRule(msgspec.Struct, omit_defaults=True):
    type: EntityType | None = None
    time_part: TimePart | None = None
    """Set if a time is only a day, or only a time of day."""
    owners: list[str] = []
    """The only intents that have the slot, if not all do."""
    seen_in: list[str | None] = []
    """The intents whose examples mark it."""
    values: Sealed = {}
    """The list, with the synonyms of its values."""
    longest: int = 0
    """The tokens in the longest of them."""
    also_words: list[str] = []
    """The keys of listed values that the examples mostly leave unmarked, such as the city Nice."""
    marked: list[str] = []
    """The keys of the values that the examples mark."""
    roles_after: dict[str, str | None] = {}
    """For the key of a word such as "from", the role that the examples always give after it."""
    as_typed: bool = False
    """A listed value keeps the user's spelling."""
    patterns: list[str] = []
    patterns_suffice: bool = False
    """Whatever matches a pattern is a value. It is not so for one as wide as `\\w+`."""
    closed: bool = False
    """Nothing is a value unless it is listed or matches a pattern."""


def cue_before(text: str, start: int) -> str:
    """Return the key of any word that leads up to a value, as "from" does in "from my savings"."""
    before = tokens(unaccented(text[:start][-40:]))
    words = [word for word in before if word.isalpha() and word not in _DETERMINERS]
    return key_of(words[-1]) if words else ""


class Match(NamedTuple):
    """Where the tagger, a list or a pattern finds a slot."""

    name: str
    start: int
    end: int
    is_pattern: bool = False


class Phrases:
    """The runs of words in a turn, each worked out once for all the slots."""

    def __init__(self, text: str) -> None:
        self.text = whole_characters(text[:MAX_CHARACTERS])
        self._places = words_of(self.text).places
        self._plain = [unaccented(self.text[start:end]) for start, end in self._places]
        self._by_size: dict[int, list[tuple[str, int, int]]] = {}

    def of_size(self, size: int) -> list[tuple[str, int, int]]:
        """Return the key, start and end of each run of so many tokens."""
        if size not in self._by_size:
            places, plain = self._places, self._plain
            self._by_size[size] = [
                (key_of(" ".join(plain[at : at + size])), places[at][0], places[at + size - 1][1])
                for at in range(len(plain) - size + 1)
            ]
        return self._by_size[size]


class Matcher:
    def __init__(self, name: str, rule: SlotRule) -> None:
        self.name, self.rule = name, rule
        self._patterns = [Pattern(source) for source in rule.patterns]

    def matches(self, turn: Phrases) -> Iterator[Match]:
        for pattern in self._patterns:
            yield from (Match(self.name, *span, True) for span in pattern.spans(turn.text))
        for size in range(1, self.rule.longest + 1):
            for key, start, end in turn.of_size(size):
                if key in self.rule.values:
                    yield Match(self.name, start, end)
