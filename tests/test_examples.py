"""The example bots, given events in each platform's own shapes. None reaches the platform."""

import asyncio
import importlib
import json
import os
import runpy
import shutil
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from servers import Server

EXAMPLES = Path(__file__).parents[1] / "examples"
START = datetime(2025, 3, 1, 12, tzinfo=UTC)
EPOCH = int(START.timestamp())


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def need(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        return missing(f"the module {module}")


def row_of(room, id):
    return next(row for row in room.thread(id) if row.id == str(id))


class Discord:
    """Gateway payloads go in through discord.py's parsers, and its REST calls are recorded."""

    GUILD, GENERAL, RANDOM = "700000000000000001", "700000000000000002", "700000000000000003"
    ME, ANA, BEN, CI = (f"80000000000000000{n}" for n in range(4))

    def __init__(self, runner):
        self._discord, self._runner, self.sent = need("discord"), runner, []
        example = runpy.run_path(str(EXAMPLES / "discord_bot.py"))
        self.rooms, client = example["rooms"], example["client"]
        client.http.request, client.on_error = self._request, self._raise
        runner.run(client._async_setup_hook())
        self._state, self._seconds = client._connection, 0
        self._state.user = self._discord.ClientUser(state=self._state, data=self.user(self.ME))
        channels = [
            {"id": id, "type": 0, "name": name, "position": 0, "permission_overwrites": []}
            for id, name in [(self.GENERAL, "general"), (self.RANDOM, "random")]
        ]
        members = [{**self.member(self.ME), "user": self.user(self.ME)}]
        self._state._add_guild_from_data(
            {"id": self.GUILD, "name": "Ops", "channels": channels, "members": members}
        )

    def user(self, id):
        name = {self.ME: "helpbot", self.ANA: "ana_1", self.BEN: "ben", self.CI: "ci"}[id]
        bot = {"bot": True} if id in (self.ME, self.CI) else {}
        return {"id": id, "username": name, "discriminator": "0", "avatar": None, **bot}

    def member(self, id):
        nick = {self.ME: "Juniper", self.ANA: "Ana"}.get(id)
        return {"nick": nick, "roles": [], "joined_at": START.isoformat(), "flags": 0}

    def message(self, author, content, mentions=(), **fields):
        self._seconds += 10
        time = START + timedelta(seconds=self._seconds)
        return {
            "id": str(self._discord.utils.time_snowflake(time)),
            "type": 0,
            "guild_id": self.GUILD,
            "channel_id": self.GENERAL,
            "author": self.user(author),
            "member": self.member(author),
            "content": content,
            "timestamp": time.isoformat(),
            "edited_timestamp": None,
            "tts": False,
            "pinned": False,
            "mention_everyone": False,
            "mentions": [{**self.user(id), "member": self.member(id)} for id in mentions],
            "mention_roles": [],
            "attachments": [],
            "embeds": [],
            **fields,
        }

    def reference(self, message, type=0):
        place = {"guild_id": self.GUILD, "channel_id": self.GENERAL}
        return {"message_reference": {"type": type, "message_id": message["id"], **place}}

    def receive(self, payload, event="MESSAGE_CREATE"):
        async def dispatch():
            self._state.parsers[event](payload)
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

        self._runner.run(dispatch())
        return payload

    def row(self, message):
        return row_of(self.rooms[int(message["channel_id"])], message["id"])

    async def _request(self, route, *, json, **_):
        assert (route.method, route.path) == ("POST", "/channels/{channel_id}/messages")
        self.sent.append(json)
        return self.message(self.ME, json["content"])

    async def _raise(self, *_):
        raise


@pytest.fixture
def discord():
    with asyncio.Runner() as runner:
        yield Discord(runner)


def test_discord_answers_a_mention_once_and_pings_nobody(discord):
    asked = discord.message(discord.ANA, f"<@{discord.ME}> is the site up?", [discord.ME])
    discord.receive(asked)
    discord.receive(asked)
    [sent], row = discord.sent, discord.row(asked)
    assert sent["content"] == "I read:\nAna: @Juniper is the site up?"
    assert sent["allowed_mentions"] == {"parse": []}
    assert str(sent["message_reference"]["message_id"]) == asked["id"]
    assert (row.speaker_id, row.mentions) == (discord.ANA, [discord.ME])
    assert row.time == START + timedelta(seconds=10)


def test_discord_answers_to_its_nickname(discord):
    discord.receive(discord.message(discord.ANA, "Juniper, is the site up?"))
    assert len(discord.sent) == 1


def test_discord_tells_replies_from_forwards_and_pins(discord):
    own = discord.receive(discord.message(discord.ME, "The site is up."))
    snapshots = [{"message": own}]
    forward = discord.message(
        discord.BEN, "", flags=1 << 14, message_snapshots=snapshots, **discord.reference(own, 1)
    )
    pin = discord.message(discord.BEN, "", type=6, **discord.reference(own))
    reply = discord.message(
        discord.ANA, "since when?", type=19, referenced_message=own, **discord.reference(own)
    )
    for message in reply, forward, pin:
        discord.receive(message)
    assert discord.row(own).bot and discord.row(pin).kind == "event"
    assert discord.row(forward).reply_source != "native"
    assert discord.row(reply).reply_source == "native"
    assert discord.sent[0]["content"] == "I read:\nJuniper: The site is up.\nAna: since when?"


def test_discord_keeps_out_of_other_talk_and_keeps_channels_apart(discord):
    built = discord.receive(discord.message(discord.CI, "Build 41 failed"))
    discord.receive(discord.message(discord.ANA, "why?", type=19, **discord.reference(built)))
    joined = discord.receive(discord.message(discord.BEN, "", type=7, channel_id=discord.RANDOM))
    assert discord.row(built).bot and discord.row(joined).kind == "event"
    assert joined["id"] not in discord.rooms[int(discord.GENERAL)] and not discord.sent


def test_discord_follows_edits_and_deletions(discord):
    asked = discord.message(discord.ANA, f"<@{discord.ME}> is it up?", [discord.ME])
    deletion = {key: asked[key] for key in ("id", "channel_id", "guild_id")}
    discord.receive(asked, "MESSAGE_UPDATE")  # of a message from before the bot started
    discord.receive(deletion, "MESSAGE_DELETE")
    discord.receive(asked)
    edited = {**asked, "content": "never mind", "edited_timestamp": START.isoformat()}
    discord.receive(edited, "MESSAGE_UPDATE")
    assert discord.row(asked).text == "never mind"
    discord.receive(deletion, "MESSAGE_DELETE")
    discord.receive(asked)
    assert discord.rooms[int(discord.GENERAL)].context(asked["id"]) == "" and len(discord.sent) == 1


class Slack:
    """Events API bodies go in through Bolt's dispatch, and its Web API calls are recorded."""

    def __init__(self, monkeypatch):
        self._bolt, self._web = need("slack_bolt"), need("slack_sdk.web")
        self.sent, self._errors, self._seconds = [], [], 0
        for name in "SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET", "SLACK_SIGNING_SECRET":
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-test")
        monkeypatch.setattr(self._web.WebClient, "api_call", self._call)
        example = runpy.run_path(str(EXAMPLES / "slack_bot.py"))
        self._app, self.room = example["app"], example["rooms"]["C0GENERAL"]
        self._app.error(lambda error: self._errors.append(error))

    def event(self, **fields):
        self._seconds += 10
        ts = f"{EPOCH + self._seconds}.000100"
        place = {"channel": "C0GENERAL", "channel_type": "channel"}
        return {"type": "message", "ts": ts, "event_ts": ts, **place, **fields}

    def receive(self, event):
        body = {
            "type": "event_callback",
            "team_id": "T0OPS",
            "api_app_id": "A0JNP",
            "event": event,
            "event_id": f"Ev{event['ts']}",
            "event_time": int(float(event["ts"])),
            "authorizations": [{"team_id": "T0OPS", "user_id": "U0JNP", "is_bot": True}],
        }
        response = self._app.dispatch(self._bolt.BoltRequest(body=body, mode="socket_mode"))
        self._app.listener_runner.listener_executor.submit(lambda: None).result()
        assert response.status == 200 and not self._errors
        return event

    def row(self, event):
        return row_of(self.room, event["ts"])

    def _call(self, method, *, params=None, json=None, **_):
        if method == "auth.test":
            data = {"user": "juniper", "user_id": "U0JNP", "bot_id": "B0JNP", "team_id": "T0OPS"}
        elif method == "users.info":
            id = params["user"]
            name = {"U0JNP": "Juniper", "U0ANA": "Ana", "U0BEN": "Ben"}[id]
            profile = {"real_name": name, "display_name": ""}
            data = {"user": {"id": id, "name": name.lower(), "real_name": name, "profile": profile}}
        else:
            assert method == "chat.postMessage"
            self.sent.append(json)
            data = {}
        return self._web.SlackResponse(
            client=None,
            http_verb="POST",
            api_url=method,
            req_args={},
            data={"ok": True, **data},
            headers={},
            status_code=200,
        )


@pytest.fixture
def slack(monkeypatch):
    return Slack(monkeypatch)


def test_slack_answers_a_retried_mention_once_and_without_markup(slack):
    asked = slack.event(user="U0ANA", text="<@U0JNP> can you say &lt;!channel&gt; &amp; *hi*?")
    slack.receive(asked)
    slack.receive(asked)
    [sent], row = slack.sent, slack.row(asked)
    assert (row.text, row.mentions) == ("@Juniper can you say <!channel> & *hi*?", ["U0JNP"])
    assert sent["text"] == "I read:\nAna: @Juniper can you say &lt;!channel&gt; &amp; *hi*?"
    assert (sent["channel"], sent["mrkdwn"]) == ("C0GENERAL", False) and "thread_ts" not in sent


def test_slack_hears_itself_and_takes_thread_ts_for_a_thread(slack):
    own = slack.receive(slack.event(user="U0JNP", bot_id="B0JNP", text="The site is up."))
    asked = slack.event(user="U0ANA", text="Juniper, since when?", thread_ts=own["ts"])
    row, [sent] = slack.row(slack.receive(asked)), slack.sent
    assert slack.row(own).bot and row.thread == row.thread_root == own["ts"]
    assert row.reply_source != "native" and sent["thread_ts"] == own["ts"]
    assert sent["text"] == "I read:\nJuniper: The site is up.\nAna: Juniper, since when?"


def test_slack_takes_bots_without_a_user_and_joins(slack):
    built = slack.event(subtype="bot_message", bot_id="B0CI", username="CI", text="Build 41 failed")
    own = slack.event(subtype="bot_message", bot_id="B0JNP", text="Juniper, at your service")
    joined = slack.event(
        subtype="channel_join", user="U0JNP", text="<@U0JNP> has joined the channel"
    )
    built, own, joined = (slack.row(slack.receive(event)) for event in (built, own, joined))
    assert (built.speaker, built.speaker_id, built.bot) == ("CI", "B0CI", True)
    assert own.for_me == "no" and joined.kind == "event" and not slack.sent


def test_slack_follows_edits_and_deletions(slack):
    asked = slack.event(user="U0ANA", text="<@U0JNP> is the site up?")
    edited = {**asked, "text": "<@U0BEN> is it?", "edited": {"user": "U0ANA", "ts": asked["ts"]}}
    hidden = {"hidden": True, "previous_message": asked}
    change = slack.event(subtype="message_changed", message=edited, **hidden)
    deletion = slack.event(subtype="message_deleted", deleted_ts=asked["ts"], **hidden)
    for event in change, deletion, asked, change:  # the first two are of an unknown message
        slack.receive(event)
    assert slack.row(asked).text == "@Ben is it?" and change["ts"] not in slack.room
    for event in deletion, deletion, asked:
        slack.receive(event)
    assert slack.room.context(asked["ts"]) == "" and len(slack.sent) == 1


JUNIPER = {"id": 7000000001, "is_bot": True, "first_name": "Juniper", "username": "jnp_bot"}
ANA = {"id": 5000000001, "is_bot": False, "first_name": "Ana", "username": "ana_1"}
BEN = {"id": 5000000002, "is_bot": False, "first_name": "Ben"}
GROUP = {"id": -1001234567890, "type": "supergroup", "title": "Ops", "is_forum": True}


def telegram_message(id, sender, **fields):
    return {"message_id": id, "from": sender, "chat": GROUP, "date": EPOCH + 10 * id, **fields}


def run_node_bot(updates, towhom_url, token):
    """Serves the updates as the Bot API does. Gives what the bot sent, and its error output."""
    sent, done = [], threading.Event()
    updates = [{"update_id": id, **update} for id, update in enumerate(updates, 900)]
    messages = {u["message"]["message_id"]: u["message"] for u in updates if "message" in u}

    class BotApi(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            method, result = self.path.removeprefix("/bot1:test/"), JUNIPER
            if method == "getUpdates":
                result = [update for update in updates if update["update_id"] >= body["offset"]]
                if not result:
                    done.set()
            elif method == "sendMessage":
                sent.append(body)
                parent = messages[body["reply_parameters"]["message_id"]]
                topic = {
                    k: parent[k] for k in ("is_topic_message", "message_thread_id") & parent.keys()
                }
                result = telegram_message(
                    parent["message_id"] + 1,
                    JUNIPER,
                    text=body["text"],
                    reply_to_message=parent,
                    **topic,
                )
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"ok": True, "result": result}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), BotApi) as api:
        environment = {
            "PATH": os.environ["PATH"],
            "TELEGRAM_URL": f"http://127.0.0.1:{api.server_port}",
            "TELEGRAM_TOKEN": "1:test",
            "TOWHOM_URL": towhom_url,
            "TOWHOM_TOKEN": token,
        }
        command = ["node", "--no-warnings", EXAMPLES / "node_bot.mjs"]
        bot = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
        try:
            api.timeout = 1
            for _ in range(60):
                if done.is_set() or bot.poll() is not None:
                    break
                api.handle_request()
        finally:
            bot.kill()
            errors = bot.communicate()[1]
    assert done.is_set(), errors
    return sent, errors


