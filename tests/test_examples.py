"""The example bots and their integrations, given each platform's own events, offline."""

import asyncio
import importlib
import json
import os
import runpy
import shutil
import subprocess
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest.mock import Mock

import pytest
from servers import Server

from towhom import TowhomError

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


@pytest.fixture(autouse=True)
def quick_and_tidy(monkeypatch, tmp_path):
    monkeypatch.setattr("towhom.integrations.hub.WAIT", 0.001)
    monkeypatch.chdir(tmp_path)
    for name in "DISCORD_TOKEN", "SLACK_APP_TOKEN", "TELEGRAM_TOKEN":
        monkeypatch.setenv(name, "1:test")


@pytest.fixture
def runner():
    with asyncio.Runner() as runner:
        yield runner


async def other_tasks():
    while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        await asyncio.gather(*tasks)


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_an_example_is_under_20_lines(example):
    assert len(example.read_text("utf-8").splitlines()) < 20


class Discord:
    """Gateway payloads go in through discord.py's parsers, and its REST calls are recorded."""

    GUILD, GENERAL, RANDOM = "700000000000000001", "700000000000000002", "700000000000000003"
    ME, ANA, BEN, CI, ROLE = (f"80000000000000000{n}" for n in range(5))

    def __init__(self, runner, monkeypatch):
        self._discord, self._runner, self.sent = need("discord"), runner, []
        monkeypatch.setattr(self._discord.Client, "run", lambda *_: None)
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
        roles = [{"id": self.ROLE, "name": "helpbot", "tags": {"bot_id": self.ME}}]
        parts = {"channels": channels, "members": members, "roles": roles}
        self._state._add_guild_from_data({"id": self.GUILD, "name": "Ops", **parts})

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

    def open_thread(self, message):
        archive = {"archived": False, "auto_archive_duration": 60}
        thread = {"id": message["id"], "guild_id": self.GUILD, "parent_id": self.GENERAL}
        thread |= {"owner_id": self.ANA, "name": "more", "type": 11}
        thread |= {"message_count": 0, "member_count": 1}
        archive["archive_timestamp"] = START.isoformat()
        return self.receive(thread | {"thread_metadata": archive}, event="THREAD_CREATE")

    def receive(self, *payloads, event="MESSAGE_CREATE"):
        async def dispatch():
            for payload in payloads:
                self._state.parsers[event](payload)
            await other_tasks()

        self._runner.run(dispatch())
        return payloads[-1]

    def row(self, message, channel=None):
        return self.rooms._find(self.rooms._room(channel or message["channel_id"]), message["id"])

    async def _request(self, route, *, json, **_):
        assert (route.method, route.path) == ("POST", "/channels/{channel_id}/messages")
        self.sent.append(json)
        return self.message(self.ME, json["content"])

    async def _raise(self, *_):
        raise


@pytest.fixture
def discord(runner, monkeypatch):
    return Discord(runner, monkeypatch)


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
    by_role = discord.message(discord.BEN, f"ask <@&{discord.ROLE}>", mention_roles=[discord.ROLE])
    assert discord.row(discord.receive(by_role)).mentions == [discord.ME]
    assert len(discord.sent) == 2


def test_discord_answers_a_burst_once_with_its_attachment(discord):
    file = {"id": "1", "size": 9, "filename": "log.png", "url": "", "proxy_url": ""}
    last = discord.receive(
        discord.message(discord.ANA, f"<@{discord.ME}> hey", [discord.ME]),
        discord.message(discord.ANA, "quick q"),
        discord.message(discord.ANA, "", attachments=[file]),
    )
    [sent] = discord.sent
    assert sent["content"] == "I read:\nAna: @Juniper hey\nAna: quick q\nAna: [photo]"
    assert str(sent["message_reference"]["message_id"]) == last["id"]


def test_discord_does_not_answer_a_call_that_is_deleted_while_it_waits(discord):
    asked = discord.message(discord.ANA, f"<@{discord.ME}> hey", [discord.ME])
    parsers = discord._state.parsers
    parsers["BOTH"] = lambda data: (
        parsers["MESSAGE_CREATE"](data),
        parsers["MESSAGE_DELETE"](data),
    )
    discord.receive(asked, event="BOTH")
    assert not discord.sent


def test_discord_answers_a_direct_message_in_parts_that_fit(discord):
    direct = discord.message(discord.ANA, "lol " * 499, channel_id="700000000000000009")
    del direct["guild_id"], direct["member"]
    discord.receive(direct)
    parts = [sent["content"] for sent in discord.sent]
    assert "".join(parts) == f"I read:\nana_1: {direct['content']}" and max(map(len, parts)) <= 2000


