import html
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from json_chats import TURNS, save

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading


@pytest.fixture
def chat(tmp_path):
    return lambda data: list(read(save(tmp_path / "chat.json", data)))


def post(n, content, name="Ana", **more):
    return {"id": n, "content": content, "sender_full_name": name, "timestamp": 1.7e9 + n} | more


def served(n, content, user=1, **more):
    about = {"sender_id": user, "subject": "Seeds", "display_recipient": "сад", "stream_id": 7}
    return post(n, content, f"人{user}") | about | more


def row(n, content, sender=1, recipient=20):
    about = {"sender": sender, "recipient": recipient, "subject": "Seeds"}
    return {"id": n, "content": content, "date_sent": 1.7e9 + n} | about


BO = '<span class="user-mention" data-user-id="2">@Bo</span>'
NEAR = "https://x.org/#narrow/stream/7-a/topic/b/near/1"
QUOTE = f'<p>{BO} <a href="{NEAR}">sagte</a>:</p>\n<blockquote><p>{BO} old</p></blockquote>'
MARKDOWN_QUOTE = f"@**Bo|2** [said]({NEAR}):\n````quote\n@**Bo** old\n```\nx\n```\n````\n"
SAMPLE = {
    "messages": [
        served(1, f"<p>{BO} a &amp; b</p>"),
        served(2, f"{QUOTE}<p>yes</p>", 2, subject="✔ seeds"),
        served(3, f"{MARKDOWN_QUOTE}no @**all**"),
        served(4, "<p>moved</p>", sender_email="notification-bot@zulip.com"),
        served(5, "hi", subject="", display_recipient=[{"id": 2, "full_name": "Bo"}, {"id": 1}]),
    ]
}
REALM = {
    "zerver_client": [{"id": 1}],
    "zerver_userprofile": [{"id": 1, "full_name": "Ana"}],
    "zerver_userprofile_mirrordummy": [{"id": 2, "full_name": "Bo"}],
    "zerver_userprofile_crossrealm": [{"id": 3, "email": "notification-bot@zulip.com"}],
    "zerver_stream": [{"id": 7, "name": "garden"}],
    "zerver_recipient": [
        {"id": 20, "type": 2, "type_id": 7},
        {"id": 21, "type": 1, "type_id": 1},
        {"id": 22, "type": 1, "type_id": 2},
    ],
}


def test_an_api_dump(chat):
    found = chat(SAMPLE)
    assert [(m.text, m.reply_to, m.mentions) for m in found[:3]] == [
        ("@Bo a & b", None, ("2",)),
        ("yes", "1", ()),
        ("no @all", "1", ("here",)),
    ]
    assert {m.thread_root for m in found[:3]} == {"topic: seeds"}
    assert (found[3].kind, found[4].channel, found[4].thread_root) == ("event", "1, Bo", None)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (f'<p>see <a href="{NEAR}">this</a>:</p><blockquote>a</blockquote>', "see this:\n> a"),
        (f"see [this]({NEAR})", "see this"),
        (f"<blockquote>{BO}</blockquote>", "> Bo"),
        ('<p><span class="user-mention silent" data-user-id="2">Bo</span></p>', "Bo"),
        ("@_**Bo|2** and `@**Bo**`", "Bo and `@**Bo**`"),
        ("```quote\n@**Bo**\n```\n~~~\n@**Bo**\n~~~", "> Bo\n@**Bo**"),
    ],
)
def test_what_neither_answers_nor_calls(chat, content, text):
    (found,) = chat([served(2, content)])
    assert (found.text, found.reply_to, found.mentions) == (text, None, ())


def test_an_archives_topics_are_merged(tmp_path):
    save(tmp_path / "stream_index.json", {"streams": {"сад": {"id": 7, "topic_data": {}}}})
    save(tmp_path / "7-" / "a.20b.json", [post(1, f"<p>{BO}</p>"), post(3, "<p>c</p>")])
    save(tmp_path / "7-" / "x.D0.B6.json", [post(2, "<p>b</p>", "Bo")])
    found = list(read(tmp_path))
    assert [m.thread_root for m in found] == ["topic: a b", "topic: xж", "topic: a b"]
    assert (found[0].channel, found[0].mentions) == ("сад", ("Bo",))


@pytest.mark.parametrize("is_packed", [False, True])
def test_an_organisations_export(tmp_path, is_packed):
    rows = [row(1, "@**Bo** hi"), row(2, "moved", 3), row(3, "a", 1, 22), row(4, "b", 2, 21)]
    path = tmp_path / "export"
    save(path / "messages-000001.json", {"zerver_usermessage": [{}], "zerver_message": rows})
    save(path / "realm.json", REALM)
    if is_packed:
        path = shutil.make_archive(tmp_path / "packed", "gztar", tmp_path, "export")
    found = list(read(path))
    assert [m.channel for m in found] == ["garden", "garden", "Ana, Bo", "Ana, Bo"]
    assert (found[0].speaker, found[0].text, found[0].mentions) == ("Ana", "@Bo hi", ("2",))
    assert found[1].kind == "event"


def test_parts_of_an_export_alone(chat, caplog):
    with pytest.raises(ChatFormatError, match="whole folder"):
        chat(REALM)
    assert chat({"zerver_message": [row(1, "hi")]})[0].speaker == "1"
    assert "no realm.json" in caplog.text


@settings(max_examples=25)
@given(TURNS, st.booleans())
def test_random_chats(tmp_path_factory, turns, is_html):
    kind = "text/html" if is_html else "text/x-markdown"
    posts = []
    for n, (user, text, is_reply) in enumerate(turns):
        quote = (QUOTE if is_html else MARKDOWN_QUOTE) * is_reply
        content = quote + (f"<p>{html.escape(text)}</p>" if is_html else text)
        posts.append(served(n, content, user, content_type=kind))
    found = read(save(tmp_path_factory.getbasetemp() / "zulip.json", {"messages": posts}))
    assert [(int(m.speaker_id), m.text, bool(m.reply_to)) for m in found] == turns


@pytest.mark.parametrize("odd", [7, None, [], {"id": []}])
def test_an_entry_of_another_shape(tmp_path, chat, odd):
    data = SAMPLE | {"messages": [*SAMPLE["messages"], odd]}
    with pytest.raises(ChatFormatError, match="another shape"):
        chat(data)
    reading = Reading(skip_bad=True)
    assert len(list(read(save(tmp_path / "odd.json", data), reading))) == len(chat(SAMPLE))
    assert reading.skipped == 1
