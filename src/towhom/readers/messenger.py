"""Read the JSON of Messenger and Instagram, and of Messenger's end-to-end encrypted chats."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from towhom.core.spill import Spill
from towhom.readers.files.source import Record, Source
from towhom.readers.reactions import with_reactions

_ABOUT = ("participants", "title", "thread_path", "threadName")
_ENCRYPTED_KEYS = {
    "senderName": "sender_name",
    "timestamp": "timestamp_ms",
    "text": "content",
    "isUnsent": "is_unsent",
}
_MEDIA = {
    "photos": "[photo]",
    "videos": "[video]",
    "gifs": "[animation]",
    "audio_files": "[audio]",
    "sticker": "[sticker]",
    "files": "[file]",
    "media": "[attachment]",
    "share": "[attachment]",
}
_EVENT_TYPES = ("Subscribe", "Unsubscribe", "Call")
_THREAD_ID = re.compile(r"(?<=_)\d{6,30}$")
# Newer exports give notices no type. These follow the sender's name, or "You".
_NOTICE = re.compile(
    r"(?:(?:left|joined|created) the (?:group|call|video (?:call|chat))|named the group .+"
    r"|(?:added|removed) (?P<people>.+) (?:to|from) the group|(?:un)?pinned a message"
    r"|started an? (?:call|(?:video|audio) (?:call|chat))|set the (?:emoji|quick reaction) to .+"
    r"|changed the (?:group (?:photo|name to .+)|(?:chat )?theme(?: to .+)?)"
    r"|(?:set|cleared) (?:the|your|\w+ own) nickname\b.*"
    r"|(?:voted for|changed \w+ vote to|removed \w+ vote for) .+ in the poll\b.*)\."
)
_SENT = re.compile(r"sent an? (?:attachment|photo|video|link|sticker|GIF|voice message)\.")
_REACTED = re.compile(r"[Ll]iked a message|[Rr]eacted \S{1,16} to your message")
_MAX_NOTICE = 500


class _Share(Struct):
    link: str = ""
    share_text: str = ""


class _Reaction(Struct):
    reaction: str = ""
    actor: str = ""


class _Message(Struct):
    sender_name: str
    timestamp_ms: int
    content: str | None = None
    type: str = ""
    is_unsent: bool = False
    call_duration: int | None = None
    share: _Share | None = None
    reactions: list[_Reaction] | None = None
    users: list[dict[str, Any]] | None = None


def recognise(source: Source) -> float:
    is_thread = source.has_keys("sender_name", "timestamp_ms") or any(
        source.has_keys("participants", key) for key in ("thread_path", "threadName")
    )
    is_object = source.head.lstrip().startswith("{") and not source.has_keys("speaker")
    return 2 if is_thread and is_object and source.has_keys("messages") else 0


def read(source: Source) -> Iterator[Record]:
    cursor = source.json()
    for _ in cursor.documents():
        about: dict[str, Any] = {}
        with Spill[Record]() as spill:  # the title comes last, and the newest message first
            items = cursor.listed("messages", about, _ABOUT)
            places = range(1, max(map(spill.put, _records(items, source)), default=0) + 1)
            channel = _channel(about, source)
            for origin, record in map(spill.take, places[:: 1 if "threadName" in about else -1]):
                if record["text"] is None:
                    source.exports.deleted.add((channel, record["id"]))
                    source.reading.tally.blanks += 1
                else:
                    yield origin, record | {"channel": channel}


def _channel(about: dict[str, Any], source: Source) -> str:
    people = about["participants"] if isinstance(about.get("participants"), list) else []
    names = sorted(_note(source, *(p.get("name") if isinstance(p, dict) else p for p in people)))
    title = _mended(str(about.get("title") or about.get("threadName") or "")) or ", ".join(names)
    folder = str(about.get("thread_path") or "").rpartition("/")[2]
    number = _THREAD_ID.search(folder)  # the rest changes with the title
    key = (number[0] if number else folder) or title or source.name
    return source.exports.channel_for(key, title, ("messenger", True))


def _records(items: Iterator[Record], source: Source) -> Iterator[Record]:
    """Yield each message, with its time as its id, so that exports can overlap."""
    ties = source.exports.cached((_records, Path(source.name).parent), Counter[int])  # over pages
    for origin, item in items:
        if isinstance(item, dict) and "senderName" in item:
            item = {_ENCRYPTED_KEYS.get(key, key): value for key, value in item.items()}
        if (message := source.convert(origin, item, _Message)) is None:
            continue
        if (time := message.timestamp_ms) not in ties:
            ties.clear()
        ties[time] += 1
        speaker = _mended(message.sender_name).strip() or "Unknown"
        text, is_event = _text(message, item, speaker, source)
        reactions = message.reactions or ()
        _note(source, *(reaction.actor for reaction in reactions))
        _note(source, *(user.get("name") for user in message.users or ()))
        record = {
            "id": f"{time}-{ties[time]}" if ties[time] > 1 else str(time),
            "speaker": speaker,
            "text": text,
            "time": time,
            "kind": "event" if is_event else "message",
        }
        yield origin, with_reactions(record, ((_mended(each.reaction), 1) for each in reactions))


def _text(
    message: _Message, item: dict[str, Any], speaker: str, source: Source
) -> tuple[str | None, bool]:
    """Return the text, which is None if nothing was said, and whether it is an event's."""
    text = _mended(message.content or "").strip()
    subjects = (f"{name} " for name in (speaker, speaker.split()[0], "You"))
    deed = next((text.removeprefix(name) for name in subjects if text.startswith(name)), "")
    if deed and not text.startswith("You "):  # Instagram leaves out the full stop
        deed = deed.removesuffix(".") + "."
    if message.is_unsent or _REACTED.fullmatch(deed.removesuffix(".") or text):
        return None, False
    if notice := _NOTICE.fullmatch(deed) if len(deed) < _MAX_NOTICE else None:
        _note(source, *re.split(", | and ", notice["people"] or ""))
    if notice or message.call_duration is not None or message.type in _EVENT_TYPES:
        return text or message.type.lower() or "call", True
    share = message.share or _Share()
    parts = ["" if _SENT.fullmatch(deed) else text]
    if share.link not in text:
        parts += [_mended(share.share_text), share.link]
    text = "\n".join(filter(None, parts)) or _mended(share.share_text)
    placeholders = (word for key, word in _MEDIA.items() if item.get(key))
    return text or next(placeholders, "[attachment]" if deed else "[no text]"), False


def _note(source: Source, *written: object) -> list[str]:
    names = [_mended(name) for name in written if isinstance(name, str) and name != "you"]
    for name in filter(None, names):
        source.reading.provenance.add_names(name.casefold(), name)
    return names


def _mended(text: str) -> str:
    """Undo the export's habit of writing each byte of UTF-8 as a character."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text
