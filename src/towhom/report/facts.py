"""What a report knows of each message. Every figure, on the page or as data, adds these up."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

import msgspec

from towhom.core.messages import DOUBTFUL, AnalyzedMessage, Person, person_of, zoned
from towhom.report.questions import is_question

Link = Literal["native", "sure", "doubtful", "user"]
LINKS: tuple[Link, ...] = ("native", "sure", "doubtful", "user")


class Fact(msgspec.Struct, gc=False):
    """Messages are referred to by their place in `Chat.facts`, and people in `Chat.people`."""

    row: AnalyzedMessage
    speaker: int | None
    """None for an event."""
    addressees: list[int]
    parent: int | None
    link: Link
    thread: int
    """The message whose id is the thread's or, if that is absent, the first that is here."""
    opens: bool
    """It is the first spoken message of its thread."""
    asks: bool
    answers: bool = False
    """It replies to someone else's question, or to what they added to it."""
    answer: int | None = None
    """A question's first answer."""
    wait: float | None = None
    """The seconds until that answer, if both have a time."""


class Chat:
    """The facts of a chat's messages, grouped by channel and in order within each."""

    def __init__(
        self, rows: Iterable[AnalyzedMessage], questions: Iterable[bool] | None = None
    ) -> None:
        """Work out the facts. `questions` gives each row's `asks`, if its text was changed."""
        self.rows = list(rows)
        """In the order of the input, where channels may take turns."""
        channels: dict[str | None, list[tuple[AnalyzedMessage, bool]]] = {}
        for row, is_asking in zip(self.rows, questions or map(asks, self.rows), strict=True):
            channels.setdefault(row.channel, []).append((row, is_asking))
        self.channels = list(channels)
        self.facts: list[Fact] = []
        self.people: list[Person] = []
        """Those who speak or are addressed, each under the name that they last spoke by."""
        self.places: dict[str | None, dict[str, int]] = {name: {} for name in channels}
        """For each channel, where its ids are."""
        self._numbers: dict[str, int] = {}
        for name, messages in channels.items():
            self._add_channel(messages, self.places[name])
        _find_answers(self.facts)

    @property
    def spoken(self) -> list[Fact]:
        return [fact for fact in self.facts if fact.speaker is not None]

    def _add_channel(
        self, rows: list[tuple[AnalyzedMessage, bool]], places: dict[str, int]
    ) -> None:
        threads: dict[str, int] = {}
        for place, (row, is_asking) in enumerate(rows, len(self.facts)):
            parent = None if row.reply_to is None else places.get(row.reply_to)
            places[row.id] = place
            if row.kind == "event":
                self.facts.append(Fact(row, None, [], None, "sure", place, False, False))
                continue
            opens = row.thread not in threads
            thread = threads.setdefault(row.thread, places.get(row.thread, place))
            speaker = self._number(person_of(row))
            self.people[speaker] = person_of(row)
            addressees = [*map(self._number, map(Person, row.addressee_ids, row.addressees))]
            self.facts.append(
                Fact(row, speaker, addressees, parent, _link(row), thread, opens, is_asking)
            )

    def _number(self, person: Person) -> int:
        number = self._numbers.setdefault(person.key, len(self.people))
        if number == len(self.people):
            self.people.append(person)
        return number


def asks(row: AnalyzedMessage) -> bool:
    """Tell whether a row opens a question. A reply to an absent message never does."""
    return not row.bot and row.reply_to_missing is None and is_question(row.text)


def _link(row: AnalyzedMessage) -> Link:
    if row.reply_source != "model":
        return row.reply_source
    return "doubtful" if row.reply_probability < DOUBTFUL else "sure"


def _find_answers(facts: list[Fact]) -> None:
    """Mark each question's answers, including replies to what its author added to it."""
    in_question = [fact.asks for fact in facts]
    replies = [(n, fact, fact.parent) for n, fact in enumerate(facts) if fact.parent is not None]
    for place, fact, parent in replies:
        if fact.speaker == facts[parent].speaker:
            in_question[place] |= in_question[parent]
        else:
            fact.answers = in_question[parent]
    never = len(facts)
    first = [never] * len(facts)
    for place, fact, parent in reversed(replies):
        own = fact.speaker == facts[parent].speaker
        first[parent] = min(first[parent], first[place] if own else place)
    for fact, place in zip(facts, first, strict=True):
        if fact.asks and place != never:
            fact.answer, fact.wait = place, _seconds(fact.row.time, facts[place].row.time)


def _seconds(start: datetime | None, end: datetime | None) -> float | None:
    """Return the seconds between two times, or 0 if the second is earlier."""
    if start is None or end is None:
        return None
    return round(max(0.0, (zoned(end) - zoned(start)).total_seconds()), 3)
