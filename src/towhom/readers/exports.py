"""Hold what the files of an app's export share while they are read."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from datetime import datetime
from math import isfinite
from typing import Any, TypeVar

from towhom.core.messages import Message, zoned
from towhom.core.text import whole_characters

T = TypeVar("T")
Access = tuple[str, bool]
"""A channel's app, and whether the channel is private."""
EDITED, DELETED = "towhom.edited", "towhom.deleted"
"""Keys of an export's record that reach no row: the time of its last edit, in seconds, and whether
it only marks where a message without an id was deleted. They choose among a message's copies."""


def with_edit(record: dict[str, Any], when: object) -> dict[str, Any]:
    """Note the time of a record's last edit, given as seconds or in ISO 8601, if it has one."""
    if when and isinstance(when, str | int | float):
        with suppress(ValueError, OverflowError):
            is_iso = isinstance(when, str) and "T" in when
            edited = zoned(datetime.fromisoformat(str(when))).timestamp() if is_iso else float(when)
            record[EDITED] = edited if isfinite(edited) else 0
    return record


class Exports:
    def __init__(self) -> None:
        self.cache: dict[Hashable, Any] = {}
        self.deleted: set[tuple[str | None, str]] = set()
        """The channels and ids of messages that one page shows and another deletes."""
        self.amendments: dict[str | None, Callable[[Message], None]] = {}
        """By channel, a function to call on each message, in order, once all files are read."""
        self.names: dict[str, str] = {}
        """Names by id, for speakers whom their own messages do not name."""
        self.titles: dict[str | None, str] = {}
        """The title of each channel that has one, which several channels may share."""
        self.unlisted: set[str | None] = set()
        """The channels that are known only by their path, and so may be copies of others."""
        self.movable: set[str | None] = set()
        """The channels between which a message can be moved, and keep its id."""
        self._privacy: dict[Access, set[str]] = {}
        self._channels: dict[str, str] = {}
        self._channel_names: set[str] = set()
        self._bot_names: dict[str, str] = {}

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self.cache:
            self.cache[key] = make()
        value: T = self.cache[key]
        return value

    def webhook_id(self, bot_id: str, name: str) -> str:
        """Return an id for each name that a webhook posts under. The first keeps the bot's own."""
        return bot_id if self._bot_names.setdefault(bot_id, name) == name else f"{bot_id}/{name}"

    def channel_for(self, key: str, title: str | None, access: Access | None = None) -> str:
        """Return a channel's name, adding the app's key if another channel has that name."""
        name = (title or "").strip()[:200] or key
        if key not in self._channels:  # a renamed channel keeps the name that it had first
            self._channels[key] = f"{name} ({key[:200]})" if name in self._channel_names else name
            self._channel_names.add(name)
            self.titles[self._channels[key]] = name
        if access:
            self._privacy.setdefault(access, set()).add(self._channels[key])
        return self._channels[key]

    def note_name(self, key: object, name: object) -> None:
        if key and isinstance(key, str) and isinstance(name, str) and name.strip():
            self.names.setdefault(key, whole_characters(name.strip()[:200]))

    def rename(self, channels: Mapping[str | None, str | None]) -> None:
        """Move what is known of channels to those that they are part of."""
        self.deleted |= {(channels[at], id) for at, id in self.deleted if at in channels}
        for (_, is_private), known in self._privacy.items():
            if is_private:
                known |= {new for old in known if (new := channels.get(old))}

    def private_beside_public(self) -> set[str]:
        return {
            channel
            for (app, is_private), channels in self._privacy.items()
            if is_private and (app, False) in self._privacy
            for channel in channels
        }
