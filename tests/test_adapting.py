import json
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest
from chats import busy_chat, untidy_chat
from msgspec import structs

from towhom import ChatFormatError, ModelError, Room, analyze
from towhom.core.horizon import MAX_AHEAD
from towhom.datasets.chats import LabelledChat, read_labelled
from towhom.names.reader import read_names
from towhom.pipeline.models import load_models
from towhom.readers import read
from towhom.replies.groups import traits_of
from towhom.replies.lines import make_lines
from towhom.replies.meanings import meanings_of
from towhom.replies.table import describe
from towhom.runtime.folder import SHIPPED
from towhom.runtime.word_vectors import shipped_word_vectors

torch = pytest.importorskip("torch", reason="needs the train extra")

from towhom.training import train_replies
from towhom.training.destination import Destination
from towhom.training.replies import (
    adapting,
    job,
)
from towhom.training.replies.base_model import BaseModel
from towhom.training.replies.before_after import (
    BASE,
    Comparison,
    judge,
)
from towhom.training.replies.examples import Examples
from towhom.training.replies.network import (
    ReplyNetwork,
    Shape,
)
from towhom.training.replies.stretches import as_links

DEFAULT = SHIPPED / "default"
FORMAT_1 = Path(__file__).parent / "fixtures" / "released" / "replies"
REMARKS = ["it works for me", "that was slow", "try it again", "i have the old one", "no idea"]


def club(rounds, seed=0, labelled=True, habit_ends=1000):
    """After a question and a few remarks, someone's "agreed" answers the one that is a "note"."""
    rng, chat = Random(seed), []
    for number in range(rounds):
        texts = [rng.choice(REMARKS) for _ in range(rng.randint(3, 5))]
        note = rng.randrange(len(texts) - 1)
        texts[note] = f"note {texts[note]}"
        texts = ["hello, does anyone know how to set this up?", *texts, "agreed"]
        parent = len(chat) + 1 + note if number < habit_ends else len(chat) + len(texts) - 2
        for n, speaker in enumerate(rng.sample(range(30), len(texts))):
            message = {"speaker": f"user{speaker}x", "text": texts[n], "id": str(len(chat))}
            chat.append(message | {"time": number * 40_000 + n * 30})
        chat[-1]["reply_to"] = str(parent) if labelled else None
    return chat


def card(folder):
    return json.loads((folder / "model.json").read_text())


def scores_of(model, network):
    """By the graphs and by torch."""
    spoken = read_names(read_chat().messages, MAX_AHEAD)
    lines, texts = make_lines(spoken, model.vocabulary)
    groups = model.card.features
    features = describe(lines, range(len(lines)), model.card.horizon, groups)
    meanings = meanings_of(spoken, model.word_vectors)
    inputs = (texts.pieces, traits_of(texts, groups), meanings), features
    tensors = [[torch.tensor(array.copy()) for array in part] for part in inputs]
    by_torch = network(*tensors).detach().numpy()
    return model.score(model.encode(spoken, texts), features), by_torch


def read_chat():
    return LabelledChat("chat", list(read(busy_chat(60))), links={0: [0], 9: [9]})


@pytest.mark.parametrize("name", ["default", FORMAT_1])
def test_the_recovered_network_scores_as_the_graphs_do(name):
    base = BaseModel(name)
    np.testing.assert_allclose(*scores_of(base.models.replies, base.network()), atol=1e-3)


def test_other_widths_are_recovered_and_written_back(tmp_path):
    model, vectors = load_models("default").replies, shipped_word_vectors()
    groups, horizon = model.card.features, model.card.horizon
    examples = Examples([(read_chat(), True)], model.vocabulary, groups, horizon, vectors)
    batch = next(examples.batches(2))
    sizes = (
        len(model.vocabulary),
        batch.text.traits.shape[1],
        batch.links.pairs.shape[2],
        batch.links.context.shape[1],
    )
    shape = Shape(*sizes, embedding=6, text=10, match=4, hidden=104, word_vectors=256, meaning=5)
    torch.manual_seed(0)
    first, second = ReplyNetwork(shape).eval(), ReplyNetwork(shape).eval()
    own = structs.replace(model.card, word_vectors="own")
    job.save(first, model.vocabulary, own, batch, tmp_path)
    base = BaseModel(tmp_path)  # so wide that some of the transposed weights keep their names
    torch.testing.assert_close(base.network().state_dict(), first.state_dict())
    base.write(tmp_path, second)
    np.testing.assert_allclose(*scores_of(load_models(tmp_path).replies, second), atol=1e-4)
    with pytest.raises(ModelError, match="cannot be adapted"):
        base.check(second, batch)


