import csv
import gzip
import io
import json
import logging
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from towhom import ChatFormatError, analyze
from towhom.readers import read
from towhom.readers.limits import MAX_RECORD
from towhom.readers.reading import Reading

EXPECTED = [
    ("Zoë", "is it up, or not?", datetime(2024, 3, 14, 17, 5)),
    ("Bo", 'it says "502"\nand stops', datetime(2024, 3, 14, 17, 6)),
]
RECORDS = [{"speaker": s, "text": x, "time": t.isoformat()} for s, x, t in EXPECTED]
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
ROWS = (
    'Zoë,"is it up, or not?",2024-03-14T17:05:00\n'
    'Bo,"it says ""502""\nand stops",2024-03-14T17:06:00\n'
)
CSV = "speaker,text,time\n" + ROWS


def table(delimiter, header=("speaker", "text", "time")):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([header, *(r.values() for r in RECORDS)])
    return text.getvalue()


def messages(source, **options):
    return list(read(source, Reading(**options)))


def essence(source, **options):
    return [(m.speaker, m.text, m.time) for m in messages(source, **options)]


def refusal(source, **options):
    with pytest.raises(ChatFormatError) as caught:
        messages(source, **options)
    return str(caught.value)


LAYOUTS = {
    "jsonl": JSONL,
    "jsonl with blank lines": "\n\n" + JSONL.replace("}\n", "}\n \n"),
    "jsonl with other case": JSONL.replace('"speaker"', '"Speaker"').replace('"text"', '"TEXT"'),
    "json list": json.dumps(RECORDS),
    "indented json list": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "csv": CSV,
    "tsv": table("\t").replace("\r", ""),
    "semicolons": table(";").replace("\r", ""),
    "sep line": "sep=;\n" + table(";").replace("\r", ""),
    "title": "Chat export, March\n,,\n\n" + CSV,
    "empty rows": CSV.replace("time\n", "time\n,,\n\n") + ",,\n",
    "usual names": "Author, Message, Sent At\n" + ROWS,
    "repeated header": CSV.replace("Bo,", "speaker,text,time\nBo,"),
}
SAVES = {
    "utf-8": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("saved", SAVES)
def test_every_layout_reads_the_same_however_it_is_saved(save, layout, saved):
    assert essence(save("renamed.dat", SAVES[saved](LAYOUTS[layout]))) == EXPECTED


texts = st.text(st.characters(exclude_categories=["Cs", "Cc"], include_characters='\n\t",;'))
chats = st.lists(st.tuples(st.sampled_from(["Ana", "bo b", "小梅"]), texts), min_size=1, max_size=5)


@given(chat=chats, layout=st.sampled_from(["jsonl", "json", ",", ";", "|"]))
def test_a_random_chat_is_read_back(tmp_path_factory, chat, layout):
    chat = [(speaker, text.replace("\ufeff", "")) for speaker, text in chat]
    records = [{"speaker": speaker, "text": text} for speaker, text in chat]
    path = tmp_path_factory.getbasetemp() / "random"
    with path.open("w", encoding="utf-8", newline="") as file:
        if layout == "json":
            json.dump(records, file, ensure_ascii=False, indent=1)
        elif layout == "jsonl":
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        else:
            csv.writer(file, delimiter=layout).writerows([("speaker", "text"), *chat])
    assert [(m.speaker, m.text) for m in messages(path)] == chat


@given(st.sampled_from([*LAYOUTS.values(), "[17:05] <ana> hi\n=== bo has joined\n"]), st.data())
def test_damage_gives_messages_or_a_clear_error(tmp_path_factory, text, data):
    content = text.encode()
    at = data.draw(st.integers(0, len(content)))
    damaged = (
        content[:at]
        + data.draw(st.binary(max_size=3))
        + content[at + data.draw(st.integers(0, 9)) :]
    )
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(damaged)
    try:
        assert messages(path)
    except ChatFormatError as error:
        assert str(path) in str(error)


def test_a_long_json_list_is_read_across_chunks_with_its_line_numbers(save):
    records = [{"speaker": "a", "text": "é" * (n % 300), "n": n} for n in range(3000)]
    found = messages(save("chat.json", json.dumps(records, indent=1, ensure_ascii=False)))
    assert [(m.text, m.extra["n"]) for m in found] == [(r["text"], r["n"]) for r in records]
    assert found[-1].origin.number == 2 + 5 * 2999


def test_tsv_without_quoting_keeps_its_quotes(save):
    path = save("chat.tsv", 'speaker\ttext\nana\t"hi" she said\nbo\t"open\ncy\tclosed"\n')
    assert [m.text for m in messages(path)] == ['"hi" she said', '"open', 'closed"']


def test_columns_can_be_named_and_others_pass_through(save):
    path = save("chat.csv", "Wer,Was,speaker,thread\nAna,hi,left,7\n")
    (message,) = messages(path, columns={"speaker": "wer", "text": "Was"})
    assert (message.speaker, message.text) == ("Ana", "hi")
    assert message.extra == {"input_speaker": "left", "input_thread": "7"}


def test_a_table_from_pandas_keeps_its_links(save):
    path = save(
        "chat.csv", ",id,user,text,reply_to,mentions\n0,1,a,hi,NaN,[]\n1,2,b,NA,1.0,['a']\n"
    )
    found = [(m.text, m.reply_to, m.mentions) for m in messages(path)]
    assert found == [("hi", None, ()), ("NA", "1", ("a",))]


def test_what_a_spreadsheet_does_to_numbers_is_undone(save):
    path = save(
        "chat.csv", "id;speaker;text;time;reply_to\n１０２;a;hi;45365,7118055556;1,01E+02\n"
    )
    (message,) = messages(path)
    assert (message.id, message.reply_to, message.time) == ("102", "101", EXPECTED[0][2])


def test_a_date_column_joins_a_time_column(save):
    path = save("chat.csv", "Date;Time;Name;Message\n14.03.2024;17:05;Ana;hi\n;17:05;Ana;hi\n")
    assert essence(path) == [("Ana", "hi", datetime(2024, 3, 14, 17, 5))] * 2


def test_json_takes_the_names_that_a_table_does():
    record = {"user": "Sam", "user_id": 7, "chat_id": 3, "in_reply_to": 4, "text": None}
    (message,) = messages([record | {"date": "2024-03-14", "time": "17:05"}])
    assert (message.speaker_id, message.channel, message.reply_to) == ("7", "3", "4")
    assert (message.speaker, message.text, message.time) == ("Sam", "", NAIVE)


def test_a_nested_field_that_looks_like_ours_is_pointed_out(caplog):
    with caplog.at_level(logging.WARNING):
        (message,) = messages([{"speaker": "a", "text": "hi", "chat": {"id": 5}}])
    assert message.extra == {"chat": {"id": 5}} and "'channel'" in caplog.text


def test_two_columns_that_fit_equally_need_a_choice(save):
    table = save("a.csv", "author,post,comment\nAna,Title,hi\n")
    for path in (table, save("a.jsonl", [{"author": "Ana", "post": "Title", "comment": "hi"}])):
        assert "--column text=NAME" in refusal(path)
        assert [row.text for row in analyze(path, columns={"text": "comment"})] == ["hi"]
    assert essence(save("b.csv", "name,username,body,comment\nA,ana,hi,ok\n"))[0][:2] == (
        "ana",
        "hi",
    )


@pytest.mark.parametrize("english_rows", [0, 50])
@pytest.mark.parametrize(
    ("encoding", "speaker", "text"),
    [
        ("cp1250", "Paweł", "dzień dobry"),
        ("cp1254", "Ayşe", "günaydın"),
        ("cp1252", "Peña", "très bien"),
        ("cp1251", "Иван", "привет"),
        ("cp932", "田中", "ソフトの表示です"),
    ],
)
def test_a_table_saved_by_excel_keeps_its_letters(save, encoding, speaker, text, english_rows):
    table = "speaker,text\n" + "Bo,how do I reset the router?\n" * english_rows
    path = save("a.csv", f"{table}{speaker},{text}\n".encode(encoding))
    assert essence(path)[-1][:2] == (speaker, text)


def test_a_chat_below_a_line_of_metadata_is_read(save):
    path = save("chats/a.jsonl", [{"exported": "2024-03-14"}, {"speaker": "Ana", "text": "hi"}])
    save("chats/other.jsonl", [{"level": 1}, {"level": 2}])
    assert essence(path) == essence(path.parent) == [("Ana", "hi", None)]


def test_a_linked_folder_is_read_once(save, tmp_path):
    save("elsewhere/a.jsonl", [{"speaker": "Ana", "text": "hi"}])
    folder = save("chats/b.jsonl", [{"speaker": "Bo", "text": "ho"}]).parent
    for name, target in {"linked": "elsewhere", "twice": "elsewhere", "loop": ""}.items():
        (folder / name).symlink_to(tmp_path / target)
    assert [speaker for speaker, *_ in essence(folder)] == ["Bo", "Ana"]


NAIVE, INSTANT = datetime(2024, 3, 14, 17, 5), datetime(2024, 3, 14, 17, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        *((w, NAIVE) for w in ["2024-03-14 17:05", "2024/03/14 17:05:00", "14/03/2024 17:05"]),
        *((w, NAIVE) for w in ["3/14/24, 5:05\u202fPM", "14.03.2024 17.05", "14-Mar-24 05:05 PM"]),
        *(
            (w, NAIVE)
            for w in ["March 14, 2024 at 5:05 pm", "20240314170500", "2024年3月14日 17:05"]
        ),
        *((w, INSTANT) for w in ["2024-03-14T17:05:00Z", "2024-03-14T19:05:00.0000000+02:00"]),
        *((w, INSTANT) for w in ["Thu, 14 Mar 2024 12:05:00 EST", "2024-03-14 18:05 GMT+1"]),
        *((w, INSTANT) for w in [1710435900, "1710435900.0", 1710435900000, 1710435900 * 10**9]),
        ("202403141705", NAIVE),
        ("17:05", datetime(1970, 1, 1, 17, 5)),
        ("", None),
        (float("nan"), None),
    ],
)
def test_times(written, expected):
    assert messages([{"speaker": "a", "text": "", "time": written}])[0].time == expected


