import json
import shutil
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest
from chats import said

from towhom import ChatFormatError, Room
from towhom.evaluation import evaluate_gate
from towhom.evaluation.gate import Outcome, answers_to, measure, read_gate_chats
from towhom.gate.groups import LATEST
from towhom.gate.model import GateCard, Thresholds
from towhom.gate.rules import Gate
from towhom.pipeline.models import load_models
from towhom.readers import read
from towhom.readers.reading import Reading
from towhom.runtime.folder import SHIPPED

BOT_CHATS = Path(__file__).parents[1] / "recipes" / "bot-chats"
ME = ["Pip", "pipbot", "U42"]
ASKED = [("Ana", "Pip, book a table for Friday"), ("Pip", "For how many people?")]
TOLD = [("Ana", "Pip, when is the next train?"), ("Pip", "At 14:05, from platform two.")]


def last(*lines, gap=8, me=ME, **options):
    room = Room(me, **options)
    return [room.add(message) for message in said(*lines, gap=gap)][-1]


@pytest.mark.parametrize(
    ("lines", "answer", "reason"),
    [
        ([("Ana", "pip what time is it")], "yes", "calls me by name"),
        ([("Ana", "@PIPBOT the forecast")], "yes", "calls me by name"),
        ([("Ana", "<@U42> the forecast")], "yes", "calls me by name"),
        ([("Ana", "the forecast", {"mentions": ["U42"]})], "yes", "mentions me"),
        ([("Ana", "Pip got the dates wrong yesterday")], "no", "speaks about me"),
        ([("Ana", "the pipeline ran `pip install` twice")], "no", "no sign that it is for me"),
        (
            [*ASKED, ("Bo", "Cy, is the door locked?"), ("Ana", "four")],
            "yes",
            "answers my question",
        ),
        ([*TOLD, ("Ana", "and the one after?")], "yes", "goes on talking with me"),
        ([*TOLD, ("Ana", "Marisol, can you make that?")], "no", "addresses someone else"),
        ([("Ana", "Pip, hello"), ("Ana", "Marisol: morning")], "no", "addresses someone else"),
        ([*TOLD, ("Ana", "@weatherbot will it rain?")], "no", "addresses someone else"),
        ([*TOLD, ("Bo", "thanks", {"reply_to": "0"})], "no", "a reply to someone else"),
        ([*TOLD, ("Bo", "which line?", {"reply_to": "1"})], "yes", "a reply to me"),
        ([*TOLD, ("Ana", "@here and the one after?")], "no", "a call to the whole room"),
        ([*TOLD, ("Ana", "Pip, joined", {"kind": "event"})], "no", "an event"),
        ([("Other name", "Pip, hello", {"speaker_id": "u42"})], "no", "my own message"),
    ],
    ids=lambda value: value[-1][1] if isinstance(value, list) else "",
)
def test_each_kind_of_line(lines, answer, reason):
    row = last(*lines)
    assert (row.for_me, row.for_me_reason) == (answer, reason)


def test_a_name_without_spaces_round_it():
    assert last(("王芳", "小雷帮我订一张票"), me="小雷").for_me == "yes"
    assert last(("王芳", "昨天小雷说的不对"), me="小雷").for_me == "no"


def test_a_call_before_the_bot_has_spoken_is_linked_to_its_id():
    room = Room(ME)
    lines = [("Ana", "pipbot: the forecast"), ("Bo", "brb"), ("Pip", "Dry.", {"speaker_id": "U42"})]
    rows = [room.add(m) for m in said(*lines, ("Bo", "pipbot, thanks"), gap=3)]
    assert (rows[0].addressees, rows[2].reply_to, rows[3].addressee_ids) == (["Pip"], "0", ["U42"])


