"""Intents and slots, for reading on a terminal."""

from collections.abc import Sequence

from rich.text import Text

from towhom.core.parses import IntentCandidate, Slot
from towhom.core.text import one_line
from towhom.writers.wording import close_intents, intent_name


def describe(
    intent: str | None,
    probability: float,
    ranking: Sequence[IntentCandidate],
    slots: Sequence[Slot],
) -> Text:
    """Format the intent, the slots, and any other intent that came close."""
    best = Text.assemble((intent_name(intent), "bold cyan"), (f" {probability:.0%}", "dim"))
    parts = [best] if ranking else []
    parts += [
        Text.assemble((f"{one_line(s.name)}=", "dim"), (one_line(s.value), "green")) for s in slots
    ]
    parts += [Text(other, "dim") for other in close_intents(intent, ranking)]
    return Text("  ").join(parts or [Text("no slots", "dim")])
