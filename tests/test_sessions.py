import numpy as np
import pytest
from chats import said
from hypothesis import given
from hypothesis import strategies as st

from towhom import ChatFormatError
from towhom.addressees.numbering import NOBODY, number_speakers
from towhom.datasets.chats.sessions import Transcript
from towhom.evaluation import evaluate
from towhom.evaluation.overlap import overlapping_rate
from towhom.evaluation.protocols import Outcomes, judge, preceding, subsequent
from towhom.pipeline.models import load_models
from towhom.readers import read

CHAT = said(
    ("ana", "Bo B: are you there?"),
    ("cy", "note: I am new"),
    ("x", "joined", {"kind": "event"}),
    ("Bo B", "di, sorry"),
    ("cy", "ana:"),
    ("Bo B", "@ANA; yes"),
    ("di", "di: talking to myself"),
)


@pytest.fixture
def sessions():
    return Transcript.of([list(read(CHAT))]).sessions(5)


def test_the_leading_name_is_the_label_and_is_removed(sessions):
    assert sessions.transcript.texts[:5] == [
        "are you there?",
        "note: I am new",
        "sorry",
        "ana:",
        "yes",
    ]
    assert sessions.speakers.tolist() == [[0, 1, 2, 1, 2]]
    assert sessions.labels.tolist() == [[2, NOBODY, NOBODY, NOBODY, 0]]  # di is not in the session


def test_a_session_never_crosses_chats():
    chat = list(read(said(("a", "hi"), ("b", "a: ho"))))
    assert [len(Transcript.of([chat, chat]).sessions(n)) for n in (2, 3, 5)] == [2, 0, 0]


def test_each_protocol_scores_its_own_lines(sessions):
    scored = [judge(sessions, preceding, protocol).scored[0].tolist() for protocol in (1, 2, 3)]
    assert scored == [[1, 0, 0, 0, 1], [0, 0, 0, 0, 1], [0, 0, 0, 0, 1]]


@pytest.mark.parametrize(("protocol", "known"), [(1, NOBODY), (2, NOBODY), (3, 2)])
def test_a_predictor_sees_only_the_labels_that_its_protocol_gives(sessions, protocol, known):
    seen = []
    judge(sessions, lambda asked: seen.append(asked.labels) or preceding(asked), protocol)
    assert seen[0].tolist() == [[known] + [NOBODY] * 4]


def test_the_rules_by_hand(sessions):
    assert preceding(sessions)[0, 3, [0, 2]].argmax() == 1
    assert subsequent(sessions)[0, 1, [0, 2]].argmax() == 1
    found = judge(sessions, preceding, 1)  # it answers cy both times, and the right one second
    assert [found.precision_at(n) for n in (1, 2)] == [0, 100]


def test_the_measures_by_hand():
    scored = np.array([[1, 1, 0], [0, 1, 1]], bool)
    found = Outcomes(scored, np.array([[0, 0, 5], [0, 2, 0]]))
    assert (found.precision_at(1), found.precision_at(3), found.session_accuracy()) == (75, 100, 50)
    assert found.by_position() == {1: (100, 1), 2: (50, 2), 3: (100, 1)}
    weights = np.array([[1, 1.5, 1], [1.5, 1, 1.5]])
    assert overlapping_rate(found, weights) == pytest.approx(100 * (1 + 0.6) / 2)
    assert overlapping_rate(found, weights, as_printed=True) == pytest.approx(100 * (1 + 0.6) / 4)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(NOBODY, 6)), min_size=1, max_size=9))
def test_speakers_are_numbered_in_order_of_first_speaking(lines):
    people, addressed = zip(*lines, strict=True)
    order = list(dict.fromkeys(people))
    speakers, labels = number_speakers(np.array([people]), np.array([addressed]))
    assert speakers[0].tolist() == [order.index(person) for person in people]
    assert labels[0].tolist() == [
        order.index(a) if a in order and a != p else NOBODY for p, a in lines
    ]


def test_the_overlapping_rate_follows_the_majority_on_lines_that_name_nobody(save):
    log = save(
        "day.txt", "[10:00] <a> one\n[10:00] <b> two\n[10:00] <c> three\n[10:00] <a> b: four\n"
    )
    for who, parent in (("x", 0), ("y", 0), ("z", 1)):
        save(f"each/day.annotation.{who}.txt", f"0 0 -\n0 1 -\n{parent} 2 -\nday:1 3 -\n")
    save("day.annotation.txt", "0 0 -\n")
    score = evaluate("addressees", log, length=4, annotators=log.parent / "each")[
        "overlapping_rate"
    ]
    assert (score.rules["preceding"], score.messages) == (pytest.approx(100 * 1.5 / 2.5), 2)


def test_a_chat_with_no_session_is_refused_with_the_rule(save):
    with pytest.raises(ChatFormatError, match=r"found 0 .* opens with the name"):
        evaluate("addressees", save("chat.jsonl", said(("a", "hi"), ("b", "ho"))), model="w2w")


def test_ubuntu_gives_the_expected_sessions_and_the_shipped_model_what_its_card_says(data):
    score = evaluate("addressees", data / "irc-disentanglement/data/dev", model="w2w")["p_at_1"]
    assert score.rules["preceding"] == pytest.approx(29.8, abs=0.05)
    stated = load_models("w2w").addressees.card.scores["dev"]["p_at_1"]
    assert score.model == pytest.approx(stated, abs=0.2)
