import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from chats import said

import towhom

pd, pl, _ = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))

BIG = 1217654321098765433
IDS = ["id", "channel", "speaker_id", "thread_root", "reply_to", "thread", "reply_to_missing"]
CHAT = [
    line | {"channel": channel}
    for channel in "ab"
    for line in said(
        ("Ana", "hi?", {"id": BIG, "speaker_id": BIG + 7, "server": BIG + 9}),
        ("NA", "hello", {"id": BIG + 1, "reply_to": BIG, "reactions": {"👍": 2}}),
    )
]


@pytest.fixture(scope="module")
def analysis():
    return towhom.analyze(CHAT, top=3)


def test_frames_hold_the_rows_with_ids_as_strings(analysis):
    pandas, polars = analysis.to_pandas(), analysis.to_polars()
    assert list(pandas) == polars.columns
    assert {polars.schema[name] for name in IDS} == {pl.String}
    for rows in (pandas.to_dict("records"), polars.to_dicts()):
        assert rows[0]["server"] == BIG + 9
        expected = analysis[1].to_dict() | {"time": analysis[1].time.replace(tzinfo=UTC)}
        filled = {name: value for name, value in expected.items() if value is not None}
        assert {name: rows[1][name] for name in filled} == filled
        assert rows[1]["reply_to"] == str(BIG)


def test_channel_and_id_join_each_reply_to_one_parent(analysis):
    keys = {"left_on": ["channel", "reply_to"], "right_on": ["channel", "id"]}
    pandas, polars = analysis.to_pandas(), analysis.to_polars()
    assert list(pandas.merge(pandas, **keys).text_y) == ["hi?"] * 2
    assert list(polars.join(polars, **keys, nulls_equal=True)["text_right"]) == ["hi?"] * 2


def test_unknown_fields_keep_their_values():
    seen = [pd.Timestamp("2024-03-14"), None]
    extras = [{"seen": when, "odd": odd} for when, odd in zip(seen, [1, "x"], strict=True)]
    analysis = towhom.analyze(said(*(("Ana", "hi", extra) for extra in extras)))
    for frame in (analysis.to_pandas(), analysis.to_polars()):
        assert list(frame["seen"]) == [datetime(2024, 3, 14), None]
        assert list(frame["odd"]) == [1, "x"]


def test_an_empty_analysis_has_its_columns():
    empty = towhom.analyze([])
    assert not len(empty.to_pandas()["thread"]) and not len(empty.to_polars()["thread"])


def test_the_recipe_for_csv_keeps_ids_and_names(analysis, tmp_path, monkeypatch):
    from towhom.writers.table import write

    monkeypatch.chdir(tmp_path)
    with open("out.csv", "wb") as file:
        write(analysis, file, ",")
    page = (Path(__file__).parents[1] / "docs/python.md").read_text("utf-8")
    frame = eval(re.search(r"pd\.read_csv\(.+\)", page)[0])
    assert (frame.reply_to[1], frame.speaker[1]) == (str(BIG), "NA")
    assert pd.isna(frame.reply_to[0])