@pytest.mark.parametrize(
    "written",
    ["soon", "March", "14 March", "2024-13-45", "31/31/2024", "25:61", "2024-03-14 17:05 XYZ",
     "0001-01-01T00:00:00+05:00", 1e300, float("inf"), True, [1], "1.71E+12"],
)  # fmt: skip
def test_unreadable_times(written):
    assert "expected a time" in refusal([{"speaker": "a", "text": "", "time": written}])


def dated(*dates):
    return [{"speaker": "a", "text": "", "time": f"{date} 10:00"} for date in dates]


def test_a_late_date_settles_the_order_of_all_before_it():
    found = messages(dated(*["01/02/2024"] * 5000, "02/13/2024", "03/04/2024"))
    assert [(m.time.month, m.time.day) for m in found] == [(1, 2)] * 5000 + [(2, 13), (3, 4)]


def test_the_order_that_keeps_dates_in_order_is_taken():
    found = messages(dated("11/01/2024", "12/01/2024", "01/02/2024"))
    assert [m.time.month for m in found] == [1, 1, 2]


def test_an_ambiguous_date_is_asked_about():
    assert "--date-order" in refusal(dated("01/02/2024", "02/02/2024"))
    assert messages(dated("01/02/2024"), date_order="mdy")[0].time.month == 1
    assert "with the day first" in refusal(dated("13/02/2024", "02/14/2024"))


