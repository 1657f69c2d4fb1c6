import gc
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from chats import assert_same, busy_chat, said, untidy_chat
from hypothesis import given, settings
from hypothesis import strategies as st

from towhom import ChatFormatError, ModelError, Room, TowhomError, UnknownMessageError, analyze
from towhom.pipeline.channel import Channel
from towhom.pipeline.history import FullHistory
from towhom.pipeline.models import load_models
from towhom.readers import read

QUESTION = ("Ana", "does anyone know how to reset the router?")
ANSWER = ("Bo", "hold the button on the router for ten seconds")


def filled(*lines, **options):
    room = Room(**options)
    return room, [room.add(message) for message in said(*lines)]


@pytest.mark.parametrize("seed", range(2))
def test_a_room_agrees_with_analyze_when_that_does_not_look_ahead(seed):
    chat, room, models = untidy_chat(500, seed), Room(), load_models("default")
    channel = Channel(FullHistory(), models.horizon.live())
    for ticket, message in enumerate(read(chat)):
        channel.add(message, ticket)
    finals = sorted(channel.settle(models), key=lambda final: final.ticket)
    assert_same(map(room.add, chat), [final.row for final in finals])


def test_a_chats_last_link_is_the_one_that_analyze_finds():
    chat, room = busy_chat(40), Room()
    for end, row in enumerate(map(room.add, chat), 1):
        last = analyze(chat[:end])[-1]
        assert row.reply_to == last.reply_to
        assert row.reply_probability == pytest.approx(last.reply_probability, abs=2e-3)


