"""What training may replace. All but the last tests are refused before any training."""

import os
import shutil
import stat
import zipfile
from functools import partial
from pathlib import Path

import pytest
from chats import busy_chat

from towhom import ModelError

pytest.importorskip("torch", reason="needs the train extra")

from towhom.training import train_addressees, train_intents, train_replies
from towhom.training.destination import Destination

FIXTURES = Path(__file__).parent / "fixtures"
MODELS = {"replies": "reranker-v1", "addressees": "addressees-v1", "intents": "intents-v1"}
BOT = "text,intent\nhi,greet\nhello,greet\nbye,leave\nso long,leave\n"


@pytest.fixture(params=["replies", "adapting", "addressees", "intents"])
def job(request, save):
    """A task, and a function that trains it into a folder."""
    chat = save("chat.jsonl", busy_chat(200, labelled=True))
    called = [{"speaker": f"u{n % 3}x", "text": f"u{(n + 1) % 3}x: yes"} for n in range(40)]
    return {
        "replies": ("replies", partial(train_replies, chat)),
        "adapting": ("replies", partial(train_replies, chat, base_model="default")),
        "addressees": ("addressees", partial(train_addressees, save("called.jsonl", called))),
        "intents": ("intents", partial(train_intents, save("bot.csv", BOT))),
    }[request.param]


def stored(task, out):
    return shutil.copytree(FIXTURES / MODELS[task], out)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_refused(train, out, words):
    before = contents(out.parent)
    with pytest.raises(ModelError, match=words):
        train(out)
    assert contents(out.parent) == before


def test_another_programs_model_is_kept_even_by_force(job, save):
    save("out/weights.onnx", "theirs")
    out = save("out/model.json", '{"format": "layers-model"}').parent
    assert_refused(partial(job[1], force=True), out, "other files")


def test_a_model_of_another_task_is_kept(job, tmp_path):
    task, train = job
    out = stored("addressees" if task == "intents" else "intents", tmp_path / "out")
    assert_refused(train, out, "found a model of .* --force")


@pytest.mark.parametrize("name", ["mine.onnx", "tokenizer.json", "gate.onnx", "notes/a.txt"])
def test_a_file_beside_an_earlier_model_is_kept_even_by_force(name, save, tmp_path):
    out = stored("intents", tmp_path / "out")
    save(f"out/{name}", "mine")
    assert_refused(partial(train_intents, save("bot.csv", BOT), force=True), out, "other files")


def test_data_with_the_name_of_a_card_is_kept(save):
    data = save("out/model.json", busy_chat(40, labelled=True))
    assert_refused(partial(train_replies, data, force=True), data.parent, "other files")


def test_an_archive_with_the_name_of_the_checkpoint_is_kept(job, tmp_path):
    with zipfile.ZipFile(tmp_path / "out.checkpoint", "w") as archive:
        archive.writestr("notes.txt", "mine")
    assert_refused(job[1], tmp_path / "out", "expected a checkpoint")


def test_a_file_that_arrives_during_training_is_kept(save, tmp_path):
    out = stored("intents", tmp_path / "out")
    with pytest.raises(ModelError, match=r"notes\.txt"), Destination(out).folder("intents"):
        save("out/notes.txt", "mine")
    assert (out / "notes.txt").exists() and (out / "turn.onnx").exists()


@pytest.mark.parametrize("earlier", MODELS)
@pytest.mark.parametrize("force", [False, True])
def test_its_own_task_is_replaced_and_by_force_another(earlier, force, tmp_path):
    out = stored(earlier, tmp_path / "out")
    with Destination(out, force=force).folder("replies" if force else earlier) as folder:
        (folder / "model.json").write_text("new")
    assert os.listdir(out) == ["model.json"]


def test_a_model_of_a_private_chat_is_private(save, tmp_path):
    (chat := save("chat.jsonl", busy_chat(60, labelled=True))).chmod(0o600)
    out = stored("intents", tmp_path / "out")
    train_replies(chat, out, base_model="default", epochs=1, force=True)
    assert (out / "links.onnx").exists()
    assert {stat.S_IMODE(path.stat().st_mode) for path in (out, *out.iterdir())} == {0o700, 0o600}
