"""The reader cases of ../shared, each from its expect.json."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from towhom import TowhomError
from towhom.cli import app

SHARED = Path(__file__).parents[2] / "shared"
CASES = [
    path.parent
    for path in sorted(SHARED.glob("*cases/*/expect.json"))
    if json.loads(path.read_bytes()).keys() & {"messages", "error_has"}
    if not path.parent.name.startswith(("gate-", "intents-"))
]


@pytest.mark.parametrize("folder", CASES or [SHARED], ids=lambda folder: folder.name)
def test_a_reader_case(data, folder):
    case = json.loads((folder / "expect.json").read_text("utf-8"))
    result = CliRunner().invoke(app, ["analyze", str(folder / case["input"]), *case["args"]])
    if "error_has" in case:
        assert isinstance(result.exception, TowhomError), case["why"]
        message = str(result.exception).replace(str(folder / case["input"]), "")
        assert any(word in message for word in case["error_has"]), message
        return
    assert result.exception is None
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    rows = [row for row in rows if row["kind"] == "message"]
    assert {row["id"] for row in rows if not row["reply_to"]} >= {*case.get("starts_thread", ())}
    for row, expected in zip(rows, case["messages"], strict=True):
        assert row["speaker"] == expected["speaker"] and expected["text_has"] in row["text"]
        assert (row["time"] or "").startswith(expected.get("time", ""))
        if (parent := expected.get("replies_to")) is not None:
            assert (row["reply_source"], row["reply_to"]) == ("native", rows[parent]["id"])
        elif "replies_to" in expected:
            assert row["reply_source"] != "native", case["why"]
