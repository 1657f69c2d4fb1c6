"""Refuses a message that would otherwise be lost, or get another's answer."""

from towhom.conversation import Message, Person
from towhom.errors import ChatFormatError, excerpt
from towhom.names.me import Me
from towhom.rooms.memory import Entry


def refuse_action(message: Message) -> None:
    for name, value in message.extra.items():
        if name.lower() == "action" and str(value).strip().lower() in ("edit", "delete"):
            raise ChatFormatError(
                f"{message.origin}: expected a new message, found the 'action' {value!r}. Use "
                "Room.edit and Room.delete or, over HTTP, PATCH and DELETE on the message's route."
            )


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
