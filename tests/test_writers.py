import csv
import io
import json

import pytest
from chats import said
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from towhom import analyze
from towhom.core.csv_escape import defuse, restore
from towhom.writers import WRITERS, terminal
from towhom.writers.atomic import whole_file

NASTY = "\x1b[2J\x1b]0;title\x07\x9b31m\u202e\r[bold]red[/bold] :smile:"
CHAT = said(
    ("=Ana", "=HYPERLINK(1)", {"id": "-1", "channel": "@c"}),
    (
        "Bo",
        "@=Ana  +1,\r\n'=two'",
        {"channel": "@c", "reply_to": "-1", "mentions": ["=Ana", "a,b"]},
    ),
    ("Cy", "'=already", {"channel": "@c", "thread_root": "null", "bot": True}),
    ("Di", "joined", {"channel": "@c", "kind": "event", "=late": "\t=1"}),
    ("None", " -2;=cmd()", {"channel": "@c", "speaker_id": "12.0"}),
)


def written(name, rows):
    file = io.BytesIO()
    WRITERS[name](rows, file)
    return file.getvalue().decode()


@pytest.mark.parametrize("name", ["jsonl", "json", "csv", "tsv"])
def test_analysing_the_output_gives_the_same_output(save, name):
    first = written(name, analyze(CHAT, top=2))
    assert written(name, analyze(save(f"out.{name}", first), top=2)) == first


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_whichever_delimiter_a_spreadsheet_expects(delimiter):
    rows = csv.reader(io.StringIO(written("csv", analyze(CHAT)), newline=""), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


def test_a_field_of_the_last_row_gets_its_column():
    rows = list(csv.DictReader(io.StringIO(written("csv", analyze(CHAT)), newline="")))
    assert [row["'=late"] for row in rows] == ["", "", "", "'\t'=1", ""]
    assert json.loads(rows[1]["addressees"]) == ["=Ana", "a,b"]


@given(st.text("'=+-@ \t\ra;(,\"", max_size=6))
def test_defusing_can_be_undone(cell):
    assert restore(defuse(cell)) == cell


@pytest.mark.parametrize("name", ["jsonl", "json", "txt"])
def test_escape_codes_do_not_get_out(name):
    message = {"speaker": f"a{NASTY}", "text": NASTY, "id": NASTY, "channel": NASTY}
    output = written(name, analyze([message, {**message, "id": "2", "speaker": "b"}], top=2))
    assert not set(output) & set("\x1b\x07\x9b\u202e\r")
    assert "[bold]red[/bold] :smile:" in output


def test_json_keeps_the_text_whole():
    assert json.loads(written("jsonl", analyze(said(("a", NASTY)))))["text"] == NASTY


@pytest.mark.parametrize("width", [40, 80])
def test_the_view_fits_its_terminal_and_loses_no_word(width):
    words = [f"word{n}" for n in range(40)]
    chat = said(("A very long display name indeed (UK)", " ".join(words)), ("小梅", "你好" * 50))
    console = Console(file=io.StringIO(), width=width)
    terminal.show(analyze(chat), console)
    output = console.file.getvalue()
    assert max(map(cell_len, output.splitlines())) <= width
    assert set(words) <= set(output.split()) and output.count("好") == 50


def test_a_failed_write_leaves_the_old_file(save):
    path = save("out/result.jsonl", "old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [entry.read_text() for entry in path.parent.iterdir()] == ["old"]
