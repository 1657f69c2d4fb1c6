"""Rooms for a bot written with Slack's Bolt."""

import asyncio
import html
import re
import threading
import time
from typing import TYPE_CHECKING, Any, Unpack

from towhom.core.errors import TowhomError
from towhom.core.log import log
from towhom.integrations.hub import Heard, Hub, HubOptions, Verdict, in_parts, with_attachments
from towhom.readers.discord.text import placeholder
from towhom.readers.slack.reader import SPEECH
from towhom.readers.slack.text import attachment_markup, plain_text, with_blocks
from towhom.readers.slack.workspace import User

if TYPE_CHECKING:
    from slack_bolt import BoltContext
    from slack_bolt.context.async_context import AsyncBoltContext
    from slack_bolt.context.base_context import BaseContext

Event = dict[str, Any]
_MENTION = re.compile(r"<@(\w+)")
_LONGEST = 4000
_NAME_SECONDS = 3600  # after which names are asked for again, as people change them


class _Names:
    """The users that `users.info` has described."""

    def __init__(self) -> None:
        self.users: dict[str, User] = {}
        self._since, self._has_warned = time.monotonic(), False

    def missing(self, event: Event, context: "BaseContext") -> list[str]:
        if time.monotonic() - self._since > _NAME_SECONDS:
            self.users, self._since = {}, time.monotonic()
        message = _message_in(event)
        ids = _own_id(context), message.get("user"), *_MENTION.findall(_markup(message))
        return [id for id in dict.fromkeys(ids) if id and id not in self.users]

    def learn(self, id: str, user: dict[str, Any]) -> None:
        name = user.get("profile", {}).get("display_name") or user.get("real_name")
        self.users[id] = User(
            name or user.get("name") or id, user.get("is_bot") or id == "USLACKBOT"
        )

    def do_without(self, error: Exception) -> None:
        if not self._has_warned:
            log.warning(
                "Slack gave no name for a user (%s), so the id stands in. Check that the app has "
                "the scope users:read.",
                type(error).__name__,
            )
        self._has_warned = True

    def name_of(self, user_id: str) -> str | None:
        return user.name if (user := self.users.get(user_id)) else None

    def find_channel(self, key: str) -> None:
        return None


class _SlackHub(Hub[Event]):
    def __init__(self, **options: Unpack[HubOptions]) -> None:
        super().__init__(**options)
        self._names = _Names()
        # Held while names are asked for, so that messages keep their order.
        self._turn, self._async_turn = threading.Lock(), asyncio.Lock()

    def _hear(self, event: Event, context: "BaseContext") -> Heard[Event] | None:
        if event.get("type") not in ("message", "app_mention"):
            return None
        room, message = f"slack:{_own_id(context)}:{event['channel']}", _message_in(event)
        if event.get("subtype") == "message_deleted":
            self._delete(room, event["deleted_ts"])
        elif message.get("subtype") == "tombstone":  # a deleted message that has a thread
            self._delete(room, message["ts"])
        elif event.get("subtype") == "message_changed":
            return self._edit(room, self._record(message, context), message)
        elif not event.get("hidden"):
            own, record = _own_id(context), self._record(event, context)
            root = record["thread_root"]
            if root and record["kind"] == "message" and self._is_first_reply(room, root):
                if self._find(room, root):
                    record["reply_to"] = root
                elif event.get("parent_user_id") == own:
                    record |= {"reply_to": root, "reply_to_speaker_id": own}
            me = filter(None, [self._names.name_of(own), own, context.bot_id])
            return self._add(room, list(me), record, event)
        return None

    def _record(self, message: Event, context: "BaseContext") -> dict[str, Any]:
        bot_id, root = message.get("bot_id"), message.get("thread_ts")
        is_mine = bot_id is not None and bot_id == context.bot_id
        id = message.get("user") or (_own_id(context) if is_mine else bot_id)
        user, alias = self._names.users.get(id or ""), message.get("username")
        text, mentions = plain_text(_markup(message), self._names)
        files = [placeholder(str(file.get("name"))) for file in message.get("files") or []]
        record = {
            "id": message["ts"],
            "channel": message["channel"],
            "speaker": user.name if user else alias or id or "Slack",
            "speaker_id": id,
            "text": with_attachments(text, files),
            "time": float(message["ts"]),
            "kind": "message" if message.get("subtype") in SPEECH else "event",
            # A person who posts through an app has a `bot_id` too.
            "bot": bool(user.is_bot if user else bot_id),
            "thread_root": None if root == message["ts"] else root,
            "mentions": mentions if message.get("text") or message.get("blocks") else [],
        }
        if message.get("channel_type") in ("im", "app_home"):
            record["direct"] = True
        return record


class SlackRooms(_SlackHub):
    """A room for each channel and direct chat, for an `App`. It needs the scope `users:read`."""

    def judge(self, event: Event, context: "BoltContext") -> Verdict[Event]:
        """Take a `message` event. A call first waits for the rest of its burst."""
        with self._turn:
            for id in self._names.missing(event, context):
                try:
                    self._names.learn(id, context.client.users_info(user=id)["user"])
                except Exception as error:  # whatever it is, the message must not be lost
                    self._names.do_without(error)
            heard = self._hear(event, context)
        return self._blocking_verdict(heard)

    def reply(self, verdict: Verdict[Event], text: str, context: "BoltContext") -> list[Event]:
        """Reply in the call's thread, if it has one, and ping nobody. The room is told."""
        sent = []
        for post in _posts(verdict, text):
            sent.append(own := _posted(context.client.chat_postMessage(**post), post))
            self.judge(own, context)
        return sent


class AsyncSlackRooms(_SlackHub):
    """The same as `SlackRooms`, for an `AsyncApp`."""

    async def judge(self, event: Event, context: "AsyncBoltContext") -> Verdict[Event]:
        async with self._async_turn:
            for id in self._names.missing(event, context):
                try:
                    self._names.learn(id, (await context.client.users_info(user=id))["user"])
                except Exception as error:  # whatever it is, the message must not be lost
                    self._names.do_without(error)
            heard = self._hear(event, context)
        return await self._verdict(heard)

    async def reply(
        self, verdict: Verdict[Event], text: str, context: "AsyncBoltContext"
    ) -> list[Event]:
        sent = []
        for post in _posts(verdict, text):
            sent.append(own := _posted(await context.client.chat_postMessage(**post), post))
            await self.judge(own, context)
        return sent


def _own_id(context: "BaseContext") -> str:
    if not context.bot_user_id:
        raise TowhomError("Expected the app's bot token, found another. Use the one with xoxb-.")
    return context.bot_user_id


def _message_in(event: Event) -> Event:
    if event.get("subtype") == "message_changed":
        return {**event["message"], "channel": event["channel"]}
    return event


def _markup(message: Event) -> str:
    markup = with_blocks(message.get("text") or "", message.get("blocks"))
    return markup or "\n".join(map(attachment_markup, message.get("attachments") or []))


def _posts(verdict: Verdict[Event], text: str) -> list[dict[str, Any]]:
    """Return the arguments of each `chat.postMessage`. Unescaped, `<!channel>` would ping."""
    asked = verdict.messages[-1]
    place = {"channel": asked["channel"], "thread_ts": asked.get("thread_ts"), "mrkdwn": False}
    return [place | {"text": html.escape(part, quote=False)} for part in in_parts(text, _LONGEST)]


def _posted(response: Any, post: dict[str, Any]) -> Event:
    return {"type": "message", **response["message"], "channel": post["channel"]}
