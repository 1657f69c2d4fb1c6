"""Intents and slots, for reading on a terminal."""

from collections.abc import Sequence

from rich.text import Text

from towhom.turns import IntentCandidate, Slot
from towhom.writers.safe_text import one_line

_WORTH_SHOWING = 0.1


def intent_name(intent: str | None) -> str:
    return "(out of scope)" if intent is None else one_line(intent)


def describe(
    intent: str | None,
    probability: float,
    ranking: Sequence[IntentCandidate],
    slots: Sequence[Slot],
) -> Text:
    """The intent, the slots, and any other intent that came close."""
    parts = [
        Text.assemble((intent_name(intent), "bold cyan"), (f" {probability:.0%}", "dim"))
    ] * bool(ranking)
    parts += [
        Text.assemble((f"{one_line(s.name)}=", "dim"), (one_line(s.value), "green")) for s in slots
    ]
    for other, chance in ranking:
        if other != intent and chance >= _WORTH_SHOWING:
            parts.append(Text(f"or {intent_name(other)} {chance:.0%}", "dim"))
    return Text("  ").join(parts or [Text("no slots", "dim")])
