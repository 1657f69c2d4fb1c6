"""Rooms for a bot written with python-telegram-bot."""

from typing import Any

from telegram import Message, MessageEntity, Update
from telegram.constants import ChatType, MessageAttachmentType, MessageLimit
from telegram.ext import filters

from towhom.integrations.hub import Heard, Hub, Verdict, in_parts, with_attachments

_NAMING: list[Any] = [MessageEntity.MENTION, MessageEntity.TEXT_MENTION, MessageEntity.BOT_COMMAND]
_LONGEST = MessageLimit.MAX_TEXT_LENGTH


class TelegramRooms(Hub[Message]):
    """A room for each chat and forum topic. Telegram tells bots of no deletions."""

    async def judge(self, update: Update) -> Verdict[Message]:
        """Take any update. A call first waits for the rest of its burst, so do not block."""
        if message := update.message or update.channel_post:
            return await self._verdict(self._hear(message))
        if message := update.edited_message or update.edited_channel_post:
            return await self._verdict(self._edit(_room(message), _record(message), message))
        return Verdict()

    async def reply(self, verdict: Verdict[Message], text: str) -> list[Message]:
        """Reply as plain text, and tell the room, since a bot gets no update for its own."""
        sent = []
        for part in in_parts(text, _LONGEST):
            asked = verdict.messages[-1]
            own = await asked.reply_text(part, parse_mode=None, allow_sending_without_reply=True)
            self._hear(own)
            sent.append(own)
        return sent

    def remember(self, message: Message) -> None:
        """Tell the room of a message that the bot has sent without `reply`."""
        self._hear(message)

    def _hear(self, message: Message) -> Heard[Message]:
        bot = message.get_bot()
        me = [bot.first_name, bot.username, str(bot.id)]
        return self._add(_room(message), me, _record(message), message)


def _channel(message: Message) -> str:
    # Outside a forum, `message_thread_id` is only the start of a chain of replies.
    topic = f":{message.message_thread_id}" if message.is_topic_message else ""
    return f"{message.chat_id}{topic}"


def _room(message: Message) -> str:
    return f"telegram:{message.get_bot().id}:{_channel(message)}"


def _record(message: Message) -> dict[str, Any]:
    name, id, is_bot = _sender(message)
    is_event = filters.StatusUpdate.ALL.check_update(Update(0, message=message))
    record = {
        "id": message.message_id,
        "channel": _channel(message),
        "speaker": name,
        "speaker_id": id,
        "text": "" if is_event else _text(message),
        "time": message.date,
        "kind": "event" if is_event else "message",
        "bot": is_bot,
        "mentions": _mentions(message),
    }
    if message.chat.type == ChatType.PRIVATE:
        record["direct"] = True
    # In a topic, its opening notice stands for "no reply".
    if (parent := message.reply_to_message) and not parent.forum_topic_created:
        record["reply_to"] = parent.message_id
        record["reply_to_speaker"], record["reply_to_speaker_id"], _ = _sender(parent)
    return record


def _sender(message: Message) -> tuple[str, int, bool]:
    """Return the name, the id and whether it is a bot. An anonymous admin speaks as the group."""
    if message.sender_chat or not message.from_user:
        chat = message.sender_chat or message.chat
        return chat.effective_name or str(chat.id), chat.id, False
    user = message.from_user
    return user.full_name, user.id, user.is_bot


def _text(message: Message) -> str:
    text = message.text or message.caption or ""
    # An animation is a document too, so only the first kind counts.
    kind = next((kind for kind in MessageAttachmentType if getattr(message, kind, None)), None)
    attached = {None: "", "document": "[file]"}.get(kind, f"[{kind}]".replace("_", " "))
    if message.poll:
        attached += f" {message.poll.question}"
    return with_attachments("[forwarded]" if message.forward_origin else "", [text, attached])


def _mentions(message: Message) -> list[str]:
    """Return ids where they are known, and else usernames. A forward's are not the sender's."""
    bot, found = message.get_bot(), []
    entities = message.parse_entities(_NAMING) | message.parse_caption_entities(_NAMING)
    for entity, text in () if message.forward_origin else entities.items():
        username = text.partition("@")[2]  # also of `/weather@juniper_bot`
        if entity.user:
            found.append(str(entity.user.id))
        elif username:
            found.append(str(bot.id) if username.lower() == bot.username.lower() else username)
    return found
