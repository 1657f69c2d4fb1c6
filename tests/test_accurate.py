"""The accurate model: a reranker over the default, and how it is trained."""

import json
import shutil
import sys
from importlib.machinery import ModuleSpec

import numpy as np
import pytest
from chats import assert_same, busy_chat, said, untidy_chat
from test_parallel import assert_equal, in_parts

import towhom
from towhom.datasets.chats import LabelledChat, read_labelled
from towhom.names.reader import read_names
from towhom.pipeline.models import load_models
from towhom.readers import read
from towhom.replies.encoder import Encoder, sentence_of
from towhom.runtime import folder

INSTALL = r"pip install '\.\[accurate\]' \./packages/accurate"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(load_models("accurate").folder.path, tmp_path / "copy")


def test_it_ranks_again_only_where_the_first_model_is_in_doubt(copy):
    card = json.loads((copy / "model.json").read_text())
    doubt = card.pop("reranker")["doubt"]
    (copy / "model.json").write_text(json.dumps(card))
    chat = busy_chat(200)
    pairs = list(zip(*(towhom.analyze(chat, model=m) for m in (copy, "accurate")), strict=True))
    sure = [
        a.reply_probability == b.reply_probability for a, b in pairs if a.reply_probability > doubt
    ]
    other = [
        a.reply_probability != b.reply_probability for a, b in pairs if a.reply_probability < doubt
    ]
    assert sure and all(sure) and np.mean(other) > 0.95


def test_it_links_by_meaning_where_no_word_is_shared():
    openers = [
        ("Ana", "my cat keeps scratching the sofa, any ideas?"),
        ("Bo", "which airline flies direct to Lisbon?"),
    ]
    answers = ["kittens need a post for their claws", "TAP has a plane to Portugal every morning"]
    for order in ([0, 1], [1, 0]):
        for asked, answer in enumerate(answers):
            chat = said(*(openers[n] for n in order), ("Cy", answer))
            assert towhom.analyze(chat, model="accurate")[-1].addressees == [openers[asked][0]]


@pytest.mark.parametrize(
    "texts",
    [
        ["czy ktoś widział moje klucze?", "leżą chyba w kuchni", "kiedy będzie obiad?", "dziękuję"],
        ["誰か鍵を見ませんでしたか", "台所にあると思います", "昼ご飯はいつですか", "ありがとう"],
        ["кто видел мои ключи?", "кажется, на кухне", "когда будет обед?", "спасибо"],
    ],
)
def test_it_keeps_the_first_answers_in_a_language_that_its_encoder_cannot_read(texts):
    chat = said(*zip(["Ana", "Bo", "Cy", "Ana"], texts, strict=True))
    assert list(towhom.analyze(chat, model="accurate")) == list(towhom.analyze(chat))


def test_its_rows_are_the_same_wherever_the_chat_is_cut():
    chat = untidy_chat(700, 3)
    assert_equal(in_parts(chat, 200, model="accurate"), towhom.analyze(chat, model="accurate"))


def test_a_room_that_is_read_again_gives_the_same_rows():
    chat = [*busy_chat(40), *said(("Ana", ""), ("Bo", "猫 " * 5000))]
    first, second = (towhom.Room(me="user3x", model="accurate") for _ in range(2))
    rows = [first.add(message) for message in chat]
    for number, message in enumerate(chat):
        if number == 20:
            second.edit("m19", chat[19]["text"])  # which makes it start from its memory
        assert_same([second.add(message)], [rows[number]], "for_me")


def test_a_sentence_has_no_names_that_it_calls():
    chat = said(("Ana", "hi"), ("Bo", "Ana: try  the Canada mirror"), ("Cy", "thanks @Bo, ask Ana"))
    sentences = [sentence_of(turn.naming) for turn in read_names(read(chat))]
    assert sentences == ["hi", "try the canada mirror", "thanks ask ana"]


@pytest.mark.parametrize("package", [None, ModuleSpec("empty", None, origin=__file__)])
def test_without_its_weights_it_gives_the_command_to_install_them(monkeypatch, package):
    monkeypatch.setattr(folder, "find_spec", lambda name: package)
    with pytest.raises(towhom.ModelError, match=f"weights .* not installed.*{INSTALL}"):
        folder.ModelFolder("accurate", ["replies"])


def test_without_its_library_it_gives_the_command_to_install_it(monkeypatch, copy):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(towhom.ModelError, match=f"needs the tokenizers library.*{INSTALL}"):
        load_models(copy)


def test_a_damaged_install_is_to_be_reinstalled():
    with pytest.raises(towhom.ModelError, match="Reinstall its package"):
        folder.ModelFolder("accurate", ["replies"]).read("lost.onnx")


def test_odd_text_gets_probabilities():
    texts = ["", " ", "😀👍🏽", "cut \ud83d short", "word " * 50_000, "猫" * 5000, "[CLS]", "Ana:"]
    chat = said(*((f"user{n % 3}x", text) for n, text in enumerate(texts)))
    chat = [*busy_chat(10), *chat, *said(("Ana", "which one?"), ("Bo", "the first"))]
    room = towhom.Room(me="Ana", model="accurate")
    for rows in (towhom.analyze(chat, model="accurate"), [room.add(message) for message in chat]):
        assert len(rows) == len(chat) and all(0 < row.reply_probability <= 1 for row in rows)


