"""Read DiscordChatExporter's CSV, which has no message ids, replies or embeds."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath

from towhom.core.errors import excerpt
from towhom.readers.csv.rows import Header, full_rows, possible_headers
from towhom.readers.discord.text import (
    NO_TEXT,
    emoji_of,
    mentions_everyone,
    placeholder,
    plain_text,
)
from towhom.readers.files.source import NotAChat, Record, Source
from towhom.readers.reactions import with_reactions
from towhom.readers.records.fields import plain
from towhom.readers.records.times import hour_of_day

_COLUMNS = ("authorid", "author", "date", "content", "attachments", "reactions")
_NEEDED = {"author", "date", "content"}
EVENT = re.compile(
    r"(?:Pinned a message|Started a thread|Joined the server|Left the group"
    r"|(?:Added|Removed) a recipient|Added .{1,40} to the group|Removed .{1,40} from the group"
    r"|Changed the channel (?:name|icon)|Started a call that lasted [\d,]+ minutes)\."
    r"|Changed the channel name: .{1,100}"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_OLD_DATE = re.compile(r"(\d\d?)-(\w{3})-(\d\d) (\d\d?):(\d\d) ([AP])M")
_REACTION = re.compile(r"([^\s,]{1,64}+) \((\d{1,9})\)")
_FILE_NAME = re.compile(r"(.*?) \[(\d{5,20})\]")


def recognise(source: Source) -> float:
    if "attachments" not in source.head[:8192].lower() or not (header := _find_header(source)):
        return 0
    missing = len(_COLUMNS) - len(header.found)
    added = len(list(filter(None, header.names))) - len(header.found)
    is_ours = "reply_source" in header.names
    return 2 if not is_ours and (not missing or (missing == 1 and not added)) else 0


def read(source: Source) -> Iterator[Record]:
    if (header := _find_header(source)) is None:
        raise NotAChat(
            f"{source.at(1)}: expected the header 'AuthorID,Author,Date,Content,...', found "
            f"{excerpt(source.head_lines[0])}. Export it again, or leave out --format."
        )
    places = {column: header.names.index(name) for column, name in header.found.items()}
    channel = _channel(source)
    for origin, cells in full_rows(source, header, max(places[column] for column in _NEEDED)):
        row = {column: cells[place] for column, place in places.items()}
        author_id = row.get("authorid", "").strip().removesuffix(".0")
        text = plain_text(row["content"].replace("\r\n", "\n"), {})
        if not text.strip():
            text = placeholder(files) if (files := row.get("attachments")) else NO_TEXT
        record = {
            "speaker": row["author"].strip() or author_id,
            # A spreadsheet rounds ids to 9E+17, which would make one person of many.
            "speaker_id": author_id if author_id.isdigit() else None,
            "text": text,
            "time": _time(row["date"]),
            "kind": "event" if EVENT.fullmatch(text) else "message",
            "channel": channel,
            "mentions": ["here"] if mentions_everyone(text) else None,
        }
        reactions = _REACTION.findall(row.get("reactions", ""))
        yield origin, with_reactions(record, [(emoji_of(name), int(n)) for name, n in reactions])


def _find_header(source: Source) -> Header | None:
    headers = possible_headers(source, _columns)
    return next((header for header in headers if header.found.keys() >= _NEEDED), None)


def _columns(names: list[str]) -> dict[str, str]:
    return {plain(name): name for name in names if plain(name) in _COLUMNS}


def _channel(source: Source) -> str | None:
    """Read the channel from a file name like `Server - Category - channel [id]`."""
    if match := _FILE_NAME.match(PurePosixPath(source.name).name):
        # Without ids, these rows cannot be merged with a JSON export of the same channel.
        return source.exports.channel_for(f"{match[2]}.csv", match[1].rpartition(" - ")[2])
    return None


def _time(written: str) -> datetime | str:
    if match := _OLD_DATE.fullmatch(written):
        day, month, year, hour, minute, half = match.groups()
        with suppress(ValueError):
            midnight = datetime(2000 + int(year), _MONTHS.index(month) + 1, int(day))
            return midnight.replace(hour=hour_of_day(int(hour), half), minute=int(minute))
    return written
