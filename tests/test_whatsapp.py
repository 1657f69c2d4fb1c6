import zipfile
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading

ANDROID = """\
02/03/2024, 17:04 - Zoë created group "Trip: May"
02/03/2024, 17:05 - Zoë - work: bring: tents

Also: pegs - ten
02/03/2024, 17:06 - ~\u202f李: <Media omitted>
02/03/2024, 17:07 - Zoë: This message was\xa0deleted
14/03/2024, 17:08 - Zoë: @\u2068~李\u2069 да <This message was edited>
14/03/2024, 17:01 - \u202a+1 555 0100\u202c: IMG-20240314-WA0001.jpg (file attached)
"""
IOS = """\
[14/03/2024, 17:05:00] Trip: \u200eMessages are encrypted.
\u200e[14/03/2024, 17:05:01] Bo: look \u200e<attached: 00000002-PHOTO-2024-03-14.jpg>
\u200e[14/03/2024, 17:05:02] Bo: \u200eaudio omitted
[14/03/2024, 17:05:03] Bo: \u200eLocation: https://maps.example/1
[14/03/2024, 17:05:04] Bo: \u200eBo left
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_android(save, encoding, ending):
    found = list(read(save("a.csv", ANDROID.replace("\n", ending).encode(encoding))))
    assert (found[0].kind, found[0].time) == ("event", datetime(2024, 3, 2, 17, 4))
    assert [(m.speaker, m.text) for m in found[1:]] == [
        ("Zoë - work", "bring: tents\n\nAlso: pegs - ten"),
        ("李", "[media]"),
        ("Zoë", "@李 да"),
        ("+1 555 0100", "[photo]"),
    ]
    assert found[3].mentions == (found[2].speaker_id,)


def test_ios_zip(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "WhatsApp Chat - Trip.zip", "w") as archive:
        archive.writestr("_chat.txt", IOS)
        archive.writestr("notes.csv", "speaker,text\nx,y\n")
    found = list(read(path))
    assert [m.kind for m in found] == ["event", "message", "message", "message", "event"]
    assert [m.text for m in found[1:3]] == ["look [photo]", "[audio]"]
    assert {m.channel for m in found} == {"Trip"}


@pytest.mark.parametrize(
    "stamp",
    [
        *("3/14/24, 5:05\u202fPM", "14/3/24 5:05\xa0p. m.", "14.03.24, 17:05", "14/3/67 17:05"),
        *("14.3.2024 klo 17.05", "14. 3. 2024. 17:05", "2024/3/14 下午5:05", "17:05, 14/03/2024"),
        *("2024. 3. 14. 오후 5:05", "2024-03-14, 5:05 p.m.", "١٤\u200f/٣\u200f/٢٠٢٤، ٥:٠٥ م"),
    ],
)
@pytest.mark.parametrize("line", ["{} - Bo: hi", "[{}] Bo: hi"])
def test_locales(save, stamp, line):
    (found,) = read(save("WhatsApp-Chat mit Bo.txt", line.format(stamp)))
    assert (found.time, found.text, found.channel) == (datetime(2024, 3, 14, 17, 5), "hi", "Bo")


@pytest.mark.parametrize(
    ("stamp", "why"),
    [("3/4/24, 10:15", "ambiguous"), ("1402/12/24, 9:15", "Gregorian"), ("3/14/24 1:15 zz", "24-")],
)
def test_unclear_times_are_refused(save, stamp, why):
    with pytest.raises(ChatFormatError, match=why):
        list(read(save("a.txt", f"{stamp} - Bo: hi\n")))


def test_pasted_lines_and_quoted_exports_are_text(save):
    pasted = "see\n[14/03/2024, 09:00:00] Cy: old\n15/03/2024, 10:00 lunch - Cy: pays"
    assert [m.text for m in read(save("a.txt", f"14/03/2024, 17:05 - Bo: {pasted}"))] == [pasted]
    assert [m.speaker for m in read(save("b.txt", f'speaker,text\nAl,"x\n{IOS}"\n'))] == ["Al"]


WORDS = st.text("abé李:- \n", min_size=1).map(str.strip).filter(bool)
TIMES = st.datetimes(datetime(2010, 1, 1), datetime(2040, 1, 1))


@settings(max_examples=30)
@given(chat=st.lists(st.tuples(st.sampled_from(["Bo", "A - 李"]), WORDS, TIMES), min_size=1))
def test_random_chats(tmp_path_factory, chat):
    chat = [(name, text, time.replace(microsecond=0)) for name, text, time in chat]
    path = tmp_path_factory.mktemp("chat") / "a.txt"
    path.write_bytes(
        "".join(f"[{t:%m/%d/%y, %I:%M:%S %p}] {n}: {x}\n" for n, x, t in chat).encode()
    )
    assert [(m.speaker, m.text, m.time) for m in read(path, Reading(date_order="mdy"))] == chat


def test_a_year_of_two_digits_may_come_first(save):
    days = ["24/03/14", "24/03/15", "24/03/19", "24/04/02"]
    chat = save("chat.txt", "".join(f"{day}, 17:05 - Ana: hi\n" for day in days))
    assert [f"{message.time:%y/%m/%d}" for message in read(chat)] == days
