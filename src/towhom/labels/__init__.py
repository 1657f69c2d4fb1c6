"""Chats with their right answers, for training and scoring. Prediction never imports this."""

import os
from collections.abc import Iterable

from towhom.errors import ChatFormatError
from towhom.labels import dialogs, irc_links, mention_chats, stated
from towhom.labels.chat import LabelledChat
from towhom.readers import PathLike
from towhom.readers.paths import find_inputs
from towhom.readers.reading import Reading

__all__ = ["LabelledChat", "read_labelled"]


def read_labelled(
    paths: PathLike | Iterable[PathLike], reading: Reading | None = None
) -> list[LabelledChat]:
    """The chats of these files and folders that have labels of any kind."""
    reading = reading or Reading()
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    chats: list[LabelledChat] = []
    plain = []
    for entry in irc_links.one_per_log(find_inputs(paths)):
        for layout in (irc_links, mention_chats, dialogs):
            if layout.recognise(entry):
                chats += layout.read_chat(entry, reading)
                break
        else:
            plain.append(entry)
    chats += stated.read_chats(plain, reading)
    chats = [chat for chat in chats if chat.label_count]
    if not chats:
        raise ChatFormatError(
            f"{', '.join(map(str, paths))}: expected a chat with labels, found none. Give messages "
            "a 'reply_to' or a 'thread', or put a NAME.annotation.txt beside an IRC log."
        )
    return chats
