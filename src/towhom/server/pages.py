"""Keep a list of a room's rows to a size that the server can hold for a slow reader."""

from collections.abc import Iterable
from typing import Any

from towhom.core.messages import RoomMessage
from towhom.live.rooms import Rooms
from towhom.writers.jsonl import to_json

PAGE_BYTES = 4_000_000
_READ_AT_ONCE = 32


def page(rooms: Rooms, room: str, after: str | None, limit: int) -> dict[str, Any]:
    """Return up to `limit` rows, or fewer if they are large, and the id to go on after."""
    found: list[dict[str, Any]] = []
    left = PAGE_BYTES
    while True:
        rows, after = rooms.page(room, after, min(_READ_AT_ONCE, limit - len(found)))
        taken, left = _fitting(rows, left)
        found += taken
        if len(taken) < len(rows):
            after = rows[len(taken) - 1].id
        if after is None or left <= 0 or len(found) == limit:
            return {"messages": found, "next": after}


def first_and_latest(rows: list[RoomMessage]) -> list[dict[str, Any]]:
    """Return the first row, and as many of the latest as fill a page."""
    latest, _ = _fitting(reversed(rows[1:]), PAGE_BYTES)
    return [rows[0].to_dict(), *reversed(latest)]


def _fitting(rows: Iterable[RoomMessage], left: int) -> tuple[list[dict[str, Any]], int]:
    """Take rows until `left` bytes are used up, and return them and what is then left."""
    taken = []
    for row in rows:
        taken.append(row.to_dict())
        if (left := left - len(to_json(taken[-1]))) <= 0:
            break
    return taken, left
