"""Every reader case in ../shared/cases, from its expect.json."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from towhom import TowhomError
from towhom.cli import app

CASES = Path(__file__).parents[2] / "shared" / "cases"
NAMES = [path.parent.name for path in sorted(CASES.glob("*/expect.json"))]


@pytest.mark.parametrize("name", [n for n in NAMES if not n.startswith("gate-")] or ["none"])
def test_a_reader_case(data, name):
    case = json.loads((CASES / name / "expect.json").read_text("utf-8"))
    result = CliRunner().invoke(app, ["analyze", str(CASES / name / case["input"]), *case["args"]])
    if "error_has" in case:
        assert isinstance(result.exception, TowhomError), case["why"]
        message = str(result.exception).replace(str(CASES / name / case["input"]), "")
        assert any(word in message for word in case["error_has"]), message
        return
    assert result.exception is None
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    rows = [row for row in rows if row["kind"] == "message"]
    for row, expected in zip(rows, case["messages"], strict=True):
        assert row["speaker"] == expected["speaker"] and expected["text_has"] in row["text"]
        assert (row["time"] or "").startswith(expected.get("time", ""))
        if (parent := expected.get("replies_to")) is not None:
            assert (row["reply_source"], row["reply_to"]) == ("native", rows[parent]["id"])
        elif "replies_to" in expected:
            assert row["reply_source"] != "native", case["why"]
