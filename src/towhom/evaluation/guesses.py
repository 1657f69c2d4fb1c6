"""What a model, or a simple rule, answers for each message of a chat."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from towhom.core.messages import Message
from towhom.pipeline.models import Models
from towhom.pipeline.stream import analyze_messages
from towhom.readers.reading import Reading

PAUSE_MINUTES = 60


@dataclass
class Guesses:
    """Lists with one entry for each message. A rule fills only those that it has answers for."""

    parents: list[int] = field(default_factory=list)
    """Positions. The start of a thread is its own parent."""
    threads: list[Hashable] = field(default_factory=list)
    addressees: list[str | None] = field(default_factory=list)
    """Keys. None is the room."""
    parent_probabilities: list[float] = field(default_factory=list)
    addressee_probabilities: list[float] = field(default_factory=list)


def by_model(messages: Sequence[Message], models: Models) -> Guesses:
    rows = list(analyze_messages(messages, models, on_repeat=Reading().reject_repeat))
    positions = {row.id: position for position, row in enumerate(rows)}
    return Guesses(
        parents=[positions[row.reply_to or row.id] for row in rows],
        threads=[row.thread for row in rows],
        addressees=[row.addressee_ids[0] if row.addressee_ids else None for row in rows],
        parent_probabilities=[row.reply_probability for row in rows],
        addressee_probabilities=[row.addressee_probability for row in rows],
    )


def previous_message(messages: Sequence[Message], pause: float = float("inf")) -> Guesses:
    """Link each spoken message to the one before it, unless `pause` seconds have passed.

    A native reply that is in view is followed, as the model follows it.
    """
    guesses, previous, positions = Guesses(), None, dict[str | None, int]()
    for position, message in enumerate(messages):
        parent = position
        if message.kind == "message":
            if previous is not None and not message.seconds - messages[previous].seconds > pause:
                parent = previous
            previous = position
        parent = positions.get(message.reply_to, parent)
        positions[message.id] = position
        guesses.parents.append(parent)
        guesses.threads.append(position if parent == position else guesses.threads[parent])
    return guesses


def split_at_pauses(messages: Sequence[Message]) -> Guesses:
    return Guesses(threads=previous_message(messages, 60 * PAUSE_MINUTES).threads)


def last_speaker(messages: Sequence[Message]) -> Guesses:
    """Address each message to the last other person who spoke."""
    guesses = Guesses()
    latest = other = None
    for message in messages:
        if message.kind == "message" and message.person.key != latest:
            latest, other = message.person.key, latest
        guesses.addressees.append(other if message.kind == "message" else None)
    return guesses


RULES = {
    "previous message": previous_message,
    f"split at {PAUSE_MINUTES} minutes": split_at_pauses,
    "last speaker": last_speaker,
}
