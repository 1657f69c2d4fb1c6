from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from towhom.readers import read
from towhom.readers.reading import Reading


@pytest.mark.parametrize(
    ("title", "day", "clock"),
    [
        ("[LINE] Chat history in Trip", "Mon, 5/6/2024", "5:05 PM"),
        ('Chat history in "Trip"', "Mon, 06/05/2024", "17:05"),
        ("[LINE] Tripのトーク履歴", "2024/05/06(月)", "午後5:05"),
        ("[LINE] 與Trip的聊天記錄", "2024/5/6 週一", "下午05:05"),
        ("[LINE] Trip 님과의 대화", "2024. 5. 6.(월)", "오후 5:05"),
        ("[LINE] ประวัติการแชทกับ Trip", "จ. 6/5/2567", "17:05"),
        ("[LINE] Riwayat chat dengan Trip", "Sen, 06/05/2024", "17.05"),
    ],
)
def test_each_language(save, title, day, clock):
    (found,) = read(save("a.tsv", f"{title}\nSaved on: 2024\n\n{day}\n{clock}\tAna Li\thi\n"))
    assert (found.channel, found.speaker, found.text) == ("Trip", "Ana Li", "hi")
    assert found.time == datetime(2024, 5, 6, 17, 5)


def test_quotes_dates_in_texts_and_notices(save):
    history = """\
[LINE] Tripのトーク履歴
保存日時：2024/05/20 18:00

2024/05/06(月)
09:00\tAna\t"the ""plan""

2024/06/01(土)
10:00\tgate\tleave"
09:01\tBo\t"never closed
2024/06/02(日)
is free
09:02\t\tCyが参加しました。
09:03\tCyがメッセージの送信を取り消しました
09:04\tBo\t☎ 通話時間 0:15

2024/05/07(火)
08:00\tCy\t[写真]
"""
    found = list(read(save("a.txt", history.replace("\n", "\r\n"))))
    assert [(m.speaker, m.text, m.time.day) for m in found if m.kind == "message"] == [
        ("Ana", 'the "plan"\n\n2024/06/01(土)\n10:00\tgate\tleave', 6),
        ("Bo", '"never closed\n2024/06/02(日)\nis free', 6),
        ("Cy", "[photo]", 7),
    ]
    assert len(found) == 5


def test_from_a_computer(save):
    history = """\
2024.05.06 Monday
09:00 Ana Li Is it on?
09:01 Bo I think so
bring tents
09:02 Bo I know
09:03 Cy Ode joined the group.
2024.05.07 Tuesday
08:00 Ana Li Stickers
08:01 Cy Ode Hello all
"""
    found = [m for m in read(save("[LINE]Trip.txt", history)) if m.kind == "message"]
    assert [(m.speaker, m.text, m.time.day) for m in found] == [
        ("Ana Li", "Is it on?", 6),
        ("Bo", "I think so\nbring tents", 6),
        ("Bo", "I know", 6),
        ("Ana Li", "[sticker]", 7),
        ("Cy Ode", "Hello all", 7),
    ]


def test_a_chat_with_one_person_is_private_beside_a_group(save):
    for name, title in {"a": "with Bo", "b": "in Trip"}.items():
        path = save(
            f"{name}.txt", f"[LINE] Chat history {title}\n\nMon, 5/6/2024\n9:00\tBo\t{name}"
        )
    assert [m.text for m in read(path.parent, Reading(private=False))] == ["b"]


TEXTS = st.text('ab 李\t\n"1:', min_size=1, max_size=30).map(str.strip)
TEXTS = TEXTS.filter(lambda text: "\n" in text or text[:1] not in '"')  # one line is not quoted


@given(st.lists(st.tuples(st.integers(0, 3000), TEXTS), min_size=1, max_size=6))
def test_what_is_written_is_read(tmp_path_factory, steps):
    time, lines, said = datetime(2024, 5, 6), ["[LINE] Chat history in Trip"], []
    for minutes, text in steps:
        time += timedelta(minutes=minutes)
        if not said or said[-1][0].date() != time.date():
            lines.append(f"\n{time:%a, %d/%m/%Y}")
        quoted = '"' + text.replace('"', '""') + '"' if "\n" in text else text
        lines.append(f"{time:%I:%M%p}\tAna\t{quoted}")
        said.append((time, text))
    path = tmp_path_factory.getbasetemp() / "line.txt"
    path.write_text("\n".join(lines), "utf-8")
    assert [(m.time, m.text) for m in read(path)] == said


def test_two_exports_of_one_chat_count_once(save):
    top = "[LINE] Chat history in Trip\n\nMon, 5/6/2024\n9:00\tAna\thi\n"
    save("old.txt", f"{top}9:01\tBo\toops\n")
    new = save("new.txt", f"{top}9:01\t\tBo unsent a message.\n9:02\tBo\thello\n")
    assert [(m.channel, m.text) for m in read(new.parent)] == [("Trip", "hi"), ("Trip", "hello")]
