"""A Slack bot that answers what is meant for it, with or without a mention.

The app needs Socket Mode, the event message.channels, and the scopes channels:history,
chat:write and users:read. After `pip install slack-bolt`:

    SLACK_BOT_TOKEN=xoxb-... SLACK_APP_TOKEN=xapp-... python examples/slack_bot.py
"""

import html
import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler

import towhom

MENTION = re.compile(r"<@(\w+)(?:\|[^>]*)?>")
SPOKEN = {None, "bot_message", "file_share", "me_message", "thread_broadcast"}

# Bolt drops the bot's own events by default, but the room needs them. One worker keeps the order.
app = App(ignoring_self_events_enabled=False, listener_executor=ThreadPoolExecutor(1))
me = app.client.auth_test()
rooms = defaultdict(lambda: towhom.Room(me=[name_of(me["user_id"]), me["user_id"], me["bot_id"]]))


def answer(context: str) -> str:
    """Call your language model here. `context` is the thread, as `speaker: text` lines."""
    return f"I read:\n{context}"


@cache
def name_of(user_id: str) -> str:
    user = app.client.users_info(user=user_id)["user"]
    return user["profile"].get("display_name") or user.get("real_name") or user["name"]


def text_of(message: dict) -> str:
    return html.unescape(MENTION.sub(lambda at: f"@{name_of(at[1])}", message.get("text", "")))


@app.event("message")
def on_message(event, say):
    room, subtype, ts = rooms[event["channel"]], event.get("subtype"), event["ts"]
    if subtype == "message_changed" and event["message"]["ts"] in room:
        room.edit(event["message"]["ts"], text_of(event["message"]))
    elif subtype == "message_deleted" and event["deleted_ts"] in room:
        room.delete(event["deleted_ts"])
    elif not event.get("hidden"):
        user, bot = event.get("user"), event.get("bot_id")  # a bot's message may have no user
        message = {
            "id": ts,
            "speaker": name_of(user) if user else event.get("username") or bot or "Slack",
            "speaker_id": user or bot,
            "text": text_of(event),
            "time": float(ts),
            "kind": "message" if subtype in SPOKEN else "event",  # such as channel_join
            "bot": bool(bot),
            "thread_root": event.get("thread_ts"),  # the thread, not the message it answers
            "mentions": MENTION.findall(event.get("text", "")),
        }
        row = room.add(message)
        if row.for_me == "yes" and not row.repeat:  # Slack retries events
            text = html.escape(answer(room.context(ts)), quote=False)  # or <!channel> would ping
            say(text, thread_ts=event.get("thread_ts"), mrkdwn=False)


if __name__ == "__main__":
    SocketModeHandler(app).start()
