"""Read a Zulip organisation's export, a zulip-archive folder, or the API's messages."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from towhom.readers.api_pages import entries
from towhom.readers.exports import Access, with_edit
from towhom.readers.files.source import PartOfExport, Record, Source
from towhom.readers.reactions import with_reactions
from towhom.readers.zulip.realm import (
    PERSON,
    STREAM,
    Reaction,
    Realm,
    load_realm,
    load_stream_index,
)
from towhom.readers.zulip.text import Body, from_html, from_markdown

_TABLES = re.compile(r'\s*\{\s*(?:"realm_id"\s*:\s*\d+\s*,\s*)?"(?:zerver|analytics)_\w+"\s*:')
_SIGNS = (("sender_full_name", "content"), ("found_newest", "messages"))
_PARTS = (("streams", "topic_data"), ("s3_path", "realm_id"), ("migrations_by_app",))
_SYSTEM = ("notification-bot", "Notification Bot", "welcome-bot", "Welcome Bot")
_STREAM_FOLDER = re.compile(r"(\d+)-(.*)")
_ESCAPE = re.compile(r"\.(?=[0-9A-F]{2})")


class _Person(Struct):
    id: int
    full_name: str = ""


class _Served(Struct):
    """A message from the API. An archive keeps only the first four fields."""

    id: int
    content: str
    timestamp: float
    sender_full_name: str
    sender_id: int | None = None
    sender_email: str | None = None
    subject: str | None = None
    stream_id: int | None = None
    display_recipient: str | list[_Person] | None = None
    content_type: str | None = None
    reactions: list[Reaction] | None = None
    last_edit_timestamp: float | None = None
    last_moved_timestamp: float | None = None


class _Exported(Struct):
    id: int
    content: str
    sender: int
    recipient: int
    date_sent: float | str | None = None
    pub_date: float | str | None = None
    subject: str | None = None
    rendered_content: str | None = None
    last_edit_time: float | str | None = None


def recognise(source: Source) -> float:
    signs = any(source.has_keys(*keys) for keys in (*_SIGNS, *_PARTS))
    is_plain = source.has_any_key("speaker", "author")
    return 2 if _has_tables(source) or (signs and not is_plain) else 0


def read(source: Source) -> Iterator[Record]:
    if _has_tables(source):
        return _read_export(source)
    if not source.has_keys("content") and any(source.has_keys(*keys) for keys in _PARTS):
        raise _no_messages(source)
    return _read_served(source)


def _has_tables(source: Source) -> bool:
    return bool(_TABLES.match(source.head)) or (
        source.has_keys("zerver_message") and not source.has_keys("speaker")
    )


def _no_messages(source: Source) -> PartOfExport:
    return PartOfExport(
        f"{source.name}: expected messages, found a part of a Zulip export that has none. "
        "Name the export's whole folder or .tar.gz instead."
    )


def _read_export(source: Source) -> Iterator[Record]:
    cursor, has_messages = source.json(), source.has_keys("zerver_message")
    for _ in cursor.documents():
        for table in cursor.fields():
            if table == "zerver_message":
                has_messages, realm = True, _realm(source)
                for origin, item in cursor.items():
                    if message := source.convert(origin, item, _Exported):
                        yield origin, _exported(message, realm, source)
            elif not has_messages and table not in ("zerver_usermessage", "realm_id"):
                raise _no_messages(source)
            elif cursor.peek() == "[":
                for _row in cursor.items():  # far quicker than passing over each key
                    pass


def _realm(source: Source) -> Realm:
    realm = source.beside("realm.json", load_realm) or source.beside("user.json", load_realm)
    if realm is None:
        source.reading.warn(
            "realm",
            f"{source.name} has no realm.json beside it, so people and channels go by their ids, "
            "and each side of a direct chat is a channel. Name the export's folder or .tar.gz.",
        )
    return realm or Realm()


def _exported(message: _Exported, realm: Realm, source: Source) -> dict[str, Any]:
    html, sender = message.rendered_content, message.sender
    body = from_html(html) if html else from_markdown(message.content)
    kind, target = realm.recipients.get(message.recipient, (None, 0))
    if kind == STREAM:
        access = "zulip", target in realm.private_streams
        channel = _stream(source, f"stream {target}", realm.streams.get(target), access)
    elif kind == PERSON:
        channel = _direct(source, {user: realm.names.get(user, "") for user in (sender, target)})
    elif kind:
        channel = source.exports.channel_for(f"group {target}", None, ("zulip", True))
    else:
        channel = f"recipient {message.recipient}"
    mentioned = [user or str(realm.ids.get(name.lower()) or name) for user, name in body.people]
    record = _record(message.id, body, mentioned, message.subject) | {
        "speaker": realm.names.get(sender) or str(sender),
        "speaker_id": str(sender),
        "time": message.date_sent or message.pub_date,
        "kind": "event" if sender in realm.system else "message",
        "bot": sender in realm.bots or sender in realm.system,
        "channel": channel,
    }
    with_reactions(record, [(emoji, 1) for emoji in realm.reactions.get(message.id, ())])
    return with_edit(record, message.last_edit_time)


def _read_served(source: Source) -> Iterator[Record]:
    stream, topic = _place_in_archive(source)
    for origin, item, _, _ in entries(source.json(), ("messages",)):
        if (message := source.convert(origin, item, _Served)) is None:
            continue
        is_html = message.content.lstrip().startswith("<")
        is_html = "html" in message.content_type if message.content_type else is_html
        body = (from_html if is_html else from_markdown)(message.content)
        has_ids = message.sender_id is not None  # an archive's speakers have only names
        mentioned = [user if user and has_ids else name for user, name in body.people]
        address = (message.sender_email or "").partition("@")[0]
        is_system = address in _SYSTEM or message.sender_full_name in _SYSTEM
        subject = topic if message.subject is None else message.subject
        about = {
            "speaker": message.sender_full_name.strip() or message.sender_id,
            "speaker_id": message.sender_id,
            "time": message.timestamp,
            "kind": "event" if is_system else "message",
            "bot": is_system or address.endswith("-bot"),
            "channel": _channel(source, message) or stream,
        }
        record = _record(message.id, body, mentioned, subject) | about
        with_reactions(record, [(reaction.emoji, 1) for reaction in message.reactions or ()])
        changed = max(message.last_edit_timestamp or 0, message.last_moved_timestamp or 0)
        yield origin, with_edit(record, changed)


def _place_in_archive(source: Source) -> tuple[str | None, str | None]:
    """Return the stream and the topic, from a path like `7-maps/contour.20lines.json`."""
    path = Path(os.path.abspath(source.name))
    folder = _STREAM_FOLDER.fullmatch(path.parent.name)
    if folder is None or source.entry.path is None or source.has_keys("display_recipient"):
        return None, None
    names = source.beside("../stream_index.json", load_stream_index) or {}
    stream = _stream(source, f"stream {folder[1]}", names.get(folder[1], folder[2]))
    return stream, unquote(_ESCAPE.sub("%", path.name.removesuffix(".json")))


def _channel(source: Source, message: _Served) -> str | None:
    to, stream = message.display_recipient, message.stream_id
    if isinstance(to, list):
        return _direct(source, {person.id: person.full_name for person in to})
    key = to if stream is None else f"stream {stream}"
    return key and _stream(source, key, to, ("zulip", False))


def _stream(source: Source, key: str, name: str | None, access: Access | None = None) -> str:
    channel = source.exports.channel_for(key, name, access)
    source.exports.movable.add(channel)
    return channel


def _direct(source: Source, people: dict[int, str]) -> str:
    users = sorted(people)
    for user, name in people.items():
        source.reading.provenance.add_names(str(user), name)
    names = ", ".join(people[user] or str(user) for user in users)
    return source.exports.channel_for(f"direct {','.join(map(str, users))}", names, ("zulip", True))


def _record(number: int, body: Body, mentioned: list[str], topic: str | None) -> dict[str, Any]:
    """Return the fields that all sources share. A topic's case and resolved mark are ignored."""
    topic = (topic or "").removeprefix("✔ ").strip().lower()
    return {
        "id": str(number),
        "text": body.text or ("[quote]" if body.parent else ""),
        "reply_to": body.parent,
        "mentions": list(dict.fromkeys([*mentioned, "here"] if body.everyone else mentioned)),
        "thread_root": None if topic in ("", "(no topic)", "\a") else f"topic: {topic}",
    }
