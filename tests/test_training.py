import os
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from chats import busy_chat
from msgspec import structs

from towhom import ChatFormatError, ModelError, analyze
from towhom.core.horizon import MAX_AHEAD, Horizon
from towhom.datasets.chats import read_labelled
from towhom.names.reader import read_names
from towhom.pipeline.models import load_models
from towhom.replies.groups import LATEST
from towhom.replies.lines import make_lines
from towhom.replies.linker import Linker, Question, Request, rank
from towhom.replies.meanings import meanings_of
from towhom.replies.table import describe

torch = pytest.importorskip("torch", reason="needs the train extra")

from towhom.training import train_replies
from towhom.training.destination import Destination
from towhom.training.replies import job
from towhom.training.replies import task as reply_task
from towhom.training.replies.examples import (
    Examples,
    losses,
)
from towhom.training.replies.labels import hold_out
from towhom.training.replies.network import ReplyNetwork
from towhom.training.replies.variations import (
    Chances,
    vary,
)
from towhom.training.replies.vote import Vote


@pytest.fixture
def labelled(save):
    return save("chat.jsonl", busy_chat(400, labelled=True))


@pytest.mark.parametrize("members", [1, 2])
def test_exported_scores_match_torch_at_any_size(labelled, tmp_path, members):
    chats, card = read_labelled(labelled), load_models("default").replies.card
    card = structs.replace(card, word_vectors="own", features=LATEST, horizon=Horizon())
    task = reply_task.ReplyTask(chats, chats, reply_task.Settings())
    torch.manual_seed(0)
    networks = [ReplyNetwork(replace(task.shape, text=48 + n)).eval() for n in range(members)]
    network = Vote(networks) if members > 1 else networks[0]
    job.save(network, task.vocabulary, card, next(task.dev.batches(8)), tmp_path)
    model = load_models(tmp_path).replies
    for count in (1, 2, 150):
        spoken = read_names(chats[0].messages[:count], MAX_AHEAD)
        lines, texts = make_lines(spoken, task.vocabulary)
        features = describe(lines, range(count), Horizon(), card.features)
        inputs = (*texts, meanings_of(spoken, model.word_vectors)), features
        tensors = [[torch.tensor(array.copy()) for array in part] for part in inputs]
        scores = [each(*tensors) for each in networks]
        expected = torch.stack(scores).mean(dim=0).detach().numpy()
        found = model.score(model.encode(spoken, texts), features)
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-5)
    # A channel's first lines are scored with fewer empty places, to the same effect.
    assert len(model.places) > 1
    rankings = rank(model, [Request(Linker(Horizon()), spoken, [Question.ANY] * count)])[0]
    for ranking, scores, allowed in zip(
        rankings[2:], expected[2:], features.allowed[2:], strict=True
    ):
        weights = np.exp(scores[: 1 + allowed.sum()] / card.temperature)
        assert ranking.probabilities[0] == pytest.approx(weights.max() / weights.sum(), abs=1e-4)
    assert np.ptp(expected[-1]) > 1e-3
    assert os.getcwd().encode() not in (tmp_path / "links.onnx").read_bytes()


def test_the_command_trains_a_model_that_beats_the_rule(
    towhom_command, labelled, tmp_path, no_export
):
    result = towhom_command("train", "replies", labelled, "--out", "my model", "--epochs", 5)
    assert result.returncode == 0, result.stderr
    assert "towhom analyze PATH --model 'my model'" in result.stderr
    assert sorted(os.listdir(tmp_path)) == ["chat.jsonl", "my model"]
    unseen = busy_chat(300, seed=1, labelled=True)
    rows = analyze(busy_chat(300, seed=1), model=tmp_path / "my model")
    right = sum(row.reply_to == gold["reply_to"] for row, gold in zip(rows, unseen, strict=True))
    by_rule = sum(gold["reply_to"] == f"m{n - 1}" for n, gold in enumerate(unseen))
    assert right > by_rule + 60


