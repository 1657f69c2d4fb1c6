import pickle

import pytest
from chats import busy_chat, said
from hypothesis import given, settings
from hypothesis import strategies as st

import towhom
from towhom import analyze
from towhom.cli.demo import CHAT
from towhom.core.horizon import Horizon
from towhom.pipeline import stream
from towhom.pipeline.models import load_models

FILLER = [(f"p{n % 7}", f"line {n}") for n in range(2000)]


def guesses(rows):
    return [(row.id, row.reply_to, row.addressees) for row in rows]


def assert_same(rows, others):
    assert guesses(rows) == guesses(others)
    for name in ("reply_probability", "addressee_probability"):
        expected = [getattr(row, name) for row in others]
        assert [getattr(row, name) for row in rows] == pytest.approx(expected, abs=2e-3)


def test_the_demo_chat_is_pulled_apart():
    threads = analyze(CHAT).threads
    assert [t.speakers for t in threads] == [
        ["Priya", "Jonas"],
        ["Marco", "Aiko"],
        ["Lena", "Marco"],
    ]
    assert [len(t.messages) for t in threads] == [6, 4, 3]


def test_every_field_is_present_and_unknown_ones_pass_through():
    (row,) = analyze([{"speaker": "Ana", "text": "hello?", "likes": {"n": 2}}])
    assert row.to_dict() == {
        "id": "0", "channel": None, "time": None, "speaker": "Ana", "speaker_id": None,
        "text": "hello?", "kind": "message", "bot": False, "mentions": [], "thread_root": None,
        "reply_to": None, "reply_probability": 1.0, "reply_source": "model", "addressees": [],
        "addressee_ids": [], "addressee_probability": 1.0, "addressee_source": "model",
        "thread": "0", "reply_to_missing": None, "likes": {"n": 2},
    }  # fmt: skip


def test_no_messages_give_no_rows():
    assert len(analyze([])) == 0


def test_results_can_be_pickled():
    analysis = analyze(CHAT)
    assert pickle.loads(pickle.dumps(analysis)) == analysis


@pytest.mark.parametrize("gap", [5, 120, 1800, None])
def test_an_answer_finds_its_question_at_any_pace(gap):
    chat = said(
        ("Ana", "does anyone know how to reset the router?"),
        ("Bo", "hold the button on the back of the router for ten seconds"),
        ("Ana", "thanks, that worked"),
        gap=gap or 1,
    )
    rows = analyze(chat if gap else [{**message, "time": None} for message in chat])
    assert guesses(rows) == [("0", None, []), ("1", "0", ["Ana"]), ("2", "1", ["Bo"])]


@pytest.mark.parametrize(
    ("first", "second", "parent"),
    [
        ("is the build broken?", "yes, since this morning", "0"),
        ("what time is the meeting?", "around 7", "0"),
        ("where are the slides?", "in the team drive, under Talks", "0"),
        ("my wifi keeps dropping, any ideas?", "hi all, how do I install java?", None),
    ],
)
def test_the_second_line_of_a_chat_needs_no_shared_word(first, second, parent):
    chat = [{"speaker": "Ana", "text": first}, {"speaker": "Bo", "text": second}]
    assert analyze(chat)[1].reply_to == parent


def test_shared_words_link_text_without_spaces():
    def chance_of_first(answer):
        chat = said(
            ("甲", "有人知道打印机怎么连接吗？"), ("乙", "今天中午去哪里吃火锅？"), ("丙", answer)
        )
        return dict(analyze(chat, top=3)[2].reply_candidates)["0"]

    assert chance_of_first("打印机要用蓝牙连接") > chance_of_first("楼下那家的火锅不错") + 0.2


def test_names_give_addressees_even_before_they_speak():
    rows = analyze(
        said(
            ("Ana Ruiz", "Noor, is your train on time?"),
            ("Noor", "ten minutes late, ana"),
            ("Bo", "@here lunch"),
        )
    )
    found = [(r.addressees, r.addressee_ids, r.addressee_source) for r in rows]
    assert found == [
        (["Noor"], ["noor"], "mention"),
        (["Ana Ruiz"], ["ana ruiz"], "mention"),
        ([], [], "mention"),
    ]


def test_people_are_told_apart_by_id_and_else_by_name_in_any_case():
    twins = said(
        ("Sam", "hi", {"speaker_id": "1"}), ("Sam", "yo", {"speaker_id": 2, "reply_to": 0})
    )
    assert analyze(twins)[1].addressee_ids == ["1"]
    assert analyze(said(("Sam", "hi"), ("SAM", "yo", {"reply_to": "0"})))[1].addressees == []


def test_a_native_reply_reaches_any_distance():
    last = analyze(said(("Ana", "help?"), *FILLER, ("Bo", "here", {"reply_to": "0"})))[-1]
    assert (last.reply_to, last.reply_probability, last.reply_source) == ("0", 1, "native")
    assert (last.addressees, last.addressee_source, last.thread) == (["Ana"], "native", "0")


