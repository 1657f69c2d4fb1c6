"""Make up for what a user's labelled chats often lack: a dev split, and starts of threads."""

from collections.abc import Sequence
from dataclasses import replace

from towhom.core.log import log
from towhom.datasets.chats import LabelledChat

_HELD_OUT = 0.1
_ENOUGH_BESIDE_NATIVE = 0.25  # other labels, for each native reply
_LONG_PAUSES = 0.05  # the share of messages taken for starts, where none is labelled


def hold_out(
    chats: Sequence[LabelledChat], share: float = _HELD_OUT
) -> tuple[list[LabelledChat], list[LabelledChat]]:
    """Split off the latest share of each chat's labels. Short chats take turns to give one."""
    train, dev = [], []
    owed = 0.5
    for chat in chats:
        labelled = sorted({*chat.links, *chat.replies, *chat.threads})
        owed += len(labelled) * share
        count, owed = min(int(owed), len(labelled)), owed % 1
        cut = labelled[-count] if count else len(chat.messages)
        train.append(_between(chat, 0, cut))
        if count:
            dev.append(_between(chat, cut, len(chat.messages)))
    return train, dev


def _between(chat: LabelledChat, start: int, stop: int) -> LabelledChat:
    """Return the chat up to `stop`, with only the labels from `start` on."""
    return LabelledChat(
        chat.name,
        chat.messages[:stop],
        links={n: label for n, label in chat.links.items() if start <= n < stop},
        replies={n: label for n, label in chat.replies.items() if start <= n < stop},
        threads={n: label for n, label in chat.threads.items() if start <= n < stop},
    )


def with_starts(chats: Sequence[LabelledChat]) -> list[LabelledChat]:
    """Take long pauses for starts if nearly all labels are native replies, which show none.

    The replies then become plain links, since they are the only examples of not starting.
    """
    native = sum(len(chat.replies) for chat in chats)
    if sum(len({*chat.links, *chat.threads}) for chat in chats) >= native * _ENOUGH_BESIDE_NATIVE:
        return list(chats)
    log.warning(
        "The data has replies but few labelled starts of threads, so messages after the longest "
        "pauses are taken for starts. Chats with labelled threads would teach this better."
    )
    return [_starts_at_pauses(chat) for chat in chats]


def _starts_at_pauses(chat: LabelledChat) -> LabelledChat:
    messages = chat.messages
    free = [n for n in range(1, len(messages)) if n not in chat.replies and n not in chat.links]
    pauses = {n: messages[n].seconds - messages[n - 1].seconds for n in free}
    longest = sorted((n for n in free if pauses[n] > 0), key=pauses.__getitem__, reverse=True)
    starts = [0, *longest[: int(len(messages) * _LONG_PAUSES)]] if messages else []
    links = {n: [n] for n in starts} | {n: [parent] for n, parent in chat.replies.items()}
    return replace(chat, links=links | chat.links, replies={})
