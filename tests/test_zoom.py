from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from towhom.readers import read
from towhom.readers.reading import Reading

LAYOUTS = [
    "{time}\t{name}:\t{text}",
    "{time}\t From {name} : {text}",
    "{time}\t From  {name}  to  Everyone : {text}",
    "{time} From {name} To Everyone:\n\t{text}",
    "{time} From {name} to Everyone: {text}",
    "2024-03-14 {time} From {name} to Everyone:\n\t{text}\n",
    "{time} Von {name} an Alle:\n\t{text}",
    "{time} De  {name}  à  Tout le monde:\n\t{text}",
    "{time} De {name} para Todos : {text}",
    "{time}  {name} 对 所有人:\n\t{text}",
    "{time} 開始 {name} に 全員:\n\t{text}",
    "{time} 발신자 {name} 수신자 모두:\n\t{text}",
]


def written(said, layout=LAYOUTS[0]):
    indent = "\n\t" if "\n\t" in layout else "\n"
    return "".join(
        layout.format(time=f"09:00:{n:02}", name=name, text=text.replace("\n", indent)) + "\n"
        for n, (name, text) in enumerate(said)
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout(save, layout):
    said = [("De Luca (new to clay)", "tools : rib, wire:\n\nand 10:30 is fine"), ("李", "a to b:")]
    found = list(read(save("a.csv", written(said, layout).replace("\n", "\r\n"))))
    assert [(m.speaker, m.text, m.time.second) for m in found] == [(*said[0], 0), (*said[1], 1)]
    assert len({m.channel for m in found}) == 1


@pytest.mark.parametrize("layout", [LAYOUTS[0], LAYOUTS[3]])
def test_replies_and_reactions(save, layout):
    said = [
        ("Ana", '"Cone six"\nis what the bag says'),
        ("Bo", "ok"),
        ("Bo", "ok then"),
        ("Cy", 'Reacted to ""Cone six" is what t..." with 👍🏽'),
        ("Bo", 'A réagi à ""Cone six" is what..." avec 👍🏽'),
        ("Bo", 'Hat auf "ok" mit ❤️ reagiert'),
        ("Bo", 'Removed a ❤️ reaction from "ok"'),
        ("Cy", 'Replying to ""Cone six" is what t..."\n\nsays "who"...'),
        ("Cy", 'Replying to "ok" fine'),
        ("Cy", 'Replying to "Before I came in, so..."\n\nyes'),
        ("Ana", 'I reacted to "ok" with 😂'),
    ]
    found = list(read(save("chat.txt", written(said, layout))))
    assert [m.extra for m in found[:3]] == [{"reactions": {"👍🏽": 2}}, {}, {}]
    assert [(m.text, m.reply_to) for m in found[3:5]] == [
        ('says "who"...', found[0].id),
        ("fine", found[1].id),
    ]
    assert found[5].reply_to not in (None, *(m.id for m in found))
    assert [m.text for m in found[5:]] == ["yes", said[-1][1]]


def test_reactions_listed_below_a_message(save):
    (found,) = read(save("a.txt", written([("Ana", "done\nBo, Cy:🎉")], LAYOUTS[5])))
    assert (found.text, found.extra) == ("done", {"reactions": {"🎉": 2}})


def test_direct_messages_are_private(save):
    path = save(
        "2024-03-14 23.50.00 Glazes/meeting_saved_chat.txt",
        "23:59:00 From Ana to Bo(Direct Message):\n\tsecret\n"
        "23:59:30 From Ana to Everyone:\n\topen\n"
        "00:00:10\t From Bo to Ana (Privately) : secret\n"
        "00:00:20 From  Cy  to  Hosts and panelists : secret\n",
    )
    found = list(read(path))
    assert [m.channel for m in found] == [
        *("Ana, Bo", "2024-03-14 23.50.00 Glazes", "Ana, Bo", "Hosts and panelists")
    ]
    assert found[2].time == datetime(2024, 3, 15, 0, 0, 10)
    assert [m.text for m in read(path, Reading(private=False))] == ["open"]


def test_a_recording_counts_from_its_start(save):
    (found,) = read(save("GMT20240314-233000_RecordingnewChat.txt", "01:00:05\tAna:\thi\n"))
    assert found.time == datetime(2024, 3, 15, 0, 30, 5, tzinfo=UTC)


def test_a_chat_saved_twice_counts_once(save):
    said = "09:00:00 From Ana : hi\n09:00:00 From Ana : hi\n09:00:05 From Bo : hello\n"
    save("2024-03-14 09.00.00 Glazes/chat.txt", said)
    path = save("2024-03-14 09.00.00 Glazes/again.txt", f"{said}09:09:00 From Bo : bye\n")
    assert [m.text for m in read(path.parent)] == ["hi", "hi", "hello", "bye"]


TEXTS = st.text("ab 李:\n\"'👍", min_size=1, max_size=40).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(st.sampled_from(["Ana", "Bo Li", "李"]), TEXTS), min_size=1, max_size=6),
    st.sampled_from(LAYOUTS[:4]),
)
def test_what_is_written_is_read(tmp_path_factory, said, layout):
    path = tmp_path_factory.getbasetemp() / "zoom.txt"
    path.write_text(written(said, layout), "utf-8")
    assert [(m.speaker, m.text) for m in read(path)] == said
