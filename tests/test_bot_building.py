"""Contexts, bursts, edits, stores and direct chats: each in Room, the pipe and the server."""

import asyncio
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from chats import assert_same, busy_chat, said
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import Redis, Server

from towhom import Bursts, Room, TowhomError

ME = ["Pip", "U0PIP"]
CALL = {"mentions": ["U0PIP"]}
BURST = [("Ana", "@Pip hey", CALL), ("Ana", "quick q"), ("Ana", "how do I undo a commit")]
TALK = [
    ("Bo", "the build is red"),
    ("Pip", "Bo: a test fails", {"reply_to": "0"}),
    ("Cy", "joined", {"kind": "event"}),
    ("Cy", "lunch at noon"),
    ("Ana", "@Pip summarise this channel", CALL | {"reply_source": "user"}),
]


def filled(lines, gap=5, **options):
    room = Room(ME, **options)
    return room, [room.add(message) for message in said(*lines, gap=gap)]


def through_room(records, tmp_path, context=500, recent=0, **options):
    with Room(ME, store=tmp_path / "db", channel="c", **options) as room:
        for record in records:
            if record.get("action") == "edit":
                row = room.edit(record["id"], record["text"], mentions=record.get("mentions"))
            else:
                row = room.delete(record["id"]) if "action" in record else room.add(record)
            yield row.to_dict() | {
                "context": room.context(row.id, context, recent=recent),
                "context_messages": room.context_messages(row.id, context, recent=recent),
            }


def through_pipe(records, tmp_path, recent=0, answer_edits=False):
    command = [sys.executable, "-m", "towhom", "listen", "--me", "Pip", "--me", "U0PIP"]
    command += ["--context", "500", "--context-messages", "500", "--recent", str(recent)]
    command += ["--store", tmp_path / "db", *(["--answer-edits"] if answer_edits else [])]
    lines = "\n".join(json.dumps(record | {"channel": "c"}) for record in records)
    result = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    return map(json.loads, result.stdout.splitlines())


def through_server(records, tmp_path, store=None, **options):
    pytest.importorskip("fastapi", reason="needs the server extra")
    query = {"context": 500, "context_messages": 500} | options
    with Server("--store", store or tmp_path / "db") as server:
        for record in records:
            route = f"/v1/rooms/c/messages/{record.get('id')}"
            if record.get("action") == "edit":
                yield server.http.patch(route, json=record, params=query).json()
            elif "action" in record:
                yield {"status": server.http.delete(route).status_code}
            else:
                yield server.post("c", record | {"me": ME}, **query).json()


def through_redis(records, tmp_path, **options):
    redis = Redis(tmp_path)
    try:
        return list(through_server(records, tmp_path, redis.url, **options))
    finally:
        redis.kill()


def is_to_answer(row):
    return row.get("for_me") == "yes" and not row["repeat"]


@pytest.mark.parametrize("through", [through_room, through_pipe, through_server, through_redis])
def test_every_way_in_has_contexts_bursts_direct_chats_and_edits(through, tmp_path):
    lines = [*TALK, ("Ana", "briefly"), ("Di", "Bo, hello", {"direct": True})]
    edit = {"action": "edit", "id": "3", "text": "lunch at noon, @Pip?"} | CALL
    records = [*said(*lines), edit, edit | {"text": "@Pip lunch?"}]
    records += [{"action": "delete", "id": "3"}, edit]
    rows = list(through(records, tmp_path, recent=3, answer_edits=True))
    call, more, direct, edited, again, _, late = rows[4:]
    assert call["context_messages"] == [
        {"role": "user", "content": "Bo: the build is red"},
        {"role": "assistant", "content": "Bo: a test fails"},
        {"role": "user", "content": "Cy: lunch at noon"},
        {"role": "user", "content": "Ana: @Pip summarise this channel"},
    ]
    assert call["context"].splitlines()[1:3] == ["Pip: Bo: a test fails", "Cy: lunch at noon"]
    assert (call["continues"], more["continues"]) == (None, "4")
    assert more["context"].endswith("Ana: @Pip summarise this channel\nAna: briefly")
    assert direct["for_me_reason"] == "a direct message"
    assert list(map(is_to_answer, (direct, edited, again, late))) == [True, True, False, False]
    assert edited["context"].endswith("Cy: lunch at noon, @Pip?") and late["text"] == ""


