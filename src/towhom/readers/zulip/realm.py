"""Load the names of people and channels, which Zulip keeps apart from the messages."""

import sys
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec import Struct

from towhom.readers.files.source import Source

PERSON, STREAM = 1, 2
"""Kinds of recipient. The third is a group's direct messages."""
_SYSTEM = "zerver_userprofile_crossrealm"
_PEOPLE = ("zerver_userprofile", "zerver_userprofile_mirrordummy", _SYSTEM)


class Reaction(Struct):
    emoji_name: str = ""
    emoji_code: str = ""
    reaction_type: str = "unicode_emoji"
    message: int = 0

    @property
    def emoji(self) -> str:
        """Return the emoji, or `:name:` for a custom one."""
        with suppress(ValueError, OverflowError):
            if self.reaction_type == "unicode_emoji":
                return "".join(chr(int(point, 16)) for point in self.emoji_code.split("-"))
        return self.emoji_name and f":{self.emoji_name}:"


class _Row(Struct):
    id: int
    full_name: str | None = None
    email: str | None = None
    is_bot: bool | None = None
    name: str | None = None
    invite_only: bool | None = None
    type: int = 0
    type_id: int = 0


@dataclass
class Realm:
    names: dict[int, str] = field(default_factory=dict)
    bots: set[int] = field(default_factory=set)
    system: set[int] = field(default_factory=set)
    streams: dict[int, str] = field(default_factory=dict)
    private_streams: set[int] = field(default_factory=set)
    recipients: dict[int, tuple[int, int]] = field(default_factory=dict)
    """Each recipient's kind, and the id of the person, stream or group."""
    ids: dict[str, int | None] = field(default_factory=dict)
    """Ids by name in lower case, or None where several people share it."""
    reactions: dict[int, list[str]] = field(default_factory=dict)
    """By message, an emoji for each person's reaction."""


def load_realm(source: Source) -> Realm:
    """Load the people, streams, recipients and reactions of `realm.json`."""
    realm, cursor = Realm(), source.json()
    for table in cursor.fields():
        is_wanted = table in (*_PEOPLE, "zerver_stream", "zerver_recipient")
        for origin, item in cursor.items() if cursor.peek() == "[" else ():
            if is_wanted and (row := source.convert(origin, item, _Row)):
                _add(realm, table, row)
                if table in _PEOPLE:
                    source.reading.provenance.add_names(str(row.id), row.full_name)
            elif table == "zerver_reaction" and (one := source.convert(origin, item, Reaction)):
                realm.reactions.setdefault(one.message, []).append(sys.intern(one.emoji))
    return realm


def _add(realm: Realm, table: str, row: _Row) -> None:
    if table == "zerver_stream":
        realm.streams[row.id] = row.name or ""
        if row.invite_only:
            realm.private_streams.add(row.id)
    elif table == "zerver_recipient":
        realm.recipients[row.id] = row.type, row.type_id
    else:
        name = realm.names[row.id] = (row.full_name or row.email or "").strip()
        realm.ids[name.lower()] = None if name.lower() in realm.ids else row.id
        if table == _SYSTEM and not (row.email or "").startswith("emailgateway@"):
            realm.system.add(row.id)
        elif row.is_bot or table == _SYSTEM:
            realm.bots.add(row.id)


def load_stream_index(source: Source) -> dict[str, str]:
    """Load an archive's stream names by id, as its folders' names keep only ASCII."""
    names, cursor = {}, source.json()
    for key in cursor.fields():
        for name in cursor.fields() if key == "streams" else ():
            for detail in cursor.fields():
                if detail == "id":
                    names[str(cursor.value())] = name
    return names
