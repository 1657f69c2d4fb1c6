"""Labels in any chat: native replies, corrections, `parent_label`, `thread`."""

from msgspec.structs import replace

from towhom.core.errors import ChatFormatError, excerpt
from towhom.core.messages import Message
from towhom.datasets.chats.chat import LabelledChat, connected_threads
from towhom.readers import read_inputs
from towhom.readers.files.paths import Input
from towhom.readers.reading import Reading
from towhom.readers.records.fields import plain

_PARENT = "parentlabel"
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
    chat = LabelledChat(name, [], is_export=True)
    positions: dict[str | None, int] = {}
    stretch: list[int] = []
    for position, message in enumerate(messages):
        parent, mentions = positions.get(message.reply_to), message.mentions
        extra = {plain(key): value for key, value in message.extra.items()}
        if message.corrected and (parent is not None or message.reply_to is None):
            chat.links[position] = [position if parent is None else parent]
        elif parent is not None and message.kind == "message":
            chat.replies[position] = parent
            mentions = ()  # a platform adds the parent's author, which would give the answer away
        elif _PARENT in extra:
            chat.links[position] = [_parent(extra[_PARENT], message, positions, position)]
            stretch.append(position)
        for key in _THREAD:
            if extra.get(key) not in (None, ""):
                chat.threads[position] = str(extra[key])
        hidden = replace(message, reply_to=None, corrected=False, mentions=mentions, extra={})
        chat.messages.append(hidden)
        positions[message.id] = position
    spoken = [n for n, message in enumerate(messages) if message.kind == "message"]
    is_whole = chat.links and all(n in chat.links or n in chat.replies for n in spoken)
    if not chat.threads and (stretch or is_whole):
        first, last = (stretch[0], stretch[-1]) if stretch else (0, len(messages))
        threads = connected_threads(chat.links | {n: [p] for n, p in chat.replies.items()})
        chat.threads = {n: thread for n, thread in threads.items() if first <= n <= last}
    return chat


def _parent(label: object, message: Message, positions: dict[str | None, int], own: int) -> int:
    if label in (None, ""):
        return own
    if (parent := positions.get(str(label))) is None:
        raise ChatFormatError(
            f"{message.origin}: expected 'parent_label' to be the id of an earlier message, or "
            f"null for a start, found {excerpt(label)}. Correct it, or leave the field out."
        )
    return parent
