"""Answer the records that `towhom listen` reads, from any number of channels."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from towhom.core.errors import Origin, TowhomError
from towhom.live import edits
from towhom.live.context import row_with_context
from towhom.live.memory import Deletions, LocalMemory
from towhom.live.session import Session, Setup
from towhom.names.me import Me
from towhom.readers.reading import Reading
from towhom.readers.records.fields import match_fields
from towhom.readers.records.messages import RecordReader
from towhom.readers.records.times import TimeReader

MOST_CHANNELS = 10_000
"""Beyond this many, the one that has been silent longest is forgotten, but for its deletions."""


class Listening:
    def __init__(
        self, me: Me, setup: Setup, reading: Reading, remember: int, context: int | None
    ) -> None:
        self._me, self._setup, self._remember, self._context = me, setup, remember, context
        self._reading, self._reader = reading, RecordReader(reading)
        self._times = TimeReader(reading.date_order)
        self._rooms = OrderedDict[str | None, tuple[LocalMemory, Session]]()
        self._deletions = Deletions()

    def answer(self, record: Any, origin: Origin) -> dict[str, Any]:
        """Return the row for a new message, an edit or a deletion, or else an error's row."""
        try:
            if isinstance(record, dict) and (action := edits.take_action(record, origin)) != "add":
                return self._revise(action, record)
            return self._add(record, origin)
        except TowhomError as error:
            return error_row(origin, str(error).removeprefix(f"{origin}: "), self._fields(record))

    def _add(self, record: Any, origin: Origin) -> dict[str, Any]:
        message = self._reader.read_alone(record, origin, self._times)
        if message.channel not in self._rooms:
            memory = LocalMemory(self._remember, self._deletions, message.channel)
            self._rooms[message.channel] = memory, Session(memory, self._setup, self._me)
            if len(self._rooms) > MOST_CHANNELS:
                self._rooms.popitem(last=False)
        self._rooms.move_to_end(message.channel)
        memory, session = self._rooms[message.channel]
        return row_with_context(memory, session.add(message), self._context)

    def _revise(self, action: str, record: Mapping[str, Any]) -> dict[str, Any]:
        fields = self._fields(record)
        channel = edits.key_or_none(fields.get("channel"))
        room = self._rooms.get(channel)
        memory = room[0] if room else LocalMemory(1, self._deletions, channel)
        if action == "edit":
            row = edits.edit(
                memory, fields.get("id"), edits.edited_text(record, self._reading.columns)
            )
        else:
            row = edits.delete(memory, fields.get("id"))
        return {"action": action} | row.to_dict() | ({"context": None} if self._context else {})

    def _fields(self, record: Any) -> dict[str, Any]:
        """Return a record's fields under towhom's names for them."""
        if not isinstance(record, dict):
            return {}
        found = match_fields(list(record), self._reading.columns)
        return {field: record[name] for field, name in found.items()}


def error_row(origin: Origin, problem: object, fields: Mapping[str, Any]) -> dict[str, Any]:
    known = {name: edits.key_or_none(fields.get(name)) for name in ("id", "channel")}
    return {"error": f"{origin}: {problem}", "line": origin.number, **known, "for_me": None}
