"""A thread so far, as rows and as text for a language model."""

from collections.abc import Sequence
from typing import Any

from towhom.core.errors import TowhomError, excerpt
from towhom.core.messages import RoomMessage
from towhom.live.memory import Entry, Memory
from towhom.writers.speech import GAP, as_line

DEFAULT_CHARACTERS = 4000
_SHORTEST_LINE = 4


def thread_rows(memory: Memory, thread: str, stop: int, most: int) -> list[RoomMessage]:
    """Return a thread's root, if remembered, and its `most` latest rows numbered below `stop`."""
    return _with_root(memory, thread, stop, memory.in_thread(thread, stop, most))


def rows_and_text(
    memory: Memory, thread: str, stop: int, most: int, max_chars: int
) -> tuple[list[RoomMessage], str]:
    """Return the `thread_rows` and a text of at most `max_chars`, reading the memory once."""
    lines = _lines_to_read(max_chars)
    latest = memory.in_thread(thread, stop, max(most, lines))
    text = _fitted(_with_root(memory, thread, stop, latest[-lines:]), max_chars)
    return _with_root(memory, thread, stop, latest[-most:]), text


def context_of(memory: Memory, entry: Entry, max_chars: int) -> str:
    """Return the thread up to a message as text, with a line for each message."""
    rows = thread_rows(memory, entry.row.thread, entry.number + 1, _lines_to_read(max_chars))
    return _fitted(rows, max_chars)


def row_with_context(memory: Memory, entry: Entry, max_chars: int | None) -> dict[str, Any]:
    """Return the row, with a `context` if asked. That is None for a message not for me."""
    row = entry.row.to_dict()
    if max_chars:
        is_wanted = entry.row.for_me != "no" and not entry.deleted
        row["context"] = context_of(memory, entry, max_chars) if is_wanted else None
    return row


def _with_root(memory: Memory, thread: str, stop: int, entries: list[Entry]) -> list[RoomMessage]:
    # The root of a platform's thread may have been put in another before any answer came.
    root = None if entries and entries[0].row.id == thread else memory.get(thread)
    if root is not None and root.number < (entries[0].number if entries else stop):
        entries = [root, *entries]
    return [entry.row for entry in entries if not entry.deleted]


def _lines_to_read(max_chars: int) -> int:
    """Return more lines than can fit in `max_chars`, so that a gap always shows."""
    if not isinstance(max_chars, int) or max_chars < 1:
        raise TowhomError(
            f"Expected a context of 1 character or more, found {excerpt(max_chars)}. "
            f"Try {DEFAULT_CHARACTERS}."
        )
    return max_chars // _SHORTEST_LINE + 2


def _fitted(rows: Sequence[RoomMessage], budget: int) -> str:
    """Fit rows in `budget` characters: the latest, the first if short, then later ones."""
    lines = [as_line(row.speaker, row.text[: budget + 1]) for row in rows]
    if sum(map(len, lines)) + len(lines) - 1 <= budget:
        return "\n".join(lines)
    first, *middle, last = lines if len(lines) > 1 else lines * 2
    if len(last) > budget:
        return last[: budget - 1] + GAP
    left = budget - len(last) - len(GAP) - 1
    if left < 0:
        return last
    opening = [first] if len(first) < left / 2 else []
    left -= sum(len(line) + 1 for line in opening)
    kept = [last]
    while middle and (left := left - len(middle[-1]) - 1) >= 0:
        kept.append(middle.pop())
    return "\n".join([*opening, GAP, *reversed(kept)])
