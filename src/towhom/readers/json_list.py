"""A JSON list of objects, or objects one after another over many lines. Read as a stream."""

import re
from collections.abc import Iterator

from towhom.readers.files.source import Source
from towhom.readers.json_stream import Cursor
from towhom.readers.records.messages import Record

NAMES = ("json",)
SUFFIXES = (".json",)
TITLE = "JSON"
IS_EXPORT = False

_START = re.compile(r'\s*(?:\[\s*(?:[{\]"\[]|\Z)|\{[ \t]*[\r\n]+\s*")')


def recognise(source: Source) -> float:
    return 1.5 if _START.match(source.head) else 0


def read(source: Source) -> Iterator[Record]:
    cursor = Cursor(source)
    for sign in cursor.documents():
        yield from cursor.items() if sign == "[" else [(cursor.origin, cursor.value())]
