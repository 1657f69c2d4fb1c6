"""Hold what the files of an app's export share while they are read."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from towhom.core.messages import Message

T = TypeVar("T")
Access = tuple[str, bool]
"""A channel's app, and whether the channel is private."""


class Exports:
    def __init__(self) -> None:
        self.cache: dict[Hashable, Any] = {}
        self.deleted: set[tuple[str | None, str]] = set()
        """The channels and ids of messages that one page shows and another deletes."""
        self.amendments: dict[str | None, Callable[[Message], None]] = {}
        """By channel, a function to call on each message, in order, once all files are read."""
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
        if access:
            self._privacy.setdefault(access, set()).add(self._channels[key])
        return self._channels[key]

    def private_beside_public(self) -> set[str]:
        return {
            channel
            for (app, is_private), channels in self._privacy.items()
            if is_private and (app, False) in self._privacy
            for channel in channels
        }
