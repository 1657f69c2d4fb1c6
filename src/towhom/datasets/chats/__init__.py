"""Chats with their right answers, for training and scoring. Prediction never imports this."""

import os
from collections.abc import Iterable

from towhom.core.errors import ChatFormatError
from towhom.core.messages import Message
from towhom.datasets.chats import dialogs, irc_links, mention_chats, stated
from towhom.datasets.chats.chat import LabelledChat
from towhom.readers import PathLike
from towhom.readers.files.paths import Input, find_inputs
from towhom.readers.reading import Reading

__all__ = ["LabelledChat", "as_list", "labelled_only", "read_chats", "read_labelled"]

Paths = PathLike | Iterable[PathLike]


def as_list(paths: Paths) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def read_chats(paths: Paths, reading: Reading | None = None) -> list[LabelledChat]:
    """Read the chats of these files and folders, with whatever labels they have."""
    chats, channels = read_entries(find_inputs(as_list(paths)), reading or Reading())
    return chats + [stated.label(name, messages) for name, messages in channels.items()]


def read_entries(
    inputs: list[Input], reading: Reading
) -> tuple[list[LabelledChat], dict[str, list[Message]]]:
    """Return the chats of annotated corpora, and the channels of all other files."""
    chats: list[LabelledChat] = []
    plain = []
    for entry in irc_links.one_per_log(inputs):
        for layout in (irc_links, mention_chats, dialogs):
            if layout.recognise(entry):
                chats += layout.read_chat(entry, reading)
                break
        else:
            plain.append(entry)
    return chats, stated.read_channels(plain, reading)


def read_labelled(paths: Paths, reading: Reading | None = None) -> list[LabelledChat]:
    """Read the chats that have labels of any kind."""
    paths = as_list(paths)
    return labelled_only(read_chats(paths, reading), paths)


def labelled_only(chats: list[LabelledChat], paths: list[PathLike]) -> list[LabelledChat]:
    labelled = [chat for chat in chats if chat.label_count]
    if not labelled:
        raise ChatFormatError(
            f"{', '.join(map(str, paths))}: expected a chat with labels, found none. Give messages "
            "a 'reply_to' or a 'thread', or put a NAME.annotation.txt beside an IRC log."
        )
    return labelled
