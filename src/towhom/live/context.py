"""What came before a message, as rows, as text and as a language model's chat messages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from towhom.core.errors import TowhomError, excerpt
from towhom.core.messages import RoomMessage, person_of
from towhom.live.memory import Entry, Memory
from towhom.names.me import Me
from towhom.writers.speech import GAP, as_line

DEFAULT_CHARACTERS = 4000
_SHORTEST_LINE = 4
_THREAD_SHARE = 2 / 3  # of a budget that the thread and the channel's other lines compete for
_LINE_SHARE = 1 / 4  # the most that one of those other lines may then take


class ChatMessage(TypedDict):
    """A message as the chat APIs of language models take it."""

    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True)
class ContextOptions:
    """Which contexts a row gets. The first two are budgets in characters, or None for none."""

    context: int | None = None
    context_messages: int | None = None
    recent: int = 0

    def __post_init__(self) -> None:
        for budget in (self.context, self.context_messages):
            if budget is not None:
                _lines_to_read(budget)
        _check_recent(self.recent)
        if self.recent and not (self.context or self.context_messages):
            raise TowhomError(
                "Expected a context to add the recent lines to, found none. Ask for one too."
            )

    def fields(self, memory: Memory, entry: Entry | None) -> dict[str, Any]:
        """Return the fields that were asked for. Without an entry, each is None."""
        found: dict[str, Any] = {}
        if budget := self.context:
            found["context"] = entry and context_of(memory, entry, budget, self.recent)
        if budget := self.context_messages:
            found["context_messages"] = entry and messages_of(memory, entry, budget, self.recent)
        return found


def thread_rows(memory: Memory, thread: str, stop: int, most: int) -> list[RoomMessage]:
    """Return a thread's root, if remembered, and its `most` latest rows numbered below `stop`."""
    return [e.row for e in _with_root(memory, thread, stop, memory.in_thread(thread, stop, most))]


def rows_and_text(
    memory: Memory, thread: str, stop: int, most: int, max_chars: int
) -> tuple[list[RoomMessage], str]:
    """Return the `thread_rows` and a text of at most `max_chars`, reading the memory once."""
    lines = _lines_to_read(max_chars)
    latest = memory.in_thread(thread, stop, max(most, lines))
    text = _as_text(_with_root(memory, thread, stop, latest[-lines:]), [], max_chars)
    return [entry.row for entry in _with_root(memory, thread, stop, latest[-most:])], text


def context_of(memory: Memory, entry: Entry, max_chars: int, recent: int = 0) -> str:
    """Return the thread up to a message, and the channel's `recent` lines, as text."""
    return _as_text(*_sources(memory, entry, max_chars, recent), max_chars)


def messages_of(memory: Memory, entry: Entry, max_chars: int, recent: int = 0) -> list[ChatMessage]:
    """Return the same as chat messages. The bot's own are the assistant's, and have no name."""
    me = Me(entry.me) if entry.me else None

    def is_mine(each: Entry) -> bool:
        return bool(me and person_of(each.row) in me) if each.mine is None else each.mine

    def content(each: Entry) -> str:
        return each.row.text if is_mine(each) else _line(each, max_chars)

    return [
        {"role": "assistant" if is_mine(each) else "user", "content": text}
        for each, text in _fitted(*_sources(memory, entry, max_chars, recent), max_chars, content)
        if each and text.strip()
    ]


def _sources(
    memory: Memory, entry: Entry, max_chars: int, recent: int
) -> tuple[list[Entry], list[Entry]]:
    """Return the message's thread and burst, and the channel's other recent messages.

    The entry itself is not read again, as a store may not show it before the commit.
    """
    _check_recent(recent)
    most, row, number = _lines_to_read(max_chars), entry.row, entry.number
    latest = [*memory.in_thread(row.thread, number, most), entry]
    own = {each.number: each for each in _with_root(memory, row.thread, number, latest)}
    if row.continues and (call := memory.get(row.continues)):
        for each in memory.between(max(call.number, number - most), number):
            if row.continues in (each.row.id, each.row.continues) and not each.deleted:
                own[each.number] = each
    others = [each for each in _recent(memory, number, min(recent, most)) if each.number not in own]
    return [own[key] for key in sorted(own)], others