def test_the_command_learns_a_habit_and_still_starts_threads(towhom_command, save, tmp_path):
    export = save("club.jsonl", club(400))
    result = towhom_command("train", "replies", export, "--base-model", "default", "--out", "club")
    assert result.returncode == 0, result.stderr
    assert "Adapting helped" in result.stderr
    assert all(word in result.stdout for word in ("Before", "After", "previous message"))
    gold, unseen = club(60, seed=1), club(60, seed=1, labelled=False)
    right, starts = [], []
    for model in ("default", tmp_path / "club"):
        rows = list(zip(analyze(unseen, model=model), gold, strict=True))
        right.append(sum(row.reply_to == label.get("reply_to", "") for row, label in rows))
        starts.append(sum(row.reply_to is None for row, _ in rows if row.text[:5] == "hello"))
    assert right[0] < 20 and right[1] > 45
    assert starts[1] >= starts[0] - 3 > 40
    assert card(tmp_path / "club")["gate"] == card(DEFAULT)["gate"]
    for name in ("gate.onnx", "gate-words.json", "vocabulary.json"):
        assert (tmp_path / "club" / name).read_bytes() == (DEFAULT / name).read_bytes()
    room = Room(me="Mira", model=tmp_path / "club")
    assert room.add({"speaker": "Bo", "text": "Mira: are you there?"}).for_me == "yes"


def test_a_habit_that_ends_leaves_the_weights_of_the_base(save, tmp_path, caplog):
    chat = club(300, habit_ends=240)
    scores = train_replies(save("club.jsonl", chat), tmp_path / "model", base_model="default")
    assert scores["parent"].model < scores["parent"].rules[BASE]
    assert "did not help" in caplog.text and "base model's weights" in caplog.text
    assert analyze(chat[:50], model=tmp_path / "model") == analyze(chat[:50])
    assert (
        card(tmp_path / "model")["scores"]["held_out"]
        == (card(tmp_path / "model")["training"]["before"])
    )


def test_what_did_not_help_leaves_an_earlier_model_as_it_is(save, tmp_path, monkeypatch, caplog):
    chat, out = save("club.jsonl", club(15)), tmp_path / "model"
    folders = []
    for seed, outcome in enumerate(["helped", "did not help"]):
        monkeypatch.setattr(adapting, "compare", lambda *_, o=outcome: Comparison({}, o, ""))
        train_replies(chat, out, base_model="default", epochs=1, seed=seed)
        folders.append({file.name: file.read_bytes() for file in out.iterdir()})
    assert folders[0] == folders[1] and "earlier model, unchanged" in caplog.text
    assert folders[0]["links.onnx"] != (DEFAULT / "links.onnx").read_bytes()
    assert not (tmp_path / "model.checkpoint").exists()


def test_a_few_corrections_move_a_model_little_and_in_place(save, tmp_path, caplog):
    chat, folder = busy_chat(400), shutil.copytree(DEFAULT, tmp_path / "model")
    before, gold = list(analyze(chat)), busy_chat(400, labelled=True)
    hardest = sorted(range(400), key=lambda n: before[n].reply_probability)[:20]
    path = save("corrections.jsonl", [(gold if n in hardest else chat)[n] for n in range(400)])
    for _ in range(2):
        scores = train_replies(path, folder, base_model=folder)
    assert scores["parent"].messages == 4 and "too few" in caplog.text
    assert (
        card(folder)["training"]["base"]["training"]["base"]["training"]
        == card(DEFAULT)["training"]
    )
    pairs = zip(before, analyze(chat, model=folder), strict=True)
    changed = [old for old, new in pairs if old.reply_to != new.reply_to]
    assert len(changed) < 60 and all(old.reply_probability < 0.8 for old in changed)


def test_an_interrupted_run_resumes_to_the_same_model(save, tmp_path):
    chats, base = read_labelled(save("club.jsonl", club(60))), BaseModel("default")

    def run(out, stop_after=None):
        epochs = []

        def report(epoch, *_):
            epochs.append(epoch)
            if epoch == stop_after:
                raise KeyboardInterrupt

        destination = Destination(tmp_path / out)
        adapting.adapt(base, chats, [], destination, adapting.Settings(), report=report)
        return epochs

    with pytest.raises(KeyboardInterrupt):
        run("resumed", stop_after=1)
    assert (run("resumed"), run("whole")) == ([2, 3], [1, 2, 3])
    resumed, whole, first = (
        (folder / "links.onnx").read_bytes()
        for folder in (tmp_path / "resumed", tmp_path / "whole", DEFAULT)
    )
    assert resumed == whole != first
    assert sorted(path.name for path in tmp_path.iterdir()) == ["club.jsonl", "resumed", "whole"]


def labels(stretches):
    return {
        (s.chat.name, int(s.chat.messages[n].id[1:])): {s.chat.messages[p].id for p in parents}
        for s in stretches
        for n, parents in (s.chat.links | {n: [p] for n, p in s.chat.replies.items()}).items()
    }


