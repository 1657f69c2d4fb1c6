"""Read the day files of a Slack export, and saved answers of `conversations.history`."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

from towhom.core.errors import excerpt
from towhom.core.text import quoted
from towhom.readers.exports import with_edit
from towhom.readers.files.source import NotAChat, PartOfExport, Record, Source
from towhom.readers.json_stream import Cursor
from towhom.readers.reactions import emoji_named, with_reactions
from towhom.readers.slack.text import attachment_markup, plain_text, unescape, with_blocks
from towhom.readers.slack.workspace import Workspace

_STAMP = re.compile(r"[0-9]{1,11}(?:\.[0-9]{1,9})?")
_HAS_STAMP = re.compile(r'"ts"\s*:\s*"?\d{9,10}\.\d')
_HAS_TYPE = re.compile(r'"type"\s*:\s*"message"')
_HAS_USER = re.compile(r'"(?:user|bot_id)"\s*:\s*"[UWB][A-Z0-9]{6,}"')
_HAS_ID = re.compile(r'"(?:id|user_id)"\s*:\s*"[UWCGDF][A-Z0-9]+"')
_LIST_KEYS = ("profile", "real_name", "members", "is_general", "change_type", "filetype")
_CHAT_KEYS = ("text", "speaker", "author", "content", "message", "messages")
_DAY_FILE, _OPENS_LIST = re.compile(r"\d{4}-\d\d-\d\d\.json$"), re.compile(r"\s*\[\s*\{")
SPEECH = frozenset(
    (None, "", "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share",
     "file_comment", "file_mention", "slackbot_response", "slack_audio", "slack_image")
)  # fmt: skip
_BLANK = frozenset(("tombstone", "message_deleted", "message_changed", "message_replied"))
_BOT_EVENTS = ("bot_add", "bot_remove", "bot_enable", "bot_disable")
_SERVICE = re.compile(r"/services/(B[A-Z0-9]{1,30})\|([^<>]{1,200})>")
_LOOK_AHEAD = 100


class _Comment(msgspec.Struct):
    user: str | None = None
    comment: str | None = None


class _Message(msgspec.Struct):
    ts: str | float
    type: str = "message"
    subtype: str | None = None
    user: str | None = None
    username: str | None = None
    bot_id: str | None = None
    text: str | None = None
    deleted_ts: str | float | None = None
    thread_ts: str | float | None = None
    channel: str | dict[str, Any] | None = None
    user_profile: dict[str, Any] | None = None
    bot_profile: dict[str, Any] | None = None
    root: dict[str, Any] | None = None
    comment: _Comment | None = None
    attachments: list[dict[str, Any]] | None = None
    blocks: Any = None
    files: list[Any] | None = None
    reactions: list[dict[str, Any]] | None = None
    edited: dict[str, Any] | None = None


def recognise(source: Source) -> float:
    return 2 if _has_messages(source) or _is_other_part(source) else 0


def read(source: Source) -> Iterator[Record]:
    if not _has_messages(source):
        if _is_other_part(source):
            raise PartOfExport(
                f"{source.name}: expected messages, found a part of a Slack export that has none. "
                "Name the whole export, as a zip or a folder, or one channel's folder."
            )
        if source.entry.in_folder and not source.has_keys("ts"):
            raise NotAChat(source.name)
    workspace = Workspace(source)
    channel, entries = workspace.folder_channel(), _entries(source)
    # Someone in no list of users may be mentioned before a message brings their profile.
    while batch := list(islice(entries, _LOOK_AHEAD)):
        messages = [(at, m) for at, item in batch if (m := source.convert(at, item, _Message))]
        for _, message in messages:
            if message.user and message.user_profile:
                workspace.add_profile(message.user, message.user_profile)
        for origin, message in messages:
            if message.subtype in _BLANK:
                source.reading.tally.blanks += 1
                if gone := message.ts if message.subtype == "tombstone" else message.deleted_ts:
                    place = channel or _stated_channel(message, workspace)
                    source.exports.deleted.add((place, str(gone)))
                continue
            try:
                record = _record(message, workspace, source)
            except ValueError as problem:
                source.reading.reject(origin, problem)
            else:
                record["channel"] = channel or _stated_channel(message, workspace)
                yield origin, record


def _has_messages(source: Source) -> bool:
    head = source.head
    is_day_file = _DAY_FILE.search(source.name) and _OPENS_LIST.match(head)
    if is_day_file and source.entry.nearby("../channels.json"):
        return True  # whatever its head holds or lacks
    return bool(
        source.has_keys("ts")
        and _HAS_STAMP.search(head)
        and (_HAS_TYPE.search(head) or _HAS_USER.search(head))
        and not source.has_any_key("speaker", "reply_to")
    )


def _is_other_part(source: Source) -> bool:
    """Return whether this is an export's list of users, channels, canvases or the like."""
    if len(source.head) < 20 and "".join(source.head.split()) == "[]":
        return any(map(source.entry.nearby, ("channels.json", "../channels.json")))
    return bool(
        source.has_any_key(*_LIST_KEYS)
        and _HAS_ID.search(source.head)
        and not source.has_any_key(*_CHAT_KEYS)
    )


