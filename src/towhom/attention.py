"""W2W's person attention (PAM): how much each message concerns each listener."""

import os

import msgspec

from towhom.addressees.windows import read_turns
from towhom.conversation import Message
from towhom.errors import ModelError
from towhom.loading import load_models
from towhom.readers import ChatSource, read
from towhom.replies.lines import hear_all


class Attention(msgspec.Struct):
    """One message's weights, from 0 to 1, by the keys that `addressee_ids` uses."""

    id: str
    channel: str | None
    speaker: str
    forward: dict[str, float]
    backward: dict[str, float]
    """Empty for a model that scans forward only."""


def person_attention(
    source: ChatSource, *, model: str | os.PathLike[str] = "w2w"
) -> list[Attention]:
    """PAM's weights for each spoken message, a channel at a time.

    In a chat longer than the model's window, a weight is the mean over the windows that hold both
    the message and the listener.
    """
    network = load_models(model).addressees
    if network is None or network.card.network != "w2w":
        raise ModelError(f"{model}: expected a W2W model, as only that has attention. Use 'w2w'.")
    channels: dict[str | None, list[Message]] = {}
    for message in read(source):
        if message.kind == "message":
            channels.setdefault(message.channel, []).append(message)

    found = []
    for messages in channels.values():
        reading, people = read_turns(network, hear_all(messages))
        rows = [Attention(m.id, m.channel, m.speaker, {}, {}) for m in messages]
        for line, person, weights in zip(
            reading.lines, reading.people, reading.attention, strict=True
        ):
            for scan, weight in zip(
                (rows[line].forward, rows[line].backward), weights, strict=False
            ):
                scan[people[person].key] = round(float(weight), 4)
        found += rows
    return found