def test_two_bots_are_stopped_and_a_person_is_not():
    def volley(speaker, count, **fields):
        turns = [(speaker, f"Pip, is host {n} up?", fields) for n in range(count)]
        return [line for turn in turns for line in (turn, ("Pip", "It is."))][:-1]

    assert last(*volley("Relay", 5, bot=True)).for_me == "yes"
    assert last(*volley("Relay", 6, bot=True)).for_me_reason == "a loop with another bot"
    assert last(*volley("Relay", 6, bot=True), gap=600).for_me == "yes"
    assert last(*volley("Ana", 12)).for_me == "yes"
    for orders in (
        ["@Pip skip"] * 4,
        [f"Pip, {verb} the welcome note" for verb in ("draft", "shorten", "send")],
    ):
        lines = [line for text in orders for line in (("Ana", text), ("Pip", "You're welcome."))]
        assert last(*lines[:-1], gap=20).for_me == "yes"
    chatty = [
        line
        for turn in volley("Relay", 5, bot=True)
        for line in [turn] * (4 if turn[0] == "Pip" else 1)
    ]
    assert last(*chatty).for_me_reason == "a loop with another bot"
    polite = [("Relay", "Thank you Pip, have a great day!", {"bot": True}), ("Pip", "You too!")]
    assert last(*polite, polite[0], gap=2).for_me_reason == "a loop with another bot"


def test_the_thresholds_can_be_moved_and_no_rule_with_them():
    line = ("Ana", "and the one after?")
    chance = last(*TOLD, line).for_me_probability
    assert last(*TOLD, line, yes_threshold=chance).for_me == "yes"
    assert last(*TOLD, line, yes_threshold=chance + 1e-4).for_me == "unsure"
    assert last(*TOLD, line, no_threshold=chance + 1e-4).for_me == "no"
    assert last(*TOLD, yes_threshold=0).for_me == "no"


def test_thresholds_come_from_the_model_and_a_model_without_a_gate_borrows_one(tmp_path):
    folder = shutil.copytree(SHIPPED / "default", tmp_path / "model")
    card = json.loads((folder / "model.json").read_text())
    card["gate"]["thresholds"] = {"yes": 1, "no": 0}
    (folder / "model.json").write_text(json.dumps(card))
    assert last(("Ana", "pip what time is it"), model=folder).for_me == "unsure"
    (folder / "model.json").write_text(json.dumps(card | {"gate": None}))
    (folder / "gate.onnx").unlink()
    assert last(("Ana", "pip what time is it"), model=folder).for_me == "yes"


def test_what_is_scored_is_what_a_room_answers():
    models = load_models("default")
    lines = [json.loads(line) for line in (BOT_CHATS / "dev.jsonl").read_text("utf-8").splitlines()]
    for chat in read_gate_chats(BOT_CHATS / "dev.jsonl", Reading())[::3]:
        room = Room(chat.me.names)
        rows = [room.add(line) for line in lines if line["channel"] == chat.name]
        gate = Gate.of(models.gate, chat.me, models.gate.thresholds)
        for position, answer in answers_to(chat, models, gate).items():
            assert rows[position].for_me_probability == pytest.approx(answer.probability, abs=2e-3)


def test_the_measures():
    labelled = {True: ["yes"] * 6 + ["unsure"] * 2 + ["no"] * 2, False: ["yes"] * 2 + ["no"] * 8}
    outcomes = [Outcome(label, answer) for label, found in labelled.items() for answer in found]
    assert [result.value for result in measure(outcomes)] == pytest.approx([75, 60, 80, 70, 10, 20])


# The lines of the shared cases on which the gate may fall short, with what it may answer.
SHORTFALLS = {
    "gate-discord-raid-night m9": "unsure",
    "gate-discord-raid-night m11": "unsure",
    "gate-discord-raid-night m14": "unsure",
    "gate-two-askers-at-once m14": "unsure",
    "gate-two-askers-at-once m16": "unsure",
    "gate-follow-up-without-name m5": "unsure",
}


@pytest.mark.parametrize("folder", ["cases", "more-cases"])
def test_each_line_of_the_shared_cases(data, folder):
    cases, missed = sorted((data.parent / folder).glob("gate-*")), {}
    for case in cases:
        expected = json.loads((case / "expect.json").read_text("utf-8"))
        room, lines = Room(expected["me"]), (case / expected["input"]).read_text("utf-8")
        for row in (room.add(json.loads(line)) for line in lines.splitlines()):
            if row.for_me != expected["for_me"].get(row.id, row.for_me):
                missed[f"{case.name} {row.id}"] = row.for_me
    assert cases and dict(missed.items() - SHORTFALLS.items()) == {}


