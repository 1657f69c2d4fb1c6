"""Sort an export's messages on disk, by channel and time, and drop repeats."""

from collections.abc import Iterator

import msgspec

from towhom.core.messages import Message
from towhom.core.spill import SpillDatabase

_BLOCK, _BLOCK_BYTES = 2000, 4_000_000
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Message).decode


class Sorter(SpillDatabase):
    def __init__(self) -> None:
        super().__init__(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;"
            "CREATE TABLE messages (channel INTEGER, seconds REAL, id TEXT, message BLOB);"
            "CREATE UNIQUE INDEX once ON messages (channel, id)"
        )
        self._channels: dict[str | None, int] = {}
        self._block: list[tuple[int, float, str | None, bytes]] = []
        self._seconds, self._bytes = 0.0, 0
        self.count = self.repeats = 0

    def add(self, message: Message) -> None:
        """Store a message unless its id is known. One with no time follows the one before."""
        self.count += 1
        channel = self._channels.setdefault(message.channel, len(self._channels))
        if message.time is not None:
            self._seconds = message.seconds
        self._block.append((channel, self._seconds, message.id or None, data := _encode(message)))
        self._bytes += len(data)
        if len(self._block) >= _BLOCK or self._bytes >= _BLOCK_BYTES:
            self._store()

    def __iter__(self) -> Iterator[Message]:
        self._store()
        # Sorting the places alone spares a second copy of every message.
        self._run("CREATE INDEX in_order ON messages (channel, seconds)")
        rows = self._run("SELECT message FROM messages ORDER BY channel, seconds, rowid")
        return (_decode(message) for (message,) in rows)

    def _store(self) -> None:
        stored = self._run_many("INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?)", self._block)
        self.repeats += len(self._block) - max(stored.rowcount, 0)
        self._block, self._bytes = [], 0
