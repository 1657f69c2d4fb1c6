"""Labels in any chat that towhom reads: native replies, corrections and a `thread` field."""

from msgspec.structs import replace

from towhom.conversation import Message
from towhom.labels.chat import LabelledChat, connected_threads
from towhom.readers import read_inputs
from towhom.readers.fields import plain
from towhom.readers.paths import Input
from towhom.readers.reading import Reading

_THREAD = ("thread", "inputthread")  # a `thread` field that towhom did not write itself


def read_channels(inputs: list[Input], reading: Reading) -> dict[str, list[Message]]:
    channels: dict[str | None, dict[str, Message]] = {}
    for message in read_inputs(inputs, reading):
        channel = channels.setdefault(message.channel, {})
        if message.id in channel:
            reading.reject_repeat(message)
        else:
            channel[message.id] = message
    return {name or inputs[0].name: list(found.values()) for name, found in channels.items()}


def label(name: str, messages: list[Message]) -> LabelledChat:
    chat = LabelledChat(name, [])
    positions: dict[str | None, int] = {}
    for position, message in enumerate(messages):
        parent = positions.get(message.reply_to)
        mentions = message.mentions
        if message.corrected and (parent is not None or message.reply_to is None):
            chat.links[position] = [position if parent is None else parent]
        elif parent is not None and message.kind == "message":
            chat.replies[position] = parent
            mentions = ()  # a platform adds the parent's author, which would give the answer away
        for key, value in message.extra.items():
            if plain(key) in _THREAD and value not in (None, ""):
                chat.threads[position] = str(value)
        hidden = replace(message, reply_to=None, corrected=False, mentions=mentions, extra={})
        chat.messages.append(hidden)
        positions[message.id] = position
    spoken = [n for n, message in enumerate(messages) if message.kind == "message"]
    if (
        not chat.threads
        and chat.links
        and all(n in chat.links or n in chat.replies for n in spoken)
    ):
        chat.threads = connected_threads(chat.links | {n: [p] for n, p in chat.replies.items()})
    return chat