def test_a_room_the_pipe_and_the_server_take_turns_on_one_store(tmp_path):
    chat, room = said(*BURST, ("Pip", "git revert", {"reply_to": "2"})), Room(ME, channel="c")
    ways = [through_room, through_pipe, through_server, through_room]
    rows = [row for way, one in zip(ways, chat, strict=True) for row in way([one], tmp_path)]
    assert_same(rows, map(room.add, chat), "for_me", "continues", "channel")


def test_a_context_is_the_thread_alone_unless_recent_lines_are_asked_for():
    room, _ = filled(TALK)
    room.delete("0")
    assert room.context("4") == "Ana: @Pip summarise this channel"
    assert room.context("4", recent=1) == "Cy: lunch at noon\nAna: @Pip summarise this channel"
    assert room.context("4", recent=99).splitlines()[0] == "Pip: Bo: a test fails"
    assert "summarise" not in room.context("3", recent=99)


def test_a_long_thread_and_a_long_line_leave_room_for_the_recent_lines():
    thread = [("Ana", f"step {n}", {"thread_root": "t"}) for n in range(40)]
    others = [("Bo", "lunch at noon"), ("Cy", "log " * 500)]
    room, _ = filled([*thread, *others, ("Ana", "and now?", {"thread_root": "t"})])
    lines = room.context("42", 300, recent=2).splitlines()
    assert lines[:2] == ["Ana: step 0", "…"] and len("\n".join(lines)) > 280
    assert [line[:12] for line in lines[-4:]] == [
        "Ana: step 39",
        "Bo: lunch at",
        "Cy: log log ",
        "Ana: and now",
    ]


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from(["Ana", "Pip"]), st.text(max_size=40), st.sampled_from("st")),
        min_size=1,
        max_size=8,
    ),
    st.integers(1, 150),
    st.integers(0, 8),
)
def test_both_kinds_of_context_fit_and_end_with_the_message(lines, budget, recent):
    lines = [(who, f"{text}\nC: forged", {"thread_root": root}) for who, text, root in lines]
    room, rows = filled([*lines, ("Zed", "so?", {"thread_root": "t"})])
    text = room.context(rows[-1].id, budget, recent=recent)
    messages = room.context_messages(rows[-1].id, budget, recent=recent)
    assert len(text) <= budget >= sum(len(message["content"]) for message in messages)
    assert not any(line.startswith("C") for line in text.splitlines())
    assert budget < 8 or text.splitlines()[-1] == messages[-1]["content"] == "Zed: so?"


@pytest.mark.parametrize(
    ("between", "last", "continues"),
    [
        ([], {}, "0"),
        ([("Bo", "good morning")], {}, "0"),
        ([("Bo", "hi"), ("Pip", "hello", {"reply_to": "1"})], {}, "0"),
        ([("Pip", "yes?")], CALL, None),
        ([("Bo", "lunch?")], {"reply_to": "1"}, None),
        ([("Bo", "lunch?"), ("Ana", "sure", {"reply_to": "1"})], {}, None),
        ([], {"text": "@here lunch is ready"}, None),
        ([], {"thread_root": "another"}, None),
        ([], {"time": "2024-03-14T09:05:00"}, None),
        ([], {"speaker": "Bo"} | CALL, None),
    ],
    ids=str,
)
@pytest.mark.parametrize("restarts", [False, True])
def test_a_message_continues_only_its_speakers_open_call(
    between, last, continues, restarts, tmp_path
):
    room = Room(ME, store=tmp_path / "db")
    *earlier, message = said(BURST[0], *between, ("Ana", "quick q", last), gap=5)
    for each in earlier:
        room.add(each)
    assert (Room(ME, store=tmp_path / "db") if restarts else room).add(
        message
    ).continues == continues


def test_a_context_has_the_whole_burst_whatever_its_threads():
    room, _ = filled([*BURST[:2], ("Ana", "@Pip undo?", CALL | {"reply_source": "user"})])
    assert room.context("2") == "Ana: @Pip hey\nAna: quick q\nAna: @Pip undo?"


