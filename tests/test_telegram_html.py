import html

import pytest
from hypothesis import given, settings
from json_chats import TURNS

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading


def div(kind, inner=""):
    return f'\n<div class="{kind}">\n{inner}\n</div>'


def said(n, name, text="", more="", day=14, zone=" UTC+02:00"):
    time = f'<div class="date details" title="{day}.05.2024 11:{n % 60:02}:00{zone}">11:00</div>'
    body = time + (div("from_name", name) if name else "") + more + (text and div("text", text))
    kind = "message default clearfix" + ("" if name else " joined")
    return f'\n<div class="{kind}" id="message{n}">{div("body", body)}</div>'


def service(n, text):
    return f'\n<div class="message service" id="message{n}">{div("body details", text)}</div>'


def reply(n, page=""):
    return div("reply_to details", f'In reply to <a href="{page}#go_to_message{n}">this</a>')


def page(*messages, title="Kiln", goes_on=None):
    link = f'<a class="pagination block_link" href="{goes_on}">Next</a>' if goes_on else ""
    history = div("page_body chat_page", div("history", "".join(messages) + link))
    header = div("page_header", div("text bold", title))
    return f"<!DOCTYPE html><html><body>{div('page_wrap', header + history)}</body></html>"


FORWARD = div(
    "forwarded body",
    div("from_name", 'Cy Far<span class="date details" title="01.01.2020 00:00:00"> 2020</span>')
    + div("text", '<a onclick="return ShowMentionName()">Di</a> hi'),
)
REACTIONS = (
    '<span class="reaction"><span class="emoji">👍</span><span class="count">7</span></span>'
    '<span class="reaction active"><span class="emoji">🔥</span>'
    + 2 * div("userpic", '<div class="initials" title="Eve Quiet">EQ</div>')
    + "</span>"
)
TASKS = div("question", "Firing") + div("details", "To-do List") + div("answer", "- glaze")
SAMPLE = page(
    service(-1, "14 May 2024"),
    service(1, "Ana invited Bo and Flo Mute"),
    said(2, "Ana via @gif", 'a &lt;b&gt;<br><a onclick="return ShowMentionName()">Bo</a>'),
    said(3, "", more=FORWARD),
    said(4, "Bo", "yes", reply(2) + REACTIONS),
    said(5, "", more=div("media_wrap", '<a class="photo_wrap"><img class="photo"/></a>')),
    said(6, "", "far", div("reply_to details", "In reply to a message in another chat")),
    said(7, "", more=div("media_wrap", div("media_poll", TASKS))),
    service(-2, "15 May 2024"),
    service(8, 'Ana pinned <a href="#go_to_message4">this message</a>'),
)


def test_speech_events_and_names(save):
    found = list(read(save("chat.txt", SAMPLE), reading := Reading()))
    assert [(m.speaker, m.text, m.reply_to, m.mentions) for m in found if m.kind == "message"] == [
        ("Ana", "a <b>\n@Bo", None, ("Bo",)),
        ("Ana", "@Di hi", None, ()),
        ("Bo", "yes", "2", ()),
        ("Bo", "[photo]", None, ()),
        ("Bo", "far", None, ()),
        ("Bo", "[checklist] Firing\nglaze", None, ()),
    ]
    assert [(m.id, m.speaker, m.reply_to) for m in found[::7]] == [(n, "Ana", None) for n in "18"]
    assert [f"{found[n].time:%d %H:%M}" for n in (2, 7)] == ["14 09:03", "14 22:00"]
    assert found[3].extra == {"reactions": {"👍": 7, "🔥": 2}}
    assert reading.provenance.people.keys() >= {"cy far", "di", "eve quiet", "flo mute"}


def test_pages_are_one_chat_however_they_are_named(save, caplog):
    paths = [
        save("a/messages.html", page(said(1, "Ana", "a"), goes_on="messages2.html")),
        save("a/messages2.html", page(said(2, "", "b"), goes_on="messages3.html")),
        save("a/messages3.html", page(said(3, "Bo", "c", reply(1, "messages.html")))),
    ]
    for given_as in (paths, paths[0], paths[0].parent):
        reading = Reading()
        found = [(m.channel, m.speaker, m.reply_to) for m in read(given_as, reading)]
        assert found == [("Kiln", "Ana", None), ("Kiln", "Ana", None), ("Kiln", "Bo", "1")]
        assert not (reading.tally.repeats or caplog.text)
    paths[2].unlink()
    assert len(list(read(paths[0]))) == 2 and "goes on in messages3.html" in caplog.text


def test_next_weeks_export_is_the_same_chat_and_a_namesake_is_not(save, tmp_path):
    save("1/messages.html", page(said(1, "Ana", "a"), said(2, "Bo", "b")))
    save("2/messages.html", page(said(2, "Bo", "b"), said(3, "Ana", "c", day=21)))
    save("3/messages.html", page(said(2, "Cy", "other", day=11)))
    found = [(m.channel == "Kiln", m.text) for m in read(tmp_path)]
    assert found == [(True, "a"), (True, "b"), (True, "c"), (False, "other")]


def test_an_accounts_chats_of_one_title_stay_apart(save, tmp_path):
    for n in (1, 2):
        save(f"chats/chat_0{n}/messages.html", page(said(n, "Ana", "a", zone="")))
    assert len({m.channel for m in read(tmp_path)}) == 2


def test_a_post_in_a_topic_is_no_reply(save):
    topic = service(1, "Ana created topic &laquo;Glaze&raquo;")
    path = save("m.html", page(topic, said(2, "Bo", "a", reply(1)), said(3, "Cy", "b", reply(2))))
    assert [(m.thread_root, m.reply_to) for m in read(path)][1:] == [("1", None), ("1", "2")]


@pytest.mark.parametrize(
    "text",
    [SAMPLE[: SAMPLE.index("yes")], SAMPLE.replace("14.05.2024 11:04", "soon")],
    ids=range(2),
)
def test_a_damaged_message_is_refused_or_counted(save, text):
    with pytest.raises(ChatFormatError, match=r"line \d+: expected"):
        list(read(path := save("m.html", text)))
    assert list(read(path, reading := Reading(skip_bad=True))) and reading.skipped == 1


@settings(max_examples=25)
@given(TURNS)
def test_random_chats(tmp_path_factory, turns):
    posts = [
        said(n, f"Имя {user}", html.escape(text), reply(1) * is_reply + " " * 30_000)
        for n, (user, text, is_reply) in enumerate(turns, 2)
    ]
    path = tmp_path_factory.getbasetemp() / "telegram.html"
    path.write_text(page(said(1, "Ana", "first"), *posts), encoding="utf-8")
    assert [
        (int(m.speaker[-1]), m.text, bool(m.reply_to)) for m in read(path) if m.id != "1"
    ] == turns