IRC = """\
[23:58] <ana> anyone here?
=== bo [~bo@host.example]  has joined #help

[23:59] <@bo> ana: \x0304yes\x03
=== bo waves
=== bo is now known as bob
[00:01]  * ana waves back
[00:02] <cy>
"""


def test_irc_log(save):
    found = messages(save("2024/03/14/#help.txt", IRC))
    assert [(m.id, m.kind, m.speaker, m.text) for m in found] == [
        ("0", "message", "ana", "anyone here?"),
        ("1", "event", "bo", "bo [~bo@host.example]  has joined #help"),
        ("2", "message", "bo", "ana: yes"),
        ("3", "message", "bo", "/me waves"),
        ("4", "event", "bo", "bo is now known as bob"),
        ("5", "message", "ana", "/me waves back"),
        ("6", "message", "cy", ""),
    ]
    assert (found[0].time, found[5].time) == (
        datetime(2024, 3, 14, 23, 58),
        datetime(2024, 3, 15, 0, 1),
    )


def test_irc_log_with_a_twelve_hour_clock_and_no_date(save):
    found = messages(save("old.log", "[12:59] <a> x\n[01:00] <b> y\n[00:59] <a> late\n"))
    assert [m.time for m in found[:2]] == [datetime(1970, 1, 1, 12, 59), datetime(1970, 1, 1, 13)]
    assert found[2].time < found[1].time


