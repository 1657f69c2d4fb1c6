"""Each kind of misreading, across the readers."""

import json

import pytest
import test_matrix as matrix
import test_slack as slack
from test_exports import post, telegram
from test_overlaps import discord, lines, zulip

from towhom import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading

BOT = {"author": {"id": "8", "name": "ci", "isBot": True}}


def teams(*messages):
    about = {"createdDateTime": "2024-05-14T09:00:00Z", "chatId": "c", "messageType": "message"}
    about |= {"from": {"user": {"id": "u", "displayName": "Ana"}}, "body": {"content": "see"}}
    return json.dumps([about | {"id": str(n)} | more for n, more in enumerate(messages)])


def attached(kind, content):
    return teams({"attachments": [{"contentType": kind, "content": json.dumps(content)}]})


def listed(*entries):
    return json.dumps(entries)


def said(**more):
    return listed(slack.said(1, "see", **more))


def section(text):
    return [{"type": "section", "text": {"type": "mrkdwn", "text": text}}]


def embedded(**more):
    return discord({"id": "1", "content": "see"} | more)


@pytest.mark.parametrize(
    "content, text",
    [
        (said(blocks=section("see the kiln")), "see the kiln"),
        (said(attachments=[{"fields": [{"title": "Kiln", "value": "hot"}]}]), "see\nKiln: hot"),
        (said(attachments=[{"is_share": True, "text": "hot"}]), "see\n> hot"),
        (said(attachments=[{"from_url": "https://a.example", "text": "preview"}]), "see"),
        (
            embedded(embeds=[{"fields": [{"name": "Kiln", "value": "hot"}]}], **BOT),
            "see\nKiln: hot",
        ),
        (embedded(components=[{"components": [{"content": "hot"}]}], **BOT), "see\nhot"),
        (embedded(forwardedMessage={"content": "hot"}), "see\n> hot"),
        (embedded(embeds=[{"title": "preview"}]), "see"),
        (
            telegram(post(1, 14, "see", todo_list={"title": "Kiln", "answers": [{"text": "wax"}]})),
            "see\n[checklist] Kiln\nwax",
        ),
        (telegram(post(1, 14, "", place_name="Kiln", address="Wharf")), "[location] Kiln\nWharf"),
        (
            attached("x.card.adaptive", {"body": [{"facts": [{"title": "Kiln", "value": "hot"}]}]}),
            "see\nKiln: hot",
        ),
        (attached("forwardedMessageReference", {"originalMessageContent": "hot"}), "see\n> hot"),
        (listed(matrix.say(1, "Kiln", msgtype="m.location")), "[location] Kiln"),
        (listed(matrix.event(1, {"live": True}, type="m.beacon_info")), "[location]"),
        (
            "[14/05/2024, 09:01:00] Ana: \u200eKiln: https://a.example/1",
            "Kiln: https://a.example/1",
        ),
    ],
)
def test_what_lies_beside_the_text_is_said_too(save, content, text):
    assert [(m.kind, m.text) for m in read(save("chat", content))] == [("message", text)]


@pytest.mark.parametrize(
    "content",
    [
        listed(matrix.say(1, "quota reached", msgtype="m.server_notice")),
        telegram(post(1, 14, "Login code", from_id="user777000")),
        zulip("general", "Welcome!", sender_full_name="Welcome Bot"),
        lines((0, "Ana: Missed voice call")),
        teams({"body": {"content": "<systemEventMessage/>"}}),
        "[17:05:09] -NickServ- You are now identified\n",
        "--- Log opened Thu Mar 14 17:00:00 2024\n17:05 !irc.example.net Looking up your host\n",
        "--- Log opened Thu Mar 14 17:00:00 2024\n17:05 -irc.example.net- Looking up your host\n",
    ],
)
def test_a_servers_notice_is_an_event(save, content):
    assert [m.kind for m in read(save("chat", content))] == ["event"]


def test_a_reply_to_an_edit_answers_the_message(save):
    events = (
        matrix.say(1, "teh"),
        matrix.edit(2, 1, "the"),
        matrix.say(3, "ok", "bo", matrix.answers(2)),
    )
    assert [m.reply_to for m in read(save("chat", listed(*events)))] == [None, "$1"]