def test_a_native_reply_to_oneself_keeps_the_addressee():
    chat = said(
        ("Bo", "help?"), ("Ana", "bo: reboot"), *FILLER, ("Ana", "twice", {"reply_to": "1"})
    )
    assert analyze(chat)[-1].addressees == ["Bo"]


@pytest.mark.parametrize("parent", ["nowhere", "1", "2"])
def test_a_reply_to_no_earlier_message_gets_no_guess(parent):
    rows = analyze(said(("Ana", "is it up?"), ("Bo", "yes", {"reply_to": parent}), ("Ana", "good")))
    assert (rows[1].reply_to, rows[1].reply_to_missing, rows[1].thread) == (None, parent, "1")
    assert rows[1].addressees == [] and rows[1].addressee_probability < 0.6


def test_replies_to_one_missing_message_share_a_thread():
    parents = [None, "x", "y", "x", "0", "y"]
    chat = said(*((f"user{n}", "right", {"reply_to": to}) for n, to in enumerate(parents)))
    assert [row.thread for row in analyze(chat)] == ["0", "1", "2", "1", "0", "2"]
    cut = analyze(chat, since=chat[1]["time"])
    assert [row.reply_to_missing for row in cut] == parents[1:]


@pytest.mark.parametrize("nothing", [0, -1, "null", "None"])
def test_a_placeholder_for_no_reply_is_no_missing_parent(nothing):
    def chat(**link):
        return said(("Ana", "is it up?", {"id": 1, **link}), ("Bo", "yes", {"id": 2, **link}))

    assert analyze(chat(reply_to=nothing)) == analyze(chat())


@pytest.mark.parametrize("call", [{}, {"mentions": ["Sam"]}])
def test_a_name_that_fits_two_people_is_left_to_the_model(call):
    rows = analyze(
        said(
            ("Sam", "how do I reset my router?", {"speaker_id": "u1"}),
            ("Sam", "anyone for lunch?", {"speaker_id": "u2"}),
            ("Bo", "@Sam hold the button to reset the router", {"speaker_id": "u3"} | call),
        )
    )
    assert rows[2].addressee_source == "model" and rows[2].addressee_ids in (["u1"], ["u2"])


def test_native_mentions_are_used_as_given():
    rows = analyze(
        said(
            ("Ana", "hi", {"speaker_id": "U1"}),
            ("Bo", "look", {"mentions": ["U1", "Noor"]}),
            ("Cy", "all of you", {"mentions": ["@here"]}),
        )
    )
    assert (rows[1].addressees, rows[1].addressee_ids) == (["Ana", "Noor"], ["U1", "noor"])
    assert (rows[2].addressees, rows[2].addressee_source) == ([], "native")


def test_a_native_mention_reaches_any_distance_and_keeps_its_id():
    last = ("Bo", "look", {"speaker_id": "U2", "mentions": ["U1", "U9"], "reply_to": "0"})
    row = analyze(said(("Ana", "hi", {"speaker_id": "U1"}), *FILLER, last))[-1]
    assert (row.addressees, row.addressee_ids) == (["Ana", "U9"], ["U1", "U9"])


def test_skipping_a_bad_message_moves_no_id():
    chat = [*said(("a", "x")), {}, *said(("b", "y"), ("c", "z"), ("d", "!", {"reply_to": "2"}))]
    assert analyze(chat, skip_bad=True)[-1].addressees == ["b"]


def test_a_native_reply_informs_the_next_guess():
    def last_addressee(parent):
        questions = ("Ana", "can anyone help?"), ("Bo", "can someone help me?")
        chat = said(
            *questions,
            ("Cy", "sure", {"reply_to": parent}),
            ("Cy", "what is wrong?"),
            ("Di", "lol"),
        )
        return analyze(chat)[3].addressees

    assert (last_addressee("0"), last_addressee("1")) == (["Ana"], ["Bo"])


def test_a_platform_thread_constrains_its_messages_and_the_rest():
    rows = analyze(
        said(
            ("Ana", "is the build red?"),
            ("Bo", "ana: and is the site down?"),
            ("Cy", "yes, red", {"thread_root": "0"}),
            ("Cy", "yes, down", {"thread_root": "1"}),
            ("Ana", "why?", {"thread_root": "0"}),
            ("Di", "first of a topic", {"thread_root": "lunch"}),
            ("Bo", "di: second", {"thread_root": "lunch"}),
            ("Di", "bo: outside"),
        )
    )
    assert [row.thread for row in rows[:7]] == ["0", "1", "0", "1", "0", "5", "5"]
    assert [row.reply_to for row in rows[:7]] == [None, None, "0", "1", "2", None, "5"]
    assert rows[7].reply_to in (None, "0", "1")
    assert {row.reply_source for row in rows} == {"model"}


def test_a_thread_root_reaches_any_distance():
    last = analyze(said(("Ana", "help?"), *FILLER, ("Bo", "here", {"thread_root": "0"})))[-1]
    assert (last.thread, last.reply_to, last.addressees) == ("0", "0", ["Ana"])


