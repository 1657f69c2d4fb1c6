"""A whole analysed chat, and its threads."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, overload

import msgspec

from towhom.core.messages import AnalyzedMessage, person_of
from towhom.core.provenance import Provenance


class Thread(msgspec.Struct, frozen=True):
    """One conversation. Its `id` is that of its first message."""

    id: str
    channel: str | None
    messages: list[AnalyzedMessage]

    @property
    def speakers(self) -> list[str]:
        """Return the display names, in order of first appearance."""
        names: dict[str, str] = {}
        for message in self.messages:
            names.setdefault(person_of(message).key, message.speaker)
        return list(names.values())

    def _repr_html_(self) -> str:
        from towhom.writers.notebook import threads_html

        return threads_html([self], "messages")


def as_given(rows: Iterable[AnalyzedMessage], provenance: Provenance) -> Iterator[AnalyzedMessage]:
    """Put the rows of a frame or a list that was sorted back where their messages stood."""
    remaining = iter(rows)
    for first in remaining:
        if (places := provenance.places) is None:
            yield first
        else:
            yield from sorted([first, *remaining], key=lambda row: places[row.channel, row.id])


class Analysis(Sequence[AnalyzedMessage]):
    """An analysed chat: one row for each message, in the order read."""

    def __init__(
        self,
        rows: Iterable[AnalyzedMessage],
        skipped: int = 0,
        provenance: Provenance | None = None,
    ) -> None:
        self.provenance = provenance or Provenance()
        self.conversation = list(rows)
        """The rows in the order in which they were said."""
        self._rows = list(as_given(self.conversation, self.provenance))
        self.skipped = skipped
        """How many bad messages `skip_bad` passed over."""

    @cached_property
    def threads(self) -> list[Thread]:
        """Return the threads, in order of their first message. Events are left out."""
        threads: dict[tuple[str | None, str], Thread] = {}
        for row in self.conversation:
            if row.kind == "message":
                key = (row.channel, row.thread)
                if key not in threads:
                    threads[key] = Thread(row.thread, row.channel, [])
                threads[key].messages.append(row)
        return list(threads.values())

    def to_pandas(self) -> Any:
        """Return the rows as a pandas frame. Ids are strings, and the key is `channel` and `id`."""
        from towhom.writers.frames import to_pandas

        return to_pandas(self._rows)

    def to_polars(self) -> Any:
        """Return the rows as a Polars frame. Ids are strings, and the key is `channel` and `id`."""
        from towhom.writers.frames import to_polars

        return to_polars(self._rows)

    @overload
    def __getitem__(self, index: int) -> AnalyzedMessage: ...
    @overload
    def __getitem__(self, index: slice) -> list[AnalyzedMessage]: ...
    def __getitem__(self, index: int | slice) -> AnalyzedMessage | list[AnalyzedMessage]:
        return self._rows[index]

    def __iter__(self) -> Iterator[AnalyzedMessage]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Analysis) and self._rows == other._rows

    def __repr__(self) -> str:
        return f"Analysis(messages={len(self)}, threads={len(self.threads)})"

    def _repr_html_(self) -> str:
        from towhom.writers.notebook import threads_html

        return threads_html(self.threads, "threads[-1]")
