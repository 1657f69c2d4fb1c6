"""Switch on the Message Content intent in Discord's portal, and set DISCORD_TOKEN."""

import os

import discord

from towhom.integrations.discord import DiscordRooms

client = discord.Client(intents=discord.Intents(guilds=True, messages=True, message_content=True))
rooms = DiscordRooms(client, store="discord-rooms.sqlite")


@rooms.subscribe
async def on_event(event):
    if verdict := await rooms.judge(event):  # give `verdict.context_messages` to a language model
        await rooms.reply(verdict, f"I read:\n{verdict.context}")


client.run(os.environ["DISCORD_TOKEN"])