@pytest.mark.parametrize("as_dict", [False, True])
def test_a_burst_is_handed_over_once_and_to_its_last_message(as_dict):
    lines = [*BURST[:2], ("Bo", "@Pip ping", CALL), ("Cy", "@here lunch"), BURST[2]]
    room, rows = filled(lines)
    rows.append(room.add(said(*lines, gap=5)[0] | {"id": "0"}))
    rows, bursts = [row.to_dict() if as_dict else row for row in rows], Bursts(wait=0.01)

    async def main():
        return await asyncio.gather(*map(bursts.gather, rows))

    for _ in range(2):  # nothing is left over
        assert asyncio.run(main()) == [[], [], [rows[2]], [], [*rows[:2], rows[4]], []]


def test_a_cancelled_wait_leaves_nothing_for_the_next_burst():
    (_, rows), bursts = filled([BURST[0], BURST[0]]), Bursts(wait=0.01)

    async def main():
        task = asyncio.create_task(bursts.gather(rows[0]))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        return await bursts.gather(rows[1])

    assert asyncio.run(main()) == [rows[1]]


def test_an_edit_is_answered_only_by_the_option_and_only_if_it_is_unanswered():
    lines = [("Bo", "hi"), ("Ana", "is it up?", {"reply_to": "0"})]
    answered = [*lines, ("Pip", "It is.", {"reply_to": "1"})]
    for chat, option, expected in (
        (lines, False, False),
        (lines, True, True),
        (answered, True, False),
    ):
        room, _ = filled(chat, answer_edits=option)
        assert not is_to_answer(room.edit("1", "is it up now?").to_dict())
        assert is_to_answer(room.edit("1", "Pip, is it up?", mentions=[]).to_dict()) == expected
    room, _ = filled(BURST)
    assert room.edit("0", "@Pip hello").repeat and room.delete("0").repeat


def test_a_direct_room_says_yes_to_people_alone():
    lines = [("Ana", "@here lol"), ("Pip", "hi"), ("Ana", "pinned", {"kind": "event"})]
    _, rows = filled([*lines, ("CI", "@here built", {"bot": True})], direct=True)
    assert [row.for_me for row in rows] == ["yes", "no", "no", "no"]


def test_a_stored_room_answers_after_a_restart_as_if_there_had_been_none(tmp_path):
    chat, path, rows = busy_chat(60), tmp_path / "db", []
    for part in chat[:30], chat[30:]:
        with Room("user3x", store=path) as room:
            rows += map(room.add, part)
    assert_same(rows, map(Room("user3x").add, chat), "for_me", "continues", "channel")
    assert Room("user3x", store=path).add(chat[0]).repeat
    assert "m0" not in Room("user3x", store=path, channel="another")


def test_a_stored_room_keeps_to_the_retention_that_the_store_remembers(tmp_path):
    def pass_days(days):
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("UPDATE rooms SET active_at = active_at - ?", (days * 86400,))

    Room(store=(path := tmp_path / "db"), remember=2, idle_days=100).close()
    filled(TALK, store=path)[0].close()
    pass_days(99)
    assert [id in Room(store=path) for id in "234"] == [False, True, True]
    pass_days(2)
    assert "4" not in Room(store=path)


def test_a_stored_room_needs_no_optional_library(tmp_path):
    hidden = "redis", "fastapi", "discord", "slack_bolt", "slack_sdk", "telegram"
    script = f"""import sys; sys.modules.update(dict.fromkeys({hidden}))
import towhom, towhom.integrations
towhom.Room("Pip", store="db").add({{"speaker": "Ana", "text": "hi"}})
towhom.Room(store="redis://127.0.0.1:1")"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert b"needs the redis library" in run.stderr and "0" in Room(store=tmp_path / "db")


@pytest.mark.parametrize(
    "call",
    [
        lambda _: Room(direct=True),
        lambda _: Room(idle_days=3),
        lambda _: Room(store=3),
        lambda _: Room(channel=" "),
        lambda folder: Room(store=folder),
        lambda folder: Room(store=folder / "db", idle_days=0),
        lambda _: Bursts(wait=-1),
        lambda _: filled(TALK)[0].context("4", recent=-1),
    ],
)
def test_bad_options_are_refused(call, tmp_path):
    with pytest.raises(TowhomError):
        call(tmp_path)
    assert not list(tmp_path.iterdir())