@pytest.mark.parametrize("was_seen", [True, False])
def test_discord_follows_a_thread_opened_on_its_message(discord, was_seen):
    own = discord.message(discord.ME, "The site is up.")
    if was_seen:
        discord.receive(own)
    thread, place = discord.open_thread(own), {"channel_id": own["id"]}
    if not was_seen:
        pointer = discord.reference(own) | {"type": 21, "referenced_message": own}
        discord.receive(discord.message(discord.ANA, "", **pointer, **place))
    asked = discord.receive(discord.message(discord.ANA, "since when?", **place))
    assert discord.sent[0]["content"] == "I read:\nJuniper: The site is up.\nAna: since when?"
    assert discord.row(asked).thread == own["id"] and not discord.row(asked, discord.GENERAL)
    discord.receive(own | {"content": "It is down."}, event="MESSAGE_UPDATE")
    assert discord.row(own, own["id"]).text == "It is down."
    discord.receive(own | {"ids": [own["id"]]}, event="MESSAGE_DELETE_BULK")
    assert not discord.row(own, own["id"]) and discord.row(asked)
    discord.receive(thread, event="THREAD_DELETE")
    assert not discord.row(asked)


def test_discord_knows_a_reply_to_its_message_from_before_it_started(discord):
    own = discord.message(discord.ME, "The site is up.")
    fields = discord.reference(own) | {"type": 19, "referenced_message": own}
    discord.receive(discord.message(discord.ANA, "since when?", **fields))
    assert len(discord.sent) == 1


def test_discord_leaves_a_bots_own_handlers_alone(discord):
    from discord.ext import commands

    async def handler(_): ...

    with pytest.raises(TowhomError, match="on_message"):
        discord.rooms.subscribe(handler)
    bot = commands.Bot("!", intents=discord._discord.Intents.none())
    type(discord.rooms)(bot).subscribe(handler)
    assert bot.extra_events["on_message"] == [handler] and "on_message" not in vars(bot)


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
    assert not discord.row(joined, discord.GENERAL) and not discord.sent
    discord.receive({"id": discord.RANDOM, "guild_id": discord.GUILD}, event="CHANNEL_DELETE")
    assert not discord.row(joined) and discord.row(built)


def test_discord_follows_edits_and_deletions(discord):
    asked = discord.message(discord.ANA, f"<@{discord.ME}> is it up?", [discord.ME])
    deletion = {key: asked[key] for key in ("id", "channel_id", "guild_id")}
    discord.receive(asked, event="MESSAGE_UPDATE")  # of a message from before the bot started
    discord.receive(asked)
    edited = {**asked, "content": "never mind", "edited_timestamp": START.isoformat()}
    discord.receive(edited, event="MESSAGE_UPDATE")
    assert discord.row(asked).text == "never mind"
    discord.receive(deletion, event="MESSAGE_DELETE")
    discord.receive(edited, event="MESSAGE_UPDATE")
    discord.receive(asked)
    assert not discord.row(asked) and len(discord.sent) == 1


class Slack:
    """Events API bodies go in through Bolt's dispatch, and its Web API calls are recorded."""

    def __init__(self, monkeypatch):
        self._bolt, self._web = need("slack_bolt"), need("slack_sdk.web")
        self.sent, self._errors, self._seconds = [], [], 0
        for name in "SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET", "SLACK_SIGNING_SECRET":
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-test")
        handler = Mock()  # which would connect
        monkeypatch.setattr("slack_bolt.adapter.socket_mode.SocketModeHandler", handler)
        monkeypatch.setattr(
            "slack_bolt.app.app.ThreadPoolExecutor", lambda **_: ThreadPoolExecutor(1)
        )
        monkeypatch.setattr(self._web.WebClient, "api_call", self._call)
        example = runpy.run_path(str(EXAMPLES / "slack_bot.py"))
        self._app, self.rooms = example["app"], example["rooms"]
        self._app.error(lambda error: self._errors.append(error))

    def event(self, **fields):
        self._seconds += 10
        ts = f"{EPOCH + self._seconds}.000100"
        place = {"channel": "C0GENERAL", "channel_type": "channel"}
        return {"type": "message", "ts": ts, "event_ts": ts, **place, **fields}

    def body(self, event):
        return {
            "type": "event_callback",
            "team_id": "T0OPS",
            "api_app_id": "A0JNP",
            "event": event,
            "event_id": f"Ev{event['ts']}",
            "event_time": int(float(event["ts"])),
            "authorizations": [{"team_id": "T0OPS", "user_id": "U0JNP", "is_bot": True}],
        }

    def receive(self, event):
        request = self._bolt.BoltRequest(body=self.body(event), mode="socket_mode")
        response = self._app.dispatch(request)
        self._app.listener_runner.listener_executor.submit(lambda: None).result()
        assert response.status == 200 and not self._errors
        return event

    def row(self, event):
        return self.rooms._find(f"slack:U0JNP:{event['channel']}", event["ts"])

    def _call(self, method, *, params=None, json=None, **_):
        if method == "auth.test":
            data = {"user": "juniper", "user_id": "U0JNP", "bot_id": "B0JNP", "team_id": "T0OPS"}
        elif method == "users.info":
            id = params["user"]
            name = {"U0JNP": "Juniper", "U0ANA": "Ana", "U0BEN": "Ben"}[id]
            profile = {"real_name": name, "display_name": ""}
            data = {"user": {"id": id, "name": name.lower(), "real_name": name, "profile": profile}}
            data["user"]["is_bot"] = id == "U0JNP"
        else:
            assert method == "chat.postMessage"
            self.sent.append(json)
            own = {"user": "U0JNP", "bot_id": "B0JNP", "ts": self.event()["ts"]}
            data = {"message": own | {key: json.get(key) for key in ("text", "thread_ts")}}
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