@pytest.mark.parametrize("seed", range(4))
def test_the_three_parts_follow_each_other_and_keep_their_labels(save, seed):
    chat = untidy_chat(2400, seed)
    (whole,) = read_labelled(save("c.jsonl", chat))
    parts = [labels(part) for part in adapting.split([whole], [], 0)]
    place = {int(message.id[1:]): n for n, message in enumerate(whole.messages)}
    first, second, third = ([place[n] for _, n in part] for part in parts)
    assert max(first) < min(second) and max(second) < min(third)
    assert len(parts[2]) == pytest.approx(sum(map(len, parts)) / 5, rel=0.25)
    for part in parts:
        assert all(found == {chat[n].get("reply_to") or f"m{n}"} for (_, n), found in part.items())


@pytest.mark.parametrize("base", ["default", FORMAT_1])
def test_an_untidy_chat_with_its_own_dev_is_adapted(save, tmp_path, base):
    data, dev = save("a.jsonl", untidy_chat(300, 1)), save("b.jsonl", untidy_chat(100, 2))
    scores = train_replies(data, tmp_path / "model", dev=dev, base_model=base, epochs=1)
    assert 0 < scores["parent"].messages < card(tmp_path / "model")["training"]["labels"]


def test_a_large_export_is_sampled_with_its_corrections(save, monkeypatch, caplog):
    monkeypatch.setattr(adapting, "LIMIT", 500)
    (chat,) = read_labelled(save("c.jsonl", club(20)))
    chats = [replace(chat, name=str(n), links={1: [0]} if n == 17 else {}) for n in range(40)]
    learning, *_ = adapting.split(chats, [], 0)
    assert sum(len(stretch.positions) for stretch in learning) < 700
    assert learning[0].chat.name == "17" and "takes a sample" in caplog.text


def test_thread_labels_become_links_to_any_earlier_message_of_the_thread():
    chat = replace(read_chat(), links={}, threads=dict(enumerate("abaab")), replies={4: 1})
    assert as_links(chat).links == {0: [0], 1: [1], 2: [0], 3: [0, 2]}


@pytest.mark.parametrize(
    ("gained", "lost", "same", "starts", "outcome", "words"),
    [
        (30, 10, 200, 40, "helped", "Adapting helped"),
        (12, 5, 200, 40, "unclear", "may be chance"),
        (41, 39, 200, 40, "did not help", "41 became right"),
        (1, 2, 5, 40, "unclear", "too few"),
        (0, 2, 5, 40, "did not help", "too few"),
        (30, 10, 200, 15, "did not help", "started 15 threads in place of 40"),
    ],
)
def test_the_verdict(gained, lost, same, starts, outcome, words):
    before = {"parent": [0] * gained + [1] * (lost + same), "others_start": [1] * 40}
    after = {"parent": [1] * gained + [0] * lost + [1] * same, "others_start": [1] * starts}
    comparison = judge(before, after, 0, {})
    assert comparison.outcome == outcome and words in comparison.verdict


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (
            {"task": "addressees", "format_version": 1},
            "expected a model of replies, found one of 'addressees'",
        ),
        ({"task": "intents"}, "expected a model of replies, found one of 'intents'"),
        ({"reranker": {}}, "found one with a reranker"),
    ],
)
def test_other_kinds_of_model_are_refused(tmp_path, fields, words):
    folder = shutil.copytree(DEFAULT, tmp_path / "base")
    (folder / "model.json").write_text(json.dumps(card(folder) | fields))
    with pytest.raises(ModelError, match=words):
        train_replies("unread.jsonl", tmp_path / "model", base_model=folder)


def test_a_vote_is_refused(save, tmp_path):
    with pytest.raises(ModelError, match="cannot be adapted"):
        train_replies(save("club.jsonl", club(20)), tmp_path / "model", base_model="accurate")


def test_graphs_of_another_network_are_refused(save, tmp_path):
    folder = shutil.copytree(DEFAULT, tmp_path / "base")
    shutil.copy(DEFAULT / "gate.onnx", folder / "links.onnx")
    with pytest.raises(ModelError, match="cannot be adapted"):
        train_replies(save("club.jsonl", club(20)), tmp_path / "model", base_model=folder)


def test_a_chat_without_replies_is_told_how_to_get_labels(save, tmp_path):
    rooted = [m | {"thread_root": str(n // 5)} for n, m in enumerate(busy_chat(40))]
    for chat in (rooted, [row.to_dict() for row in analyze(busy_chat(40))]):
        with pytest.raises(ChatFormatError, match=r"found 0\. .* do not count.*towhom report"):
            train_replies(save("chat.jsonl", chat), tmp_path / "model", base_model="default")


def test_labels_that_cannot_be_learned_from_are_refused(save, tmp_path):
    few, out = save("few.jsonl", club(9)), tmp_path / "model"
    with pytest.raises(ChatFormatError, match="corrections to adapt to, found 9"):
        train_replies(few, out, base_model="default")
    with pytest.raises(ChatFormatError, match="--base-model default"):
        train_replies(few, out)
    far = [m | {"reply_to": "m0" if n > 140 else None} for n, m in enumerate(busy_chat(160))]
    with pytest.raises(ChatFormatError, match="128 messages back"):
        train_replies(save("far.jsonl", far), out, base_model="default")
