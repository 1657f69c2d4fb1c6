"""One channel's messages, with the labels held apart from them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from msgspec import structs

from towhom.core.messages import Message


@dataclass
class LabelledChat:
    """Labels are keyed by position in `messages`, and the messages hold no trace of them."""

    name: str
    messages: list[Message]
    links: dict[int, list[int]] = field(default_factory=dict)
    """Parents that someone chose on reading the chat. A thread's start is its own parent."""
    replies: dict[int, int] = field(default_factory=dict)
    """Native replies. They say nothing of the messages that have none."""
    threads: dict[int, Hashable] = field(default_factory=dict)
    addressees: dict[int, frozenset[str]] = field(default_factory=dict)
    """The keys of the people addressed, where only that is known."""
    is_export: bool = False
    """It came as a user's chat does, and not in the layout of an annotated corpus."""

    @property
    def label_count(self) -> int:
        return len({*self.links, *self.replies, *self.threads, *self.addressees})

    def showing(self, positions: Iterable[int]) -> Self:
        """Return the chat with these native replies in view, and so no longer labels."""
        messages, hidden = list(self.messages), dict(self.replies)
        for n in positions:
            messages[n] = structs.replace(messages[n], reply_to=messages[hidden.pop(n)].id)
        return replace(self, messages=messages, replies=hidden)

    def as_used(self) -> Self:
        """Return the chat as a user's arrives, if it has links to judge the other messages by."""
        return self.showing(self.replies) if self.links else self


def connected_threads(links: dict[int, list[int]]) -> dict[int, Hashable]:
    """Return each linked message's thread. Links through unlabelled messages join threads too."""
    root: dict[int, int] = {}

    def find(node: int) -> int:
        while root.setdefault(node, node) != node:
            root[node] = root[root[node]]
            node = root[node]
        return node

    for reply, parents in links.items():
        for parent in parents:
            first, second = sorted((find(reply), find(parent)))
            root[second] = first
    return {reply: find(reply) for reply in links}
