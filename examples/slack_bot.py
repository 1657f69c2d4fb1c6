"""Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN. docs/live.md lists the app's events and scopes."""

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler

from towhom.integrations.slack import SlackRooms

app = App(ignoring_self_events_enabled=False)  # the rooms need the bot's own messages
rooms = SlackRooms(store="slack-rooms.sqlite")


@app.event("message")
def on_message(event, context):
    if verdict := rooms.judge(event, context):  # give `verdict.context_messages` to a model
        rooms.reply(verdict, f"I read:\n{verdict.context}", context)


SocketModeHandler(app).start()
