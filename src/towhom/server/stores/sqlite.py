"""Rooms in one SQLite file."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from towhom.errors import TowhomError
from towhom.rooms.memory import Entry, Head
from towhom.server.stores.store import (
    PATIENCE,
    STORE_VERSION,
    Retention,
    StoreDown,
    check_version,
    decode,
    encode,
    new_revision,
)

_APPLICATION = int.from_bytes(b"whom")
_SCHEMA = f"""
    CREATE TABLE rooms (
        name TEXT PRIMARY KEY, next_number INTEGER, revision INTEGER, active_at REAL
    ) WITHOUT ROWID;
    CREATE TABLE entries (room TEXT, number INTEGER, id TEXT, thread TEXT, topic TEXT, entry BLOB);
    CREATE UNIQUE INDEX by_number ON entries (room, number);
    CREATE UNIQUE INDEX by_id ON entries (room, id);
    CREATE INDEX by_thread ON entries (room, thread, number);
    CREATE INDEX by_topic ON entries (room, topic, number) WHERE topic IS NOT NULL;
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {STORE_VERSION}
"""
_EXPIRED_AT_ONCE = 20


class SqliteStore:
    def __init__(self, path: str, retention: Retention) -> None:
        self.name, self._retention, self._has_traces = path, retention, False
        try:
            if path != ":memory:":  # chats are private, so a new file is its owner's alone
                os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            self._db = sqlite3.connect(
                path, PATIENCE, isolation_level=None, check_same_thread=False
            )
            self._prepare()
        except (OSError, StoreDown) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise TowhomError(
                f"{path}: the store cannot be opened ({cause}). Name another file with --store."
            ) from None

    def _prepare(self) -> None:
        db = self._db
        with self.open("", write=True):
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
                if db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    raise StoreDown("it is another program's database")
                for statement in _SCHEMA.split(";"):
                    db.execute(statement)
            check_version(db.execute("PRAGMA user_version").fetchone()[0], self.name)
        with _as_store_down():
            # A commit is then with the operating system, where the death of a process spares it.
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            db.executescript("PRAGMA secure_delete = ON; PRAGMA cache_size = -32000")

    def memory(self, room: str) -> "_Memory":
        return _Memory(self._db, room, self._retention.messages)

    @contextmanager
    def open(self, room: str, *, write: bool) -> Iterator[None]:
        with _as_store_down():
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._db:  # commits, or rolls back
                yield

    def erase(self, room: str) -> None:
        with self.open(room, write=True):
            self._erase(room)
        self.scrub()

    def scrub(self) -> None:
        with _as_store_down():
            # Another program's reader can keep the log from being emptied. `expire` tries again.
            self._has_traces = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def expire(self) -> bool:
        oldest = time.time() - self._retention.idle_seconds
        with self.open("", write=True):
            query = "SELECT name FROM rooms WHERE active_at < ? LIMIT ?"
            idle = self._db.execute(query, (oldest, _EXPIRED_AT_ONCE)).fetchall()
            for (room,) in idle:
                self._erase(room)
        if idle or self._has_traces:
            self.scrub()
        return len(idle) == _EXPIRED_AT_ONCE

    def check(self) -> None:
        with self.open("", write=True):
            self._db.execute("SELECT 1 FROM rooms LIMIT 1").fetchall()

    def close(self) -> None:
        self._db.close()

    def _erase(self, room: str) -> None:
        self._db.execute("DELETE FROM entries WHERE room = ?", (room,))
        self._db.execute("DELETE FROM rooms WHERE name = ?", (room,))


@contextmanager
def _as_store_down() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise StoreDown(str(error)) from None


class _Memory:
    def __init__(self, db: sqlite3.Connection, room: str, size: int) -> None:
        self._db, self._room, self._size = db, room, size

    def head(self) -> Head:
        query = "SELECT next_number, revision FROM rooms WHERE name = ?"
        return Head(*self._db.execute(query, (self._room,)).fetchone() or (0, 0))

    def start(self) -> int:
        query = "SELECT MIN(number) FROM entries WHERE room = ?"
        return self._db.execute(query, (self._room,)).fetchone()[0] or 0

    def get(self, id: str) -> Entry | None:
        return next(iter(self._select("id = ?", id)), None)

    def between(self, start: int, stop: int) -> list[Entry]:
        return self._select("number >= ? AND number < ? ORDER BY number", start, stop)

    def in_thread(self, thread: str, stop: int, most: int) -> list[Entry]:
        latest = "thread = ? AND number < ? ORDER BY number DESC LIMIT ?"
        return self._select(latest, thread, stop, most)[::-1]

    def latest_in_topic(self, key: str) -> Entry | None:
        return next(iter(self._select("topic = ? ORDER BY number DESC LIMIT 1", key)), None)

    def append(self, entry: Entry) -> None:
        room, number, row, run = self._room, entry.number, entry.row, self._db.execute
        run(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)",
            (room, number, row.id, row.thread, entry.topic, encode(entry)),
        )
        run(
            "INSERT INTO rooms VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT (name) DO UPDATE SET next_number = ?2, active_at = ?4",
            (room, number + 1, 0 if number else new_revision(), time.time()),
        )
        if number >= self._size:
            run("DELETE FROM entries WHERE room = ? AND number <= ?", (room, number - self._size))

    def replace(self, entry: Entry) -> None:
        self._db.execute(
            "UPDATE entries SET entry = ? WHERE room = ? AND number = ?",
            (encode(entry), self._room, entry.number),
        )
        query = "UPDATE rooms SET revision = ? WHERE name = ?"
        self._db.execute(query, (new_revision(), self._room))

    def _select(self, condition: str, *values: object) -> list[Entry]:
        query = f"SELECT entry FROM entries WHERE room = ? AND {condition}"
        return [decode(entry) for (entry,) in self._db.execute(query, (self._room, *values))]
