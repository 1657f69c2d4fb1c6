from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from towhom.core.errors import ChatFormatError
from towhom.readers import read

VTT = """\
WEBVTT - Review

NOTE Cy: no speech

STYLE
::cue { color: red }

NOTE-1
00:01.500 --> 00:03.000 align:start
<v.loud Ray, Zoë>First: the <i>R&amp;D</i>
plan</v>

00:03.500 --> 00:05.000
<v Ray, Zoë>for May.

00:21.000 --> 00:22.000
<v 李>да</v><v Bo>no</v>

00:20.000 --> 00:21.000
<v Ray, Zoë>Well?
"""
SRT = """\
1
00:00:01,000 --> 00:00:02,000
10:30 is the start

2
00:00:03,000 --> 00:00:04,000
Bo (he/him): one thing: this
3
00:00:04,000 --> 00:00:05,000
and here it is: that

4
01:00:00,000 --> 01:00:01,000
[SPEAKER_01]: fine
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_voice_tags(save, encoding, ending):
    found = list(read(save("a.txt", VTT.replace("\n", ending).encode(encoding))))
    assert [(m.speaker, m.text) for m in found] == [
        ("Ray, Zoë", "First: the R&D plan for May."),
        ("Ray, Zoë", "Well?"),
        ("李", "да"),
        ("Bo", "no"),
    ]
    assert found[0].time == datetime(1970, 1, 1, 0, 0, 1, 500_000)


def test_names_before_a_colon(save):
    assert [(m.speaker, m.text) for m in read(save("a.txt", SRT))] == [
        ("Unknown speaker", "10:30 is the start"),
        ("Bo (he/him)", "one thing: this and here it is: that"),
        ("SPEAKER_01", "fine"),
    ]


def test_subtitles_have_no_speakers(save):
    cues = (f"00:0{n}.000 --> 00:0{n}.900\n{'so' if n else 'Look: a bird'}\n\n" for n in range(9))
    with pytest.raises(ChatFormatError, match="no speakers"):
        list(read(save("a.vtt", "WEBVTT\n\n" + "".join(cues))))


def test_a_cut_off_cue_is_refused(save):
    with pytest.raises(ChatFormatError, match="line 17: expected a cue"):
        list(read(save("a.srt", SRT + "\n5\n01:00:02,000 --> 01")))


WORDS = st.text("abé李:<& ", min_size=1).map(lambda text: " ".join(text.split())).filter(bool)


@settings(max_examples=30)
@given(
    chat=st.lists(st.tuples(st.sampled_from(["Bo", "李, A"]), WORDS), min_size=1, max_size=50),
    style=st.sampled_from(["<v {}>{}</v>", "{}: {}"]),
)
def test_random_meetings(tmp_path_factory, chat, style):
    said = (style.format(n, x.replace("&", "&amp;").replace("<", "&lt;")) for n, x in chat)
    cues = (f"{n}\n{n:02}:00.000 --> {n:02}:05.000\n{text}\n\n" for n, text in enumerate(said))
    path = tmp_path_factory.mktemp("chat") / "a.vtt"
    path.write_bytes(("WEBVTT\n\n" + "".join(cues)).encode())
    assert [(m.speaker, m.text) for m in read(path)] == chat