@pytest.mark.parametrize("name", ["encoder.onnx", "rerank.onnx", "tokenizer.json"])
def test_a_damaged_file_is_named(copy, name):
    (copy / name).write_bytes(b"{")
    with pytest.raises(towhom.ModelError, match=f"{name}: the model is damaged"):
        towhom.analyze(busy_chat(3), model=copy)


def test_a_tokenizer_without_a_subword_for_the_unknown_is_damaged(copy):
    definition = json.loads((copy / "tokenizer.json").read_bytes())
    del definition["model"]["vocab"]["[UNK]"]
    (copy / "tokenizer.json").write_text(json.dumps(definition))
    with pytest.raises(towhom.ModelError, match=r"tokenizer\.json: the model is damaged"):
        load_models(copy)


@pytest.mark.parametrize(
    ("name", "ending"),
    [("text", "senses.weight"), ("links", "start.bias"), ("rerank", "start.bias")],
)
def test_weights_that_are_overwritten_with_no_numbers_are_named(copy, name, ending):
    onnx = pytest.importorskip("onnx", reason="needs the train extra")
    model = onnx.load(copy / f"{name}.onnx")
    weight = next(w for w in model.graph.initializer if w.name.endswith(ending))
    weight.raw_data = b"\xff" * len(weight.raw_data)
    onnx.save(model, copy / f"{name}.onnx")
    with pytest.raises(towhom.ModelError, match=rf"{name}\.onnx: .* not numbers"):
        towhom.analyze(busy_chat(80), model=copy)


def test_an_encoder_with_other_layers_is_refused(tmp_path, tiny_bert):
    from towhom.training.reranking.corpus import Corpus
    from transformers import DistilBertConfig, DistilBertModel

    config = DistilBertConfig(vocab_size=16, dim=8, hidden_dim=8, n_layers=1, n_heads=1)
    DistilBertModel(config).save_pretrained(tiny_bert)
    with pytest.raises(towhom.ModelError, match="BERT's layers, found 'distilbert'"):
        Corpus([], tiny_bert, 1, tmp_path)


@pytest.mark.parametrize("name", ["text.onnx", "links.onnx", "vocabulary.json"])
def test_its_first_model_is_the_default(name):
    assert load_models("accurate").folder.read(name) == load_models("default").folder.read(name)


def test_its_weights_are_under_30_megabytes(copy):
    assert 10e6 < sum(file.stat().st_size for file in copy.iterdir()) < 30e6


def test_what_is_trained_is_what_is_saved(save, tmp_path, tiny_bert):
    """A committee teaches a small model, is tuned, and is saved on top of its pupil."""
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from towhom.training.reranking import job, saving

    from towhom.training.destination import Destination
    from towhom.training.replies import job as replies
    from towhom.training.replies import task
    from towhom.training.replies.base_model import BaseModel
    from towhom.training.replies.variations import Chances

    chats, dev = (
        read_labelled(save(f"{n}.jsonl", busy_chat(200, n, labelled=True))) for n in (1, 2)
    )
    unlabelled = LabelledChat("raw", list(read(busy_chat(90, 3))))
    shape = {"hidden": 16, "projection": 4}
    network = task.Settings(2, guessed_share=1, chances=Chances(foreign=0), shape=shape)
    large = job.Settings(tiny_bert, members=1, tuned_layers=1, network=network)
    training = job.Training(chats, dev, [], [unlabelled], large, tmp_path / "work")
    quiet, top = lambda *_: None, training.corpus.top
    training.train_committee(quiet)
    small, settings = tmp_path / "small", task.Settings(epochs=1, shape={"meaning": 8})
    replies.train(chats, dev, Destination(small), settings, report=quiet, teacher=training)
    batch, base = next(training.task.dev.batches(30)), BaseModel(small)
    base.check(pupil := base.network(), batch)
    assert pupil.text.senses.weight[1:].any() and not pupil.text.senses.weight[0].any()

    links = [chat.links for chat in training.guessed]
    assert len(links) == 4 and links[0] != links[1] and list(links[0]) == list(range(30, 90))
    assert all(0 <= parent <= n for draw in links for n, (parent,) in draw.items())
    training.start_again(quiet)
    early, last = (len(training.task.examples(epoch)[0]) for epoch in range(2))
    assert early > last + 150

    before = top[0].output.dense.weight.clone()
    training.tune(quiet)
    assert not torch.equal(before, top[0].output.dense.weight)
    saving.save(training, first := load_models(small), dev, Destination(tmp_path / "out"))
    assert tiny_bert not in (tmp_path / "out/model.json").read_text()
    assert first.replies.card == load_models(small).replies.card
    saved = load_models(tmp_path / "out")
    inputs = {name: value.numpy() for name, value in zip(batch._fields, batch.inputs, strict=False)}
    scores = saved.replies.reranker._graph.run(
        meanings=training.meanings[batch.sentences].numpy(), **inputs
    )
    assert scores == pytest.approx(training.scores(batch).numpy(), abs=1e-3)
    encoder, numbers = Encoder(saved.folder), training.numbers(dev[0])
    for turn, number in zip(read_names(dev[0].messages)[:20], numbers, strict=False):
        assert encoder.meaning(sentence_of(turn.naming)) @ training.meanings[number].numpy() > 0.995
