"""Stored models with a reranker still run."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from chats import assert_same, busy_chat, said, untidy_chat
from test_parallel import assert_equal, in_parts

import towhom
from towhom.names.reader import read_names
from towhom.pipeline.models import load_models
from towhom.readers import read
from towhom.replies.encoder import sentence_of

STORED = Path(__file__).parent / "fixtures" / "released" / "reranker"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED, tmp_path / "copy")


@pytest.fixture
def first_stage(copy):
    card = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps(card | {"reranker": None}))
    return copy


def test_it_ranks_again_only_where_the_first_model_is_in_doubt(first_stage):
    doubt = load_models(STORED).replies.card.reranker.doubt
    chat = busy_chat(200)
    pairs = list(zip(*(towhom.analyze(chat, model=m) for m in (first_stage, STORED)), strict=True))
    sure = [
        a.reply_probability == b.reply_probability for a, b in pairs if a.reply_probability > doubt
    ]
    other = [
        a.reply_probability != b.reply_probability for a, b in pairs if a.reply_probability < doubt
    ]
    assert sure and all(sure) and np.mean(other) > 0.9


@pytest.mark.parametrize(
    "texts",
    [
        ["czy ktoś widział moje klucze?", "leżą chyba w kuchni", "kiedy będzie obiad?", "dziękuję"],
        ["誰か鍵を見ませんでしたか", "台所にあると思います", "昼ご飯はいつですか", "ありがとう"],
        ["кто видел мои ключи?", "кажется, на кухне", "когда будет обед?", "спасибо"],
    ],
)
def test_it_keeps_the_first_answers_in_a_language_that_its_encoder_cannot_read(texts, first_stage):
    chat = said(*zip(["Ana", "Bo", "Cy", "Ana"], texts, strict=True))
    assert list(towhom.analyze(chat, model=STORED)) == list(towhom.analyze(chat, model=first_stage))


def test_its_rows_are_the_same_wherever_the_chat_is_cut():
    chat = untidy_chat(700, 3)
    assert_equal(in_parts(chat, 200, model=STORED), towhom.analyze(chat, model=STORED))


def test_a_room_that_is_read_again_gives_the_same_rows():
    chat = [*busy_chat(40), *said(("Ana", ""), ("Bo", "猫 " * 5000))]
    first, second = (towhom.Room(me="user3x", model=STORED) for _ in range(2))
    rows = [first.add(message) for message in chat]
    for number, message in enumerate(chat):
        if number == 20:
            second.edit("m19", chat[19]["text"])  # which makes it start from its memory
        assert_same([second.add(message)], [rows[number]], "for_me")


def test_a_sentence_has_no_names_that_it_calls():
    chat = said(("Ana", "hi"), ("Bo", "Ana: try  the Canada mirror"), ("Cy", "thanks @Bo, ask Ana"))
    sentences = [sentence_of(turn.naming) for turn in read_names(read(chat))]
    assert sentences == ["hi", "try the canada mirror", "thanks ask ana"]


def test_odd_text_gets_probabilities():
    texts = ["", " ", "😀👍🏽", "cut \ud83d short", "word " * 50_000, "猫" * 5000, "[CLS]", "Ana:"]
    chat = said(*((f"user{n % 3}x", text) for n, text in enumerate(texts)))
    chat = [*busy_chat(10), *chat, *said(("Ana", "which one?"), ("Bo", "the first"))]
    room = towhom.Room(me="Ana", model=STORED)
    for rows in (towhom.analyze(chat, model=STORED), [room.add(message) for message in chat]):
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