@pytest.mark.parametrize("was_seen", [True, False])
def test_slack_follows_a_thread_opened_on_its_message(slack, was_seen):
    own = slack.event(user="U0JNP", bot_id="B0JNP", text="The site is up.")
    if was_seen:
        assert slack.row(slack.receive(own)).bot
    place = {"thread_ts": own["ts"], "parent_user_id": "U0JNP"}
    asked = slack.receive(slack.event(user="U0ANA", text="since when?", **place))
    [sent] = slack.sent
    assert sent["thread_ts"] == slack.row(asked).thread_root == own["ts"]
    assert ("Juniper: The site is up." in sent["text"]) == was_seen
    later = slack.receive(slack.event(user="U0BEN", text="<@U0ANA> since noon", **place))
    assert slack.row(later).reply_source != "native"


def test_slack_answers_a_direct_file_from_a_user_with_no_name(slack, caplog):
    place = {"channel": "D0CY", "channel_type": "im", "subtype": "file_share"}
    slack.receive(slack.event(user="U0CY", text="", files=[{"name": "a.pdf"}], **place))
    assert slack.sent[0]["text"] == "I read:\nU0CY: [file]" and "users:read" in caplog.text


def test_slack_with_asyncio_answers_a_burst_and_an_edit_once_each(slack, runner, monkeypatch):
    from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
    from slack_sdk.web.async_client import AsyncWebClient

    from towhom.integrations.slack import AsyncSlackRooms

    async def call(_, method, **arguments):
        return slack._call(method, **arguments)

    monkeypatch.setattr(AsyncWebClient, "api_call", call)
    app, rooms, verdicts = AsyncApp(), AsyncSlackRooms(answer_edits=True), []

    @app.event("message")
    async def on_message(event, context):
        if verdict := await rooms.judge(event, context):
            verdicts.append(verdict)
            await rooms.reply(verdict, "Done.", context)

    async def receive(*events):
        requests = (AsyncBoltRequest(body=slack.body(one), mode="socket_mode") for one in events)
        await asyncio.gather(*map(app.async_dispatch, requests))
        await other_tasks()

    lunch = slack.event(user="U0BEN", text="<!here> lunch?")
    burst = [slack.event(user="U0ANA", text=text) for text in ("<@U0JNP> hey", "quick q")]
    runner.run(receive(lunch, *burst))
    edited = lunch | {"text": "lunch, <@U0JNP>?"}
    for _ in range(2):
        runner.run(receive(slack.event(subtype="message_changed", hidden=True, message=edited)))
    runner.run(receive(slack.event(user="U0ANA", text="<@U0JNP> thanks")))
    assert [verdict.messages for verdict in verdicts[:2]] == [burst, [edited]]
    assert verdicts[2].context_messages[-2] == {"role": "assistant", "content": "Done."}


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
    for event in change, asked, change:  # the first is of an unknown message
        slack.receive(event)
    assert slack.row(asked).text == "@Ben is it?" and not slack.row(change)
    for event in deletion, deletion, change, asked:
        slack.receive(event)
    assert not slack.row(asked) and len(slack.sent) == 1
    root = slack.receive(slack.event(user="U0BEN", text="<!here> lunch"))
    gone = root | {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}
    slack.receive(slack.event(subtype="message_changed", message=gone, hidden=True))
    assert not slack.row(root)


