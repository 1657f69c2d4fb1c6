"""Sort an export's messages on disk, by channel and time, and keep the latest copy of each."""

from collections.abc import Iterator
from math import inf
from posixpath import dirname

import msgspec

from towhom.core.messages import Message
from towhom.core.spill import SpillDatabase
from towhom.readers.exports import EDITED

_BLOCK, _BLOCK_BYTES = 2000, 4_000_000
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Message).decode
_FIND_REPEATS = """
INSERT INTO repeats SELECT row FROM (
    SELECT messages.rowid AS row, ROW_NUMBER() OVER (
        PARTITION BY scope, id ORDER BY edited DESC, rank DESC, messages.rowid
    ) AS copy
    FROM (SELECT scope, id FROM messages WHERE id NOT NULL GROUP BY scope, id HAVING COUNT(*) > 1)
    JOIN messages USING (scope, id) JOIN files USING (file)
) WHERE copy > 1
"""


class Sorter(SpillDatabase):
    def __init__(self) -> None:
        super().__init__(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;"
            "CREATE TABLE messages (channel INTEGER, seconds REAL, scope INTEGER, id TEXT, "
            "edited REAL, file INTEGER, message BLOB);"
            "CREATE TABLE files (file INTEGER PRIMARY KEY, rank INTEGER);"
            "CREATE TABLE repeats (row INTEGER PRIMARY KEY)"
        )
        self._channels: dict[str | None, int] = {}
        self._files: dict[str, int] = {}
        self._newest: dict[int, float] = {}
        self._block: list[tuple[object, ...]] = []
        self._seconds, self._bytes = 0.0, 0
        self.count = self.repeats = 0

    def add(
        self,
        message: Message,
        seconds: float | None,
        *,
        across_channels: bool = False,
        channel: str | None = None,
    ) -> None:
        """Store a message, to be sorted by `seconds`, or else to follow the one before.

        Its copies are those with its id in its channel or, `across_channels`, those with its id and
        time anywhere. `channel` sorts it with another channel than its own.
        """
        self.count += 1
        number = self._channels.setdefault(channel or message.channel, len(self._channels))
        file = self._files.setdefault(message.origin.source, len(self._files))
        if seconds is not None:
            self._seconds = seconds
        if self._seconds > self._newest.get(file, -inf):
            self._newest[file] = self._seconds
        scope, id = number, message.id or None
        if across_channels and id:
            scope, id = -1, f"{id} {message.text if message.time is None else message.seconds}"
        edited = message.extra.pop(EDITED, 0) if message.extra else 0
        self._block.append(
            (number, self._seconds, scope, id, edited, file, data := _encode(message))
        )
        self._bytes += len(data)
        if len(self._block) >= _BLOCK or self._bytes >= _BLOCK_BYTES:
            self._store()

    def __iter__(self) -> Iterator[Message]:
        self._store()
        self._run_many("INSERT INTO files VALUES (?, ?)", self._ranks())
        self._run("CREATE INDEX by_id ON messages (scope, id)")
        self.repeats = self._run(_FIND_REPEATS).rowcount
        # Sorting the places alone spares a second copy of every message.
        self._run("CREATE INDEX in_order ON messages (channel, seconds)")
        rows = self._run(
            "SELECT message FROM messages WHERE rowid NOT IN repeats "
            "ORDER BY channel, seconds, rowid"
        )
        return (_decode(message) for (message,) in rows)

    def _ranks(self) -> Iterator[tuple[int, int]]:
        """Rank the files from old to new: by their last message, and then by their folder's."""
        folders: dict[str, float] = {}
        for name, file in self._files.items():
            folders[dirname(name)] = max(folders.get(dirname(name), -inf), self._newest[file])
        ages = sorted(
            (self._newest[n], folders[dirname(name)], n) for name, n in self._files.items()
        )
        return ((file, rank) for rank, (*_, file) in enumerate(ages))

    def _store(self) -> None:
        self._run_many("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?, ?)", self._block)
        self._block, self._bytes = [], 0
