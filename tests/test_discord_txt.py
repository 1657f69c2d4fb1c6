from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from towhom.readers import read
from towhom.readers.reading import Reading

RULE = "=" * 62


def export(*bodies, stamp="3/14/2024 5:05\u202fPM", guild="Studio", channel="Text / kiln"):
    messages = "".join(f"[{stamp}] ana (pinned)\n{body}\n\n\n" for body in bodies)
    top = f"{RULE}\nGuild: {guild}\nChannel: {channel}\nTopic: firing\n{RULE}\n\n"
    return f"{top}{messages}{RULE}\nExported {len(bodies)} message(s)\n{RULE}\n"


@pytest.mark.parametrize(
    "stamp",
    ["3/14/2024 5:05 PM", "14.03.2024 17:05", "14-Mar-24 05:05 PM", "2024. 3. 14. 오후 5:05"],
)
def test_dates(save, stamp):
    (found,) = read(save("a.txt", export("hi", stamp=stamp).replace("\n", "\r\n")))
    assert (found.channel, found.speaker, found.text) == ("kiln", "ana", "hi")
    assert found.time == datetime(2024, 3, 14, 17, 5)


def test_sections(save):
    bodies = {
        "\n\n{Attachments}\nhttps://cdn.example/a.png?x=1\n\n{Reactions}\n👍 (3) kiln": "[photo]",
        "https://a.example\n\n{Embed}\nA preview": "https://a.example",
        "\n\n{Embed}\nhttps://a.example\nFiring done\nCone 6": "Firing done\nCone 6",
        "look\n\n{Forwarded Message}\nit broke\nOriginally sent: 3/1/2024 1:00": "look\nit broke",
        "log:\n[3/1/2024 1:00 PM] bo\n\n[2024-03-01 13:00] cy": None,
        "Pinned a message.": None,
    }
    found = list(read(save("a.txt", export(*bodies))))
    assert [m.text for m in found] == [text or body for body, text in bodies.items()]
    assert found[0].extra == {"reactions": {"👍": 3, ":kiln:": 1}}
    assert [m.kind for m in found[-2:]] == ["message", "event"]


def test_direct_messages_are_private(save):
    save("a.txt", export("secret", guild="Direct Messages", channel="bo"))
    folder = save("b.txt", export("open")).parent
    assert [m.text for m in read(folder, Reading(private=False))] == ["open"]


TEXTS = st.text("ab 李\n[]{}=:1", min_size=1, max_size=30).map(str.strip).filter(bool)


@given(st.lists(TEXTS, min_size=1, max_size=5))
def test_what_is_written_is_read(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "discord.txt"
    path.write_text(export(*texts), "utf-8")
    assert [m.text for m in read(path)] == texts
