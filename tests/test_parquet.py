import io
import json
import sys
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from chats import said
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from towhom import analyze
from towhom.cli import app
from towhom.core.errors import ChatFormatError, TowhomError
from towhom.core.parses import IntentCandidate, Slot
from towhom.readers import read
from towhom.readers.reading import Reading
from towhom.writers import parquet

pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

TWO = {"user": ["Ana", "Bo"], "body": ["hi", None]}
CHAT = said(
    ("Ana", "my printer is broken", {"mixed": 1, "count": 1, "score": 1, "tags": ["a"]}),
    ("Bo", "Ana: which one?", {"mixed": "1", "score": 0.5, "time": "2024-03-14T10:01:00+01:00"}),
    ("Cy", "joined", {"kind": "event", "time": None, "gap": None, "huge": 2**70}),
    ("Ana", "旧的", {"reply_to": "1", "mentions": ["Bo"], "late": True, "gap": "x", "": 1}),
)


@pytest.fixture
def table(tmp_path):
    def table(name, columns, **options):
        pq.write_table(pa.table(columns), tmp_path / name, **options)
        return tmp_path / name

    return table


def written(rows):
    file = io.BytesIO()
    parquet.write(rows, file)
    return file.getvalue()


def command(*arguments):
    return CliRunner().invoke(app, ["analyze", "-q", *map(str, arguments)], catch_exceptions=False)


def test_typed_columns_under_any_file_name(table):
    stamp = 1_710_406_800_123_456_789
    columns = {
        "user": pa.array(["Ana", "Bo"]).dictionary_encode(),
        "ts": pa.array([stamp, None], pa.timestamp("ns", "Asia/Tokyo")),
        "edits": pa.array([[{"at": stamp}], []], pa.list_(pa.struct({"at": pa.timestamp("ns")}))),
        "price": [Decimal("1.10"), None],
        "raw": [b"\xff", None],
    }
    first, second = read(table("chat.bin", TWO | columns))
    assert first.time == datetime(2024, 3, 14, 9, 0, 0, 123456, UTC)
    edits = [{"at": "2024-03-14T09:00:00.123456"}]
    assert first.extra == {"edits": edits, "price": "1.10", "raw": "/w=="}
    assert (second.speaker, second.text, second.time) == ("Bo", "", None)


def test_an_index_that_pandas_only_notes_goes_on_through_row_groups(table):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(TWO, index=pd.RangeIndex(10, 30, 10, name="id"))
    assert [m.id for m in read(table("a.parquet", frame, row_group_size=1))] == ["10", "20"]


def test_a_value_out_of_range_costs_only_its_row(table):
    path = table("a.parquet", TWO | {"time": pa.array([2**60, 0], pa.timestamp("ms"))})
    with pytest.raises(ChatFormatError, match=r"row 1: .* out of range"):
        list(read(path))
    assert [m.speaker for m in read(path, Reading(skip_bad=True))] == ["Bo"]


def test_a_damaged_file(save, table):
    whole = table("a.parquet", TWO).read_bytes()
    for broken in (whole[:-9], whole[:5] + b"\xff" * 40 + whole[45:]):
        with pytest.raises(ChatFormatError, match="damaged, cut off"):
            list(read(save("b.parquet", broken)))


def test_a_file_without_text_is_passed_over_in_a_folder(table, tmp_path):
    table("chat.parquet", TWO)
    users = table("users.parquet", {"name": ["Ana"]})
    assert len(list(read(tmp_path))) == 2
    with pytest.raises(ChatFormatError, match="--column text=NAME"):
        list(read(users))


def test_without_pyarrow(table, monkeypatch):
    path = table("a.parquet", TWO)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    for attempt in (lambda: list(read(path)), lambda: written([])):
        with pytest.raises(TowhomError, match=r"pip install '\.\[parquet\]'"):
            attempt()


def test_analysing_the_output_gives_the_same_rows(save, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 2)
    rows = analyze(CHAT, top=2)
    path = save("out.parquet", written(rows))
    assert analyze(path, top=2) == rows == analyze(pq.read_table(path), top=2)
    file = pq.ParquetFile(path)
    types = [str(file.schema_arrow.field(n).type) for n in ("count", "score", "late", "mixed")]
    assert (file.num_row_groups, types) == (2, ["int64", "double", "bool", "string"])


def test_own_fields_have_the_same_types_whatever_the_chat():
    chats = [], said(("Ana", "hi")), [{"speaker": "Ana", "text": "", "time": 0, "channel": 1}]
    empty, *others = (pq.read_schema(io.BytesIO(written(analyze(chat)))) for chat in chats)
    assert others == [empty, empty]


def test_intents_and_a_field_that_clashes():
    (row,) = analyze(said(("Ana", "a bun", {"time_has_zone": "mine"})))
    row.intent, row.intent_probability = "order", 0.5
    row.intent_ranking, row.slots = [IntentCandidate(None, 0.5)], [Slot("item", 2, 5, "bun")]
    (back,) = pq.read_table(io.BytesIO(written([row]))).to_pylist()
    assert back["slots"] == row.to_dict()["slots"]
    assert (back["time_has_zone"], back["input_time_has_zone"]) == (False, "mine")


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("k"), inner),
    max_leaves=3,
)
MESSAGES = st.fixed_dictionaries(
    {"speaker": st.sampled_from(["Ana", "Бо"]), "text": st.text(max_size=20)},
    optional={"time": st.datetimes(timezones=st.sampled_from([None, UTC])), "x": VALUES},
)


@settings(max_examples=30)
@given(st.lists(MESSAGES, min_size=1, max_size=5))
def test_any_chat_survives(tmp_path_factory, chat):
    path, rows = tmp_path_factory.mktemp("out") / "a.parquet", analyze(chat)
    path.write_bytes(written(rows))
    assert list(analyze(path)) == rows.conversation


def test_never_to_a_terminal():
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    with pytest.raises(TowhomError, match="terminal"):
        parquet.write([], Terminal())


def test_the_command(save, table, tmp_path):
    chat, out = save("chat.jsonl", CHAT), tmp_path / "out.parquet"
    for _ in range(2):  # an earlier output in the folder is replaced, and not read
        command(tmp_path, "-o", out)
        assert pq.read_metadata(out).num_rows == len(CHAT)
    piped = save("piped", command(chat, "--to", "parquet").stdout_bytes)
    again, first = (command(path).stdout.splitlines() for path in (piped, chat))
    assert list(map(json.loads, again)) == list(map(json.loads, first))
    with pytest.raises(TowhomError, match="would replace an input"):
        command(tmp_path, "-o", table("mine.parquet", TWO))
    with pytest.raises(TowhomError, match="compressed already"):
        command(chat, "-o", tmp_path / "out.parquet.gz")
