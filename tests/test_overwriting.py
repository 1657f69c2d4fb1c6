"""An output replaces only an earlier result, and is no more readable than its input."""

import os
import stat
import subprocess
import sys

import pytest
from chats import said
from typer.testing import CliRunner

from towhom import TowhomError, analyze, write_report
from towhom.cli import app

CHAT = said(("Ana", 'is "addressee_source": a field?'), ("Bo", "yes"))
TABLE = "speaker,text\nAna,addressee_source\n"
OUTPUTS = [
    *(("analyze", end) for end in ("jsonl", "json", "csv", "tsv", "txt", "jsonl.gz", "parquet")),
    *(("chunks", end) for end in ("jsonl", "json")),
    *(("report", end) for end in ("html", "json", "graphml")),
]


def run(*arguments):
    CliRunner().invoke(app, [*map(str, arguments), "-q"], catch_exceptions=False)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize(("command", "ending"), OUTPUTS)
def test_a_second_run_replaces_the_first_and_keeps_a_private_chat_private(save, command, ending):
    if ending == "parquet":
        pytest.importorskip("pyarrow")
    chat = save("chats/chat.jsonl", CHAT)
    out = chat.with_name(f"out.{ending}")
    run(command, chat.parent, "-o", out)
    first = out.read_bytes()
    assert mode(out) == 0o644
    chat.chmod(0o600)
    run(command, chat.parent, "-o", out)
    assert out.read_bytes() == first and mode(out) == 0o600


def test_folders_of_results_are_private_too(save, tmp_path):
    pytest.importorskip("pyarrow")
    chat = save("chat.jsonl", CHAT)
    chat.chmod(0o600)
    run("analyze", chat, "--to", "convokit", "-o", tmp_path / "corpus")
    run("analyze", chat, "-o", tmp_path / "chat.parquet")
    run("analyze", tmp_path / "chat.parquet", "-o", tmp_path / "parts")
    write_report(analyze(chat), tmp_path / "page.html")
    assert not any(mode(path) & 0o077 for path in tmp_path.rglob("*") if path.name[0] != "_")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("other.csv", TABLE),
        ("other.csv", "wer,text\nAna,hi\n"),
        ("other.jsonl", CHAT),
        ("other.txt", "[17:05] <ana> hello\n"),
        ("chats/corrections.jsonl", [CHAT[0] | {"reply_to": None, "reply_source": "user"}]),
        ("chats/chat.jsonl", CHAT),
    ],
)
def test_a_chat_is_replaced_only_by_force(save, name, content):
    folder, other = save("chats/chat.jsonl", CHAT).parent, save(name, content)
    before = other.read_bytes()
    with pytest.raises(TowhomError, match="--force"):
        run("analyze", folder, "-o", other)
    assert other.read_bytes() == before
    run("analyze", folder, "-o", other, "--force")
    assert other.read_bytes() != before


def test_an_input_under_another_name_is_still_an_input(save, tmp_path):
    chat = tmp_path / "chat.json"
    run("analyze", save("chat.jsonl", CHAT), "-o", chat)
    before = chat.read_bytes()
    os.link(chat, tmp_path / "link.json")
    with pytest.raises(TowhomError, match="an input"):
        write_report(chat, tmp_path / "link.json")
    with chat.open() as stdin:
        command = [sys.executable, "-m", "towhom", "chunks", "-", "-o", chat]
        assert subprocess.run(command, stdin=stdin, capture_output=True).returncode == 2
    assert chat.read_bytes() == before
