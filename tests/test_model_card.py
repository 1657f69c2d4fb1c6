"""A reply model's card decides how far it looks and which features it reads."""

import json
import shutil
from pathlib import Path

import pytest
from chats import assert_same, busy_chat, said, untidy_chat
from test_parallel import assert_equal, in_parts

from towhom import ModelError, Room, analyze

STORED = Path(__file__).parent / "fixtures" / "released" / "replies"


@pytest.fixture
def model_with(tmp_path):
    def model_with(**fields):
        folder = shutil.copytree(STORED, tmp_path / "model", dirs_exist_ok=True)
        card = json.loads((folder / "model.json").read_text())
        (folder / "model.json").write_text(json.dumps(card | fields))
        return folder

    return model_with


@pytest.mark.parametrize("reach", [50, 300])
def test_the_horizon_sets_the_reach_of_batches_rooms_and_parts(model_with, reach):
    model = model_with(horizon={"earlier": 1000 + 2 * reach, "later": 0})
    topic = {"thread_root": "plans"}
    chat = said(("Ana", "a", topic), ("Bo", "b", topic), *[("Cy", "c")] * 99, ("Di", "d", topic))
    candidates = analyze(chat, model=model, top=3)[-1].reply_candidates
    assert len(candidates) == (2 if reach > 100 else 1)
    chat, room = busy_chat(350), Room(model=model)
    assert_same([room.add(message) for message in chat], analyze(chat, model=model))
    chat = untidy_chat(700, 1)
    assert_equal(in_parts(chat, 200, model=model), analyze(chat, model=model))


def test_the_rule_for_bots_applies_only_if_the_card_names_it(model_with):
    chat = untidy_chat(200, 1)
    assert analyze(chat, model=model_with(features=["basic", "bot_exchanges"])) == (
        stored := analyze(chat, model=STORED)
    )
    assert analyze(chat, model=model_with(features=["basic"])) != stored


@pytest.mark.parametrize(
    "fields",
    [
        {"format_version": 0},
        {"format_version": -3},
        {"features": ["basic", "telepathy"]},
        {"horizon": {"earlier": 10, "later": 24}},
    ],
)
def test_a_card_that_cannot_be_followed_is_refused(model_with, fields):
    with pytest.raises(ModelError, match=r"model\.json"):
        analyze(busy_chat(3), model=model_with(**fields))
