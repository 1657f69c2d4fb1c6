"""Refuses a message that would otherwise be lost, or get another's answer."""

from collections.abc import Mapping
from typing import Any

from towhom.conversation import Message, Person
from towhom.errors import ChatFormatError, Origin, excerpt
from towhom.names.me import Me
from towhom.rooms.memory import Entry

_REVISIONS = ("edit", "delete")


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
    is_same = message.speaker == known.row.speaker and (
        known.deleted or message.text == known.row.text
    )
    if known.by_position and not is_same:
        raise ChatFormatError(
            f"{message.origin}: expected a new 'id', found {excerpt(message.id)}, which an earlier "
            "message got as its position. Give every message an id, or none."
        )
    if me and known.me and not any(Person(name, name) in me for name in known.me):
        raise ChatFormatError(
            f"{message.origin}: expected 'me' to be {excerpt(known.me[0])}, as when this id first "
            f"came, found {excerpt(me.names[0])}. Give each bot a room of its own."
        )
