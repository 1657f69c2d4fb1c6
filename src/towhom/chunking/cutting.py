"""Cut one thread into texts of a limited length.

Each cut depends only on the messages up to it, so a full chunk stays as it is when more arrive.
"""

import re
from collections.abc import Iterable, Iterator
from unicodedata import category

from towhom.chunking.spool import SpooledMessage
from towhom.writers.speech import GAP, NEXT_LINE, as_line

FEWEST_CHARACTERS = 8
"""Room for an initial and a little text, as in `A…: … hi`."""
_SHORTEST_OPENING = 8
_AFTER_OPENING = f"\n{GAP}\n"
_LAST_SPACE = re.compile(r".*\s", re.DOTALL)
_WORD = re.compile(r"\S+")
_LAST_STOP = re.compile(r".*[。！？，、；,;/]", re.DOTALL)
_JOINER = "\u200d"


def cut(
    messages: Iterable[SpooledMessage], max_chars: int, root: SpooledMessage | None = None
) -> Iterator[tuple[list[SpooledMessage], str]]:
    """Yield each chunk's messages and text. The `root`, or else the first, opens each text."""
    opening = None if root is None else _Opening(root, max_chars)
    held: list[SpooledMessage] = []
    lines: list[str] = []
    size = 0
    for message in messages:
        line = as_line(message.speaker, message.text)
        if held and size + 1 + len(line) <= max_chars:
            held.append(message)
            lines.append(line)
            size += 1 + len(line)
            continue
        is_first, opening = opening is None, opening or _Opening(message, max_chars)
        if len(line) <= max_chars:
            texts: Iterable[str] = [("" if is_first else opening.above(len(line))) + line]
        else:
            above = opening.above(0)
            texts = _parts(message, max_chars, "" if is_first else above, above)
        for text in texts:
            if held:
                yield held, "\n".join(lines)
            held, lines, size = [message], [text], len(text)
    if held:
        yield held, "\n".join(lines)


class _Opening:
    """A thread's first message on one line, in at most a third of a chunk."""

    def __init__(self, message: SpooledMessage, max_chars: int) -> None:
        self._message, self._max_chars = message, max_chars
        self._words: str | None = None  # most threads never need them

    def above(self, taken: int) -> str:
        """Return the opening line, cut so that a message of `taken` characters stays whole."""
        room = min(self._max_chars // 3, self._max_chars - taken - len(_AFTER_OPENING))
        if room < _SHORTEST_OPENING:
            return ""
        if self._words is None:
            self._words = " ".join(self._message.text.split())[: self._max_chars]
        name = _shortened(" ".join(self._message.speaker.split()), room // 2)
        words = _shortened(self._words, room - len(as_line(name, "")))
        return as_line(name, words) + _AFTER_OPENING


def _parts(message: SpooledMessage, max_chars: int, above_first: str, above: str) -> Iterator[str]:
    """Split a message that is longer than a chunk, with its speaker's name on every part."""
    name = as_line(_shortened(" ".join(message.speaker.split()), max_chars // 4), "")
    text = NEXT_LINE.join(message.text.splitlines()).strip()
    head, start = above_first + name, 0
    while start + (room := max_chars - len(head)) < len(text):
        length, skipped = _break(text[start : start + 2 * room], room)
        if part := text[start : start + length].rstrip():
            yield head + part
            head = f"{above}{name}{GAP} "
        start += length + skipped
    yield head + text[start:]


def _break(text: str, room: int) -> tuple[int, int]:
    """Return how much of a longer text to take, and how much white space to drop after it."""
    if (end := text.rfind("\n", room // 2, room + 1)) >= 0:
        return end, len(NEXT_LINE)
    if space := _LAST_SPACE.match(text, 0, room + 1):
        word = _WORD.match(text, space.end())
        if space.end() > room // 2 or not word or len(word[0]) < room:  # else it is cut anyway
            return space.end() - 1, 1
    if stop := _LAST_STOP.match(text, room // 2, room):
        return stop.end(), 0
    return _between_letters(text, room), 0


def _between_letters(text: str, end: int) -> int:
    """Return the last place up to `end` that splits no accented letter or joined emoji."""
    for place in range(end, end // 2, -1):
        if category(text[place])[0] != "M" and _JOINER not in text[place - 1 : place + 1]:
            return place
    return end


def _shortened(line: str, room: int) -> str:
    if len(line) <= room:
        return line
    end = line.rfind(" ", room // 2, room)
    return line[: end if end > 0 else _between_letters(line, room - len(GAP))] + GAP