def test_native_replies_alone_give_a_model_that_starts_threads(save, tmp_path, no_export):
    chat, seconds = busy_chat(600, labelled=True), 0
    for message in chat:
        seconds += 20 if message["reply_to"] else 3000
        message |= {"reply_source": "native", "time": seconds}
    train_replies(save("chat.jsonl", chat), tmp_path / "model", epochs=4)
    rows = analyze([{**message, "reply_to": None} for message in chat], model=tmp_path / "model")
    starts = sum(message["reply_to"] is None for message in chat)
    assert starts / 2 < len(rows.threads) < starts * 2


def test_an_interrupted_run_resumes_to_the_same_model(labelled, tmp_path, no_export):
    chats, settings = read_labelled(labelled), reply_task.Settings(epochs=3)

    def run(out, stop_after=None):
        epochs = []

        def report(epoch, *_):
            epochs.append(epoch)
            if epoch == stop_after:
                raise KeyboardInterrupt

        job.train(chats, [], Destination(tmp_path / out), settings, report=report)
        return epochs

    with pytest.raises(KeyboardInterrupt):
        run("resumed", stop_after=1)
    assert not (tmp_path / "resumed").exists()
    assert (tmp_path / "resumed.checkpoint").stat().st_mode & 0o077 == 0
    assert (run("resumed"), run("whole")) == ([2, 3], [1, 2, 3])
    assert analyze(busy_chat(50), model=tmp_path / "resumed") == analyze(
        busy_chat(50), model=tmp_path / "whole"
    )


def test_too_few_labels_are_refused_with_the_count(save, tmp_path):
    with pytest.raises(ChatFormatError, match="found 5"):
        train_replies(save("chat.jsonl", busy_chat(5, labelled=True)), tmp_path / "model")


def test_a_folder_of_other_files_is_never_replaced(labelled):
    with pytest.raises(ModelError, match="other files"):
        train_replies(labelled, labelled.parent)


def test_the_current_folder_is_never_replaced(labelled, tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    with pytest.raises(ModelError, match="found the current one"):
        train_replies(labelled, ".")


def test_what_has_the_name_of_the_checkpoint_is_never_replaced(labelled, save, tmp_path):
    notes = save("a.checkpoint", "my notes")
    (tmp_path / "b.checkpoint").mkdir()
    for out in "ab":
        with pytest.raises(ModelError, match=rf"{out}\.checkpoint: expected a checkpoint"):
            train_replies(labelled, tmp_path / out)
    assert notes.read_text() == "my notes"


def test_a_name_that_leaves_no_room_for_the_checkpoint_is_refused(labelled, tmp_path):
    with pytest.raises(ModelError, match="cannot be written"):
        train_replies(labelled, tmp_path / ("m" * 240))


def test_held_out_labels_are_the_latest_and_are_not_trained_on(labelled):
    (train,), (dev,) = hold_out(read_labelled(labelled))
    assert (list(train.links), list(dev.links)) == (list(range(360)), list(range(360, 400)))


@pytest.mark.parametrize("seed", range(8))
def test_variations_keep_each_label_on_its_message(labelled, seed):
    def links(chat):
        return {(chat.messages[n].id, chat.messages[p].id) for n, (p,) in chat.links.items()}

    (chat,) = read_labelled(labelled)
    parts = vary(chat, Chances(0.5, 0.5, 0.5, 0.5, 0.5), Random(seed))
    assert set().union(*map(links, parts)) == links(chat)


def test_a_native_reply_does_not_teach_against_starting(save):
    chat = [m | {"reply_source": "native"} for m in busy_chat(50, labelled=True)]
    chats = read_labelled(save("chat.jsonl", chat))
    vocabulary = load_models("default").replies.vocabulary
    batch = next(Examples([(chats[0], True)], vocabulary, LATEST, Horizon(), None).batches(99))
    scores = torch.zeros(batch.right.shape, requires_grad=True)
    losses(scores, batch)[0].sum().backward()
    assert not scores.grad[:, 0].any() and scores.grad[:, 1:].any()
