"""Read Mattermost's bulk export: JSON Lines of teams, channels, users and posts."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from towhom.core.errors import Origin, excerpt
from towhom.core.spill import SpillDatabase
from towhom.readers import jsonl
from towhom.readers.exports import with_edit
from towhom.readers.files.source import Record, Source
from towhom.readers.reactions import emoji_named, with_reactions

_VERSION = re.compile(r'"type"\s*:\s*"version"')
_ENTRY = re.compile(r'"type"\s*:\s*"(team|channel|user|post|direct_post)"\s*,\s*"\1"\s*:\s*\{')
_LISTED = ("team", "post", "direct_post", "role", "generator")
_UNUSED = ("version", "role", "scheme", "team", "emoji", "direct_channel")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_MENTION = re.compile(r"(?<![\w@/])@([a-z0-9._-]+)", re.IGNORECASE)
_EVERYONE = ("all", "channel", "here")


class _Channel(Struct):
    name: str
    team: str | None = None
    display_name: str | None = None
    type: str | None = None


class _User(Struct):
    username: str
    nickname: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    display_name: str | None = None


class _Post(Struct):
    user: str
    create_at: int
    message: str
    edit_at: int | None = None
    type: str | None = None
    props: dict[str, Any] | None = None
    reactions: list[dict[str, Any]] | None = None
    attachments: list[Any] | None = None
    replies: list[Any] | None = None
    team: str | None = None
    channel: str | None = None
    channel_members: list[str] | None = None


def recognise(source: Source) -> float:
    if not source.has_keys("type") or source.has_keys("speaker"):
        return 0
    has_version = _VERSION.search(source.head.lstrip().partition("\n")[0])
    is_bulk = has_version and source.has_keys("version") and source.has_any_key(*_LISTED)
    return 2 if is_bulk or (_ENTRY.search(source.head) and source.has_keys("create_at")) else 0


def read(source: Source) -> Iterator[Record]:
    with _Export(source) as export:
        for origin, line in jsonl.read(source):
            kind = line.get("type") if isinstance(line, dict) else None
            if kind in ("post", "direct_post"):
                yield from export.thread(origin, line.get(kind))
            elif kind in ("user", "bot", "channel"):
                export.note(origin, kind, line.get(kind))
            elif kind not in _UNUSED:
                source.reading.reject(
                    origin,
                    f"expected a line of Mattermost's export, found the type {excerpt(kind)}. "
                    "Export it again, or pass over it with --skip-bad.",
                )


class _Export(SpillDatabase):
    """Knows a file's users and channels, and counts the posts of each millisecond on disk."""

    def __init__(self, source: Source) -> None:
        super().__init__("CREATE TABLE times (key BLOB PRIMARY KEY, count INTEGER) WITHOUT ROWID")
        self._source, self._exports = source, source.exports
        self._is_bot = self._exports.cached(_Export, dict[str, bool])

    def note(self, origin: Origin, kind: str, item: object) -> None:
        if kind == "channel":
            if channel := self._source.convert(origin, item, _Channel):
                key, title = f"{channel.team}/{channel.name}", channel.display_name or channel.name
                self._exports.channel_for(key, title, ("mattermost", channel.type != "O"))
        elif user := self._source.convert(origin, item, _User):
            key = user.username.lower()
            self._is_bot[key] = kind == "bot" or self._is_bot.get(key, False)
            full_name = f"{user.first_name or ''} {user.last_name or ''}"
            names = user.username, user.nickname, user.display_name, full_name
            self._source.reading.provenance.add_names(key, *names)

    def thread(self, origin: Origin, item: object) -> Iterator[Record]:
        """Yield a post and the replies inside it."""
        if (post := self._source.convert(origin, item, _Post)) is None:
            return
        if post.channel_members:
            key = ", ".join(sorted(post.channel_members))
            channel = self._exports.channel_for(key, None, ("mattermost", True))
        else:
            channel = self._exports.channel_for(f"{post.team}/{post.channel}", post.channel)
        first = self._record(post, channel)
        thread = {"thread_root": first["id"] if post.replies else None}
        yield origin, first | thread
        for nested in post.replies or ():
            if reply := self._source.convert(origin, nested, _Post):
                yield origin, self._record(reply, channel) | thread

    def _id(self, channel: str, time: int) -> str:
        """Return a post's time as its id, which the export lacks, so that exports can overlap."""
        key = [ascii((channel, time))]
        self._run(
            "INSERT INTO times VALUES (?, 1) ON CONFLICT (key) DO UPDATE SET count = count + 1", key
        )
        (count,) = self._run("SELECT count FROM times WHERE key = ?", key).fetchone()
        return f"{time}-{count}" if count > 1 else str(time)

    def _record(self, post: _Post, channel: str) -> dict[str, Any]:
        props, user = post.props or {}, post.user.lower()
        is_event = (post.type or "").startswith("system_")
        text = "\n".join(filter(None, [post.message, *_attached(props.get("attachments"))]))
        is_hook = props.get("from_webhook") in ("true", True)
        alias = props.get("override_username") if is_hook else None
        record = {
            "id": self._id(channel, post.create_at),
            "speaker": alias or post.user,
            "speaker_id": f"{user}/{alias or 'webhook'}" if is_hook else user,
            "text": text or ("[file]" if post.attachments else "[no text]"),
            "time": post.create_at,
            "kind": "event" if is_event else "message",
            "bot": is_hook or props.get("from_bot") in ("true", True) or self._is_bot.get(user),
            "channel": channel,
            "mentions": None if is_event else list(dict.fromkeys(self._mentions(text))),
        }
        names = (reaction.get("emoji_name") for reaction in post.reactions or ())
        with_reactions(record, ((emoji_named(name), 1) for name in names))
        return with_edit(record, post.edit_at)

    def _mentions(self, text: str) -> Iterator[str]:
        for written in _MENTION.findall(_CODE.sub(" ", text).lower()):
            name = written if written in self._is_bot else written.rstrip("._-")
            if name in _EVERYONE or name in self._is_bot:
                yield "here" if name in _EVERYONE else name


def _attached(attachments: object) -> Iterator[str]:
    """Yield the text of the cards that bots and webhooks post."""
    for card in _objects(attachments):
        parts = [card.get(key) for key in ("pretext", "title", "text")]
        for field in _objects(card.get("fields")):
            parts.append(": ".join(str(field[key]) for key in ("title", "value") if field.get(key)))
        found = parts if any(parts) else [card.get("fallback")]
        yield from (part for part in found if isinstance(part, str))


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
