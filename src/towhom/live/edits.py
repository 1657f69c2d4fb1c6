"""Edits and deletions. They change what later messages see, and no answer that was given."""

from zlib import crc32

from msgspec.structs import replace

from towhom.core.errors import ChatFormatError, UnknownMessageError, excerpt
from towhom.core.messages import Message, RoomMessage, person_of
from towhom.live.erasing import rewrite
from towhom.live.memory import Entry, Memory
from towhom.readers.records.messages import key_of, text_of

_ANY_AUTHOR = 0


def entry_for(memory: Memory, id: object, *, deleted_too: bool = False) -> Entry:
    entry = memory.get(key) if (key := key_or_none(id)) else None
    if entry is None or (entry.deleted and not deleted_too):
        raise UnknownMessageError(
            f"Expected the id of a message that the room remembers, found {excerpt(id)}"
            f"{', which was deleted' if entry else ''}. Give the 'id' of an earlier row."
        )
    return entry


def key_or_none(id: object) -> str | None:
    try:
        key: str | None = key_of(id, "id")
    except ValueError:
        return None
    return key


def edit(memory: Memory, id: object, text: object) -> RoomMessage:
    entry = entry_for(memory, id)
    try:
        new_text = "" if text is None else text_of(text)
    except ValueError as problem:
        raise ChatFormatError(f"The edit of {excerpt(id)}: {problem}") from None
    if new_text == entry.row.text:  # platforms also report a link's preview as an edit
        return entry.row
    row = rewrite(memory, entry, new_text)
    memory.replace(replace(entry, row=row, edited=True))
    return row


def delete(memory: Memory, id: object) -> RoomMessage:
    """An unknown id is an error, but is noted first, as its message may still be on its way."""
    if (key := key_or_none(id)) and memory.get(key) is None and memory.deletion(key) is None:
        memory.note_deletion(key, _ANY_AUTHOR)
    entry = entry_for(memory, id, deleted_too=True)
    if entry.deleted:
        return entry.row
    row = replace(rewrite(memory, entry, ""), mentions=[], extra={}, slots=entry.row.slots and [])
    if row.addressee_source == "mention":  # these may be words of the text
        row.addressees, row.addressee_ids = [], []
    memory.replace(replace(entry, row=row, deleted=True))
    if not entry.by_position:
        memory.note_deletion(row.id, author_code(row))
    return row


def was_deleted(memory: Memory, message: Message) -> bool:
    """Return whether a message that has no entry was deleted. Another speaker may reuse its id."""
    return memory.deletion(message.id) in (_ANY_AUTHOR, author_code(message))


def author_code(message: Message | RoomMessage) -> int:
    """Return a number that tells speakers apart without keeping a name."""
    return crc32(person_of(message).key.encode()) + 1
