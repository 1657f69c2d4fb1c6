"""Read DiscordChatExporter's JSON: one channel, or one thread, in a file."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from towhom.core.errors import ChatFormatError, excerpt
from towhom.readers.discord import csv
from towhom.readers.discord.text import (
    NO_TEXT,
    mentions_everyone,
    named_in,
    placeholder,
    plain_text,
)
from towhom.readers.files.source import NotAChat, Record, Source

_HAS_GUILD = re.compile(r'"guild"\s*:\s*\{')
# Types that the exporter has no name for are written as numbers.
_REPLY = frozenset(("Reply", "19"))
_SPEECH = _REPLY | {"Default", "0", "ChatInputCommand", "20", "ContextMenuCommand", "23"}
_POINTER = frozenset(("ThreadStarterMessage", "21"))
_MAX_MENTIONS = 200


class _User(msgspec.Struct, rename="camel", gc=False):
    id: str | int
    name: str | None = None
    nickname: str | None = None
    is_bot: bool | None = None

    @property
    def shown(self) -> str:
        return (self.nickname or "").strip() or (self.name or "").strip() or str(self.id)


class _Reference(msgspec.Struct, rename="camel", gc=False):
    type: str | int | None = None
    message_id: str | int | None = None
    channel_id: str | int | None = None


class _Interaction(msgspec.Struct):
    user: _User | None = None


class _Body(msgspec.Struct, rename="camel", kw_only=True):
    content: str | None = None
    attachments: list[dict[str, Any]] | None = None
    embeds: list[dict[str, Any]] | None = None
    stickers: list[Any] | None = None


class _Message(_Body, rename="camel"):
    id: str | int
    timestamp: str
    author: _User
    type: str | int = "Default"
    mentions: list[_User] | None = None
    reference: _Reference | None = None
    interaction: _Interaction | None = None
    forwarded_message: _Body | None = None


class _Place(NamedTuple):
    id: str | None
    channel: str | None
    thread: str | None


def recognise(source: Source) -> float:
    if not source.head.lstrip().startswith("{") or source.has_keys("speaker"):
        return 0
    has_top = source.has_keys("guild", "channel") and _HAS_GUILD.search(source.head)
    if has_top and (source.has_keys("messages") or source.has_keys("dateRange")):
        return 2
    return 2 if source.has_keys("messages", "author", "timestampEdited") else 0


def read(source: Source) -> Iterator[Record]:
    if source.head.lstrip()[:1] not in ("{", "["):
        yield from csv.read(source)
        return
    if not source.head.lstrip().startswith("{"):
        raise NotAChat(
            f"{source.at(1)}: expected DiscordChatExporter's object with 'channel' and 'messages', "
            "found a list. Export it with DiscordChatExporter, or leave out --format."
        )
    cursor = source.json()
    for _ in cursor.documents():
        about: dict[str, Any] = {}
        place = None
        for origin, item in cursor.listed("messages", about, needs=("channel",)):
            place = place or _place(about.get("channel", {}), source)
            if (message := source.convert(origin, item, _Message)) is None:
                continue
            if (kind := str(message.type)) in _POINTER:
                source.reading.tally.blanks += 1
            else:
                yield origin, _record(message, kind, place, source)


def _place(channel: object, source: Source) -> _Place:
    """Return a file's channel and thread. A public thread is part of its parent channel."""
    if not isinstance(channel, dict):
        raise ChatFormatError(
            f"{source.name}: expected 'channel' to be an object, found {excerpt(channel)}. "
            "Export it again."
        )
    own, name, parent, parent_name, kind = (
        str(channel.get(key) or "") for key in ("id", "name", "categoryId", "category", "type")
    )
    access = "discord", "Direct" in kind or "Private" in kind
    if "Thread" in kind and own and parent:
        if "Private" in kind:  # it is not for the readers of its parent
            return _Place(own, source.exports.channel_for(own, name, access), own)
        return _Place(own, source.exports.channel_for(parent, parent_name, access), own)
    title = source.exports.channel_for(own or name, name, access) if own or name else None
    return _Place(own or None, title, None)


def _record(message: _Message, kind: str, place: _Place, source: Source) -> dict[str, Any]:
    author, is_speech = message.author, kind in _SPEECH
    speaker_id = str(author.id)
    if author.is_bot and author.name:
        speaker_id = source.exports.webhook_id(speaker_id, author.name)
    for user in (author, *(message.mentions or ())[:_MAX_MENTIONS]):
        key = speaker_id if user is author else str(user.id)
        source.reading.provenance.add_names(key, user.name, user.nickname)
    text, mentions = _text(message)
    if message.interaction and message.interaction.user:
        mentions = list(dict.fromkeys([str(message.interaction.user.id), *mentions]))
    return {
        "id": str(message.id),
        "speaker": author.shown,
        "speaker_id": speaker_id,
        "text": text,
        "time": message.timestamp,
        "kind": "message" if is_speech else "event",
        "bot": author.is_bot or None,
        "channel": place.channel,
        "reply_to": _parent(message.reference, place) if kind in _REPLY else None,
        "mentions": mentions if is_speech and mentions else None,
        "thread_root": place.thread,
    }


def _parent(reference: _Reference | None, place: _Place) -> str | None:
    if reference is None or not reference.message_id or reference.type in ("Forward", 1):
        return None
    parent = str(reference.message_id)
    is_elsewhere = place.id and reference.channel_id and str(reference.channel_id) != place.id
    return None if is_elsewhere and parent != place.thread else parent


def _text(message: _Message) -> tuple[str, list[str]]:
    """Return the text, and the mentions written in it. A reply's ping is not one."""
    text = message.content or ""
    if not text.strip():
        if message.forwarded_message:
            return _fallback_text(message.forwarded_message, "[forward]"), []
        is_forward = message.reference is not None and message.type == "Default"
        return _fallback_text(message, "[forward]" if is_forward else NO_TEXT), []
    if "@" not in text:
        return plain_text(text, {}), []
    users = (message.mentions or [])[:_MAX_MENTIONS]
    names = [(user.shown, str(user.id)) for user in users]
    names += [(user.name, str(user.id)) for user in users if user.name]
    tagged = [str(u.id) for u in users if f"<@{u.id}>" in text or f"<@!{u.id}>" in text]
    everyone = ["here"] if mentions_everyone(text) else []
    mentions = list(dict.fromkeys(tagged + named_in(text, names) + everyone))
    return plain_text(text, {str(user.id): user.shown for user in users}), mentions


def _fallback_text(body: _Body, otherwise: str) -> str:
    """Return an embed's text, or a placeholder, for a message with no text of its own."""
    parts = [body.content] if (body.content or "").strip() else []
    for embed in [] if parts else body.embeds or []:
        parts += embed.get("title"), embed.get("description")
        fields = embed.get("fields")
        for field in fields if isinstance(fields, list) else ():
            if isinstance(field, dict):
                parts.append(f"{field.get('name') or ''}: {field.get('value') or ''}".strip(": "))
    if text := "\n".join(part for part in parts if isinstance(part, str) and part.strip()):
        return plain_text(text, {})
    if body.attachments:
        return placeholder(str(body.attachments[0].get("fileName")))
    return "[sticker]" if body.stickers else "[embed]" if body.embeds else otherwise
