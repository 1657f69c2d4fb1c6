import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.telegram import topics as telegram_topics


def said(n, text="hi", to=None, **more):
    when = {"date": "2024-03-14T20:05:00", "date_unixtime": "1710435900"}
    who = {"from": "Ана", "from_id": "user1"}
    return {
        "id": n,
        "type": "message",
        **when,
        **who,
        "text": text,
        "reply_to_message_id": to,
    } | more


def chat(messages, **more):
    return {"name": "Club", "type": "private_supergroup", "id": 77, **more, "messages": messages}


TOPIC = said(1, "", type="service", action="topic_created", title="Food", actor="Ана")
SAMPLE = [
    TOPIC,
    said(2, ["昼", {"type": "bold", "text": "ご飯"}], to=1),
    said(3, [{"type": "mention_name", "text": "Ана", "user_id": 1}, " yes"], to=2),
    said(4, "", to=3, photo="a.jpg", from_id="user2") | {"from": None},
    {"id": 5, "type": "unsupported"},
    said(6, [{"type": "mention", "text": "@bo"}], to=2, reply_to_peer_id="channel5"),
    said(7, None, to=6, rich_message={"blocks": [{"type": "p", "text": t} for t in "ab"]}),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_forum_however_it_is_saved(save, encoding, sort_keys):
    text = json.dumps(chat(SAMPLE), indent=1, ensure_ascii=False, sort_keys=sort_keys)
    event, *found = read(save("copy.txt", text.replace("\n", "\r\n").encode(encoding)))
    assert (event.kind, event.text, event.channel) == ("event", "topic created: Food", "Club")
    assert [(m.speaker, m.text, m.reply_to, m.thread_root, m.mentions) for m in found] == [
        ("Ана", "昼ご飯", None, "1", ()),
        ("Ана", "@Ана yes", "2", "1", ("user1",)),
        ("user2", "[photo]", "3", "1", ()),
        ("Ана", "@bo", None, None, ()),
        ("Ана", "a\nb", "6", None, ()),
    ]
    assert found[0].time == datetime(2024, 3, 14, 17, 5, tzinfo=UTC)


def test_an_older_export_has_local_times(save):
    [message] = read(save("a.json", json.dumps(chat([said(1, date_unixtime=None, from_id=5)]))))
    assert (message.time, message.speaker_id) == (datetime(2024, 3, 14, 20, 5), "user5")


def test_a_whole_account_after_many_contacts(save):
    saved = {"type": "saved_messages", "id": 1, "messages": [said(1)]}
    account = {
        "about": "Your data",
        "contacts": {"list": [{"first_name": "x" * 100}] * 700},
        "chats": {"about": "Chats", "list": [saved, chat([TOPIC])]},
        "left_chats": {"list": [chat([said(1), said(2, to=1)], id=78)]},
    }
    found = [(m.channel, m.reply_to) for m in read(save("a.json", json.dumps(account)))]
    assert found == [
        ("Saved Messages", None),
        ("Club", None),
        ("Club (78)", None),
        ("Club (78)", "1"),
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (json.dumps(chat(SAMPLE))[:-30], "cut off"),
        (json.dumps(chat([said(1, text=7)])), "another shape"),
        (json.dumps({"about": "Your data", "personal_information": {}}), "tick the chats"),
    ],
    ids=["cut", "shape", "no chats"],
)
def test_bad_files_are_refused(save, text, problem):
    with pytest.raises(ChatFormatError, match=problem):
        list(read(save("a.json", text)))


def test_the_map_of_topics_is_bounded(monkeypatch):
    monkeypatch.setattr(telegram_topics, "_MAX_PAGES", 2)
    topics = telegram_topics._Topics()
    topics.start(1)
    assert [topics.follow(n, 1) for n in (2, 5000, 9000)] == [1, 1, 1]
    assert [topics.follow(9001, n) for n in (2, 5000, 1)] == [None, 1, 1]


@settings(max_examples=30)
@given(st.lists(st.tuples(st.text(min_size=1), st.integers(0, 9)), min_size=1, max_size=8))
def test_random_forums_come_back(tmp_path_factory, posts):
    rows = [(n, text, 1 + pick % (n - 1)) for n, (text, pick) in enumerate(posts, 2)]
    path = tmp_path_factory.mktemp("telegram") / "result.json"
    path.write_text(json.dumps(chat([TOPIC, *(said(*row) for row in rows)])))
    assert [(m.text, m.reply_to, m.thread_root) for m in read(path)][1:] == [
        (text, None if to == 1 else str(to), "1") for _, text, to in rows
    ]


def test_an_absent_parent_of_many_posts_is_their_topic(save):
    parents = [5, 5, 101, 7, 5, 5]
    found = read(
        save("a.json", json.dumps(chat([said(100 + n, to=p) for n, p in enumerate(parents)])))
    )
    links = [(message.reply_to, message.thread_root) for message in found]
    assert links == [(None, "5"), (None, "5"), ("101", "5"), ("7", None), (None, "5"), (None, "5")]