def test_ubuntu_dev_beats_the_name_rule(data):
    logs = sorted((data / "irc-disentanglement/data/dev").glob("*.ascii.txt"))[:3]
    scores = evaluate_gate(logs)
    assert scores["gate_precision"].model > 88
    assert scores["gate_recall"].model > 20 + scores["gate_recall"].rules["name occurs"]


def test_native_replies_stay_in_view_where_links_judge_the_other_messages(save):
    lines = [
        ("Pip", "the shop opens at nine", {"parent_label": None}),
        ("Ana", "and on Sundays?", {"reply_to": "0"}),
        ("Ana", "or on holidays?", {"parent_label": "1"}),
    ]
    (chat,) = read_gate_chats(save("chat.jsonl", said(*lines)), Reading())
    assert (chat.messages[1].reply_to, chat.for_me) == ("0", {1: True, 2: True})


def test_the_command_scores_a_labelled_chat(save, towhom_command):
    chat = said(
        (*TOLD[0], {"For me": "YES"}),
        TOLD[1],
        ("Ana", "Marisol, are you coming?", {"For me": False}),
    )
    result = towhom_command("evaluate", "gate", save("chat.jsonl", chat), "--me", "pip", "--json")
    assert json.loads(result.stdout)["scores"]["gate_right"] == {
        "model": 100,
        "rules": {"name occurs": 100, "name or reply": 100},
        "messages": 2,
    }


@pytest.mark.parametrize(("me", "warned"), [("Pipp", True), ("pip", False), ((), False)])
def test_scoring_warns_of_a_bot_that_nobody_plays(save, caplog, me, warned):
    correction = {"reply_to": "0", "reply_source": "user"}
    chat = said(("Pip", "the shop opens at nine"), ("Ana", "and on Sundays?", correction))
    evaluate_gate(save("chat.jsonl", chat), me=me)
    assert ("Nobody speaks as" in caplog.text) is warned


@pytest.mark.parametrize(
    ("fields", "words"),
    [({}, "found none"), ({"for_me": "yes"}, "--me"), ({"for_me": "eh", "me": "Pip"}, "yes or no")],
)
def test_bad_labels_are_refused(save, fields, words):
    with pytest.raises(ChatFormatError, match=words):
        evaluate_gate(save("chat.jsonl", said((*TOLD[0], fields))))


@pytest.fixture
def recipes(monkeypatch):
    monkeypatch.syspath_prepend(BOT_CHATS.parent)


def test_an_exchange_set_into_real_talk_keeps_its_labels_and_the_talk_is_not_for_the_bot(recipes):
    from gate_training.staging import interrupted, staged

    lines = [(f"person{n % 5}", f"remark number {n}", {"id": f"real {n}"}) for n in range(60)]
    talk = [list(read(said(*lines, gap=30)))]
    for seed, chat in enumerate(read_gate_chats(BOT_CHATS / "dev.jsonl", Reading())):
        scene = staged(chat, talk, Random(seed))
        mine = [scene.messages[n].text for n, label in scene.for_me.items() if label]
        assert mine == [chat.messages[n].text for n, label in chat.for_me.items() if label]
        assert len(scene.for_me) == len(chat.for_me) + 10
        assert all(a.time <= b.time for a, b in pairwise(scene.messages))
        assert list(interrupted(chat, talk, Random(seed)).for_me.values()) == [False] * 10


def test_a_gate_can_be_trained_and_its_export_is_the_network(tmp_path, recipes):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from gate_training import job

    folder = shutil.copytree(SHIPPED / "default", tmp_path / "model")
    chats, models = read_gate_chats(BOT_CHATS / "train.jsonl", Reading()), load_models(folder)
    common = job.common_words([], models)
    train, dev = (job.examples_of(chats[start::20], models, common) for start in (0, 1))
    network = job.fitted(job.GateTask([(train, 1)], [dev]), lambda *_: None)
    job.save(network, common, GateCard(Thresholds(0.5, 0.5), features=LATEST), folder)
    with torch.no_grad():
        expected = network(dev[0]).tolist()
    found = map(load_models(folder).gate.probability, dev[0].tolist())
    assert list(found) == pytest.approx(expected, abs=1e-5)
    assert last(("Ana", "pip what time is it"), model=folder).for_me_reason
