"""A Discord bot that answers what is meant for it, with or without a mention.

Switch on the Message Content intent in Discord's developer portal, then:

    pip install 'discord.py>=2.5'
    DISCORD_TOKEN=... python examples/discord_bot.py
"""

import os

import discord

import towhom

intents = discord.Intents.default()
intents.message_content = True
client = discord.Client(intents=intents, allowed_mentions=discord.AllowedMentions.none())
rooms: dict[int, towhom.Room] = {}


async def answer(context: str) -> str:
    """Call your language model here. `context` is the thread, as `speaker: text` lines."""
    return f"I read:\n{context}"


@client.event
async def on_message(message: discord.Message):
    """Also gets the bot's own messages, which the room needs to recognise a follow-up."""
    if message.channel.id not in rooms:
        me = message.guild.me if message.guild else client.user
        rooms[message.channel.id] = towhom.Room(me=[me.display_name, me.name, str(me.id)])
    room, id = rooms[message.channel.id], str(message.id)
    is_reply = message.type is discord.MessageType.reply  # forwards and pins have references too
    row = room.add(
        {
            "id": id,
            "speaker": message.author.display_name,
            "speaker_id": message.author.id,
            "text": message.system_content if message.is_system() else message.clean_content,
            "time": message.created_at,
            "kind": "event" if message.is_system() else "message",
            "bot": message.author.bot,
            "reply_to": message.reference.message_id if is_reply and message.reference else None,
            "mentions": [user.id for user in message.mentions],
        }
    )
    if row.for_me == "yes" and not row.repeat:
        text = await answer(room.context(id))
        await message.reply(text[:2000])  # Discord's limit


@client.event
async def on_raw_message_edit(event: discord.RawMessageUpdateEvent):
    """Raw events also come for messages that have left discord.py's cache."""
    if (room := rooms.get(event.channel_id)) and str(event.message_id) in room:
        room.edit(str(event.message_id), event.message.clean_content)


@client.event
async def on_raw_message_delete(event: discord.RawMessageDeleteEvent):
    if (room := rooms.get(event.channel_id)) and str(event.message_id) in room:
        room.delete(str(event.message_id))


if __name__ == "__main__":
    client.run(os.environ["DISCORD_TOKEN"])
