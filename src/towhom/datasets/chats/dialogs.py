"""One room's dialogs, set apart by lines of dashes, as in the LiveChat Gitter data.

The dialogs are merged by time to give the room as it was.
"""

import re
from datetime import datetime

from towhom.core.messages import Message
from towhom.datasets.chats.chat import LabelledChat
from towhom.readers import open_source
from towhom.readers.files.paths import Input
from towhom.readers.reading import Reading

_MESSAGE = re.compile(r"[\s\d]*\[+(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d)\] <([^<>]+)> ?(.*)")
_DASHES = re.compile(r"\s*-{10,}\s*")


def recognise(entry: Input) -> bool:
    if entry.path is None or entry.path.suffix != ".txt" or not entry.path.is_file():
        return False
    with entry.path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(1 << 18).splitlines()
    return any(map(_DASHES.fullmatch, lines)) and any(map(_MESSAGE.match, lines[:20]))


def read_chat(entry: Input, reading: Reading) -> list[LabelledChat]:
    found: list[tuple[Message, int]] = []
    dialog = 0
    with open_source(entry, reading) as source:
        for number, line in source.lines():
            line = line.rstrip()
            if _DASHES.fullmatch(line):
                dialog += 1
            elif match := _MESSAGE.match(line):
                try:
                    time = datetime.fromisoformat(match[1])
                except ValueError:
                    reading.reject(source.at(number), f"{match[1]!r} is no time. Correct it.")
                    continue
                message = Message(match[2], match[3].strip(), time=time, origin=source.at(number))
                found.append((message, dialog))
            elif found and line and not line.startswith("//"):  # `//` is the labellers' note
                found[-1][0].text += f"\n{line}"
    found.sort(key=lambda pair: pair[0].seconds)
    for position, (message, _) in enumerate(found):
        message.id = str(position)
    messages = [message for message, _ in found]
    return [LabelledChat(entry.name, messages, threads={n: d for n, (_, d) in enumerate(found)})]
