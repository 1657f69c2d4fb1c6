import csv
import io
import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading

ANN = {"id": "1", "name": "ann_1", "nickname": "Ann", "isBot": False}
LEE = {"id": "2", "name": "lee", "nickname": "Ann Lee", "isBot": False}
BOT = {"id": "3", "name": "Робот", "nickname": None, "isBot": True}
WHEN = "2024-03-14T17:05:09.1230000+00:00"


def said(n, content="hi", author=ANN, type="Default", **more):
    top = {"id": str(n), "type": type, "timestamp": WHEN, "timestampEdited": None}
    return top | {"content": content, "author": author, **more}


def to(n, channel="50", **more):
    return {"messageId": str(n), "channelId": channel, **more}


def chat(messages, **channel):
    channel = {"id": "50", "type": "GuildTextChat", "name": "general"} | channel
    return {"guild": {"id": "9", "name": "Club"}, "channel": channel, "messages": messages}


def table(rows):
    out = io.StringIO()
    out.write("AuthorID,Author,Date,Content,Attachments,Reactions\r\n")
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(rows)
    return out.getvalue()


SAMPLE = [
    said(1, "昼ご飯 @everyone"),
    said(2, "yes", LEE, "Reply", reference=to(1), mentions=[ANN]),
    said(3, "Pinned a message.", type="ChannelPinnedMessage", reference=to(1)),
    said(4, "", reference=to(1, type="Forward"), forwardedMessage={"content": "@here look"}),
    said(5, "", reference=to(1)),
    said(6, "", BOT, "20", interaction={"user": LEE}, embeds=[{"title": "A", "description": "b"}]),
    said(7, "<@!2> <:wave:77>", type="Reply", reference=to(1, "51"), mentions=[LEE]),
    said(8, "", attachments=[{"fileName": "moth.PNG"}]),
]
ROWS = [
    ["1", "ann_1", WHEN, 'a, "b"\nc 語', "", ""],
    ["2", "lee", WHEN, "Pinned a message.", "", ""],
    ["2", "lee", WHEN, "", "https://cdn.example/a.png?ex=1", "👍 (2)"],
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_a_reply_is_a_reply_however_it_is_saved(save, encoding):
    backwards = dict(reversed(chat(SAMPLE).items()))
    text = json.dumps(backwards, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    found = list(read(save("copy.txt", text.encode(encoding))))
    assert [(m.text, m.reply_to, m.mentions) for m in found if m.kind == "message"] == [
        ("昼ご飯 @everyone", None, ("here",)),
        ("yes", "1", ()),
        ("@here look", None, ()),
        ("[forward]", None, ()),
        ("A\nb", None, ("2",)),
        ("@Ann Lee :wave:", None, ("2",)),
        ("[photo]", None, ()),
    ]
    assert (found[5].speaker, found[5].bot, found[5].channel) == ("Робот", True, "general")


@pytest.mark.parametrize(
    ("text", "mentions"),
    [("@Ann Lee hi", ("2",)), ("@Anna me@Ann", ()), ("@Annさん, @Ann Lee", ("1", "2"))],
)
def test_a_mention_counts_only_where_it_is_written(save, text, mentions):
    path = save("a.json", json.dumps(chat([said(1, text, mentions=[ANN, LEE])])))
    assert next(read(path)).mentions == mentions


def test_a_thread_joins_its_parent_channel(save):
    parent = save("b.json", json.dumps(chat([said(1)])))
    about = {"id": "1", "type": "GuildPublicThread", "categoryId": "50", "category": "general"}
    thread = save("a.json", json.dumps(chat([said(2, "", type="21"), said(3)], **about)))
    found = [(m.id, m.channel, m.thread_root) for m in read([parent, thread])]
    assert found == [("1", "general", None), ("3", "general", "1")]


def test_bad_files_are_refused(save):
    with pytest.raises(ChatFormatError, match="cut off"):
        list(read(save("a.json", json.dumps(chat(SAMPLE))[:-40])))
    with pytest.raises(ChatFormatError, match="author"):
        list(read(save("a.json", json.dumps(chat([said(1, author="Ann")])))))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("format", [None, "discord"])
def test_csv(save, encoding, format):
    path = save("Club - Text - kit [1234567].txt", table(ROWS).encode(encoding))
    assert [(m.channel, m.kind, m.text) for m in read(path, Reading(format=format))] == [
        ("kit", "message", 'a, "b"\nc 語'),
        ("kit", "event", "Pinned a message."),
        ("kit", "message", "[photo]"),
    ]


def test_csv_with_old_dates_and_rounded_ids(save):
    [message] = read(save("a.csv", table([["9E+17", "ann", "14-May-19 12:48 AM", "hi", "", ""]])))
    assert (message.time, message.speaker_id) == (datetime(2019, 5, 14, 0, 48), None)


def test_csv_that_a_spreadsheet_changed(save):
    header = "Author ID,Author,Date,Content,Attachments,Reactions,Note"
    [message] = read(save("a.csv", f"{header}\n1.0,ann,{WHEN},Pinned a message.,,,x\n"))
    assert (message.kind, message.speaker_id) == ("event", "1")


@settings(max_examples=30)
@given(st.lists(st.text('ab ,"\\@\n語').filter(str.strip), min_size=1, max_size=8))
def test_random_chats_come_back(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("discord") / "chat"
    messages = [said(n + 1, t, type="Reply", reference=to(n)) for n, t in enumerate(texts)]
    path.write_text(json.dumps(chat(messages)))
    assert [(m.text, m.reply_to) for m in read(path)] == [(t, str(n)) for n, t in enumerate(texts)]
    path.write_bytes(table([["1", "ann", WHEN, text, "", ""] for text in texts]).encode())
    assert [m.text for m in read(path)] == texts
