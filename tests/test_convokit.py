import json

import pytest
from chats import busy_chat, said
from typer.testing import CliRunner

from towhom import analyze
from towhom.cli import app
from towhom.core.errors import TowhomError
from towhom.writers import convokit

CHAT = said(
    ("Ana", "héllo\u2028好", {"id": "1", "channel": "a", "thread_root": "1", "label": 3}),
    ("Bo", "another matter", {"id": "2", "channel": "a", "thread_root": "2"}),
    ("Cy", "across threads", {"id": "3", "channel": "a", "thread_root": "2", "reply_to": "1"}),
    ("Di", "joined", {"id": "4", "channel": "a", "kind": "event"}),
    ("Ana", "welcome", {"id": "5", "channel": "a", "reply_to": "4"}),
    ("Bo", "Cy: yes", {"id": "6", "channel": "a", "thread_root": "2", "reply_to": "3"}),
    ("ana", "one", {"id": "b/1", "channel": "a"}),
    ("Bo", "two", {"id": "1", "channel": "a/b", "time": None}),
    ("Bo", "three", {"id": "a/1"}),
)


def utterances(folder):
    return list(map(json.loads, (folder / "utterances.jsonl").read_text("ascii").splitlines()))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def command(*arguments):
    arguments = ["analyze", "-q", "--to", "convokit", *map(str, arguments)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize("chat", [CHAT, busy_chat(60), CHAT[3:4]])
def test_each_thread_is_one_tree(tmp_path, chat):
    rows = analyze(chat)
    convokit.write(rows, tmp_path)
    seen, roots = {}, []
    for utterance in utterances(tmp_path):
        if utterance["reply-to"] is None:
            roots.append(utterance["conversation_id"])
        else:
            assert seen[utterance["reply-to"]] == utterance["conversation_id"]
        seen[utterance["id"]] = utterance["conversation_id"]
    assert len(seen) == sum(row.kind == "message" for row in rows)
    assert roots == list(json.loads((tmp_path / "conversations.json").read_text()))
    assert len(roots) == len(rows.threads)


def test_what_an_utterance_holds(save, tmp_path):
    command(save("chat.jsonl", CHAT), "-o", out := tmp_path / "corpus")
    by_id = {utterance["id"]: utterance for utterance in utterances(out)}
    first, across, reply = by_id["a/1"], by_id["a/3"], by_id["a/6"]
    assert (first["text"], first["timestamp"]) == (CHAT[0]["text"], 1710406800)
    assert (across["reply-to"], across["meta"]["reply_to"]) == ("a/2", "1")
    assert (reply["reply-to"], reply["meta"]["addressee_ids"]) == ("a/3", ["cy"])
    assert list(json.loads((out / "speakers.json").read_text())) == ["ana", "bo", "cy"]
    index = json.loads((out / "index.json").read_text())["utterances-index"]
    assert (index["label"], index["reply_probability"]) == (["<class 'int'>"], ["<class 'float'>"])


def test_a_corpus_is_replaced_whole_or_not_at_all(tmp_path):
    def failing():
        yield from analyze(CHAT[:2])
        raise KeyboardInterrupt

    for chat in (CHAT, CHAT[:1]):
        before = contents(tmp_path)
        with pytest.raises(KeyboardInterrupt):
            convokit.write(failing(), tmp_path / "corpus")
        assert contents(tmp_path) == before
        convokit.write(analyze(chat), tmp_path / "corpus")
    assert len(utterances(tmp_path / "corpus")) == 1 and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [("notes.txt", "mine"), ("corpus.json", "{}"), ("index.json", '{"version": 2}')],
)
def test_any_other_folder_is_left_alone(tmp_path, name, content):
    convokit.write(analyze(CHAT), tmp_path)
    (tmp_path / name).write_text(content)
    before = contents(tmp_path)
    for target in (tmp_path, tmp_path / name):
        with pytest.raises(TowhomError, match="left as it is"):
            convokit.write([], target)
    assert contents(tmp_path) == before


def test_the_folder_must_be_named_and_lie_apart_from_the_inputs(save):
    chat = save("in/chat.jsonl", CHAT)
    with pytest.raises(TowhomError, match="is a folder"):
        command(chat)
    for source, out in ((chat, chat.parent), (chat.parent, chat.parent / "corpus")):
        with pytest.raises(TowhomError, match="replace an input or lie inside"):
            command(source, "-o", out)
