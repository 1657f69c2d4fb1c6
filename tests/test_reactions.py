import json

import pytest
from typer.testing import CliRunner

import towhom
from towhom.cli import app


def run(*args):
    result = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def chat(tmp_path, *values):
    lines = [{"speaker": "Ana", "text": "hello"} | value for value in values]
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return tmp_path / "chat.jsonl"


@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "tsv", "parquet"])
@pytest.mark.parametrize(
    "values, counts",
    [
        ([{}, {"reactions": {"👍": 2, ":kiln:": 1}}], {"👍": 2, ":kiln:": 1}),
        ([{"reactions": ""}, {"reactions": "warm, mostly"}], {}),
    ],
)
def test_reactions_come_back_from_each_writer(tmp_path, ending, values, counts):
    run("analyze", chat(tmp_path, *values), "-o", tmp_path / f"out.{ending}")
    rows = towhom.analyze(tmp_path / f"out.{ending}")
    assert [row.extra for row in rows] == values
    assert [row.reactions for row in rows] == [{}, counts]


def test_an_anonymized_report_has_no_custom_emoji(tmp_path):
    path = chat(tmp_path, {"reactions": {":odile-dancing:": 1}})
    run("report", path, "-o", tmp_path / "plain.html")
    run("report", path, "-o", tmp_path / "safe.html", "--anonymize")
    assert "odile-dancing" in (tmp_path / "plain.html").read_text("utf-8")
    assert "odile-dancing" not in (tmp_path / "safe.html").read_text("utf-8")
