"""Reports and chunks leave out an export's private channels where it has public ones too."""

import json

import pytest
import test_discord as discord
import test_matrix as matrix
import test_slack as slack
import test_teams as teams
import test_telegram as telegram

from towhom import analyze, chunks, write_report

ZULIP = {"id": 1, "timestamp": 1710435900, "sender_full_name": "Ana", "sender_id": 1}
EXPORTS = {
    "slack": {
        "channels.json": [{"id": "C1", "name": "general", "members": []}],
        "groups.json": [{"id": "G1", "name": "board", "members": []}],
        "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
        "general/2024-03-14.json": [slack.said(0, "open")],
        "board/2024-03-14.json": [slack.said(0, "secret")],
        "D1/2024-03-14.json": [slack.said(0, "secret")],
    },
    "discord": {
        "a.json": discord.chat([discord.said(1, "open")]),
        "b.json": discord.chat([discord.said(2, "secret")], id="51", type="DirectTextChat"),
        "c.json": discord.chat(
            [discord.said(3, "secret")], id="52", type="GuildPrivateThread", categoryId="50"
        ),
    },
    "telegram": {
        "a.json": telegram.chat([telegram.said(1, "open")], type="public_supergroup"),
        "b.json": telegram.chat([telegram.said(1, "secret")], type="personal_chat", id=78),
    },
    "teams": {
        "a.json": [teams.post(1, "open", chatId=None, channelIdentity={"channelId": "c"})],
        "b.json": [teams.post(2, "secret")],
    },
    "zulip": {
        "a.json": [ZULIP | {"content": "open", "display_recipient": "general", "stream_id": 1}],
        "b.json": [ZULIP | {"content": "secret", "display_recipient": [{"id": 1}, {"id": 2}]}],
    },
    "matrix": {
        "a.json": [matrix.say(1, "open")],
        "b.json": [
            event | {"room_id": "!dm:x.org"}
            for event in (
                matrix.event(2, {"membership": "invite", "is_direct": True}, type="m.room.member"),
                matrix.say(3, "secret"),
            )
        ],
    },
}


@pytest.fixture(params=EXPORTS)
def export(request, save, tmp_path):
    for name, content in EXPORTS[request.param].items():
        save(f"export/{name}", json.dumps(content))
    return tmp_path / "export"


def said_in(pieces):
    return {piece.text.split()[-1] for piece in pieces}


def test_they_are_taken_only_when_asked_for(export, tmp_path):
    analysis = analyze(export)
    assert said_in(chunks(export)) == said_in(chunks(analysis)) == {"open"}
    assert said_in(chunks(export, private=True)) == {"open", "secret"}
    private = next(row.channel for row in analysis if row.text == "secret")
    assert said_in(chunks(export, channels=private)) == {"secret"}
    write_report(export, tmp_path / "figures.json")
    assert private not in (tmp_path / "figures.json").read_text()


def test_a_private_chat_alone_is_taken(save):
    assert said_in(chunks(save("b.json", json.dumps(EXPORTS["telegram"]["b.json"])))) == {"secret"}


def test_the_command_counts_them(save, towhom_command):
    for name, content in EXPORTS["slack"].items():
        save(f"export/{name}", json.dumps(content))
    result = towhom_command("chunks", "export")
    assert "2 in 2 private channels" in result.stderr and "secret" not in result.stdout
