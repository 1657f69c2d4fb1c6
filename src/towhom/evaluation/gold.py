"""Right answers that follow from a chat's labels."""

import re

from towhom.datasets.chats import LabelledChat

_NAME_WINDOW = 100
_WORD = re.compile(r"[\w\[\]\\`^{}|-]+")  # the characters of a nick


def addressees(chat: LabelledChat) -> dict[int, str | None]:
    """Map each linked message to the first other speaker up its latest parents, or to None."""
    found: dict[int, str | None] = {}
    parents = {n: [parent] for n, parent in chat.replies.items()} | chat.links
    for position in sorted(parents):
        parent = max((p for p in parents[position] if p != position), default=position)
        author = chat.messages[parent].person.key
        own = author == chat.messages[position].person.key
        found[position] = found.get(parent) if own else author
    return {n: found[n] for n in chat.links if chat.messages[n].kind == "message"}


def names_nobody(chat: LabelledChat, position: int) -> bool:
    """Tell whether a message names no other speaker of the last hundred messages."""
    message = chat.messages[position]
    if chat.is_export and "@" in message.text:
        return False
    recent = chat.messages[max(0, position - _NAME_WINDOW) : position]
    names = {m.speaker.casefold() for m in recent if m.kind == "message"}
    names.discard(message.speaker.casefold())
    return names.isdisjoint(_WORD.findall(message.text.casefold()))
