"""Read a JSON list of objects, or objects one after another over many lines."""

import re
from collections.abc import Iterator

from towhom.readers.files.source import Record, Source

_START = re.compile(r'\s*(?:\[\s*(?:[{\]"\[]|\Z)|\{[ \t]*[\r\n]+\s*")')


def recognise(source: Source) -> float:
    return 1.5 if _START.match(source.head) else 0


def read(source: Source) -> Iterator[Record]:
    cursor = source.json()
    for sign in cursor.documents():
        yield from cursor.items() if sign == "[" else [(cursor.origin, cursor.value())]
