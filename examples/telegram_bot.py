"""Turn off the bot's privacy mode with @BotFather, and set TELEGRAM_TOKEN."""

import os

from telegram.ext import Application, MessageHandler, filters

from towhom.integrations.telegram import TelegramRooms

rooms = TelegramRooms(store="telegram-rooms.sqlite")


async def on_update(update, _):
    if verdict := await rooms.judge(update):  # give `verdict.context_messages` to a language model
        await rooms.reply(verdict, f"I read:\n{verdict.context}")


app = Application.builder().token(os.environ["TELEGRAM_TOKEN"]).build()
app.add_handler(MessageHandler(filters.ALL, on_update, block=False))  # lets a burst arrive
app.run_polling()
