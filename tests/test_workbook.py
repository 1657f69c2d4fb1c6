import io
import zipfile
from datetime import date, datetime, time

import pytest
from hypothesis import given, settings
from json_chats import TURNS

from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading

openpyxl = pytest.importorskip("openpyxl")
HEADER = ["Author", "Message"]


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


SAMPLE = workbook(
    notes=[["about"], ["nothing"]],
    hidden=[HEADER, ["Old", "draft"]],
    chat=[
        ["Kiln, May"],
        [],
        [None, "Id", *HEADER, "Date", "Time", "Reply to"],
        [None, 2, "Bo", 42, date(2024, 5, 14), time(9, 1), 1.0],
        [None, 1, "Ana", 'a, "b"\nc', date(2024, 5, 14), time(9, 0), "NULL"],
    ],
)


def test_a_sheet_has_the_rules_of_a_csv(save):
    found = read(save("renamed.bin", SAMPLE), Reading(encoding="cp1251"))
    assert [(m.id, m.speaker, m.text, m.time, m.reply_to, m.channel) for m in found] == [
        ("1", "Ana", 'a, "b"\nc', datetime(2024, 5, 14, 9, 0), None, None),
        ("2", "Bo", "42", datetime(2024, 5, 14, 9, 1), "1", None),
    ]


def test_several_sheets_are_channels_even_inside_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.xlsx", workbook(a=[HEADER, ["Ana", "x"]], b=[HEADER, ["Bo", "y"]]))
    assert [(m.channel, m.text) for m in read(tmp_path / "a.zip")] == [("a", "x"), ("b", "y")]


def test_columns_can_be_named(save):
    path = save("a.xlsx", workbook(a=[["Wer", "Was"], ["Ana", "x"]]))
    with pytest.raises(ChatFormatError, match=r"sheet a, row 1: .*--column speaker="):
        list(read(path))
    assert next(read(path, Reading(columns={"speaker": "Wer", "text": "Was"}))).text == "x"


def test_a_workbook_sent_in_a_chat_is_passed_over(save, tmp_path):
    save("WhatsApp Chat with Bo.txt", "14/03/2024, 17:05 - Bo: a.xlsx (file attached)\n")
    save("a.xlsx", SAMPLE)
    assert len(list(read(tmp_path))) == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (workbook(a=[[*HEADER, "id"], ["A", "x\ny", 1], ["B", "z", 1.2e18]]), "row 3: .*digits"),
        (workbook(), "it is empty"),
        (SAMPLE[:-40], "damaged or cut off"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged, locked with a password"),
    ],
    ids=range(4),
)
def test_what_cannot_be_read_gets_its_cause(save, content, words):
    with pytest.raises(ChatFormatError, match=words):
        list(read(save("a.xlsx", content)))


def test_a_date_beyond_the_calendar_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([*HEADER, "time"])
    book.active.append(["Ana", "x", -1e300])
    book.active["C2"].number_format = "[h]:mm:ss"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ChatFormatError, match="sheet Sheet"):
        list(read(tmp_path / "a.xlsx"))


def test_a_workbook_that_grows_too_much_is_refused_unread(save, monkeypatch):
    monkeypatch.setattr("towhom.readers.files.archives.MAX_BYTES", 1000)
    with pytest.raises(ChatFormatError, match="unpacks to at most"):
        list(read(save("a.xlsx", SAMPLE)))


@settings(max_examples=15)
@given(TURNS)
def test_random_chats(tmp_path_factory, turns):
    path = tmp_path_factory.getbasetemp() / "chat.xlsx"
    path.write_bytes(workbook(a=[[*HEADER, "bot"], *turns]))
    assert [(int(m.speaker), m.text, m.bot) for m in read(path)] == turns
