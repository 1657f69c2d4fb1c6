from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from towhom.readers import read

KOREAN = "Trip 님과 카카오톡 대화\n저장한 날짜 : 2024-05-20 18:00:00\n"
ENGLISH = "Trip with KakaoTalk Chats\nDate Saved : 2024-05-20 18:00:00\n"
RULE = "-" * 15
# A title, the lines that open a day, and the start of a message.
LAYOUTS = [
    (KOREAN, f"{RULE} 2024년 5월 {{0}}일 월요일 {RULE}", "[{1}] [오후 5:05] "),
    (ENGLISH, f"{RULE} Monday, May {{0}}, 2024 {RULE}", "[{1}] [5:05 PM] "),
    (KOREAN, "\n2024년 5월 {0}일 오후 5:05", "2024년 5월 {0}일 오후 5:05, {1} : "),
    (KOREAN, "\n2024년 5월 {0}일 월요일", "2024. 5. {0}. 17:05, {1} : "),
    (ENGLISH, "\nMay {0}, 2024, 5:05 PM", "May {0}, 2024, 5:05 PM, {1} : "),
    (ENGLISH, "\nMonday, {0} May 2024", "{0} May 2024 at 5:05\u202fPM, {1} : "),
]
TEXTS = st.text("ab 가\n[]:,", min_size=1, max_size=30).map(str.strip).filter(bool)


@pytest.mark.parametrize(("title", "day", "start"), LAYOUTS)
@given(st.lists(st.tuples(st.sampled_from(["Li, Ana", "[팀] 보"]), TEXTS), min_size=1, max_size=3))
def test_what_is_written_is_read(tmp_path_factory, title, day, start, said):
    days = [f"{day}\n{start}".format(n, name) + text for n, (name, text) in enumerate(said, 1)]
    path = tmp_path_factory.getbasetemp() / "kakaotalk.txt"
    path.write_text("\n".join([title, *days]), "utf-8")
    assert [(m.channel, m.time, m.speaker, m.text) for m in read(path)] == [
        ("Trip", datetime(2024, 5, n, 17, 5), *message) for n, message in enumerate(said, 1)
    ]


def test_notices_on_windows(save):
    chat = f"""{KOREAN}
{RULE} 2024년 5월 6일 월요일 {RULE}
보님이 아나님을 초대하였습니다.
[아나] [오전 12:05] 사진 3장
다솜님이 들어왔습니다.
[아나] [오전 12:06] 삭제된 메시지입니다.
[보] [오후 12:07] 안녕
"""
    found = list(read(save("a.txt", chat)))
    assert [m.kind for m in found] == ["event", "message", "event", "message"]
    assert [(m.text, m.time.hour) for m in found[1::2]] == [("[photo]", 0), ("안녕", 12)]


def test_an_iphones_parts_are_one_chat(save):
    for n, line in enumerate((": 보님이 나갔습니다.", ", 아나 : 안녕"), 1):
        name = f"Talk_2024.5.20 18:00-{n}.txt"
        path = save(f"{n}.txt", f"{name}\n저장한 날짜 : 2024\n\n2024. 5. 6. 오후 5:0{n}{line}\n")
    found = list(read(path.parent))
    assert [m.kind for m in found] == ["event", "message"] and found[0].channel == found[1].channel


def test_a_macs_table(save):
    (found,) = read(save("a.csv", 'Date,User,Message\n2024-05-06 17:05:00,"아나","안녕"\n'))
    assert (found.speaker, found.time) == ("아나", datetime(2024, 5, 6, 17, 5))
