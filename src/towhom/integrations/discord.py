"""Rooms for a bot written with discord.py."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, Unpack

import discord

from towhom.core.errors import TowhomError
from towhom.core.messages import RoomMessage
from towhom.integrations.hub import Heard, Hub, HubOptions, Verdict, in_parts, with_attachments
from towhom.readers.discord.text import placeholder

Event = (
    discord.Message
    | discord.RawMessageUpdateEvent
    | discord.RawMessageDeleteEvent
    | discord.RawBulkMessageDeleteEvent
    | discord.RawThreadDeleteEvent
    | discord.abc.GuildChannel
)
Handler = TypeVar("Handler", bound=Callable[[Any], Coroutine[Any, Any, Any]])
# Raw events also come for messages that have left discord.py's cache.
_EVENTS = (
    "on_message",
    "on_raw_message_edit",
    "on_raw_message_delete",
    "on_raw_bulk_message_delete",
    "on_raw_thread_delete",
    "on_guild_channel_delete",
)
_LONGEST = 2000


class DiscordRooms(Hub[discord.Message]):
    """A room for each channel, thread and direct chat. The client needs `message_content`."""

    def __init__(self, client: discord.Client, **options: Unpack[HubOptions]) -> None:
        super().__init__(**options)
        self._client = client

    def subscribe(self, handler: Handler) -> Handler:
        """Have the client call this coroutine with every event that `judge` takes."""
        if add_listener := getattr(self._client, "add_listener", None):  # a `commands.Bot`
            for name in _EVENTS:
                add_listener(handler, name)
        elif taken := [name for name in _EVENTS if hasattr(self._client, name)]:
            raise TowhomError(
                f"Expected a client with no {taken[0]}, found one. Call `judge` from your own "
                f"handlers of {', '.join(_EVENTS)}."
            )
        else:
            for name in _EVENTS:
                setattr(self._client, name, handler)
        return handler

    async def judge(self, event: Event) -> Verdict[discord.Message]:
        """Take a message, an edit or a deletion. A call first waits for the rest of its burst."""
        match event:
            case discord.Message():
                return await self._verdict(self._hear(event))
            case discord.RawMessageUpdateEvent(message=message):
                record = self._record(message)
                # A thread has its own copy of the message that it was opened on.
                self._edit(self._room(message.id), record, message, may_answer=False)
                heard = self._edit(self._room(event.channel_id), record, message)
                return await self._verdict(heard)
            case discord.RawMessageDeleteEvent():
                self._erase_message(event.channel_id, event.message_id)
            case discord.RawBulkMessageDeleteEvent():
                for id in event.message_ids:
                    self._erase_message(event.channel_id, id)
            case discord.RawThreadDeleteEvent():
                self._rooms.erase(self._room(event.thread_id))
            case discord.abc.GuildChannel():
                if self._client.get_channel(event.id) is None:  # so it is the one deleted
                    self._rooms.erase(self._room(event.id))
            case _:
                raise TypeError(f"Expected the event of one of {_EVENTS}, found {type(event)}.")
        return Verdict()

    async def reply(self, verdict: Verdict[discord.Message], text: str) -> list[discord.Message]:
        """Reply natively and ping nobody, in several messages if the text is too long for one."""
        asked = verdict.messages[-1]
        return [
            await asked.channel.send(
                part,
                reference=asked.to_reference(fail_if_not_exists=False),
                allowed_mentions=discord.AllowedMentions.none(),
            )
            for part in in_parts(text, _LONGEST)
        ]

    @property
    def _user(self) -> discord.ClientUser:
        assert self._client.user, "Events come only after the client has logged in."
        return self._client.user

    def _room(self, channel_id: int) -> str:
        return f"discord:{self._user.id}:{channel_id}"

    def _hear(self, message: discord.Message) -> Heard[discord.Message] | None:
        member = (message.guild and message.guild.me) or self._user
        me = [member.display_name, member.name, str(member.id)]
        channel, record = message.channel, self._record(message)
        room, root = self._room(channel.id), str(channel.id)
        if message.type is discord.MessageType.thread_starter_message:  # only a pointer to it
            self._copy_starter(message, me)
            return None
        if isinstance(channel, discord.Thread) and message.id != channel.id:
            if self._is_first_reply(room, root):
                self._copy_starter(message, me)
                if not record["reply_to"] and not message.is_system() and self._find(room, root):
                    record["reply_to"] = root
            record["thread_root"] = root
        return self._add(room, me, record, message)

    def _copy_starter(self, message: discord.Message, me: list[str]) -> None:
        """Begin a thread's room with the message that it was opened on, whose id it shares."""
        thread, room = message.channel, self._room(message.channel.id)
        if not isinstance(thread, discord.Thread) or self._find(room, str(thread.id)):
            return
        starter = (message.reference and message.reference.resolved) or thread.starter_message
        if row := self._find(self._room(thread.parent_id), str(thread.id)):
            record = _as_record(row)
        elif isinstance(starter, discord.Message) and starter.id == thread.id:
            record = self._record(starter)
        else:
            return
        self._add(room, me, record | {"channel": thread.id}, message)

    def _erase_message(self, channel_id: int, id: int) -> None:
        self._delete(self._room(channel_id), str(id))
        if self._find(self._room(id), str(id)):
            self._delete(self._room(id), str(id))

    def _record(self, message: discord.Message) -> dict[str, Any]:
        mentions = [str(user.id) for user in message.mentions]
        if message.guild and message.guild.self_role in message.role_mentions:
            mentions.append(str(self._user.id))  # the role has the bot's name, and is often picked
        record = {
            "id": str(message.id),
            "channel": message.channel.id,
            "speaker": message.author.display_name,
            "speaker_id": message.author.id,
            "text": _text(message),
            "time": message.created_at,
            "kind": "event" if message.is_system() else "message",
            "bot": message.author.bot,
            "mentions": [*mentions, "here"] if message.mention_everyone else mentions,
            "reply_to": None,
        }
        if message.guild is None and message.channel.type is discord.ChannelType.private:
            record["direct"] = True
        # Forwards and pins have references too.
        if message.type is discord.MessageType.reply and message.reference:
            record["reply_to"] = message.reference.message_id
            if isinstance(parent := message.reference.resolved, discord.Message):
                record["reply_to_speaker"] = parent.author.display_name
                record["reply_to_speaker_id"] = parent.author.id
        return record


def _as_record(row: RoomMessage) -> dict[str, Any]:
    fields = "id", "speaker", "speaker_id", "text", "time", "kind", "bot", "mentions"
    return {field: getattr(row, field) for field in fields}


def _text(message: discord.Message) -> str:
    if message.is_system():
        return message.system_content or ""
    text = message.clean_content.replace("@\u200b", "@")
    embedded = (part for embed in message.embeds for part in (embed.title, embed.description))
    return with_attachments(
        text or "\n".join(filter(None, embedded)),
        [
            *(placeholder(attachment.filename) for attachment in message.attachments),
            *("[sticker]" for _ in message.stickers),
            *(f"[forwarded] {sent.content}".rstrip() for sent in message.message_snapshots),
            f"[poll] {message.poll.question}" if message.poll else "",
        ],
    )
