"""Read what the Teams admin export adds: capitalised keys, and lists of teams and people."""

import re
from pathlib import Path
from typing import Any

from towhom.readers.files.source import Source
from towhom.readers.limits import MAX_NESTING

_LIST = re.compile(r"(?:teamsList|teamsSettings|usersList)\.json")
_BODY = re.compile(r'"Body"\s*:\s*\{')
_SIGNS = ("MessageType", "ReplyToId", "ChatId", "ChannelIdentity")
_Listing = dict[str, dict[str, Any]]


def has_messages(source: Source) -> bool:
    is_graph = source.has_keys("CreatedDateTime") and _BODY.search(source.head)
    return bool(is_graph) and source.has_any_key(*_SIGNS)


def is_list(source: Source) -> bool:
    """Return whether this is another of the export's files, such as its channels or meetings."""
    path = Path(source.name)
    kind, _, owner = path.stem.partition("_")
    is_owned = owner == path.parent.name and path.parent.parent.name in ("teams", "users")
    is_named = _LIST.fullmatch(path.name) or (is_owned and kind != "messages")
    return bool(is_named) and source.head.lstrip()[:1] in ("[", "{") and not has_messages(source)


def graph_key(key: str) -> str:
    return key[:1].lower() + key[1:]


def as_graph(value: Any, depth: int = 0) -> Any:
    """Write a value's keys as the Graph API does."""
    if isinstance(value, dict) and depth < MAX_NESTING:
        return {graph_key(key): as_graph(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and depth < MAX_NESTING:
        return [as_graph(item, depth + 1) for item in value]
    return value


class Directory:
    """The names in the lists around a file of messages. Saved pages of the API have none."""

    def __init__(self, source: Source) -> None:
        team = Path(source.name).stem.removeprefix("messages_")
        self._channels = source.beside(f"channels_{team}.json", _listing) or {}
        self._team = (source.beside("../teamsList.json", _listing) or {}).get(team, {})
        source.beside("../../users/usersList.json", _note_people)

    def title_of(self, channel: str) -> str | None:
        name = self._channels.get(channel, {}).get("DisplayName")
        return name and "/".join(map(str, filter(None, [self._team.get("Name"), name])))

    def is_private(self, channel: str) -> bool:
        kind = str(self._channels.get(channel, {}).get("MembershipType") or "standard")
        return kind.lower() != "standard" or (self._team.get("Privacy") or "Public") != "Public"


def _listing(source: Source) -> _Listing:
    cursor = source.json()
    items = (item for _, item in cursor.items()) if cursor.peek() == "[" else ()
    return {str(i.get("Id") or i.get("GroupsId")): i for i in items if isinstance(i, dict)}


def _note_people(source: Source) -> None:
    for id, person in _listing(source).items():
        source.exports.note_name(id, person.get("DisplayName"))
        source.reading.provenance.add_names(id, person.get("DisplayName"))
