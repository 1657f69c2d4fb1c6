"""Keep Matrix events on disk until all their edits and redactions are known."""

import pickle
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct, field

from towhom.core.errors import Origin
from towhom.core.spill import SpillDatabase


class Link(Struct):
    event_id: str | None = None


class Relation(Link):
    rel_type: str | None = None
    is_falling_back: bool | None = None
    in_reply_to: Link | None = field(name="m.in_reply_to", default=None)


class Event(Struct):
    type: str
    event_id: str
    sender: str
    origin_server_ts: float
    content: dict[str, Any] | None = None
    unsigned: dict[str, Any] | None = None
    room_id: str | None = None
    state_key: str | None = None
    redacts: str | None = None


class Entry(NamedTuple):
    origin: Origin
    event: Event
    relation: Relation
    export: int | None
    """The number of the Element export that holds it, if any."""


class _File(Struct):
    start: int
    count: int = 0
    last_time: float = 0
    trend: int = 0


class Timeline(SpillDatabase):
    def __init__(self) -> None:
        super().__init__(
            "PRAGMA journal_mode = OFF; CREATE TABLE entries (entry BLOB);"
            "CREATE TABLE marks (id BLOB, mark TEXT, PRIMARY KEY (id, mark)) WITHOUT ROWID;"
            "CREATE TABLE edits (target BLOB, sender BLOB, time REAL, id BLOB, content BLOB);"
            "CREATE INDEX by_target ON edits (target, sender, time, id);"
            "CREATE INDEX by_id ON edits (id);"
            "CREATE TABLE reactions (target BLOB, emoji BLOB, sender BLOB, id BLOB);"
            "CREATE INDEX by_message ON reactions (target)"
        )
        self._files: list[_File] = []
        self._count, self._has_reactions = 0, False

    def start_file(self) -> None:
        self._files.append(_File(self._count))

    def add(self, entry: Entry) -> None:
        file, time = self._files[-1], entry.event.origin_server_ts
        self._run("INSERT INTO entries VALUES (?)", [pickle.dumps(entry)])
        if file.count and time > file.last_time:
            file.trend += 1
        elif file.count and time < file.last_time:
            file.trend -= 1
        file.count, file.last_time, self._count = file.count + 1, time, self._count + 1

    def mark(self, event_id: str, mark: str) -> None:
        self._run("INSERT OR IGNORE INTO marks VALUES (?, ?)", [_key(event_id), mark])

    def marks(self, event_id: str) -> list[str]:
        found = self._run("SELECT mark FROM marks WHERE id = ?", [_key(event_id)])
        return [mark for (mark,) in found]

    def add_edit(self, target: str, edit: Event) -> None:
        if isinstance(content := (edit.content or {}).get("m.new_content"), dict):
            row = _key(target), _key(edit.sender), edit.origin_server_ts, _key(edit.event_id)
            self._run("INSERT INTO edits VALUES (?, ?, ?, ?, ?)", [*row, pickle.dumps(content)])

    def original(self, event_id: str) -> str:
        """Return the id of the message that an edit changes, or any other id as it is."""
        found = self._run("SELECT target FROM edits WHERE id = ?", [_key(event_id)]).fetchone()
        return _text(found[0]) if found else event_id

    def add_reaction(self, target: str, emoji: str, reaction: Event) -> None:
        row = target, emoji, reaction.sender, reaction.event_id
        self._run("INSERT INTO reactions VALUES (?, ?, ?, ?)", list(map(_key, row)))
        self._has_reactions = True

    def reactions_to(self, event_id: str) -> list[tuple[str, int]]:
        """Count the people behind each emoji on a message or its edits, unless redacted."""
        if not self._has_reactions:
            return []
        found = self._run(
            "SELECT emoji, COUNT(DISTINCT sender) FROM reactions WHERE target IN "
            "(SELECT ? UNION SELECT id FROM edits WHERE target = ?) AND NOT EXISTS "
            "(SELECT 1 FROM marks WHERE marks.id = reactions.id AND mark = 'redacted') "
            "GROUP BY emoji",
            [_key(event_id)] * 2,
        )
        return [(_text(emoji), count) for emoji, count in found]

    def content_of(self, event: Event) -> dict[str, Any]:
        """Return an event's content after its sender's last edit that was not redacted."""
        found = self._run(
            "SELECT content FROM edits WHERE target = ? AND sender = ? AND NOT EXISTS "
            "(SELECT 1 FROM marks WHERE marks.id = edits.id AND mark = 'redacted') "
            "ORDER BY time DESC, id DESC LIMIT 1",
            [_key(event.event_id), _key(event.sender)],
        ).fetchone()
        content: dict[str, Any] = pickle.loads(found[0]) if found else event.content or {}
        return content

    def __iter__(self) -> Iterator[Entry]:
        """Yield each file's entries oldest first, which orders events that share a time."""
        for file in self._files:
            order = "DESC" if file.trend < 0 else "ASC"
            query = f"SELECT entry FROM entries WHERE rowid BETWEEN ? AND ? ORDER BY rowid {order}"
            for (entry,) in self._run(query, [file.start + 1, file.start + file.count]):
                yield pickle.loads(entry)


def _text(key: bytes) -> str:
    return key.decode("utf-8", "surrogatepass")


def _key(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