def test_corrections_set_a_parent_or_confirm_a_start():
    fixed = {"reply_source": "user"}
    rows = analyze(
        said(("Ana", "up?"), ("Bo", "yes", fixed), ("Ana", "ok", fixed | {"reply_to": "0"}))
    )
    found = [(row.reply_to, row.reply_source, row.thread) for row in rows[1:]]
    assert found == [(None, "user", "1"), ("0", "user", "0")]


def test_events_keep_their_rows_and_change_nothing():
    chat = busy_chat(60)
    event = {"speaker": "x", "text": "user1x: joined", "kind": "event"}
    mixed = [m for n, message in enumerate(chat) for m in (message, {**event, "id": f"e{n}"})]
    rows = analyze(mixed)
    assert_same(rows[::2], analyze(chat))
    assert all((r.reply_to, r.addressees, r.thread) == (None, [], r.id) for r in rows[1::2])


def test_top_ranks_candidates():
    for row in analyze(busy_chat(40), top=3)[3:]:
        chances = [candidate.probability for candidate in row.reply_candidates]
        assert row.reply_candidates[0] == (row.reply_to, row.reply_probability)
        assert len(chances) == 3 and chances == sorted(chances, reverse=True)
        assert sum(chances) < 1.001


def test_a_repeated_id_is_refused_or_skipped_within_a_channel_only():
    chat = said(
        ("a", "x", {"id": 1}), ("b", "y", {"id": 1, "channel": "other"}), ("c", "z", {"id": "1"})
    )
    with pytest.raises(towhom.ChatFormatError, match=r"item 2.*'1' a second time"):
        analyze(chat)
    analysis = analyze(chat, skip_bad=True)
    assert ([row.speaker for row in analysis], analysis.skipped) == (["a", "b"], 1)


def test_the_model_states_the_horizon_that_the_code_keeps():
    assert load_models("default").replies.card.horizon == Horizon(candidates=16)


def test_a_cut_with_the_horizon_as_overlap_gives_the_same_answers():
    chat, start = busy_chat(Horizon().earlier + 500), Horizon().earlier + 137
    part = analyze(chat[137 : start + 200 + Horizon().later])
    assert_same(
        part[Horizon().earlier : Horizon().earlier + 200], analyze(chat)[start : start + 200]
    )


def test_rows_come_before_the_input_ends():
    source = iter(busy_chat(3000))
    next(towhom.iter_analyze(source))
    assert len(list(source)) > 2000


@pytest.mark.parametrize(("batch", "sweep"), [(1, 10**6), (37, 50), (10**6, 9)])
def test_answers_depend_on_neither_batches_nor_other_channels(monkeypatch, batch, sweep):
    chats = {name: busy_chat(size, size) for name, size in {"a": 30, "b": 300, "c": 90}.items()}
    alone = {name: analyze(chat) for name, chat in chats.items()}
    monkeypatch.setattr(stream, "BATCH", batch)
    monkeypatch.setattr(stream, "SWEEP", sweep)
    monkeypatch.setattr(stream._Queue, "_BLOCK", 16)
    order = "a" * 10 + "bc" * 60 + "b" * 240 + "a" * 20 + "c" * 30
    remaining = {name: iter(chat) for name, chat in chats.items()}
    rows = analyze([{**next(remaining[name]), "channel": name} for name in order])
    assert "".join(row.channel for row in rows) == order
    for name, expected in alone.items():
        assert_same([row for row in rows if row.channel == name], expected)


ids = st.sampled_from(["0", "1", "2", "5", "topic"])
random_messages = st.fixed_dictionaries(
    {
        "speaker": st.sampled_from(["ana", "ANA", "bo", "小梅"]),
        "text": st.sampled_from(["bo: hi", "@here", ""]) | st.text(max_size=20),
    },
    optional={
        "time": st.integers(0, 10**10),
        "reply_to": ids,
        "thread_root": ids,
        "reply_source": st.sampled_from(["model", "user", "native"]),
        "mentions": st.lists(st.sampled_from(["ana", "here", "noor"]), max_size=2),
        "kind": st.sampled_from(["message", "event"]),
        "channel": st.sampled_from(["a", "b"]),
    },
)


@settings(max_examples=200)
@given(st.lists(random_messages, max_size=12))
def test_any_chat_gives_coherent_rows_that_analyse_to_themselves(chat):
    rows, seen = analyze(chat), {}
    assert len(rows) == len(chat)
    for row in rows.conversation:
        assert 0 < row.reply_probability <= 1 and 0 < row.addressee_probability <= 1
        assert row.speaker.casefold() not in row.addressee_ids
        if row.reply_to is not None:
            parent = seen[row.channel, row.reply_to]
            assert parent.kind == "message" or row.reply_source != "model"
        seen[row.channel, row.id] = row
        assert (row.channel, row.thread) in seen
    assert analyze([row.to_dict() for row in rows]) == rows