def test_irc_log_with_dates_may_have_messages_of_several_lines(save):
    path = save(
        "room.txt",
        "[2024-03-14 17:05:00] <a> it says\n\n=====\n[error] no\n[2024-03-14 17:06:00] <b> oh\n",
    )
    assert [m.text for m in messages(path)] == ["it says\n\n=====\n[error] no", "oh"]


def test_irc_log_with_a_title_and_events_written_as_actions(save):
    log = (
        "Log of #help\n\n[10:00] * bo has quit (Ping timeout)\n[10:01] * ana has left the oven on\n"
    )
    assert [m.kind for m in messages(save("a.log", log))] == ["event", "message"]


def test_each_channel_has_its_own_clock():
    times = [("a", "09:00"), ("a", "17:00"), ("b", "09:00"), ("a", "08:00")]
    found = messages([{"speaker": "x", "text": "", "channel": c, "time": t} for c, t in times])
    assert [m.time.day for m in found] == [1, 1, 1, 2]


def test_endless_open_quotes_are_refused_even_when_skipping(save):
    path = save("a.csv", "speaker,text,n\n" + 'a,x","z\n' * 3001)
    assert "too many quotes" in refusal(path, skip_bad=True)


def test_files_are_channels_and_day_files_are_one(save, tmp_path, monkeypatch):
    for name in ("logs/#a/2024-03-14.log", "logs/#a/2024-03-15.log", "logs/b.txt"):
        save(name, "[10:00] <ana> hi\n")
    save("logs/users.csv", "id,name\n1,Ana\n")
    save("logs/meta.json", '{"name": "export", "version": 1}')
    save("logs/README.md", "# Our logs\n")
    save("logs/logo.png", b"\x89PNG\0\0\0\1" * 9)
    save("logs/own.jsonl", [{"speaker": "a", "text": "", "channel": "own"}])
    monkeypatch.chdir(tmp_path)
    found = [(m.channel, m.id) for m in messages("logs")]
    assert found == [("logs/#a", "0"), ("logs/#a", "1"), ("logs/b.txt", "0"), ("own", "0")]
    assert messages("logs/b.txt")[0].channel is None


