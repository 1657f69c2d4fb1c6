import json
from pathlib import Path

import pytest
from chats import said

from towhom import ChatFormatError
from towhom.datasets.chats import read_labelled
from towhom.evaluation import compare, evaluate, gold
from towhom.pipeline.models import load_models

LOG = """\
[10:00] <ana> my screen is black
=== cy has joined #help
[10:00] <bo> ana: which driver?
[10:01] <bo> and which card?
[10:01] <cy> is there a mirror in Peru?
[10:02] <ana> the open one
"""
LINKS = "1 1 -\n0 2 -\n2 3 -\n4 4 -\n2 5 -\n5 3 -\n"


@pytest.fixture
def annotated(save):
    save("logs/day.raw.txt", LOG)
    save("logs/day.annotation.txt", LINKS)
    return save("logs/day.ascii.txt", LOG).parent


def test_an_annotated_log_is_read_once_with_its_gold(annotated):
    (chat,) = read_labelled(annotated)
    assert chat.links == {1: [1], 2: [0], 3: [2], 4: [4], 5: [2, 3]}
    assert chat.threads == {1: 1, 2: 0, 3: 0, 4: 4, 5: 0}
    assert gold.addressees(chat) == {2: "ana", 3: "ana", 4: None, 5: "bo"}
    assert [n for n in range(2, 6) if gold.names_nobody(chat, n)] == [3, 4, 5]


def test_the_rules_score_as_worked_out_by_hand(annotated):
    scores = evaluate("replies", annotated)
    assert scores["link_f"].rules == {"previous message": pytest.approx(200 * 3 / 11)}
    assert scores["one_to_one"].rules["previous message"] == pytest.approx(80)
    assert scores["addressee"].rules == {"last speaker": 50}
    assert scores["addressee_nobody_named"].messages == 3


def test_a_link_outside_the_log_is_refused(annotated, save):
    save("logs/day.annotation.txt", LINKS + "5 6 -\n")
    with pytest.raises(ChatFormatError, match=r"day\.annotation\.txt, line 7"):
        evaluate("replies", annotated)


def test_native_replies_are_hidden_from_the_model(save):
    reply = {"reply_to": "0", "mentions": ["ana"]}
    path = save("chat.jsonl", said(("ana", "hi"), ("bo", "is it up?"), ("cy", "bo: yes", reply)))
    scores = evaluate("replies", path)
    assert (scores["native_parent"].model, scores["native_addressee"].model) == (0, 0)
    assert set(evaluate("addressees", path)) == {"native_addressee", "others_to_room"}


def test_the_models_own_guesses_are_no_labels(save):
    guess = {"reply_to": "0", "reply_source": "model", "thread": "0"}
    with pytest.raises(ChatFormatError, match="labels"):
        evaluate("replies", save("out.jsonl", said(("ana", "hi"), ("bo", "ho", guess))))


def test_a_thread_field_labels_threads(save):
    path = save("chat.csv", "speaker,text,thread\nana,hi,x\nbo,ho,y\ncy,hu,x\n")
    assert read_labelled(path)[0].threads == {0: "x", 1: "y", 2: "x"}


def test_dialogs_are_merged_by_time(save):
    text = (
        "1 [2020-01-01T10:00:00] <a> one\nmore\n// a note\n[2020-01-01 10:02:00] <b> three\n"
        f"{'-' * 30}\n[2020-01-01 10:01:00] <c> two\n"
    )
    (chat,) = read_labelled(save("room.txt", text))
    assert [message.text for message in chat.messages] == ["one\nmore", "two", "three"]
    assert chat.threads == {0: 0, 1: 1, 2: 0}


def test_mention_labels_are_taken_out_of_the_text(save):
    utterances = [
        {"interlocutor_id": "そら", "text": "やあ", "mention_to": []},
        {"interlocutor_id": "うみ", "text": "@そら 元気？", "mention_to": ["そら"]},
    ]
    (chat,) = read_labelled(save("chat.json", json.dumps({"utterances": utterances})))
    assert (chat.messages[1].text, chat.addressees) == ("元気？", {1: {"そら"}})


def test_the_scorer_gives_the_published_result_for_previous_message(data):
    scores = evaluate("replies", data / "irc-disentanglement/data/test")
    found = [scores[name].rules["previous message"] for name in ("link_f", "vi", "one_to_one")]
    assert found == pytest.approx([35.0, 66.1, 27.6], abs=0.2)


def test_the_shipped_model_scores_on_dev_what_its_card_says(data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "recipes")
    from reply_data import dev_chats

    models = load_models("default")
    card = models.replies.card.scores["dev"]
    for name, score in compare(dev_chats(data), models).items():
        tolerance = 0.005 if "calibration" in name else 0.5
        assert score.model == pytest.approx(card[name], abs=tolerance), name
        assert all(score.model > rule for rule in score.rules.values()), name
