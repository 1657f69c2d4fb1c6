import os
import shlex
from collections import Counter

import numpy as np
import pytest
from typer.testing import CliRunner

from towhom import ChatFormatError, ModelError, Slot, load_intents
from towhom.cli import app
from towhom.datasets.intents import read_bot
from towhom.readers.reading import Reading

torch = pytest.importorskip("torch", reason="needs the train extra")

from towhom.training import cross_validate_intents, train_intents
from towhom.training.intents import jobs
from towhom.training.intents.calibration import Calibration, calibrate
from towhom.training.intents.checks import check
from towhom.training.intents.convolution import Convolution
from towhom.training.intents.folds import deal, hold_out
from towhom.training.intents.learner import Learner
from towhom.training.intents.settings import Schedule, Settings
from towhom.training.intents.task import IntentTask
from towhom.training.intents.variations import names_as_examples

THINGS = ["lamp", "fan", "radio", "oven", "heater", "kettle", "screen", "pump"]


def table(**phrases):
    rows = (f"{text} {thing},{label}\n" for label, text in phrases.items() for thing in THINGS)
    return "text,intent\n" + "".join(rows)


TWO = table(on="switch on the", none="who invented the")


@pytest.mark.parametrize(
    ("switch", "needed"), [("convolution", "word-vectors"), ("background", "shortcut")]
)
def test_a_switch_is_refused_without_the_one_that_it_needs(switch, needed):
    with pytest.raises(ModelError, match=needed):
        Settings(preset="paper", enable=(switch,))
    assert Settings(preset="paper", enable=(switch, needed)).uses(switch)


def test_labels_come_back_as_written_unless_named(save, tmp_path, caplog, no_export):
    data = save("bot.csv", table(on="switch on the", none="stop the", oos="who invented the"))
    train_intents(data, tmp_path / "model", out_of_scope="oos", epochs=5)
    model = load_intents(tmp_path / "model")
    assert [model.parse(t).intent for t in ("stop the tv", "who invented chess")] == ["none", None]
    assert model.intents == ["none", "on"] and "--out-of-scope 'none'" in caplog.text


def test_the_suggested_scoring_has_the_options_of_the_training(save, monkeypatch, no_export):
    monkeypatch.chdir(save("my bot.csv", TWO.replace("text,intent", "text,Topic")).parent)
    given = ["--out-of-scope", "none", "--epochs", "1", "--column", "intent=Topic", "--skip-bad"]
    result = CliRunner().invoke(app, ["train", "intents", "my bot.csv", "--out", "model", *given])
    suggested = shlex.split(result.stderr.partition("Score it with: towhom ")[2])
    assert suggested == ["evaluate", "intents", "my bot.csv", *given, "--folds", "5"]
    assert "Out-of-scope recall" in CliRunner().invoke(app, suggested).stdout


def test_slots_alone_are_learned_from_the_question(save, tmp_path, no_export):
    rows = [
        row | {"conversation": f"{slot} {number}"}
        for slot in ("people", "time")
        for number in range(1, 10)
        for row in (
            {"role": "bot", "act": f"ask_{slot}"},
            {"text": str(number), "slots": [{"name": slot, "start": 0, "end": 1}]},
        )
    ]
    train_intents(save("bot.jsonl", rows), tmp_path / "model", epochs=20)
    for slot in ("people", "time"):
        dialogue = load_intents(tmp_path / "model").dialogue()
        dialogue.bot(act=f"ask_{slot}")
        assert dialogue.user("4").slots == [Slot(slot, 0, 1, "4")]


def test_an_interrupted_run_keeps_the_old_model_and_resumes(save, tmp_path, no_export):
    old = '{"format_version": 1, "task": "intents"}'
    data, out, epochs = save("bot.csv", TWO), save("model/model.json", old).parent, []

    def progress(epoch, *_):
        epochs.append(epoch)
        if epochs in ([1], [1, 2, 3]):
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            jobs.train([data], [], Reading(), out, Settings(epochs=2), progress)
        assert (out / "model.json").read_text() == old
    jobs.train([data], [], Reading(), out, Settings(epochs=2), progress)
    assert (epochs, sorted(os.listdir(tmp_path))) == ([1, 2, 3], ["bot.csv", "model"])
    assert load_intents(out).parse("switch on the tv").intent == "on"


def test_cross_validation_scores_each_example_once_and_unseen(save, no_export):
    data = save("bot.csv", TWO + "zebra,rare\nZebra,rare\n")
    report = cross_validate_intents(data, folds=2, epochs=3)
    assert {s.intent: (s.turns, s.recall) for s in report.intents if s.turns} == {
        "on": (8, 100),
        "none": (8, 100),
        "rare": (2, 0),
    }


