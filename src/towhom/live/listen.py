"""Answer the records that `towhom listen` reads, from any number of channels."""

from collections.abc import Mapping
from typing import Any

from towhom.core.errors import Origin, TowhomError
from towhom.live import edits
from towhom.live.context import ContextOptions
from towhom.live.rooms import UNNAMED, Rooms
from towhom.names.me import Me
from towhom.readers.reading import Reading
from towhom.readers.records.fields import match_fields
from towhom.readers.records.messages import RecordReader
from towhom.readers.records.times import TimeReader


class Listening:
    def __init__(
        self,
        rooms: Rooms,
        me: Me,
        reading: Reading,
        options: ContextOptions,
        *,
        direct: bool = False,
        answer_edits: bool = False,
    ) -> None:
        self._rooms, self._me, self._options = rooms, me, options
        self._direct, self._answer_edits = direct, answer_edits
        self._reading, self._reader = reading, RecordReader(reading)
        self._times = TimeReader(reading.date_order)

    def answer(self, record: Any, origin: Origin) -> dict[str, Any]:
        """Return the row for a new message, an edit or a deletion, or else an error's row."""
        try:
            self._rooms.expire_if_due()
            if isinstance(record, dict) and (action := edits.take_action(record, origin)) != "add":
                return self._revise(action, record)
            return self._add(record, origin)
        except TowhomError as error:
            return error_row(origin, str(error).removeprefix(f"{origin}: "), self._fields(record))

    def _add(self, record: Any, origin: Origin) -> dict[str, Any]:
        message = self._reader.read_alone(record, origin, self._times)
        room = message.channel or UNNAMED
        result = self._rooms.add(room, message, self._me, self._options, direct=self._direct)
        return result.to_dict()

    def _revise(self, action: str, record: Mapping[str, Any]) -> dict[str, Any]:
        fields = self._fields(record)
        room, id = edits.key_or_none(fields.get("channel")) or UNNAMED, fields.get("id")
        if action == "edit":
            text, mentions = edits.edited_fields(record, self._reading.columns)
            result = self._rooms.edit(
                room, id, text, mentions, self._options, answer_edits=self._answer_edits
            )
        else:
            result = self._rooms.delete(room, id, self._options)
        return {"action": action} | result.to_dict()

    def _fields(self, record: Any) -> dict[str, Any]:
        """Return a record's fields under towhom's names for them."""
        if not isinstance(record, dict):
            return {}
        found = match_fields(list(record), self._reading.columns)
        return {field: record[name] for field, name in found.items()}


def error_row(origin: Origin, problem: object, fields: Mapping[str, Any]) -> dict[str, Any]:
    known = {name: edits.key_or_none(fields.get(name)) for name in ("id", "channel")}
    return {"error": f"{origin}: {problem}", "line": origin.number, **known, "for_me": None}