def _recent(memory: Memory, stop: int, count: int) -> list[Entry]:
    found: list[Entry] = []
    while len(found) < count and (more := memory.between(stop - 2 * count, stop)):
        found[:0] = [each for each in more if each.row.kind == "message" and not each.deleted]
        stop -= 2 * count
    return found[-count:]


def _with_root(memory: Memory, thread: str, stop: int, entries: list[Entry]) -> list[Entry]:
    # The root of a platform's thread may have been put in another before any answer came.
    root = None if entries and entries[0].row.id == thread else memory.get(thread)
    if root is not None and root.number < (entries[0].number if entries else stop):
        entries = [root, *entries]
    return [entry for entry in entries if not entry.deleted]


def _lines_to_read(max_chars: int) -> int:
    """Return more lines than can fit in `max_chars`, so that a gap always shows."""
    if not isinstance(max_chars, int) or max_chars < 1:
        raise TowhomError(
            f"Expected a context of 1 character or more, found {excerpt(max_chars)}. "
            f"Try {DEFAULT_CHARACTERS}."
        )
    return max_chars // _SHORTEST_LINE + 2


def _check_recent(recent: int) -> None:
    if type(recent) is not int or recent < 0:
        raise TowhomError(
            f"Expected `recent` to be a number of messages, found {excerpt(recent)}. Try 20."
        )


def _line(entry: Entry, budget: int) -> str:
    return as_line(entry.row.speaker, entry.row.text[: budget + 1])


def _as_text(thread: Sequence[Entry], others: Sequence[Entry], budget: int) -> str:
    fitted = _fitted(thread, others, budget, lambda entry: _line(entry, budget))
    return "\n".join(line for _, line in fitted)


def _fitted(
    thread: Sequence[Entry], others: Sequence[Entry], budget: int, write: Callable[[Entry], str]
) -> list[tuple[Entry | None, str]]:
    """Fit lines in `budget` characters, in order. A gap stands where the last was left out.

    They are chosen in this order: the thread's latest, its first if short, and its later ones
    up to its share; the latest of the others; more of the thread.
    """
    if not thread:
        thread, others = others, []
    entries = {entry.number: entry for entry in (*thread, *others)}
    lines = {number: write(entries[number]) for number in sorted(entries)}
    if sum(map(len, lines.values())) + len(lines) - 1 <= budget:
        return [(entries[number], line) for number, line in lines.items()]
    *earlier, last = (entry.number for entry in thread)
    left = budget - len(lines[last]) - len(GAP) - 1
    if left < 0:
        return [(entries[last], _shortened(lines[last], budget))]
    kept = {last}

    def take(numbers: list[int], spared: float = 0) -> None:
        nonlocal left
        while numbers and left - len(lines[numbers[-1]]) - 1 >= spared:
            left -= len(lines[numbers[-1]]) + 1
            kept.add(numbers.pop())

    if earlier and len(lines[earlier[0]]) < left / 2:
        take([earlier.pop(0)])
    if others:
        take(earlier, spared=left * (1 - _THREAD_SHARE))
        longest = int(budget * _LINE_SHARE) + 1
        lines |= {entry.number: _shortened(lines[entry.number], longest) for entry in others}
        take([entry.number for entry in others])
    take(earlier)
    gap = max(lines.keys() - kept, default=None)
    return [
        (entries[number], line) if number in kept else (None, GAP)
        for number, line in lines.items()
        if number in kept or number == gap
    ]


def _shortened(line: str, size: int) -> str:
    return line if len(line) <= size else line[: size - 1] + GAP
