"""Exports that overlap, files that are one channel, and a folder's earlier results."""

import json

import pytest
import test_slack as slack
from hypothesis import given, settings
from hypothesis import strategies as st
from test_exports import post, telegram
from typer.testing import CliRunner

from towhom import ChatFormatError, analyze
from towhom.cli import app
from towhom.readers import read
from towhom.readers.reading import Reading
from towhom.readers.records.selection import select

KILN = "WhatsApp Chat with Kiln.txt"


def lines(*said):
    return "".join(f"14/05/2024, 09:{minute:02} - {text}\n" for minute, text in said)


def discord(*messages):
    author = {"id": "7", "name": "ana"}
    sent = [{"timestamp": "2024-05-14T09:00:00Z", "author": author} | m for m in messages]
    return json.dumps({"guild": {}, "channel": {"id": "2", "name": "kiln"}, "messages": sent})


def zulip(stream, text, **more):
    about = {"id": 5, "timestamp": 1715677200, "sender_full_name": "Ana", "content": text}
    return json.dumps({"messages": [about | {"display_recipient": stream} | more]})


EXPORTS = {
    "slack": (
        slack.DAY,
        json.dumps([slack.said(1, "teh")]),
        json.dumps([slack.said(1, "the", edited={"ts": slack.ts(9)})]),
    ),
    "telegram": (
        "result.json",
        telegram(post(1, 14, "teh")),
        telegram(post(1, 14, "the", edited="2024-03-20T10:00:00"), name="Renamed"),
    ),
    "discord": (
        "kiln.json",
        discord({"id": "1", "content": "teh", "timestampEdited": "2024-05-14T09:01:00Z"}),
        discord({"id": "1", "content": "the", "timestampEdited": "2024-05-20T09:00:00Z"}),
    ),
    "discord csv": (
        "Studio - kiln [1100002].csv",
        "AuthorID,Author,Date,Content,Attachments,Reactions\n7,ana,2024-05-14T09:00:00.123Z,teh,,\n",
        "AuthorID,Author,Date,Content,Attachments,Reactions\n7,ana,2024-05-14T09:00:00.123Z,the,,\n"
        "7,ana,2024-05-15T09:00:00.456Z,Pinned a message.,,\n",
    ),
    "zulip": ("a.json", zulip("one", "teh"), zulip("two", "the", last_edit_timestamp=1715677300)),
    "whatsapp": (KILN, lines((0, "Ana: teh")), lines((0, "Ana: the <This message was edited>"))),
}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("format", EXPORTS)
def test_a_message_counts_once_in_its_latest_edit(save, format, step):
    name, old, new = EXPORTS[format]
    paths = [save(f"old/{name}", old), save(f"new/{name}", new)][::step]
    assert [(m.text, m.extra) for m in read(paths) if m.kind == "message"] == [("the", {})]


@pytest.mark.parametrize("step", [1, -1])
def test_the_newer_export_has_the_reactions(save, step):
    liked = post(1, 14, reactions=[{"type": "emoji", "emoji": "👍", "count": 2}])
    paths = [save("a.json", telegram(post(1, 14))), save("b.json", telegram(liked, post(2, 15)))]
    assert [m.extra for m in read(paths[::step])] == [{"reactions": {"👍": 2}}, {}]


def test_whatsapp_exports_differ_in_names_media_and_deletions(save, tmp_path):
    old = [(0, "Bo: first"), (1, "+44 1: ok"), (1, "+44 1: ok"), (2, "Bo: <Media omitted>")]
    old += (3, "Bo: my password"), (4, "Bo: bye")
    new = [(1, "Ana: ok"), (1, "Ana: ok"), (2, "Bo: IMG-20240514-WA0001.jpg (file attached)")]
    new += (3, "Bo: This message was deleted"), (4, "Bo: bye"), (4, "Bo: bye")
    save(f"b/{KILN}", lines(*old))
    save("a/WhatsApp Chat with New name.txt", lines(*new))
    found = list(read(tmp_path))
    assert [m.text for m in found] == ["first", "ok", "ok", "[photo]", "bye", "bye"]
    assert ({m.channel for m in found}, found[1].speaker) == ({"New name"}, "Ana")


def test_two_chats_of_one_name_that_got_the_same_forward_stay_apart(save, tmp_path):
    for folder, who in ("a", "Bo"), ("b", "Cy"):
        own = [(minute, f"{who}: {who} at {minute}") for minute in (0, 2, 3, 4, 5)]
        save(f"{folder}/{KILN}", lines(own[0], (1, "Ana: happy new year"), *own[1:]))
    found = list(read(tmp_path))
    assert (len(found), len({m.channel for m in found})) == (12, 2)


@settings(max_examples=30, deadline=None)
@given(
    st.lists(st.tuples(st.booleans(), st.sampled_from("AB"), st.sampled_from("xy")), min_size=1),
    st.lists(st.integers(1, 50), max_size=3),
    st.integers(0, 3),
)
def test_random_weekly_exports_give_the_whole_chat(tmp_path_factory, turns, cuts, place):
    folder, minute, said = tmp_path_factory.mktemp("weeks"), 0, []
    for is_later, who, text in turns[:50]:
        said.append((minute := minute + is_later, f"{who}: {text}"))
    for number, cut in enumerate([*cuts[:place], 50, *cuts[place:]]):
        (folder / f"WhatsApp Chat with Kiln ({number}).txt").write_text(lines(*said[:cut]))
    found = [(m.time.minute, f"{m.speaker}: {m.text}", m.channel) for m in read(folder)]
    assert found == [(*line, "Kiln") for line in said]


def test_replies_exported_twice_make_no_forum_topic(save):
    replies = [post(n, 14, reply_to_message_id=1) for n in (5, 6)]
    chat = telegram(*replies).replace("private_group", "private_supergroup")
    assert [m.reply_to for m in read([save("a.json", chat), save("b.json", chat)])] == ["1", "1"]


def one_channel(source):
    return list(read(source, Reading(selection=select(None, None, None, None, "kiln"))))


def test_files_are_made_one_channel(save):
    head = "speaker,text,time\n"
    rows = [f"Ana,{n},2024-05-14T09:0{n}\n" for n in range(4)]
    new, old = save("b.csv", head + "".join(rows[1:3])), save("a.csv", head + "".join(rows[:2]))
    found = one_channel([new, save(KILN, lines((3, "Bo: 3"))), old])
    assert [(m.id, m.text, m.channel) for m in found] == [(n, n, "kiln") for n in "0123"]
    assert analyze([{"speaker": "Ana", "text": "hi"}], as_channel="kiln")[0].channel == "kiln"


def test_one_channel_loses_no_message_and_no_privacy(save):
    one, other = save("a.json", telegram(post(1, 14))), save("b.json", telegram(post(1, 15), id=2))
    with pytest.raises(ChatFormatError, match="a second time"):
        analyze([one, other], as_channel="kiln")
    public = telegram(post(2, 15), id=2).replace("private_group", "public_supergroup")
    with pytest.raises(ChatFormatError, match="public and private"):
        one_channel([one, save("b.json", public)])


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_earlier_results_are_read_only_where_there_is_no_chat(save, tmp_path, ending):
    chat = save("chat.jsonl", '{"speaker": "Ana", "text": "hi"}')
    save("notes.json", '{"users": []}')
    CliRunner().invoke(app, ["analyze", str(chat), "-o", str(tmp_path / f"out.{ending}")])
    assert [m.origin.source for m in read(tmp_path)] == [chat.as_posix()]
    chat.unlink()
    assert [m.text for m in read(tmp_path)] == ["hi"]
