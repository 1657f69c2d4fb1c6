from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from towhom.core.errors import ChatFormatError
from towhom.readers import read

LOGS = {
    "irssi": """\
--- Log opened dim. déc. 31 23:50:00 2023
23:58 -!- zoë [z@host.example] has joined #a
23:59 <@zoë> \x0304да\x03 <b>
--- Day changed Mon Jan 01 2024
00:01  * [bo] has left the oven on
00:02 < relay> <cy> hi
00:03 < zoë> <cy> hi
""",
    "weechat": """\
2023-12-31 23:50:00\t****  Beginning of log  ****
2023-12-31 23:58:00\t-->\tzoë (z@host.example) has joined #a
2023-12-31 23:59:00\t@zoë\tда <b>
2024-01-01 00:01:00\t *\t[bo] has left the oven on
2024-01-01 00:02:00\t+mb\t[discord] <cy> hi
2024-01-01 00:03:00\tzoë\t<cy> hi
""",
    "hexchat": """\
**** BEGIN LOGGING AT Sun Dec 31 23:50:00 2023

Dez 31 23:58:00 *\tzoë (z@host.example) hat den Kanal betreten
Dez 31 23:59:00 <zoë>\tда <b>
janv. 01 00:01:00 *\t[bo] has left the oven on
 1月 01 00:02:00 <relay>\t<cy> hi
Jan 01 00:03:00 <zoë>\t<cy> hi
""",
    "znc": """\
[23:58:00] *** Joins: zoë (z@host.example)
[23:59:00] <zoë> да <b>
[00:01:00] * [bo] has left the oven on
[00:02:00] <relay> <cy> hi
[00:03:00] <zoë> <cy> hi
""",
}


@pytest.mark.parametrize("client", LOGS)
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\n"), ("utf-16", "\r\n")])
def test_clients(save, client, encoding, ending):
    name = "2023-12-31.log" if client == "znc" else "a.csv"
    event, *found = read(save(name, LOGS[client].replace("\n", ending).encode(encoding)))
    assert (event.kind, event.speaker) == ("event", "zoë")
    assert [(m.speaker, m.text, m.time) for m in found] == [
        ("zoë", "да <b>", datetime(2023, 12, 31, 23, 59)),
        ("[bo]", "/me has left the oven on", datetime(2024, 1, 1, 0, 1)),
        ("cy", "hi", datetime(2024, 1, 1, 0, 2)),
        ("zoë", "<cy> hi", datetime(2024, 1, 1, 0, 3)),
    ]


def test_a_weekday_is_not_taken_for_a_month(save):
    (found,) = read(save("a.log", "--- Log opened mar abr 16 09:00:00 2024\n09:01 <a> x\n"))
    assert found.time == datetime(2024, 4, 16, 9, 1)


def test_ubuntu_logs_keep_their_bridges(save):
    assert [m.speaker for m in read(save("a.log", "[10:00] <relay> <cy> hi\n"))] == ["relay"]


@pytest.mark.parametrize("line", ["Xyz 01 00:04:00 <a>\tx", "Feb 30 00:04:00 <a>\tx", "stray"])
def test_bad_lines_are_named(save, line):
    with pytest.raises(ChatFormatError, match="line 8: expected"):
        list(read(save("a.log", LOGS["hexchat"] + line)))


STYLES = [
    "--- Day changed {2:%a %b %d %Y}\n{2:%H:%M:%S}< {0}> {1}\n",
    "{2:%Y-%m-%d %H:%M:%S}\t@{0}\t{1}\n",
    "**** BEGIN LOGGING AT {2:%c}\n{2:%b %d %H:%M:%S} <{0}>\t{1}\n",
]
SAID = st.tuples(
    st.text("ab[]^|_", min_size=1, max_size=9),
    st.text("abé李:<>* ").map(str.strip),
    st.datetimes(datetime(2000, 1, 1), datetime(2040, 1, 1)).map(
        lambda t: t.replace(microsecond=0)
    ),
)


@settings(max_examples=30)
@given(chat=st.lists(SAID, min_size=1), style=st.sampled_from(STYLES))
def test_random_logs(tmp_path_factory, chat, style):
    path = tmp_path_factory.mktemp("chat") / "a.log"
    path.write_bytes("".join(style.format(*said) for said in chat).encode())
    assert [(m.speaker, m.text, m.time) for m in read(path)] == chat