GOOD = '{"speaker": "a", "text": "hi"}\n'


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.jsonl", GOOD + '{"speaker": "b", \n', ["line 2", "one JSON object", "--skip-bad"]),
        ("a.jsonl", "oops\n" + GOOD, ["line 1", "one JSON object"]),
        ("a.jsonl", GOOD + '{"wer": "b", "text": ""}\n', ["line 2", "--column speaker=NAME"]),
        ("a.jsonl", GOOD + '{"speaker": "b"}\n', ["line 2", "expected 'text'"]),
        ("a.jsonl", GOOD + '{"speaker": " ", "text": ""}\n', ["line 2", "expected a speaker"]),
        ("a.jsonl", GOOD + '{"speaker": {"id": 1}, "text": ""}\n', ["line 2", "'speaker'"]),
        ("a.jsonl", GOOD + '{"speaker": "b", "text": 5}\n', ["line 2", "a string"]),
        ("a.jsonl", GOOD + "[1]\n", ["line 2", "expected an object"]),
        ("a.jsonl", GOOD[:-2] + ', "x": ' + "[" * 70 + "]" * 70 + "}", ["line 1", "nesting"]),
        ("a.jsonl", GOOD + '{"x": ' + "[" * 100_000, ["line 2", "nesting"]),
        ("a.jsonl", GOOD + "x" * (MAX_RECORD + 1), ["line 2", "1,000,000 characters"]),
        ("a.json", f'[\n{GOOD},\n{{"speaker": "b", "te', ["line 4", "cut off"]),
        ("a.json", f"[\n{GOOD}", ["cut off"]),
        ("a.json", f"[\n{GOOD}{GOOD}]", ["line 3", "','"]),
        ("a.json", '[{"text": "' + "x" * (2 * MAX_RECORD), ["line 1", "1,000,000 characters"]),
        ("a.json", "[]", ["empty"]),
        ("a.csv", "wer,was\na,b\n", ["line 1", "--column speaker=NAME"]),
        ("a.csv", "speaker,text\na,hi\nb,one, two\n", ["line 3", "2 cells", "quotes"]),
        ("a.csv", 'speaker,text\na,"open\nb,hi\n', ["line 2", "Close the quote"]),
        ("a.csv", "speaker,text,text\na,b,c\n", ["two columns"]),
        ("a.csv", "speaker,text\n", ["empty"]),
        ("a.csv", "id,speaker,text\n1.23E+18,a,b\n", ["line 2", "lost its last digits"]),
        ("a.csv", "speaker,text\nИван,привет\n".encode() + b"a,\xe9\n", ["line 3", "--encoding"]),
        ("a.log", "[10:00] <a> hi\nwhat is this\n[10:01] <b> ho\n", ["line 2", "<nick>"]),
        ("a.txt", "Dear diary\n", ["--format"]),
        ("a.jsonl", "", ["empty"]),
        ("a.jsonl", "\ufeff\n \n", ["empty"]),
        ("a.jsonl", bytes(range(256)) * 9, ["binary"]),
        ("a.jsonl.gz", gzip.compress(GOOD.encode() * 999, mtime=0)[:-20], ["cut off"]),
    ],
    ids=lambda value: str(value)[:25],
)
def test_bad_input_is_refused_with_its_place_and_fix(save, name, content, words):
    message = refusal(save(name, content))
    assert all(word in message for word in [name, *words]), message
    assert len(message) < 500


def test_a_named_encoding_is_used(save):
    path = save("a.csv", "speaker,text\nИван,привет\n".encode("cp1251"))
    assert essence(path, encoding="cp1251") == [("Иван", "привет", None)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "{oops\n" + GOOD + "x" * (3 * MAX_RECORD) + "\n" + GOOD),
        ("a.csv", 'speaker,text\nb,"open\na,hi\nb,1,2\na,hi\n'),
    ],
    ids=["jsonl", "csv"],
)
def test_skipping_counts_bad_lines_and_keeps_the_rest(save, name, content):
    reading = Reading(skip_bad=True)
    assert [m.text for m in read(save(name, content), reading)] == ["hi", "hi"]
    assert reading.skipped == 2


def test_half_an_emoji_becomes_a_replacement_character(save):
    (message,) = messages(save("a.jsonl", '{"speaker": "a", "text": "x\\ud83d", "y": ["\\ud83d"]}'))
    assert (message.text, message.extra) == ("x\ufffd", {"y": ["\ufffd"]})