@pytest.mark.parametrize(
    "content",
    [
        listed(
            slack.said(1, user=None, bot_id="B1"),
            slack.said(2, user=None, bot_id="B1", bot_profile={"name": "CI"}),
        ),
        teams(*({"from": {"application": {"id": "a", "displayName": n}}} for n in (None, "CI"))),
    ],
)
def test_a_bot_has_the_name_that_another_message_gives(save, content):
    assert [m.speaker for m in read(save("chat", content))] == ["CI", "CI"]


@pytest.mark.parametrize(
    "content",
    [
        listed(slack.said(1), slack.said(2, type="mesage")),
        listed(matrix.say(1, "hi"), matrix.say(2, 7)),
        listed(matrix.say(1, "hi"), matrix.event(2, None)),
        listed(matrix.say(1, "hi"), matrix.edit(2, 1, None)),
        teams({}, {"body": None}),
        teams({}, {"body": {"contentType": "html"}}),
    ],
)
def test_a_malformed_message_is_refused_or_counted(save, content):
    with pytest.raises(ChatFormatError, match="--skip-bad"):
        list(read(path := save("chat", content)))
    assert (len(list(read(path, reading := Reading(skip_bad=True)))), reading.skipped) == (1, 1)


def test_a_very_long_header(save):
    names = [f"{'q' * 999}{n}" for n in range(200)]
    for header in (["speaker", "text", *names], [*names, "speaker", "text"]):
        (message,) = read(save("a.csv", ",".join(header) + "\n" + ",".join("x" * len(header))))
        assert len(message.extra) == 200
    with pytest.raises(ChatFormatError, match="header of at most"):
        list(read(save("a.csv", f"speaker,text,{'q' * 1_100_000}\nAna,hi,x")))


def test_an_unclear_zone_is_named():
    with pytest.raises(ChatFormatError, match="zone with one meaning, found CST"):
        list(read([{"speaker": "Ana", "text": "hi", "time": "14 Mar 2024 5:05 PM CST"}]))


def reacts(n, key, user):
    relation = {"rel_type": "m.annotation", "event_id": "$1", "key": key}
    return matrix.event(n, {"m.relates_to": relation, "shortcode": "kiln"}, user, "m.reaction")


THUMB, CUSTOM = {"emoji_code": "1f44d"}, {"emoji_name": "kiln", "reaction_type": "realm_emoji"}


@pytest.mark.parametrize(
    "content",
    [
        said(reactions=[{"name": "+1", "count": 2}, {"name": "kiln", "count": 1}]),
        embedded(
            reactions=[{"emoji": {"name": e}, "count": n} for e, n in (("👍", 2), ("kiln", 1))]
        ),
        'AuthorID,Author,Date,Content,Attachments,Reactions\n7,a,2024-05-14,hi,,"👍 (2),kiln (1)"',
        zulip("general", "hi", reactions=[THUMB, THUMB, CUSTOM]),
        teams(
            {
                "reactions": [
                    {"reactionType": t, "displayName": "kiln"} for t in ("like", "👍", "custom")
                ]
            }
        ),
        listed(
            matrix.say(1, "hi"),
            *(reacts(n, "👍", user) for n, user in enumerate(["a", "a", "b", "c"], 2)),
            matrix.event(6, {}, type="m.room.redaction", redacts="$5"),
            reacts(7, "mxc://x.org/1", "a"),
        ),
    ],
)
def test_reactions_are_counted_by_emoji(save, content):
    assert [m.extra for m in read(save("chat", content))] == [{"reactions": {"👍": 2, ":kiln:": 1}}]


def test_a_zulip_export_has_its_reactions_in_the_realm(save):
    save("realm.json", json.dumps({"zerver_reaction": [THUMB | {"message": 1}] * 2}))
    message = {"id": 1, "content": "hi", "sender": 1, "recipient": 1, "date_sent": 1715677200}
    (found,) = read(save("messages-000001.json", json.dumps({"zerver_message": [message]})))
    assert found.extra == {"reactions": {"👍": 2}}
