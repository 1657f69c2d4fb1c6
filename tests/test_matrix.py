import html
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from json_chats import TURNS, save

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.html import parse_html, plain_text
from towhom.readers.reading import Reading


@pytest.fixture
def chat(tmp_path):
    return lambda data: list(read(save(tmp_path / "chat.json", data)))


def event(n, content, user="ana", type="m.room.message", **more):
    about = {"event_id": f"${n}", "sender": f"@{user}:x.org", "room_id": "!r:x.org", "type": type}
    return about | {"origin_server_ts": 1_700_000_000_000 + n * 1000, "content": content} | more


def say(n, body, user="ana", relates=None, **more):
    relation = {"m.relates_to": relates} if relates else {}
    format = {"format": "org.matrix.custom.html"} if "formatted_body" in more else {}
    return event(n, {"msgtype": "m.text", "body": body} | format | relation | more, user)


def join(n, user, name):
    content = {"membership": "join", "displayname": name}
    return event(n, content, user, "m.room.member", state_key=f"@{user}:x.org")


def answers(n):
    return {"m.in_reply_to": {"event_id": f"${n}"}}


def edit(n, target, body, user="ana"):
    relates = {"rel_type": "m.replace", "event_id": f"${target}"}
    return say(n, f"* {body}", user, relates, **{"m.new_content": {"body": body}})


PILL = '<a href="https://matrix.to/#/%40bo%3Ax.org">old name</a>'
THREAD = {"rel_type": "m.thread", "event_id": "$2"}
LISTED = {"m.mentions": {"user_ids": ["@ana:x.org", "@bo:x.org"]}}
SAMPLE = {
    "room_name": "Сад",
    "room_creator": "Ana",
    "messages": [
        join(0, "ana", "Ana"),
        join(1, "bo", "博 Li"),
        say(2, "old name: seeds?", formatted_body=f"{PILL}: seeds?"),
        say(3, "> <@ana:x.org> seeds?\n> more\n\nsown", "bo", answers(2), **LISTED),
        say(4, "when", "cy", THREAD | answers(3) | {"is_falling_back": True}, **LISTED),
        say(5, "x", "cy", THREAD | answers(3), formatted_body=f"<mx-reply>{PILL}</mx-reply>ok"),
        say(6, "a.png", msgtype="m.image"),
        edit(7, 3, "sown, Ana", "cy"),
    ],
}


def test_names_pills_and_events(chat):
    found = chat(SAMPLE)
    assert [m.speaker for m in found[2:5]] == ["Ana", "博 Li", "@cy:x.org"]
    assert (found[0].kind, found[0].channel) == ("event", "Сад")
    assert (found[2].text, found[2].mentions) == ("@博 Li: seeds?", ("@bo:x.org",))
    assert found[6].text == "[photo]"


def test_a_reply_leaves_no_trace(chat):
    assert [(m.text, m.mentions) for m in chat(SAMPLE)[3:6]] == [
        ("sown", ()),
        ("when", ()),
        ("ok", ()),
    ]


def test_a_quotation_of_the_parent_goes_even_without_its_wrapper(chat):
    quote = '<blockquote><a href="https://matrix.to/#/!r:x.org/$0">In reply to</a> hi</blockquote>'
    reply = say(1, "> <@ana:x.org> hi\n\nyo", "bo", answers(0), formatted_body=f"{quote}yo")
    assert chat([say(0, "hi"), reply])[1].text == "yo"


def test_a_threads_fallback_is_no_reply(chat):
    links = [(m.reply_to, m.thread_root) for m in chat(SAMPLE)[2:6]]
    assert links == [(None, "$2"), ("$2", None), (None, "$2"), ("$3", "$2")]


@pytest.mark.parametrize("step", [1, -1])
def test_edits_and_redactions_in_either_order(chat, step):
    events = [
        say(0, "secret"),
        say(1, "teh", relates=answers(0)),
        edit(2, 1, "then"),
        edit(3, 1, "the"),
        edit(4, 1, "withdrawn"),
        edit(5, 1, "forged", "bo"),
        event(6, {}, type="m.room.redaction", redacts="$4"),
        event(7, {"redacts": "$0"}, type="m.room.redaction"),
    ]
    (found,) = chat({"chunk": events[::step], "state": [join(-9, "ana", "Ana")]})
    assert (found.speaker, found.text, found.reply_to) == ("Ana", "the", "$0")
    assert found.time.timestamp() == 1_700_000_001


def test_a_bundled_edit(chat):
    bundle = {"unsigned": {"m.relations": {"m.replace": edit(9, 1, "new")}}}
    assert chat([say(1, "old") | bundle])[0].text == "new"


def test_what_has_no_words_is_counted(tmp_path, caplog):
    blanks = [event(1, {}), say(2, "?", msgtype="m.bad.encrypted"), event(3, {}, type="m.reaction")]
    reading = Reading()
    found = list(read(save(tmp_path / "a.json", [say(0, "@room hi"), *blanks]), reading))
    assert [m.mentions for m in found] == [("here",)]
    assert reading.tally.blanks == 3
    assert "encrypted" in caplog.text


def test_a_zip_with_attachments(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "room.zip", "w") as archive:
        archive.writestr("room/export.json", json.dumps(SAMPLE))
        archive.writestr("room/files/notes.csv", "speaker,text\nZed,hello\n")
    assert len(list(read(path))) == 7


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>a&nbsp; &lt;b&gt;</p><p>c<br>d</p>", "a <b>\nc\nd"),
        ("<blockquote><p>a</p></blockquote>b", "> a\nb"),
        ("<pre>if a:\n  b</pre><!-- c --><style>d</style>", "if a:\n  b"),
        ("a <3 <![b", "a <3 <![b"),
        ("<style/>a <td>b</td><td>c</td>", "a b c"),
        pytest.param("<b>" * 2000 + "deep", "deep", id="deep"),
        pytest.param("<a " * 20_000, ("<a " * 20_000).strip(), id="unclosed"),
        pytest.param("&#" + "9" * 5000, "&#" + "9" * 5000, id="endless number"),
    ],
)
def test_html(markup, text):
    assert plain_text(parse_html(markup)) == text


@settings(max_examples=25)
@given(TURNS, st.sampled_from([1, -1]))
def test_random_chats(tmp_path_factory, turns, step):
    events = [
        say(n, text, f"u{user}", is_reply and answers(n - 1), formatted_body=html.escape(text))
        for n, (user, text, is_reply) in enumerate(turns)
    ]
    found = read(save(tmp_path_factory.getbasetemp() / "matrix.json", {"chunk": events[::step]}))
    assert [(int(m.speaker[2]), m.text, bool(m.reply_to)) for m in found] == turns


@pytest.mark.parametrize("odd", [7, None, [], {"id": []}])
def test_an_entry_of_another_shape(tmp_path, chat, odd):
    data = SAMPLE | {"messages": [*SAMPLE["messages"], odd]}
    with pytest.raises(ChatFormatError, match="another shape"):
        chat(data)
    reading = Reading(skip_bad=True)
    assert len(list(read(save(tmp_path / "odd.json", data), reading))) == len(chat(SAMPLE))
    assert reading.skipped == 1


def test_a_later_page_redacts_and_edits_an_earlier_one(tmp_path):
    redaction = event(4, {}, type="m.room.redaction", redacts="$1")
    save(tmp_path / "1.json", {"chunk": [say(1, "my password"), say(2, "teh"), say(3, "oops")]})
    save(tmp_path / "2.json", {"chunk": [event(3, {}), redaction, edit(5, 2, "the")]})
    assert [message.text for message in read(tmp_path)] == ["the"]