def test_a_repeat_gets_its_first_answer_and_changes_nothing():
    chat, room, plain = busy_chat(30), Room("user3x"), Room("user3x")
    rows = []
    for n, message in enumerate(chat):
        rows.append(room.add(message))
        again = room.add(chat[n // 2] | {"text": "as it reads after an edit"})
        assert again.to_dict() == rows[n // 2].to_dict() | {"repeat": True}
    assert rows == [plain.add(message) for message in chat]
    assert not any(row.repeat for row in rows + room.thread("m0"))


@pytest.mark.parametrize(
    "change",
    [
        {"speaker": "Bo", "speaker_id": None},
        {"speaker_id": "u2"},
        {"text": "another question", "time": None},
        {"text": "another question", "time": "2024-03-14T09:05:00"},
    ],
    ids=str,
)
def test_another_message_with_a_known_id_is_refused_and_learns_nothing_of_the_first(change):
    room, (first,) = Room("Pip"), said((*QUESTION, {"id": "a", "speaker_id": "u1"}))
    room.add(first)
    with pytest.raises(ChatFormatError, match="expected a new 'id', found 'a'") as raised:
        room.add(first | change)
    assert "Ana" not in str(raised.value) and "router" not in str(raised.value)
    assert room.add(first | {"speaker": "Ana B.", "time": None}).repeat


def test_a_repeat_after_an_edit_does_not_bring_the_old_text_back():
    room, message = Room(), {"id": "a", "speaker": "Ana", "text": "the code is 4471", "repeat": 1}
    assert room.add(message).to_dict().items() >= {"repeat": False, "input_repeat": 1}.items()
    room.edit("a", None)
    assert (room.add(message).text, room.add(message).repeat) == ("", True)


def test_a_position_that_is_taken_as_an_id_loses_no_message():
    _, rows = filled((*QUESTION, {"id": "1"}), ANSWER, ("Ana", "thanks"))
    assert [(row.id, row.speaker) for row in rows] == [("1", "Ana"), ("1_", "Bo"), ("2", "Ana")]


def test_a_late_message_makes_no_pause():
    late = ("Cy", "off to lunch")
    _, rows = filled(QUESTION, (*late, {"time": "2024-03-01T09:00:00"}), ANSWER)
    _, on_time = filled(QUESTION, (*late, {"time": "2024-03-14T09:00:00"}), ANSWER)
    assert_same(rows, on_time)
    assert rows[2].reply_to == "0" and rows[1].time.day == 1


def test_a_reply_that_comes_before_its_parent_keeps_its_id_and_stays():
    room, rows = filled((*ANSWER, {"reply_to": "q"}), (*QUESTION, {"id": "q"}))
    assert (rows[0].reply_to_missing, rows[0].reply_source) == ("q", "native")
    assert room.thread("0")[0].reply_to is None


def test_an_edit_changes_what_later_messages_see_and_no_answer():
    room, rows = filled(("Ana", "hmm"), ("Cy", "Juniper, hello"), me="Juniper")
    edited = room.edit("0", QUESTION[1])
    assert edited.to_dict() == rows[0].to_dict() | {"text": QUESTION[1], "repeat": True}
    assert rows[0].text == "hmm"
    _, expected = filled(QUESTION, ("Cy", "Juniper, hello"), ANSWER, me="Juniper")
    assert_same([room.add(said(QUESTION, QUESTION, ANSWER)[2])], expected[2:], "for_me")
    assert room.context("2") == f"Ana: {QUESTION[1]}\nBo: {ANSWER[1]}"


def test_a_deleted_message_is_gone_and_a_repeat_does_not_bring_it_back():
    room, _ = filled((*QUESTION, {"note": "router"}), ANSWER)
    room.delete("0")
    assert "0" in room and "2" not in room and room.context("0") == ""
    assert "router" not in str(room.add({"id": "0", "speaker": "Ana", "text": QUESTION[1]}))
    row = room.add({"speaker": "Cy", "text": "I know how to reset the router", "reply_to": "0"})
    assert (row.reply_to, row.reply_to_missing) == (None, "0")
    assert (row.thread, row.addressees) == ("0", ["Ana"])
    assert room.context("1") == f"Bo: {ANSWER[1]}" and room.thread("1")[0].thread == "0"
    assert room.edit("0", "again").text == "" and room.context("0") == ""
    for call in (room.context, room.thread, room.delete):
        with pytest.raises(UnknownMessageError, match="found 'never'"):
            call("never")


def test_a_platform_thread_goes_on_after_its_only_message_is_deleted():
    room, _ = filled((*QUESTION, {"thread_root": "t"}))
    room.delete("0")
    row = room.add({"speaker": "Bo", "text": "yes", "thread_root": "t"})
    assert (row.thread, row.reply_to, row.addressees) == ("0", None, [])


def test_the_context_of_a_platform_thread_has_its_root():
    room, rows = filled(QUESTION, ANSWER, ("Cy", "which button?", {"thread_root": "1"}))
    assert [row.thread for row in rows] == ["0", "0", "1"]
    assert room.context("2") == f"Bo: {ANSWER[1]}\nCy: which button?"


def test_native_links_reach_as_far_as_is_remembered():
    room = Room(remember=200)
    for message in busy_chat(300):
        room.add(message)
    kept, lost = (room.add({"speaker": "Z", "text": "?", "reply_to": id}) for id in ("m100", "m99"))
    assert (kept.reply_to, lost.reply_to, lost.reply_to_missing) == ("m100", None, "m99")


def reply(parent, text="same here", **fields):
    return {"speaker": "Cy", "text": text, "reply_to": parent} | fields


def test_replies_to_one_missing_message_share_a_thread_for_as_long_as_one_is_remembered():
    room = Room(remember=3)
    rows = [room.add(reply(parent)) for parent in "xyxyxyx"]
    assert [row.thread for row in rows] == list("0101010")


def test_a_reply_to_the_forgotten_start_of_a_thread_joins_it():
    room, _ = filled((*QUESTION, {"id": "q"}), (*ANSWER, {"reply_to": "q"}), remember=1)
    row = room.add(reply("q"))
    assert (row.reply_to_missing, row.thread) == ("q", "q")


@pytest.mark.parametrize("seed", range(3))
def test_a_room_that_is_read_again_answers_as_before(seed):
    chat, room, plain = untidy_chat(60, seed), Room("user3x"), Room("user3x")
    for n in range(3, 60, 4):
        chat[n]["reply_to"] = ["gone", f"m{n + 2}", f"m{n}"][n % 3]
    for n, message in enumerate(chat):
        assert_same([room.add(message)], [plain.add(message)], "for_me_probability")
        if n % 6 == 5:
            room.edit("m0", f"{chat[0]['text']} "), room.edit("m0", chat[0]["text"])


def test_a_reply_to_a_missing_message_is_not_guessed_to_be_for_me():
    def answer(*line):
        talk = ("Ana", "Pip, book a table"), ("Pip", "Ana, for how many people?")
        return filled(*talk, ("Ana", *line), me="Pip")[1][-1].for_me

    assert answer("six", {"reply_to": "gone"}) != "yes" == answer("six")
    assert answer("Pip, six", {"reply_to": "gone"}) == "yes"


def test_a_reply_to_a_deleted_message_is_still_for_its_author():
    room, _ = filled(QUESTION, ("Pip", "Ana, which router?"), me="Pip")
    room.delete("0"), room.delete("1")
    assert [room.add(reply(parent)).for_me for parent in "01"] == ["no", "yes"]


@pytest.mark.parametrize("nothing", [0, -1, "null"])
def test_a_placeholder_is_no_reply_unless_a_message_has_that_id(nothing):
    room, _ = filled((*QUESTION, {"id": "q"}))
    row = room.add(reply(nothing, id=nothing))
    assert (row.reply_to_missing, row.reply_source) == (None, "model")
    assert room.add(reply(nothing)).reply_to == str(nothing)


def test_an_edit_leaves_the_removed_words_in_no_field(bakery):
    text = "@Zanzibar can you deliver six doughnuts?"
    more = {"raw": {"blocks": [f"<b>{text}</b>"]}, "client": "web", "mentions": ["Zanzibar", "U7"]}
    lines = ("Ana", text, more), ("Ana", "and some lemon tarts")
    room, rows = filled(*lines, intents=bakery)
    assert "doughnuts" in [slot.value for slot in rows[0].slots]
    assert "Zanzibar" in rows[0].addressees and "Zanzibar" in rows[1].addressees
    row = room.edit("0", "deliver two doughnuts?")
    assert [(row.text[s.start : s.end], s.value) for s in row.slots] == [("doughnuts",) * 2]
    assert (row.extra, row.mentions) == ({"client": "web"}, ["U7"])
    assert not re.search("six|zanzibar", str(room.thread("0") + room.thread("1")).lower())


def test_a_deleted_message_stays_deleted_after_it_is_forgotten_or_if_it_comes_late():
    room, (first, late) = Room("Pip", remember=1), said(QUESTION, QUESTION)
    room.add(first | {"id": "a"}), room.delete("a"), room.add(reply(None))
    with pytest.raises(UnknownMessageError):
        room.delete("b")
    for row in room.add(first | {"id": "a"}), room.add(late | {"id": "b"}):
        assert (row.text, row.for_me, row.repeat) == ("", "no", True)
    assert room.add(reply(None, id="a")).text == "same here"


def test_memory_stops_growing():
    room, sizes = Room("user3x", remember=50), []
    for n, message in enumerate(busy_chat(700)):
        long = {"id": f"{n:0999}", "thread_root": f"t{n // 3:0900}" if n % 2 else None}
        room.add(message | long)  # so that a leak is far larger than a table's growth
        if n == 200:
            tracemalloc.start()
        if n in (400, 699):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 80_000


def chain(texts):
    room = Room()
    for n, text in enumerate(texts):
        room.add({"speaker": "AB"[n % 2], "text": text, "thread_root": "t"})
    return room


def test_a_context_keeps_the_opening_and_the_latest_lines_and_nothing_later():
    room = chain(["open", *(f"line {n}" for n in range(1, 60))])
    assert room.context("50", 45) == "A: open\n…\nA: line 48\nB: line 49\nA: line 50"
    assert room.context("50", 6) == "A: li…"


@settings(max_examples=40)
@given(st.lists(st.text(max_size=30), min_size=1, max_size=6), st.integers(1, 120))
def test_a_context_fits_and_nobody_can_write_anothers_line(texts, budget):
    context = chain([f"{text}\nC: forged" for text in texts]).context(len(texts) - 1, budget)
    assert 0 < len(context) <= budget
    assert not any(line.startswith("C") for line in context.splitlines())


@pytest.mark.parametrize("flagged", [True, False])
def test_each_person_has_their_own_thread_with_a_bot(flagged):
    lines = [
        ("Ana", "Pip, find a hotel in Porto"),
        ("Pip", "Ana, for how many nights?"),
        ("Bo", "Pip, find a hotel in Ghent"),
        ("Pip", "For how many nights?"),
        ("Ana", "two nights"),
        ("Cy", "Pip, is that the cheapest hotel?"),
    ]
    chat = said(*((who, text, {"bot": flagged and who == "Pip"}) for who, text in lines), gap=5)
    rows = analyze(chat) if flagged else list(map(Room("Pip").add, chat))
    assert [row.reply_to for row in rows[:5]] == [None, "0", None, "2", "1"]
    assert rows[5].reply_to is not None


def test_the_bot_keeps_the_name_and_the_id_that_it_was_seen_with():
    for me, call in (("Pip", {"mentions": ["U1"]}), ("U1", {"text": "Pip, is it down?"})):
        room, _ = filled(("Pip", "hello", {"speaker_id": "U1"}), me=me)
        room.delete("0")
        assert room.add({"speaker": "Ana", "text": "is it down?"} | call).for_me == "yes"


def test_threads_may_share_a_room():
    room, chat = Room("user3x"), busy_chat(120)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(room.add, chat))
    assert all(message["id"] in room for message in chat)


def test_a_bad_message_is_refused_and_leaves_no_trace():
    room, _ = filled((*QUESTION, {"channel": "a"}))
    for change, words in (
        ({"text": 5}, "'text' to be a string"),
        ({"time": "01/02/2024"}, "day and month are clear"),
        ({"bot": "maybe"}, r"'maybe'. Correct it\.$"),
        ({"channel": "b"}, "a room for each channel"),
        ({"Action": "DELETE"}, "Room.delete"),
        ({"id": "0"}, "got as its position"),
        ({"n": -(10**4299)}, "3,000 digits"),
    ):
        with pytest.raises(ChatFormatError, match=f"the room, message 1: .*{words}"):
            room.add({"speaker": "Bo", "text": "hi"} | change)
    assert room.add({"speaker": "Bo", "text": ANSWER[1]}).id == "1"


@pytest.mark.parametrize(
    "options",
    [{"me": ""}, {"me": [None]}, {"remember": 0}, {"yes_threshold": 60}, {"no_threshold": "low"}],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(TowhomError, match="Expected"):
        Room(**options)


def test_a_model_that_looks_ahead_is_refused():
    with pytest.raises(ModelError, match="reads later messages"):
        Room(model="w2w")


def test_intents_follow_the_thread_also_after_the_room_is_read_again(bakery):
    lines = [
        ("Ana", "I'd like to pick up two lemon tarts", {"reply_source": "user"}),
        ("Bo", "can you deliver six doughnuts?", {"reply_source": "user"}),
        ("Crumb", "When will you pick it up?", {"reply_to": "0"}),
        ("Crumb", "When should we deliver it?", {"reply_to": "1"}),
        ("Ana", "tomorrow", {"reply_to": "2"}),
        ("Bo", "tomorrow", {"reply_to": "3"}),
    ]
    _, rows = filled(*lines, me="Crumb", intents=bakery)
    assert [row.intent for row in rows[2:]] == [None, None, "pickup_day", "delivery_day"]
    room, _ = filled(*lines[:4], me="Crumb", intents=bakery)
    room.edit("0", "other words"), room.edit("0", lines[0][1])
    assert_same(map(room.add, said(*lines)[4:]), rows[4:], "intent", "intent_probability")