def test_a_fold_may_have_nothing_in_scope_to_learn(save, no_export):
    data = save("bot.csv", table(none="who invented the") + "zebra,rare\n")
    report = cross_validate_intents(data, folds=2, epochs=1, out_of_scope="none")
    assert report.scores["in_scope_accuracy"].model == 0


def test_folds_spread_each_intent_and_dev_leaves_some_of_each(save):
    found = read_bot([save("bot.csv", TWO + "a,rare\nb,rare\n")], Reading()).conversations
    assert [Counter(c.turns[0].intent for c in part)["on"] for part in deal(found, 4, 0)] == [2] * 4
    train, dev = hold_out(found, 0)
    assert sorted(c.turns[0].intent for c in dev) == ["none", "on"] and len(train) == 16


@pytest.mark.parametrize(
    ("content", "choices", "error", "words"),
    [
        (table(on="switch on"), {}, ChatFormatError, "bot.csv, line 2: .* only one, 'on'. Add"),
        (TWO, {"out_of_scope": "None"}, ChatFormatError, "'None', which --out-of-scope names"),
        (TWO, {"out_of_scope": ["none", "nome"]}, ChatFormatError, "labelled 'nome', which"),
        (TWO, {"history": 99}, ModelError, "0 to 20"),
        (TWO, {"without": "act"}, ModelError, "Use one of: intents"),
        (TWO, {"encoder": "/no/such/folder"}, ModelError, "cannot be loaded"),
    ],
    ids=range(6),
)
def test_what_cannot_be_trained_is_refused_first(save, tmp_path, content, choices, error, words):
    with pytest.raises(error, match=words):
        train_intents(save("bot.csv", content), tmp_path / "model", **choices)
    assert os.listdir(tmp_path) == ["bot.csv"]


def test_dev_turns_are_never_history_in_training(save):
    talk = [{"conversation": "a", "text": f"say {n}", "intent": n} for n in ("on", "none", "on")]
    bot = read_bot([save("bot.csv", TWO), save("talk.jsonl", talk)], Reading())
    train, dev = bot.conversations[1::2], bot.conversations[::2]
    train, dev = [*train, *(c for c in dev if not c.alone)], [c for c in dev if c.alone]
    learner, shown = Learner(train, bot, Settings()), set()
    task = IntentTask(
        train, dev, bot, learner.lexicon, learner.batcher, Settings(), Schedule(1, 8, 1)
    )
    task._batch = lambda runs, _: shown.update(turn.text for run in runs for turn in run)
    for epoch in range(30):
        list(task.epoch(epoch)[1])
    assert shown == {turn.text for conversation in train for turn in conversation.turns}


def test_a_small_bots_intent_names_are_examples_too(save):
    small = table(LightOn="switch on", turn_off="cut", chat="who made") + "turn off,turn_off\n"
    found = names_as_examples(read_bot([save("a.csv", small)], Reading()).conversations)
    assert [(c.turns[0].text, c.turns[0].intent) for c in found] == [("light on", "LightOn")]
    large = small + small.partition("\n")[2] * 3
    assert not names_as_examples(read_bot([save("b.csv", large)], Reading()).conversations)


def test_clashing_labels_and_small_intents_are_warned_of(save, caplog):
    bot = read_bot([save("bot.csv", TWO + "Switch on the  LAMP,light\n")], Reading())
    check(bot.conversations, bot, ())
    assert "light (1)" in caplog.text
    assert "'switch on the lamp' is on (" in caplog.text and "bot.csv, line 18)" in caplog.text


def test_calibration_recovers_a_temperature_and_when_to_reject():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 8)) * 2
    labels = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    found = calibrate({"network": scores * 4}, labels, None)
    assert found == pytest.approx(Calibration(network_weight=0.25), abs=0.02)
    sure, lost = np.eye(8)[np.arange(70) % 7] * 9, np.tile([0.1] + [0] * 7, (10, 1))
    labels = np.append(np.arange(70) % 7, [7] * 10)
    found = calibrate({"network": np.vstack([sure, lost])}, labels, 7)
    assert 0.1 < found.null_bias / found.network_weight < 9  # between the two kinds' leads
    assert found.threshold < 0.8


def test_the_convolution_scores_one_turn_as_it_does_a_padded_batch():
    torch.manual_seed(0)
    convolution, meanings = Convolution(6, 3).eval(), torch.randn(4, 5, 6)
    lengths = [5, 1, 3, 2]
    together = convolution(meanings, torch.arange(5) < torch.tensor(lengths)[:, None])
    alone = [convolution.of_one(own[:n]) for own, n in zip(meanings, lengths, strict=True)]
    torch.testing.assert_close(torch.cat(alone), together)
    assert not torch.allclose(convolution.of_one(meanings[0].flip(0)), alone[0])
