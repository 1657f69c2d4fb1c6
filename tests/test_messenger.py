import pytest
from hypothesis import given, settings
from json_chats import TURNS, save

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading

START = 1715677200000


def garbled(text):
    return text.encode().decode("latin-1")


def said(n, text=None, name="Zoë Brill", **more):
    content = {"content": garbled(text)} if text else {}
    return {"sender_name": garbled(name), "timestamp_ms": START + n} | content | more


def thread(*messages, title="Café", path="inbox/cafe_1000001"):
    people = [{"name": "Pim"}, {"name": garbled("Åsa Mute")}]
    listed = {"participants": people, "messages": messages[::-1]}
    return listed | {"title": garbled(title), "thread_path": path}


SAMPLE = thread(
    said(1, "hi", reactions=[{"reaction": garbled("👍"), "actor": name} for name in "AB"]),
    said(2, "Reacted 👍 to your message "),
    said(3, is_unsent=True),
    said(4, photos=[{"uri": "a.jpg"}]),
    said(5, "Zoë sent an attachment.", share={"link": "https://example.org"}),
    said(6, "Pim left the group."),
    said(7, "Zoë added Cy New to the group."),
    said(8, "The call ended.", call_duration=4),
)


def test_speech_notices_and_names(tmp_path):
    found = list(read(save(tmp_path / "a.json", SAMPLE), reading := Reading()))
    speech = [m.text for m in found if m.kind == "message"]
    assert speech == ["hi", "[photo]", "https://example.org", "Pim left the group."]
    assert len(found) == 6 and {(m.speaker, m.channel) for m in found} == {("Zoë Brill", "Café")}
    assert found[0].extra == {"reactions": {"👍": 2}}
    assert reading.provenance.people.keys() >= {"åsa mute", "cy new"}


def test_pages_and_overlapping_exports_give_each_message_once(tmp_path):
    a, b, c, d = said(1, "a"), said(2, "b"), said(2, "c"), said(3, "d")
    save(tmp_path / "1/message_1.json", thread(c))
    save(tmp_path / "1/message_2.json", thread(a, b))
    save(tmp_path / "2/message_1.json", thread(b, c, d, path="archived_threads/new_1000001"))
    save(tmp_path / "3/message_1.json", thread(said(1, "other"), path="inbox/cafe_1000002"))
    found = sorted((m.channel == "Café", m.text) for m in read(tmp_path))
    assert found == [(False, "other"), *((True, text) for text in "abcd")]


def test_an_encrypted_chat(tmp_path):
    messages = [
        {"senderName": "Zoë", "timestamp": START, "text": text, "media": media, "isUnsent": False}
        for text, media in (("é", []), ("", [{"uri": "./media/a.csv"}]))
    ]
    save(tmp_path / "a.json", {"participants": ["Zoë"], "threadName": "Z_1", "messages": messages})
    save(tmp_path / "media/a.json", [{"speaker": "Sent", "text": "file"}])
    assert [(m.speaker, m.text) for m in read(tmp_path)] == [("Zoë", "é"), ("Zoë", "[attachment]")]


def test_a_message_without_a_time_is_refused_or_counted(tmp_path):
    path = save(tmp_path / "a.json", thread(said(1, "a"), {"sender_name": "Pim"}))
    with pytest.raises(ChatFormatError, match="another shape"):
        list(read(path))
    assert len(list(read(path, reading := Reading(skip_bad=True)))) == reading.skipped == 1


@settings(max_examples=25)
@given(TURNS)
def test_random_chats(tmp_path_factory, turns):
    posts = [said(n // 2, text, f"Имя {user}") for n, (user, text, _) in enumerate(turns)]
    found = read(save(tmp_path_factory.getbasetemp() / "messenger.json", thread(*posts)))
    assert [(m.speaker, m.text) for m in found] == [(f"Имя {u}", text) for u, text, _ in turns]