JUNIPER = {"id": 7000000001, "is_bot": True, "first_name": "Juniper", "username": "jnp_bot"}
ANA = {"id": 5000000001, "is_bot": False, "first_name": "Ana", "username": "ana_1"}
BEN = {"id": 5000000002, "is_bot": False, "first_name": "Ben"}
GROUP = {"id": -1001234567890, "type": "supergroup", "title": "Ops", "is_forum": True}


def telegram_message(id, sender, **fields):
    return {"message_id": id, "from": sender, "chat": GROUP, "date": EPOCH + 10 * id, **fields}


class Telegram:
    """Updates go in through the application, and its calls to the Bot API are recorded."""

    def __init__(self, runner, monkeypatch):
        self._telegram, self._runner, self.sent = need("telegram"), runner, []
        monkeypatch.setattr("telegram.ext.Application.run_polling", lambda _: None)
        monkeypatch.setattr("telegram.request.HTTPXRequest.do_request", self._request)
        example = runpy.run_path(str(EXAMPLES / "telegram_bot.py"))
        self._app, self.rooms = example["app"], example["rooms"]
        runner.run(self._app.initialize())

    def receive(self, *messages, kind="message"):
        async def dispatch():
            for message in messages:
                update = {"update_id": 1, kind: message}
                await self._app.process_update(self._telegram.Update.de_json(update, self._app.bot))
            await other_tasks()

        self._runner.run(dispatch())

    def row(self, id, topic=""):
        return self.rooms._find(f"telegram:{JUNIPER['id']}:{GROUP['id']}{topic}", str(id))

    async def _request(self, *, url, request_data=None, **_):
        result = JUNIPER
        if not url.endswith("/getMe"):
            self.sent.append(body := request_data.parameters)
            chat = GROUP | {"id": body["chat_id"]}
            result = telegram_message(100 + len(self.sent), JUNIPER, text=body["text"], chat=chat)
        return 200, json.dumps({"ok": True, "result": result}).encode()


@pytest.fixture
def telegram(runner, monkeypatch):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Tasks created via")  # the application is not polling
        yield Telegram(runner, monkeypatch)


def test_telegram_answers_a_burst_once_and_remembers_its_answer(telegram):
    mention = [{"type": "mention", "offset": 3, "length": 8}]  # in UTF-16
    photo = [{"file_id": "f", "file_unique_id": "u", "width": 1, "height": 1}]
    asked = telegram_message(1, ANA, text="👋 @JNP_bot", entities=mention)
    telegram.receive(asked, telegram_message(2, ANA, caption="what is it", photo=photo), asked)
    [sent] = telegram.sent
    assert sent["text"] == "I read:\nAna: 👋 @JNP_bot\nAna: what is it [photo]"
    assert sent["reply_parameters"]["message_id"] == 2 and "parse_mode" not in sent
    assert telegram.row(101).text == sent["text"] and telegram.row(101).bot
    for id in 1, 50:
        edit = telegram_message(id, ANA, text="never mind", edit_date=EPOCH)
        telegram.receive(edit, kind="edited_message")
    assert telegram.row(1).text == "never mind" and len(telegram.sent) == 1


def test_telegram_answers_direct_chats_and_replies_from_before_it_started(telegram):
    own, others = (telegram_message(1, who, text="It is up.") for who in (JUNIPER, BEN))
    telegram.receive(telegram_message(2, ANA, text="why?", reply_to_message=others))
    assert not telegram.sent
    telegram.receive(
        telegram_message(4, ANA, text="why?", reply_to_message=own | {"message_id": 3})
    )
    telegram.receive(telegram_message(1, ANA, text="lol", chat={"id": 5, "type": "private"}))
    assert [sent["chat_id"] for sent in telegram.sent] == [GROUP["id"], 5]
    assert telegram.sent[1]["text"] == "I read:\nAna: lol"


def test_telegram_keeps_topics_apart_and_takes_their_notices_for_no_reply(telegram):
    topic = {"is_topic_message": True, "message_thread_id": 6}
    created = {"name": "Lunch", "icon_color": 7322096}
    opened = telegram_message(6, JUNIPER, forum_topic_created=created, **topic)
    topic["reply_to_message"] = opened
    stand_in = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
    admin = telegram_message(7, stand_in, sender_chat=GROUP, text="@here pizza?", **topic)
    telegram.receive(opened, admin)
    row = telegram.row(7, ":6")
    assert telegram.row(6, ":6").kind == "event" and not telegram.row(7) and not telegram.sent
    assert (row.speaker, row.bot, row.reply_source) == ("Ops", False, "model")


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
