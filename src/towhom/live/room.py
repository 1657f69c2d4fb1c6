"""`Room`: one live channel."""

import os
import threading
from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any

from towhom.core.errors import Origin, TowhomError, excerpt
from towhom.core.messages import RoomMessage
from towhom.intents.model import IntentModel
from towhom.live import edits
from towhom.live.context import DEFAULT_CHARACTERS, context_of, thread_rows
from towhom.live.memory import REMEMBERED, Entry, LocalMemory
from towhom.live.session import Session, set_up
from towhom.names.me import Me
from towhom.readers.reading import Reading
from towhom.readers.records.messages import RecordReader
from towhom.readers.records.times import TimeReader


class Room:
    """A channel that is going on. Each message is answered at once, from the past alone.

    Threads may share one. For several channels, keep a room for each.

    Args:
        me: The bot's name, or its name, aliases and id. Without it, `for_me` is None.
        model: `default`, `accurate`, or a folder that `towhom train replies` wrote.
        intents: An intent model or its folder, to add each message's intent and slots.
        remember: How many messages can be replied to, edited, repeated or given as context.
        yes_threshold: `for_me` is `yes` from this probability up. By default, the model's own.
        no_threshold: It is `no` below this one, and `unsure` between the two.
    """

    def __init__(
        self,
        me: str | Iterable[str] | None = None,
        *,
        model: str | os.PathLike[str] = "default",
        intents: str | os.PathLike[str] | IntentModel | None = None,
        remember: int = REMEMBERED,
        yes_threshold: float | None = None,
        no_threshold: float | None = None,
    ) -> None:
        if not isinstance(remember, int) or remember < 1:
            raise TowhomError(
                f"Expected `remember` to be 1 or more, found {excerpt(remember)}. Leave it out "
                f"for {REMEMBERED:,}."
            )
        setup = set_up(model, intents, yes_threshold, no_threshold)
        self._memory, self._lock = LocalMemory(remember), threading.Lock()
        self._session = Session(self._memory, setup, None if me is None else Me(me))
        self._reader, self._times = RecordReader(Reading()), TimeReader(None)

    def add(self, message: Mapping[str, Any]) -> RoomMessage:
        """Return the row for a dict with `speaker` and `text`. A repeat gets its first row."""
        with self._lock:
            origin = Origin("the room", self._memory.head().end, "message")
            read = self._reader.read_alone(message, origin, self._times)
            return copy(self._session.add(read).row)

    def edit(self, id: str, text: str) -> RoomMessage:
        """Change the text that later messages see. The row loses only the removed words."""
        with self._lock:
            return edits.edit(self._memory, id, text)

    def delete(self, id: str) -> RoomMessage:
        """Erase a message's text. No later message answers it, and no context has it."""
        with self._lock:
            return edits.delete(self._memory, id)

    def thread(self, id: str) -> list[RoomMessage]:
        """Return all that is remembered of a message's thread, oldest first."""
        with self._lock:
            entry, end = self._entry(id), self._memory.head().end
            return thread_rows(self._memory, entry.row.thread, end, end)

    def context(self, id: str, max_chars: int = DEFAULT_CHARACTERS) -> str:
        """Return a message's thread up to it, as lines of `speaker: text`."""
        with self._lock:
            return context_of(self._memory, self._entry(id), max_chars)

    def _entry(self, id: str) -> Entry:
        return edits.entry_for(self._memory, id, deleted_too=True)

    def __contains__(self, id: object) -> bool:
        """Return whether adding this id would be a repeat, as it is after a deletion."""
        with self._lock:
            return self._memory.get(edits.key_or_none(id) or "") is not None
