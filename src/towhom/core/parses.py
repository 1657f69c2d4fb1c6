"""What an intent model says of a turn."""

from typing import Any, NamedTuple

import msgspec

INTENT_FIELDS = ("intent", "intent_probability", "intent_ranking", "slots")


class Slot(NamedTuple):
    """`text[start:end]` fills the slot. `value` is that text, or what it is a synonym of."""

    name: str
    start: int
    end: int
    value: str


class IntentCandidate(NamedTuple):
    """An `intent` of None is "out of scope"."""

    intent: str | None
    probability: float


class Parse(msgspec.Struct, frozen=True):
    """What a user's turn asks for. `intent` is None if it is out of scope."""

    intent: str | None
    intent_probability: float
    intent_ranking: list[IntentCandidate]
    slots: list[Slot]

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that `towhom parse` adds to a row."""
        return intent_fields(self.intent, self.intent_probability, self.intent_ranking, self.slots)


def intent_fields(
    intent: str | None, probability: float | None, ranking: list[IntentCandidate], slots: list[Slot]
) -> dict[str, Any]:
    values = intent, probability, [c._asdict() for c in ranking], [s._asdict() for s in slots]
    return dict(zip(INTENT_FIELDS, values, strict=True))