def test_node_bot_on_telegram(tmp_path):
    if not shutil.which("node"):
        missing("node")
    for module in "fastapi", "httpx":
        need(module)
    mention = [{"type": "mention", "offset": 0, "length": 8}]
    asked = telegram_message(1, ANA, text="@jnp_bot is the site up?", entities=mention)
    own = telegram_message(2, JUNIPER, text="I read:\nAna: @jnp_bot is the site up?")
    again = telegram_message(
        3, ANA, text="and the shop?", reply_to_message=own, message_thread_id=1
    )
    joined = telegram_message(5, BEN, new_chat_members=[BEN])
    topic = {"is_topic_message": True, "message_thread_id": 6}
    opened = telegram_message(
        6, JUNIPER, forum_topic_created={"name": "Lunch", "icon_color": 7322096}, **topic
    )
    topic["reply_to_message"] = opened
    of_ben = [{"type": "text_mention", "offset": 0, "length": 3, "user": BEN}]
    lunch = telegram_message(7, ANA, text="Ben, pizza?", entities=of_ben, **topic)
    stand_in = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
    admin = telegram_message(8, stand_in, sender_chat=GROUP, text="Juniper, is it open?", **topic)
    updates = [
        {"edited_message": telegram_message(0, BEN, text="too old", edit_date=EPOCH)},
        *({"message": message} for message in (asked, asked, again, joined, opened, lunch, admin)),
        {"edited_message": {**lunch, "text": "Ben, soup?", "edit_date": EPOCH + 100}},
    ]

    with Server("--store", tmp_path / "rooms.sqlite", "--token", "a-token-for-the-test") as server:
        sent, errors = run_node_bot(updates, server.url, "a-token-for-the-test")
        server.http.headers["Authorization"] = "Bearer a-token-for-the-test"
        general, in_topic = server.messages(GROUP["id"]), server.messages(f"{GROUP['id']}:6")

    assert [body["reply_parameters"]["message_id"] for body in sent] == [1, 3, 8]
    assert (sent[0]["chat_id"], sent[0]["text"]) == (GROUP["id"], own["text"])
    assert [line[:4] for line in errors.splitlines()] == ["404:"]  # the old message's edit
    assert [(row["id"], row["speaker"], row["kind"]) for row in general] == [
        ("1", "Ana", "message"),
        ("2", "Juniper", "message"),
        ("3", "Ana", "message"),
        ("4", "Juniper", "message"),
        ("5", "Ben", "event"),
    ]
    assert (general[2]["reply_to"], general[2]["reply_source"]) == ("2", "native")
    assert [row["id"] for row in in_topic] == ["6", "7", "8", "9"]
    _, edited, anonymous, _ = in_topic
    assert (edited["text"], edited["mentions"]) == ("Ben, soup?", [str(BEN["id"])])
    assert edited["reply_source"] != "native" and edited["for_me"] == "no"
    assert anonymous["speaker"] == "Ops" and not anonymous.get("bot")
