import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np
import pytest

from towhom import analyze
from towhom.core.errors import ChatFormatError
from towhom.readers import read
from towhom.readers.reading import Reading

pd, pl, pa = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))

MAKERS = [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch]
TWO = {"speaker": ["Ana", "Bo"], "text": ["hi", "hello"]}
NINE = datetime(2024, 3, 14, 9)


@pytest.mark.parametrize("make", MAKERS)
def test_a_frame_is_read_as_its_dicts_are(make):
    columns = {
        "Message ID": [7, 8, 9],
        "Author": ["Ana", "Bo", "Ana"],
        "content": ["hi", None, "好"],
        "timestamp": [NINE, None, NINE],
        "parent_id": [None, 7, 8],
        "mentions": [["Bo"], None, []],
        "score": [0.5, float("nan"), None],
    }
    dicts = [
        {"id": 7, "speaker": "Ana", "text": "hi", "time": NINE, "mentions": ["Bo"], "score": 0.5},
        {"id": 8, "speaker": "Bo", "text": "", "reply_to": 7, "score": None},
        {"id": 9, "speaker": "Ana", "text": "好", "time": NINE, "reply_to": 8, "score": None},
    ]
    assert analyze(make(columns)) == analyze(dicts)


@pytest.mark.parametrize("make", MAKERS)
def test_columns_can_be_named(make):
    frame = make({"a": ["Ana"], "b": ["hi"], "text": ["other"]})
    with pytest.raises(ChatFormatError, match=r"columns=\{'speaker': 'NAME'\}"):
        list(read(frame))
    with pytest.raises(ChatFormatError, match="expected a column 'c'"):
        list(read(frame, Reading(columns={"speaker": "c"})))
    (message,) = read(frame, Reading(columns={"speaker": "a", "text": "b"}))
    assert (message.speaker, message.text, message.extra) == ("Ana", "hi", {"input_text": "other"})


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.table])
def test_nullable_categorical_and_zoned_columns(convert):
    moment = pd.Timestamp("2024-03-14 10:00:00.123456789", tz="Europe/Berlin")
    frame = pd.DataFrame(
        {
            "speaker": pd.Categorical(["Ana", "Bo"]),
            "text": pd.array(["hi", pd.NA], "string"),
            "time": [moment, pd.NaT],
            "reply_to": pd.array([pd.NA, 2**60 + 1], "Int64"),
            "bot": pd.array([True, pd.NA], "boolean"),
        }
    )
    assert [(m.speaker, m.text, m.time, m.reply_to, m.bot) for m in read(convert(frame))] == [
        ("Ana", "hi", NINE.replace(microsecond=123456, tzinfo=UTC), None, True),
        ("Bo", "", None, str(2**60 + 1), False),
    ]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Decimal("1.10"), "1.10"),
        (b"\xff\0", "/wA="),
        (np.float32(0.5), 0.5),
        (np.bool_(True), True),
        (np.array([[1, 2]]), [[1, 2]]),
        (np.array(["2024-03-14T09", "NaT"], "M8[ns]"), ["2024-03-14T09:00:00", None]),
        ({1: (pd.NA, pd.NaT, np.inf)}, {"1": [None, None, None]}),
        (timedelta(minutes=1), 60.0),
        (1j, "1j"),
    ],
)
def test_unknown_columns_stay_json(value, expected):
    first, _ = read(pd.DataFrame(TWO | {"x": pd.Series([value, "a"], dtype=object)}))
    assert json.dumps(first.extra, allow_nan=False) == json.dumps({"x": expected})


def test_numpy_decimal_and_bytes_in_known_columns():
    changed = {"id": [Decimal("7.0"), np.int8(8)], "mentions": [np.array([1.0, np.nan]), np.nan]}
    frame = pd.DataFrame(TWO | changed | {"text": ["é".encode(), 42]})
    assert [(m.id, m.text, m.mentions) for m in read(frame)] == [
        ("7", "é", ("1",)),
        ("8", "42", ()),
    ]


def test_an_id_that_a_float_has_rounded_is_refused():
    frame = pd.DataFrame(TWO | {"reply_to": [None, 2**60 + 1]})
    with pytest.raises(ChatFormatError, match=r"the frame, row 1: .* lost its last digits"):
        list(read(frame))
    assert len(list(read(frame, Reading(skip_bad=True)))) == 1


def test_only_a_named_index_is_a_column():
    frame = pd.DataFrame(TWO | {"id": ["a", "b"]}, index=[5, 3])
    for indexed in (frame, frame.set_index(["id", "speaker"]), frame.set_index("id", drop=False)):
        for source in (indexed, pa.table(indexed)):
            assert [(m.id, m.speaker) for m in read(source)] == [("a", "Ana"), ("b", "Bo")]
    assert [m.extra for m in read(frame)] == [m.extra for m in read(pa.table(frame))] == [{}, {}]


def test_empty_frames_blank_rows_and_repeated_columns():
    assert not list(read(pd.DataFrame())) and not list(read(pl.DataFrame(TWO).clear()))
    assert len(list(read(pd.DataFrame(TWO).reindex(range(4))))) == 2
    with pytest.raises(ChatFormatError, match="two columns are named 'text'"):
        list(read(pd.DataFrame([["Ana", "a", "b"]], columns=["speaker", "text", "text"])))


def test_no_frame_library_is_imported_unasked():
    code = "import sys, towhom.cli; assert not {'pandas', 'polars', 'pyarrow'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
