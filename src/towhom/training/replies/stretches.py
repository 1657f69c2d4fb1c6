"""Cut labelled chats into stretches, so that a sample of them bounds the work of adapting."""

from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from towhom.core.horizon import MAX_CANDIDATES
from towhom.datasets.chats import LabelledChat
from towhom.training.replies.variations import select, trim

_LENGTH, _CONTEXT = 2000, 200
_LEAST_COST = 30  # a shorter chat takes as long as one of so many messages


class Stretch(NamedTuple):
    """Messages before `first` are only context."""

    chat: LabelledChat
    first: int

    @property
    def positions(self) -> range:
        return range(self.first, len(self.chat.messages))


def as_links(chat: LabelledChat) -> LabelledChat:
    """Turn the spoken messages' thread labels into links, which hold wherever the chat is cut."""
    chat, links = trim(chat), {}
    latest: dict[Hashable, deque[int]] = defaultdict(lambda: deque(maxlen=MAX_CANDIDATES))
    for position, thread in sorted(chat.threads.items()):
        if position not in chat.replies:
            links[position] = list(latest[thread]) or [position]
        latest[thread].append(position)
    return replace(chat, links=links | chat.links, threads={})


def sample(chats: Sequence[LabelledChat], limit: int, rng: Random) -> tuple[list[Stretch], bool]:
    """Draw stretches of about `limit` messages in all, and say whether labels were left out.

    Those with corrections come first, since they are few and somebody took trouble over them.
    """
    spans = [(chat, *span) for chat in chats for span in _spans(chat)]
    rng.shuffle(spans)
    spans.sort(key=lambda span: not any(n in span[0].links for n in range(*span[1:])))
    stretches: list[Stretch] = []
    for chat, start, stop in spans:
        if limit <= 0:
            break
        own, context = range(start, stop), min(start, _CONTEXT)
        limit -= max(len(own), context, _LEAST_COST)
        links = {n: chat.links[n] for n in own if n in chat.links}
        replies = {n: chat.replies[n] for n in own if n in chat.replies}
        labelled = LabelledChat(chat.name, chat.messages, links, replies)
        stretches.append(Stretch(select(labelled, range(start - context, stop)), context))
    return stretches, len(stretches) < len(spans)


def _spans(chat: LabelledChat) -> list[tuple[int, int]]:
    """Find spans that begin at a label, and end when they are full or the labels pause."""
    spans: list[tuple[int, int]] = []
    for position in sorted({*chat.links, *chat.replies}):
        start = spans.pop()[0] if spans and position < spans[-1][1] else position
        spans.append((start, min(position + _CONTEXT, start + _LENGTH, len(chat.messages))))
    return spans
