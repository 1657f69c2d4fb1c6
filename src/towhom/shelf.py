"""Keeps what has to wait on disk, so that memory stays flat."""

import pickle
import sqlite3
from typing import Generic, Self, TypeVar

T = TypeVar("T")


class Shelf(Generic[T]):
    """A nameless temporary database. It only ever reads back what this process wrote."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE shelf (item BLOB)")

    def put(self, item: T) -> int:
        """Stores an item and returns its place."""
        packed = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
        try:
            return self._database.execute("INSERT INTO shelf VALUES (?)", [packed]).lastrowid or 0
        except sqlite3.OperationalError as error:
            raise OSError(f"The temporary folder (TMPDIR) cannot be written: {error}") from None

    def take(self, place: int) -> T:
        """Gives an item back, and frees its place."""
        found = self._database.execute("SELECT item FROM shelf WHERE rowid = ?", [place])
        item: T = pickle.loads(found.fetchone()[0])
        self._database.execute("DELETE FROM shelf WHERE rowid = ?", [place])
        return item

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()
