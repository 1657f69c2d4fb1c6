"""Labels in users' chats are scored, and learned from, with the native replies in view."""

from math import log1p

import numpy as np
import pytest
from chats import said

from towhom import ChatFormatError, analyze
from towhom.core.horizon import Horizon
from towhom.datasets.chats import read_labelled
from towhom.evaluation import evaluate
from towhom.names.reader import read_names
from towhom.pipeline.models import load_models
from towhom.readers import read
from towhom.replies.groups import LATEST
from towhom.replies.lines import make_lines
from towhom.replies.native_links import HABIT_FEATURES, NATIVE_FEATURES
from towhom.replies.table import describe

CHAT = said(
    ("Ana", "is the kiln free?", {"parent_label": None}),
    ("Bo", "who has the key?", {"parent_label": None}),
    ("Cy", "it is", {"reply_to": "0"}),
    ("Cy", "until noon", {"parent_label": "2"}),
    ("Pip", "a reminder", {"parent_label": None, "bot": True}),
    ("Ana", "thanks", {"parent_label": "3"}),
    ("Bo", "unlabelled"),
)


def test_the_labels_are_taken_out_and_the_replies_shown(save):
    (chat,) = read_labelled(save("chat.jsonl", CHAT))
    assert chat.links == {0: [0], 1: [1], 3: [2], 4: [4], 5: [3]}
    assert chat.threads == {0: 0, 1: 1, 2: 0, 3: 0, 4: 4, 5: 0}
    assert not any(message.reply_to or message.extra for message in chat.messages)
    assert [message.reply_to for message in chat.as_used().messages][1:4] == [None, "0", None]


def test_parents_are_scored_on_people_as_analyze_answers(save):
    scores = evaluate("replies", save("chat.jsonl", CHAT))
    rows = analyze(CHAT)
    right = [rows[n].reply_to == CHAT[n]["parent_label"] for n in (0, 1, 3, 5)]
    assert (scores["parent"].model, scores["parent"].messages) == (25 * sum(right), 4)
    assert scores["parent"].rules == {"previous message": 50}
    assert scores["start_f"].rules == {"previous message": pytest.approx(200 / 3)}
    assert scores["native_parent"].rules == {"previous message": 0}


def test_a_label_that_points_nowhere_is_refused(save):
    with pytest.raises(ChatFormatError, match=r"line 1: .*parent_label"):
        read_labelled(save("chat.jsonl", said(("Ana", "hi", {"parent_label": "7"}))))


def test_candidates_show_how_the_platform_links_them():
    links = [None, None, "0", "2", "0", None]
    chat = said(*((name, "hi", {"reply_to": to}) for name, to in zip("abcdec", links, strict=True)))
    lines, _ = make_lines(read_names(read(chat)), load_models("default").replies.vocabulary)
    features = describe(lines, [5], Horizon(), LATEST)
    found = features.pairs[0, :, -NATIVE_FEATURES:]
    marked = [sorted(features.parents[0][column > 0]) for column in found.T]
    assert marked == [[0, 2], [0], [0], [0], [3], [4]]


def test_habits_count_the_native_replies_in_view():
    replies = {10: "3", 70: "60", 75: "71", 76: "75"}  # Ana wrote the even lines
    chat = said(
        *(("Bo" if n % 2 else "Ana", "hi", {"reply_to": replies.get(n)}) for n in range(81))
    )
    lines, _ = make_lines(read_names(read(chat)), load_models("default").replies.vocabulary)
    found = describe(lines, [9, 12, 80], Horizon(), LATEST).context[:, -HABIT_FEATURES:]
    expected = [[0, 0], [log1p(1) / 2, 2 * 1 / 7], [log1p(3) / 2, 2 * 2 / 9]]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_a_new_subject_after_days_of_silence_starts_a_thread():
    chat = said(("Ana", "Has anyone tried the new bus line?"), ("Bo", "not yet, have you?"))
    later = {"speaker": "Bo", "text": "Sourdough tips: https://example.org", "time": "2024-03-29"}
    assert analyze([*chat, later])[-1].reply_to is None
