"""Chats whose `utterances` have a `mention_to` (the Japanese corpus of Tsuda et al. 2025).

One JSON file is one chat; a `.tar.gz` of them is read in place. The `@names` are the labels, so
they are taken out of the text.
"""

import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from towhom.core.errors import ChatFormatError
from towhom.core.messages import Message
from towhom.datasets.chats.chat import LabelledChat
from towhom.readers.files.paths import Input
from towhom.readers.reading import Reading

_MAX_BYTES = 10_000_000  # of one chat


class _Utterance(msgspec.Struct):
    interlocutor_id: str
    text: str
    mention_to: list[str]


class _Dialogue(msgspec.Struct):
    utterances: list[_Utterance]


def recognise(entry: Input) -> bool:
    if entry.path is None or not entry.path.is_file():
        return False
    if not entry.name.endswith((".json", ".tar.gz", ".tgz")):
        return False
    head = b""
    with suppress(tarfile.TarError, EOFError, OSError, zlib.error):
        head = next((content[:4096] for _, content in _files(entry)), b"")
    return b'"utterances"' in head and b'"mention_to"' in head


def read_chat(entry: Input, reading: Reading) -> list[LabelledChat]:
    try:
        return sorted((_chat(*file) for file in _files(entry)), key=lambda chat: chat.name)
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        raise ChatFormatError(
            f"{entry.name}: the archive is damaged or cut off. Copy it again."
        ) from None


def _files(entry: Input) -> Iterator[tuple[str, bytes]]:
    assert entry.path is not None
    if entry.path.suffix == ".json":
        with entry.path.open("rb") as plain:
            yield entry.name, plain.read(_MAX_BYTES)
        return
    with tarfile.open(entry.path) as archive:
        for member in archive:
            wanted = member.isfile() and member.name.endswith(".json")
            if wanted and (file := archive.extractfile(member)):
                yield f"{entry.name}/{member.name}", file.read(_MAX_BYTES)


def _chat(name: str, content: bytes) -> LabelledChat:
    try:
        dialogue = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=_Dialogue)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise ChatFormatError(
            f"{name}: expected at most {_MAX_BYTES:,} bytes of 'utterances', each with "
            f"'interlocutor_id', 'text' and 'mention_to', but: {error}. Repair the file."
        ) from None
    names = sorted({u.interlocutor_id for u in dialogue.utterances}, key=len, reverse=True)
    chat = LabelledChat(name, [])
    for position, utterance in enumerate(dialogue.utterances):
        text = utterance.text
        for person in (*names, *utterance.mention_to):
            text = text.replace(f"@{person}", "").replace(f"＠{person}", "")
        chat.messages.append(Message(utterance.interlocutor_id, text.strip(), id=str(position)))
        if utterance.mention_to:
            chat.addressees[position] = frozenset(p.casefold() for p in utterance.mention_to)
    return chat
