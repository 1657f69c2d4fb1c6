"""Choosing messages and adding intents, in a folder of results."""

import shutil
from pathlib import Path

import pytest
from chats import busy_chat

import towhom
from towhom.parallel import job

pa = pytest.importorskip("pyarrow", reason="needs the parquet extra")
import pyarrow.parquet as pq

from towhom.parallel import slices

INTENTS = Path(__file__).parent / "fixtures" / "intents-v2"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(job, "PART", 100)
    monkeypatch.setattr(slices, "ROWS", 110)
    rows = [
        {"speaker": m["speaker"], "text": m["text"], "channel": "ab"[n % 5 == 0], "intent": "own"}
        | {"time": 1710374400 + 600 * n}
        for n, m in enumerate(busy_chat(400))
    ]
    (tmp_path / "in").mkdir()
    pq.write_table(pa.Table.from_pylist(rows[::-1]), tmp_path / "in" / "chat.parquet")
    return tmp_path / "in"


@pytest.mark.parametrize(
    "options",
    [
        {"channels": "a", "since": "2024-03-15", "until": "2024-03-15"},
        {"intents": INTENTS, "as_channel": "all"},
    ],
)
def test_a_folder_gives_the_rows_of_one_process(source, tmp_path, options):
    (first, *_) = towhom.analyze_folder(source, tmp_path / "out", **options)
    expected = [row.to_dict() for row in towhom.analyze(source, **options)]
    found = sorted(pq.read_table(tmp_path / "out").to_pylist(), key=lambda row: row["time"])
    for name in ("id", "channel", "thread", "intent", "intent_probability", "input_intent"):
        assert [row.get(name) for row in found] == [row.get(name) for row in expected]
    shutil.copy(first, source)
    assert (
        towhom.analyze_folder(source, tmp_path / "out", **options)[-1].name == "part-00003.parquet"
    )


@pytest.mark.parametrize(
    "options, words",
    [({"channels": ["a", "c"]}, "channel named 'c'"), ({"since": "2030-01-01"}, "all 400 outside")],
)
def test_a_choice_that_fits_nothing_is_refused(source, tmp_path, options, words):
    with pytest.raises(towhom.ChatFormatError, match=words):
        towhom.analyze_folder(source, tmp_path / "out", **options)
