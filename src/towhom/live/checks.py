"""Refuses a message that would otherwise be lost, or get another's answer."""

from collections.abc import Mapping
from typing import Any

from towhom.core.errors import ChatFormatError, Origin, excerpt
from towhom.core.messages import Message, Person, RoomMessage, zoned
from towhom.core.text import fold
from towhom.live.memory import Entry
from towhom.names.me import Me
from towhom.readers.records.fields import match_fields, rivalry
from towhom.readers.records.messages import without_options

_REVISIONS = ("edit", "delete")


class IdTakenError(ChatFormatError):
    """A new message has the id of another one."""


def named_fields(record: Mapping[str, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    """Return the fields of an edit or a deletion, under towhom's names for them."""
    found = match_fields(list(record), columns)
    return {field: record[name] for field, name in found.items()}


def edited_text(record: Mapping[str, Any], columns: Mapping[str, str]) -> Any:
    found = match_fields(list(record), columns, fields=["text"])
    if problem := rivalry(list(record), found, columns):
        raise ChatFormatError(f"The edit: {without_options(ValueError(problem))}")
    if "text" not in found:
        raise ChatFormatError("Expected the new 'text' in an edit, found none. Add it.")
    return record[found["text"]]


def take_action(record: dict[str, Any], origin: Origin) -> str:
    """`add`, `edit` or `delete`. The field that says so is taken out of the record."""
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
    """The field's name as it is written, or else an empty one, and its value in lower case."""
    for name, value in fields.items():
        if name.lower() == "action":
            return name, str(value or "add").strip().lower()
    return "", "add"


def check_repeat(message: Message, known: Entry, me: Me | None) -> None:
    """The first answer must not be given for another message, or to another bot."""
    if clash := _clash(message, known):  # the error must tell nothing of the first message
        fix = "Give every message an id, or none" if known.by_position else "Give each its own id"
        raise IdTakenError(
            f"{message.origin}: expected a new 'id', found {excerpt(message.id)}, which {clash}. "
            f"{fix}. This message was not added."
        )
    if me and known.me and not any(Person(name, name) in me for name in known.me):
        raise ChatFormatError(
            f"{message.origin}: expected 'me' to be {excerpt(known.me[0])}, as when this id first "
            f"came, found {excerpt(me.names[0])}. Give each bot a room of its own."
        )


def _clash(message: Message, known: Entry) -> str | None:
    """Say how the known message differs from this one, or return None if they are the same."""
    row = known.row
    same_speaker, same_text = _is_same_speaker(message, row), message.text == row.text
    text_is_gone = known.deleted or known.edited
    if known.by_position and not (same_speaker and (same_text or text_is_gone)):
        return "an earlier message got as its position"
    if not same_speaker:
        return "another speaker's message has"
    if same_text:
        return None
    if message.time and row.time:  # a platform may send a message again as it reads after an edit
        is_same = zoned(message.time) == zoned(row.time)
        return None if is_same else "a message with another text and time has"
    return None if text_is_gone else "a message with another text has"


def _is_same_speaker(message: Message, row: RoomMessage) -> bool:
    if message.speaker_id and row.speaker_id:
        return message.speaker_id == row.speaker_id
    return fold(message.speaker) == fold(row.speaker)
