"""Give default ids, and clear the values that programs write for "no reply"."""

from collections import defaultdict
from collections.abc import Callable

from towhom.core.messages import Message
from towhom.core.provenance import Provenance

NOTHING = frozenset(["null", "none", "nan", "nat", "na", "n/a", "#n/a", "\\n", "<na>", "-"])
"""How programs write an empty value, in lower case."""
_PLACEHOLDERS = NOTHING | {"0", "-1"}


def is_placeholder(id: str) -> bool:
    """Return whether `id` means "no reply", given that no message has it."""
    return id.lower() in _PLACEHOLDERS


def number_by_position(provenance: Provenance) -> Callable[[Message], Message]:
    """Give each message that has no id its position in its channel, counting skipped ones."""
    positions = defaultdict[str | None, int](int)

    def number(message: Message) -> Message:
        position = positions[message.channel] + message.unread_before
        positions[message.channel] = position + 1
        if not message.id:
            message.id = str(position)
            provenance.numbered_channels.add(message.channel)
        return message

    return number


def clear_placeholders() -> Callable[[Message], Message]:
    """Clear a `reply_to` such as 0, or else every such message would answer one missing parent."""
    real: set[tuple[str | None, str]] = set()

    def clear(message: Message) -> Message:
        parent = message.reply_to
        if parent and is_placeholder(parent) and (message.channel, parent) not in real:
            message.reply_to = None
        if len(message.id) < 5 and is_placeholder(message.id):
            real.add((message.channel, message.id))
        return message

    return clear
