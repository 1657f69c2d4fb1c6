"""The people and channels that a Slack export lists beside its messages."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from towhom.readers.files.source import Source
from towhom.readers.json_stream import Cursor

# An Enterprise Grid export has its workspaces in folders below the organisation's users.
_USER_FILES = (
    *("../users.json", "../org_users.json", "users.json"),
    *("../../org_users.json", "../../../org_users.json"),
)
_CHANNEL_FILES = ("../channels.json", "../groups.json", "../dms.json", "../mpims.json")
_NAME_PARTS = ("first_name", "last_name")
_PRIVATE_FLAGS = ("is_private", "is_im", "is_mpim", "is_group")
_PRIVATE_KEY = re.compile(r"(?:.*/)?(?:[DG](?=[A-Z]*\d)[A-Z0-9]{6,}|mpdm-.*)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class User(NamedTuple):
    name: str
    is_bot: bool | None


class Room(NamedTuple):
    id: str
    name: str
    members: list[str]
    """Listed only where there is no name, as for direct messages."""
    is_private: bool


class Workspace:
    """What is known around one file of messages."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._users = [found for at in _USER_FILES if (found := source.beside(at, _load_users))]
        self._rooms = [rooms for at in _CHANNEL_FILES if (rooms := source.beside(at, _load_rooms))]
        self._met = source.exports.cached(Workspace, dict[str, User])

    def meet(self, user_id: str, profile: dict[str, Any]) -> None:
        """Notes the profile that a message carries, for those who are in no list."""
        if name := _name_in(profile, user_id, self._source):
            self._met.setdefault(user_id, User(name, None))

    def user(self, user_id: str) -> User | None:
        for users in self._users:
            if user_id in users:
                return users[user_id]
        return User("Slackbot", True) if user_id == "USLACKBOT" else self._met.get(user_id)

    def name_of(self, user_id: str) -> str | None:
        return user.name if (user := self.user(user_id)) else None

    def room(self, key: str) -> Room | None:
        """By id or by name."""
        return next((rooms[key] for rooms in self._rooms if key in rooms), None)

    def channel(self, key: str, title: str | None = None) -> str:
        if room := self.room(key):
            people = ", ".join(self.name_of(member) or member for member in room.members)
            key, title = room.id, room.name or (people and f"DM: {people}")
        is_private = room.is_private if room else bool(_PRIVATE_KEY.fullmatch(key))
        return self._source.exports.channel_for(key, title, ("slack", is_private))

    def folder_channel(self) -> str | None:
        """A day file's channel is its folder."""
        if self._source.entry.path is None:
            return None
        path = Path(os.path.abspath(self._source.name))
        folder = path.parent.name
        if self.room(folder):
            return self.channel(folder)
        if folder and _DAY.match(path.name):
            return self.channel(f"{path.parent.parent.name}/{folder}", folder)
        return None


def _load_users(source: Source) -> dict[str, User]:
    return {
        user["id"]: User(name, user.get("is_bot") is True)
        for user in _listed(source)
        if (name := _name_in(user, user["id"], source))
    }


def _load_rooms(source: Source) -> dict[str, Room]:
    rooms = {}
    for entry in _listed(source):
        name, members = _string(entry.get("name")), entry.get("members")
        people = members[:10] if isinstance(members, list) and not name else []
        is_private = Path(source.name).name != "channels.json" or any(
            entry.get(flag) is True for flag in _PRIVATE_FLAGS
        )
        room = Room(entry["id"], name, list(filter(None, map(_string, people))), is_private)
        rooms[room.id] = rooms[name or room.id] = room
    return rooms


def _listed(source: Source) -> Iterator[dict[str, Any]]:
    """The entries of a bare list, or of the API's answer."""
    cursor = source.json()
    for _ in range(cursor.peek() == "[") or _lists_within(cursor):
        for _, item in cursor.items():
            if isinstance(item, dict) and isinstance(item.get("id"), str):
                yield item


def _lists_within(cursor: Cursor) -> Iterator[str]:
    for key in cursor.fields() if cursor.peek() == "{" else ():
        if key in ("members", "channels") and cursor.peek() == "[":
            yield key


def _name_in(user: dict[str, Any], user_id: str, source: Source) -> str:
    """Return the name to show, and note all the others."""
    profile = user["profile"] if isinstance(user.get("profile"), dict) else user
    names = (
        *map(profile.get, ("display_name", "real_name")),
        *map(user.get, ("real_name", "name")),
    )
    source.reading.provenance.add_names(user_id, *names, *map(profile.get, _NAME_PARTS))
    return next(filter(None, map(_string, names)), "")


def _string(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
