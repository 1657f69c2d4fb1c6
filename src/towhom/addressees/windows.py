"""A channel's addressees by an addressee network, a few messages at a time."""

from collections.abc import Sequence

import numpy as np

from towhom.addressees.model import AddresseeModel, Reading
from towhom.core.horizon import NAME_REACH
from towhom.core.messages import ROOM, Person
from towhom.names.reader import SpokenMessage

_OUT_OF_SIGHT = 0.5  # the stated probability of an addressee that no window holds


def read_turns(
    model: AddresseeModel, turns: Sequence[SpokenMessage]
) -> tuple[Reading, list[Person]]:
    """One run of a channel's messages, and the people whom the reading numbers."""
    numbers: dict[str, int] = {}
    people = np.array([numbers.setdefault(turn.speaker.key, len(numbers)) for turn in turns])
    vectors = model.encode([turn.naming.words for turn in turns])
    reading = model.read(vectors, people, np.arange(len(turns))[None])
    return reading, list({turn.speaker.key: turn.speaker for turn in turns}.values())


class Windows:
    """Keeps the messages that the next windows reach back to."""

    def __init__(self) -> None:
        self._before: list[SpokenMessage] = []
        self._latest = self._other = ROOM  # and who spoke before the latest speaker began
        self._monologue = 0

    def meet(self, speaker: Person) -> None:
        """Notes who speaks next."""
        if speaker.key != self._latest.key:
            self._other, self._monologue = self._latest, 0
        self._latest = speaker
        self._monologue += 1

    def guess(
        self, model: AddresseeModel, turns: Sequence[SpokenMessage], count: int
    ) -> list[tuple[Person, float]]:
        """The likeliest other speaker for the first `count` turns. The rest are looked ahead to."""
        reach, start = model.card.length - 1, len(self._before)
        run = [*self._before, *turns[: count + reach]]
        reading, people = read_turns(model, run)
        order = np.lexsort((reading.probabilities.round(6), reading.lines))  # each line's best last
        best = dict(zip(reading.lines[order].tolist(), order.tolist(), strict=True))

        guesses = []
        for line in range(start, start + count):
            self.meet(run[line].speaker)
            if line in best:
                key = people[reading.people[best[line]]].key
                near = [*reversed(run[max(0, line - reach) : line]), *run[line : line + reach + 1]]
                person = next(turn.speaker for turn in near if turn.speaker.key == key)
                guesses.append((person, float(reading.probabilities[best[line]])))
            elif self._other.key and self._monologue <= NAME_REACH:
                guesses.append((self._other, _OUT_OF_SIGHT))
            else:
                guesses.append((ROOM, 1.0))
        self._before = run[max(0, start + count - reach) : start + count]
        return guesses
