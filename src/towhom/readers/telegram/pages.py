"""Read Telegram Desktop's HTML export: `messages.html`, `messages2.html` and so on."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from towhom.core.errors import ChatFormatError
from towhom.readers.files.source import NotAChat, Record, Source, open_source
from towhom.readers.html import Element, parse_html, plain_text
from towhom.readers.irc.months import month_of
from towhom.readers.limits import MAX_RECORD, TOO_LONG
from towhom.readers.telegram.markup import event_of, part, speech_of
from towhom.readers.telegram.topics import Forum

_PAGE = re.compile(r'<div class="(?:page_body chat_page|history)"')
_MESSAGE = re.compile(r'(?=<div [^<>]{0,40}class="message (?:default|service)\b)')
_ID = re.compile(r"message(-?[0-9]{1,15})")
_DATE = re.compile(r"(\d\d)\.(\d\d)\.(\d{4}) (\d\d:\d\d(?::\d\d)?)(?: UTC([+-]\d\d:\d\d))?")
_DAY = re.compile(r"(\d\d?) (\w+) (\d{4})")
_NEXT = re.compile(r'<a class="pagination[^"<>]*" href="(messages\d+\.html)"')
_ACCOUNT_FOLDER = re.compile(r"chat_\d+")


@dataclass
class _Chat:
    """What the pages of one chat in one folder share."""

    key: str
    folder: Path
    first: tuple[int, str]
    """The id and time of its first message."""
    speaker: str = ""
    time: str = ""

    def may_be(self, other: "_Chat") -> bool:
        """Return whether two folders with one title can be exports of one chat."""
        if self.folder.parent == other.folder.parent and all(
            _ACCOUNT_FOLDER.fullmatch(chat.folder.name) for chat in (self, other)
        ):
            return False
        (low, early), (high, late) = sorted([self.first, other.first])
        if low == high:  # zones may differ, but seconds do not
            return early[17:19] == late[17:19] and early[:7] == late[:7]
        return early[:10] <= late[:10]


def recognise(source: Source) -> float:
    is_html = source.head.lstrip().startswith("<")
    return 4 if is_html and 'class="page_wrap"' in source.head and _PAGE.search(source.head) else 0


def read(source: Source) -> Iterator[Record]:
    """Yield a page's messages. A first page that is named brings the pages after it."""
    if not recognise(source):
        raise NotAChat(f"{source.name}: expected Telegram's messages.html. Leave out --format.")
    follows = not source.entry.in_folder and Path(source.name).name == "messages.html"
    links: list[str] = []
    yield from _page(source, links)
    for link in links if follows else ():  # each page adds its own link
        if (entry := source.entry.nearby(link)) is None or entry.path is None:
            break
        if source.reading.progress.bytes_total:
            source.reading.progress.bytes_total += entry.size or entry.path.stat().st_size
        with open_source(entry, source.reading) as page:
            yield from _page(page, links)
    if links and not source.entry.nearby(links[-1]):
        source.reading.warn(
            "telegram pages",
            f"{source.name}: the chat goes on in {links[-1]}, which is not beside it. "
            "Name the export's whole folder.",
        )


def _page(source: Source, links: list[str]) -> Iterator[Record]:
    """Yield the messages of a page that has not been read yet, and add its link to `links`."""
    exports, path = source.exports, os.path.abspath(source.name)
    if path in (done := exports.cached(_page, set[str])):
        return
    done.add(path)
    blocks = _blocks(source)
    title = plain_text(part(part(parse_html(next(blocks)[1]), "page_header"), "text"))
    chat = exports.cached((_Chat, Path(path).parent, title), lambda: _identify(source, title))
    channel = exports.channel_for(chat.key, title, ("telegram", True))  # no page says it is public
    forum = exports.cached((Forum, channel), lambda: Forum(""))
    exports.amendments[channel] = forum.place
    forum.start_file()
    markup = ""
    for line, markup in blocks:
        if markup.count("<div") > markup.count("</div>"):
            source.reject(line, "expected a whole message, found one cut off. Export it again.")
            continue
        element = part(parse_html(markup), "message")
        try:
            record = _record(element, chat, source)
        except ValueError as problem:
            source.reject(line, f"{problem}. Export it again, or pass over it with --skip-bad.")
            continue
        if record:
            is_topic = record.pop("starts_topic", False)
            forum.note(int(record["id"]), int(record.get("reply_to") or 0), starts_topic=is_topic)
            yield source.at(line), record | {"channel": channel}
    links += _NEXT.findall(markup)[-1:]


def _record(element: Element, chat: _Chat, source: Source) -> dict[str, Any] | None:
    """Return a message or an event, or None for the heading of a day."""
    if not (number := _ID.fullmatch(element.get("id"))):
        raise ValueError("expected a message with an id, found none")
    if not element.has_class("service"):
        record = speech_of(element, source.reading.provenance)
        chat.speaker = record["speaker"] or (chat.speaker if element.has_class("joined") else "")
        if not (time := _time(part(element, "date").get("title"))):
            raise ValueError("expected a time like 14.03.2024 17:05:09, found none")
        chat.time = time
        return record | {"id": number[1], "speaker": chat.speaker, "time": time}
    text = plain_text(part(element, "body"))
    if (day := _DAY.fullmatch(text)) and (month := month_of(day[2])):
        zone = (chat.time or chat.first[1])[19:]
        chat.time = f"{day[3]}-{month:02}-{day[1]:0>2}T00:00:00{zone}"
        return None
    # An event has no time of its own, so it takes that of the message or the day above it.
    record = event_of(text, source.reading.provenance)
    return record | {"id": number[1], "time": chat.time or chat.first[1]}


def _time(title: str) -> str:
    if not (found := _DATE.fullmatch(title.strip())):
        return ""
    day, month, year, clock, zone = found.groups("")
    return f"{year}-{month}-{day}T{f'{clock}:00'[:8]}{zone}"


def _identify(source: Source, title: str) -> _Chat:
    """Tell a chat from others of its title, since pages have no chat id."""
    blocks = (part(parse_html(block), "message") for block in _MESSAGE.split(source.head)[1:])
    stamps = ((_ID.fullmatch(e.get("id")), _time(part(e, "date").get("title"))) for e in blocks)
    first = next(((int(id[1]), time) for id, time in stamps if id and time), (0, ""))
    chat = _Chat("", Path(os.path.abspath(source.name)).parent, first)
    namesakes = source.exports.cached((_identify, title), dict[str, list[_Chat]])
    keys = (key for key, chats in namesakes.items() if all(map(chat.may_be, chats)))
    chat.key = next(keys, f"{title or 'Telegram'} {len(namesakes) + 1}")
    namesakes.setdefault(chat.key, []).append(chat)
    return chat


def _blocks(source: Source) -> Iterator[tuple[int, str]]:
    """Yield what is above the first message, and then each message, with its line."""
    line, rest = 1, ""
    for chunk in source.chunks():
        *whole, rest = _MESSAGE.split(rest + chunk)
        for block in filter(None, whole):
            yield line, block
            line += block.count("\n")
        if len(rest) > MAX_RECORD:
            raise ChatFormatError(f"{source.at(line)}: {TOO_LONG}")
    yield line, rest