def _entries(source: Source) -> Iterator[Record]:
    """Yield messages from lists, the API's pages, lists of pages, or one after another."""
    cursor = source.json()
    for sign in cursor.documents():
        if sign == "{":
            yield from _page_or_message(cursor)
            continue
        for origin, item in cursor.items():
            page = item.get("messages") if isinstance(item, dict) and "ts" not in item else None
            for message in page if isinstance(page, list) else [item]:
                yield origin, message


def _page_or_message(cursor: Cursor) -> Iterator[Record]:
    origin, fields, is_page = cursor.origin, {}, False
    for key in cursor.fields():
        if key == "messages":
            is_page = True
            yield from cursor.items()
        elif key in _Message.__struct_fields__:
            fields[key] = cursor.value()
    if not is_page:
        yield origin, fields


def _record(message: _Message, workspace: Workspace, source: Source) -> dict[str, Any]:
    if message.type != "message":
        raise ValueError(
            f"expected the type 'message', found {excerpt(message.type)}. "
            "Export it again, or pass over it with --skip-bad."
        )
    stamp = _stamp(message.ts)
    _note_bots(message, source)
    root = message.thread_ts or (message.root or {}).get("ts")
    speaker, speaker_id, is_bot = _author(message, workspace, source)
    text, mentions = _text(message, workspace)
    is_speech = message.subtype in SPEECH
    record = {
        "id": stamp,
        "speaker": speaker,
        "speaker_id": speaker_id,
        "text": text,
        "time": float(stamp),
        "kind": "message" if is_speech else "event",
        "bot": is_bot,
        "channel": None,
        "mentions": mentions if is_speech and mentions else None,
        "thread_root": _stamp(root) if root else None,
    }
    if reactions := message.reactions:
        with_reactions(record, [(emoji_named(r.get("name")), r.get("count")) for r in reactions])
    return with_edit(record, message.edited and message.edited.get("ts"))


def _note_bots(message: _Message, source: Source) -> None:
    """Note the names of integrations, since some of their posts carry only an id."""
    if message.subtype in _BOT_EVENTS and (link := _SERVICE.search(message.text or "")):
        source.exports.note_name(link[1], unescape(link[2]))
    if message.bot_profile:
        source.exports.note_name(message.bot_id, message.bot_profile.get("name"))


def _stamp(value: object) -> str:
    stamp = f"{value:.6f}" if isinstance(value, float) else value
    if not isinstance(stamp, str) or not _STAMP.fullmatch(stamp):
        raise ValueError(
            f"expected a Slack time such as '1710435900.000100', found {excerpt(value)}. "
            "Export it again, or pass over it with --skip-bad."
        )
    return stamp


def _author(
    message: _Message, workspace: Workspace, source: Source
) -> tuple[str, str | None, bool]:
    user_id = message.user or (message.comment.user if message.comment else None)
    alias = (message.username or "").strip()
    is_app = message.subtype == "bot_message"
    if user_id and not (is_app and alias) and (user := workspace.user(user_id)):
        # A person who posts through an app has a `bot_id` too, so the list of users decides.
        is_bot = bool(message.bot_id) if user.is_bot is None else user.is_bot
        return user.name, user_id, is_app or is_bot
    key = user_id or message.bot_id
    name = alias or str((message.bot_profile or {}).get("name") or "").strip() or key
    if key and alias and is_app:
        key = source.exports.webhook_id(key, alias)
    return name or "Slack", key, is_app or bool(message.bot_id)


def _text(message: _Message, workspace: Workspace) -> tuple[str, list[str]]:
    markup = (message.comment and message.comment.comment) or message.text or ""
    markup = with_blocks(markup, message.blocks)
    text, mentions = plain_text(markup, workspace) if markup.strip() else ("", [])
    parts = [text] if text else []
    for attachment in message.attachments or ():
        is_shared = attachment.get("is_share") or attachment.get("is_msg_unfurl")
        is_preview = not is_shared and (
            attachment.get("from_url") or attachment.get("original_url")
        )
        more, mentioned = plain_text(attachment_markup(attachment), workspace)
        if more and more not in text and not (text and is_preview):
            parts.append(quoted(more) if text and is_shared else more)
            mentions += [] if is_shared else mentioned
    nothing = "[file]" if message.files or message.attachments else "[no text]"
    return "\n".join(parts) or nothing, list(dict.fromkeys(mentions))


def _stated_channel(message: _Message, workspace: Workspace) -> str | None:
    stated = message.channel if isinstance(message.channel, dict) else {"id": message.channel}
    key, name = stated.get("id"), stated.get("name")
    return workspace.channel(str(key), str(name or "")) if key else None
