"""What a platform states decides whether a message is for the bot, before any guess."""

import json

import pytest
from chats import said

from towhom import ChatFormatError, Room

TELEGRAM = ["Pip", "pip_helper_bot", "7001"]
MATRIX = ["Pip", "@pip:kiln.example"]
TOLD = [("Ana", "Pip, when is the next train?"), ("Pip", "At 14:05, from platform two.")]


def answers(*lines, me=TELEGRAM, gap=8):
    room = Room(me)
    return [room.add(message).for_me for message in said(*lines, gap=gap)]


@pytest.mark.parametrize(
    ("text", "me", "answer"),
    [
        ("/forecast@pip_helper_bot Porto", TELEGRAM, "yes"),
        ("/say@Pip_Helper_Bot @everyone hello", TELEGRAM, "yes"),
        ("/forecast@pip_bot", "Pip", "yes"),
        ("/forecast@pip_bot", TELEGRAM, "no"),
        ("/forecast@pip_helper_bot2", TELEGRAM, "no"),
        ("/ban@warden_bot @Pip", TELEGRAM, "no"),
    ],
)
def test_a_command_is_for_the_bot_that_it_names(text, me, answer):
    assert answers(*TOLD, ("Ana", text, {"reply_to": "1"}), me=me)[-1] == answer


@pytest.mark.parametrize(
    "text",
    [
        "@Pip Need a lift at six",
        "@Pip Porto weather tomorrow",
        "@Pip Brauche einen Tisch",
        "@Pip Weather?",
        "@Pip Quick, what is the door code",
    ],
)
def test_a_capital_after_a_call_is_no_surname(text):
    assert answers(("Ana", text)) == ["yes"]


@pytest.mark.parametrize(
    ("text", "mentions", "me", "answer"),
    [
        ("@Pip Helper, what time is it?", ["Pip Helper"], "Pip", "no"),
        ("@Pip Helper, what time is it?", ["55"], TELEGRAM, "no"),
        ("@Pip what time is it?", ["55"], TELEGRAM, "no"),
        ("Pip Okoro: what time is it?", ["@okoro:kiln.example"], MATRIX, "no"),
        ("Pip: what time is it?", ["@pip:moss.example"], MATRIX, "no"),
        ("@pip:moss.example what time is it?", [], MATRIX, "no"),
        ("@pip:kiln.example.org what time is it?", [], MATRIX, "no"),
        ("@pip:kiln.example what time is it?", [], MATRIX, "yes"),
        ("@Pip what time is it?", ["7001"], "Pip", "yes"),
        ("@Pip, remind @Bo at six", ["55"], TELEGRAM, "yes"),
    ],
)
def test_mentions_tell_the_bot_from_a_namesake(text, mentions, me, answer):
    assert answers(("Ana", text, {"mentions": mentions, "speaker_id": "1"}), me=me) == [answer]


@pytest.mark.parametrize("me", [TELEGRAM, ["Pip", "pip_helper_bot"]])
@pytest.mark.parametrize("person_first", [False, True])
def test_a_person_with_the_bots_name_and_another_id_is_a_person(me, person_first):
    bot, person = {"speaker_id": "7001", "bot": True}, {"speaker_id": "3"}
    openings = [("Pip", "Good morning.", bot), ("Pip", "morning all", person)]
    lines = [
        *(openings[::-1] if person_first else openings),
        ("Pip", "@pip_helper_bot what time is it?", person),
        ("Pip", "Pip, it is nine.", bot),
        ("Ana", "are you up already?", {"speaker_id": "4", "reply_to": "2"}),
    ]
    assert answers(*lines, me=me)[2:] == ["yes", "no", "no"]


@pytest.mark.parametrize("fields", [{}, {"mentions": ["7001"]}])
@pytest.mark.parametrize(
    ("text", "gap", "rounds"),
    [("Pip, milk for the list, thanks", 10, 9), ("Pip, " + "Error 7 in module nine. " * 9, 2, 4)],
)
def test_a_polite_person_and_one_who_pastes_are_no_loop(text, gap, rounds, fields):
    lines = [("Ana", text, fields), ("Pip", "You're welcome.")] * rounds
    assert set(answers(*lines, gap=gap)[::2]) == {"yes"}


def test_an_unmarked_bot_that_keeps_calling_is_stopped():
    lines = [("Relay", "Pip, thank you for that most helpful answer!"), ("Pip", "Any time.")] * 7
    assert answers(*lines, gap=2)[::2] == ["yes"] * 5 + ["no"] * 2


@pytest.mark.parametrize(
    ("author", "me", "answer"),
    [
        ({"reply_to_speaker": "pip"}, TELEGRAM, "yes"),
        ({"reply_to_speaker_id": 7001}, TELEGRAM, "yes"),
        ({"reply_to_speaker": "Pip", "reply_to_speaker_id": "7001"}, "Pip", "yes"),
        ({"reply_to_speaker": "Pip", "reply_to_speaker_id": "3"}, TELEGRAM, "no"),
        ({"reply_to_speaker": "Bo"}, TELEGRAM, "no"),
        ({}, TELEGRAM, "no"),
    ],
)
def test_a_reply_to_an_unseen_message_is_for_its_stated_author(author, me, answer):
    line = ("Ana", "and the one after?", {"reply_to": "old", **author})
    assert answers(line, me=me) == answers(*TOLD, line, me=me)[2:] == [answer]


def test_the_stated_author_is_kept_when_a_room_is_read_again():
    first = ("Ana", "Bo's train, or mine?", {"reply_to": "old", "reply_to_speaker": "Bo"})
    *earlier, latest = said(*TOLD, first, ("Ana", "and the one after?"), gap=8)
    edited, unedited = Room("Pip"), Room("Pip")
    for room in (edited, unedited):
        assert [room.add(message) for message in earlier][-1].addressees == ["Bo"]
    edited.edit("2", "whose train?")
    assert edited.edit("2", first[1]).extra == {"reply_to_speaker": "Bo"}
    expected = unedited.add(latest).for_me_probability
    assert edited.add(latest).for_me_probability == pytest.approx(expected, abs=1e-3)


def test_a_stated_author_must_be_one_plain_value():
    with pytest.raises(ChatFormatError, match="'reply_to_speaker' to be a string or a number"):
        Room("Pip").add({"speaker": "Ana", "text": "hi", "reply_to_speaker": {"name": "Pip"}})


def test_the_pipe_takes_the_stated_author(towhom_command):
    message = {"speaker": "Ana", "text": "why?", "reply_to": "9", "reply_to_speaker_id": 7001}
    result = towhom_command("listen", "--me", "Pip", "--me", "7001", stdin=json.dumps(message))
    assert json.loads(result.stdout)["for_me_reason"] == "a reply to me"
