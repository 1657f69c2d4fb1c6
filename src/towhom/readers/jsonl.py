"""Read JSON Lines: one object on each line."""

import json
import re
from collections.abc import Iterator

import msgspec

from towhom.core.errors import excerpt
from towhom.readers.files.source import Record, Source
from towhom.readers.json_stream import json_problem
from towhom.readers.limits import TOO_DEEP

_OBJECT_LINE = re.compile(r'^ ?\{\s*".*\}[ \t]*\r?$', re.MULTILINE)


def recognise(source: Source) -> float:
    head = source.head.lstrip()
    if head.startswith("{"):
        return 1
    return 0.5 if _OBJECT_LINE.search(head[:4096]) else 0  # after a broken first line


def read(source: Source) -> Iterator[Record]:
    decode = msgspec.json.Decoder().decode
    other_way = "" if source.reading.skip_bad else ", or pass over it with --skip-bad"
    for number, line in source.lines():
        if line.isspace() or not line:
            continue
        try:
            try:
                record = decode(line)
            except msgspec.MsgspecError:
                record = json.loads(line, strict=False)  # also takes NaN and half an emoji
        except RecursionError:
            source.reject(number, TOO_DEEP)
        except ValueError as error:
            source.reject(
                number,
                f"expected one JSON object, found {excerpt(line.strip())} ({json_problem(error)}). "
                f"Repair the line{other_way}.",
            )
        else:
            yield source.at(number), record
