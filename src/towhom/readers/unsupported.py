"""Refuse an HTML export, and say how to get one that can be read."""

import re
from collections.abc import Iterator

from towhom.readers.files.source import Record, Source, WrongExport

_START = re.compile(r"\s*(?:<!--.*?-->\s*)?<(?:!doctype html|html[\s>])", re.IGNORECASE | re.DOTALL)
_WAYS_OUT = {
    "page_wrap": "In Telegram's export settings, choose the format 'Machine-readable JSON'.",
    "chatlog": "In DiscordChatExporter, choose the format JSON.",
    "mx_": "In Element's 'Export chat', choose the format JSON.",
}


def recognise(source: Source) -> float:
    return 3 if _START.match(source.head) else 0


def read(source: Source) -> Iterator[Record]:
    ways = (way for sign, way in _WAYS_OUT.items() if sign in source.head)
    way_out = next(ways, "Export the chat again, and choose the format JSON.")
    raise WrongExport(f"{source.name}: expected a chat as JSON, found an HTML page. {way_out}")
