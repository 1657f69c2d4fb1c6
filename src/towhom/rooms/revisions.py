"""Edits and deletions. They change what later messages see, and no answer that was given."""

from msgspec.structs import replace

from towhom.conversation import RoomMessage
from towhom.errors import ChatFormatError, UnknownMessageError, excerpt
from towhom.readers.records import key_of, text_of
from towhom.rooms.memory import Entry, Memory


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
        row = replace(entry.row, text=text_of(text))
    except ValueError as problem:
        raise ChatFormatError(f"The edit of {excerpt(id)}: {problem}") from None
    if row.text != entry.row.text:  # platforms also report a link's preview as an edit
        memory.replace(replace(entry, row=row))
    return row


def delete(memory: Memory, id: object) -> RoomMessage:
    entry = entry_for(memory, id, deleted_too=True)
    row = replace(entry.row, text="", mentions=[], extra={}, slots=entry.row.slots and [])
    if row.addressee_source == "mention":  # these may be words of the text
        row.addressees, row.addressee_ids = [], []
    if not entry.deleted:
        memory.replace(replace(entry, row=row, deleted=True))
    return row
