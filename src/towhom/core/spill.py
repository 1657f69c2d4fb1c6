"""Spill data that has to wait to disk, so that memory stays flat."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, Self, TypeVar

T = TypeVar("T")


class SpillDatabase:
    """A nameless temporary database. It only ever reads back what this process wrote."""

    def __init__(self, schema: str) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(schema)

    def _run(self, query: str, values: Sequence[object] = ()) -> sqlite3.Cursor:
        try:
            return self._database.execute(query, values)
        except sqlite3.OperationalError as error:
            raise _unwritable(error) from None

    def _run_many(self, query: str, rows: Iterable[Sequence[object]]) -> sqlite3.Cursor:
        try:
            return self._database.executemany(query, rows)
        except sqlite3.OperationalError as error:
            raise _unwritable(error) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()


def _unwritable(error: sqlite3.OperationalError) -> OSError:
    return OSError(f"The temporary folder (TMPDIR) cannot be written: {error}")


class Spill(SpillDatabase, Generic[T]):
    def __init__(self) -> None:
        super().__init__("CREATE TABLE spill (item BLOB)")

    def put(self, item: T) -> int:
        """Store an item, and return its place."""
        packed = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        return self._run("INSERT INTO spill VALUES (?)", [packed]).lastrowid or 0

    def take(self, place: int) -> T:
        """Return the item at a place, and free the place."""
        found = self._database.execute("SELECT item FROM spill WHERE rowid = ?", [place])
        item: T = pickle.loads(found.fetchone()[0])
        self._database.execute("DELETE FROM spill WHERE rowid = ?", [place])
        return item

    def __iter__(self) -> Iterator[T]:
        return (pickle.loads(row[0]) for row in self._run("SELECT item FROM spill ORDER BY rowid"))
