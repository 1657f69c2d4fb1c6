"""Edits and deletions. They change what later messages see."""

from collections.abc import Mapping
from typing import Any
from zlib import crc32

from msgspec.structs import replace

from towhom.core.errors import ChatFormatError, Origin, UnknownMessageError, excerpt
from towhom.core.messages import Message, RoomMessage, person_of
from towhom.live.erasing import rewrite
from towhom.live.memory import Entry, Memory
from towhom.readers.records.fields import match_fields, name_conflict
from towhom.readers.records.messages import without_options
from towhom.readers.records.values import CONVERTERS, key_of, text_of

_ANY_AUTHOR = 0
_REVISIONS = ("edit", "delete")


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


def edit(memory: Memory, entry: Entry, text: object, mentions: object = None) -> Entry:
    """Store a message's new text and any mentions. Return `entry` itself if nothing changes."""
    old = entry.row
    try:
        new_text = "" if text is None else text_of(text)
        stated = None if mentions is None else list(CONVERTERS["mentions"](mentions, "mentions"))
    except ValueError as problem:
        raise ChatFormatError(f"The edit of {excerpt(old.id)}: {problem}") from None
    # An edit may arrive after the deletion, and platforms also report a link's preview as one.
    if entry.deleted or (new_text == old.text and stated in (None, old.mentions)):
        return entry
    row = rewrite(memory, entry, new_text)
    row.mentions = row.mentions if stated is None else stated
    memory.replace(entry := replace(entry, row=row, edited=True))
    return entry


def delete(memory: Memory, id: object) -> RoomMessage:
    """Erase a message. Note an unknown id before raising, as its message may yet come."""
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


def edited_fields(record: Mapping[str, Any], columns: Mapping[str, str]) -> tuple[Any, Any]:
    """Return an edit's text, and its mentions or None."""
    found = match_fields(list(record), columns, fields=["text", "mentions"])
    if problem := name_conflict(list(record), found, columns):
        raise ChatFormatError(f"The edit: {without_options(ValueError(problem))}")
    if "text" not in found:
        raise ChatFormatError("Expected the new 'text' in an edit, found none. Add it.")
    return record[found["text"]], record[found["mentions"]] if "mentions" in found else None


def take_action(record: dict[str, Any], origin: Origin) -> str:
    """Remove a record's `action` field, and return `add`, `edit` or `delete`."""
    name, action = _action_in(record)
    given = record.pop(name) if name else None
    if action != "add" and action not in _REVISIONS:
        raise ChatFormatError(
            f"{origin}: expected the action 'edit' or 'delete', found {excerpt(given)}. "
            "Leave it out for a new message."
        )
    return action


def refuse_action(message: Message) -> None:
    name, action = _action_in(message.extra)
    if action in _REVISIONS:
        raise ChatFormatError(
            f"{message.origin}: expected a new message, found the 'action' "
            f"{message.extra[name]!r}. Use Room.edit and Room.delete or, over HTTP, PATCH and "
            "DELETE on the message's route."
        )


def _action_in(fields: Mapping[str, Any]) -> tuple[str, str]:
    """Return the action field's name as written (empty if absent), and its lower-case value."""
    for name, value in fields.items():
        if name.lower() == "action":
            return name, str(value or "add").strip().lower()
    return "", "add"
