"""Work that is cut into parts gives the rows that one process gives."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from random import Random

import pytest
from chats import busy_chat, said, untidy_chat
from hypothesis import given, settings
from hypothesis import strategies as st

import towhom
from towhom.parallel import job, stream


def in_parts(chat, size, **options):
    """Through the cutter and the stitcher, with a thread standing in for the processes."""
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as pool:
        patch.setattr(job, "PART", size)
        patch.setattr(stream, "processes", lambda jobs: nullcontext(pool))
        return towhom.analyze(chat, jobs=2, **options)


def assert_equal(rows, expected):
    for row, other in zip(rows, expected, strict=True):
        row, other = row.to_dict(), other.to_dict()
        for name in ("reply_probability", "addressee_probability"):
            assert row.pop(name) == pytest.approx(other.pop(name), abs=2e-4)
        assert row == other


def far_reaching_chat(count, seed, channels):
    """An untidy chat whose native links, many to one's own lines, reach any distance."""
    rng, chat = Random(seed), untidy_chat(count, seed)
    for n, message in enumerate(chat):
        message["channel"] = str(rng.randrange(channels) * (rng.random() < 0.3))
        earlier = rng.choice(chat[max(0, n - rng.choice([3, count])) : n + 1])
        if rng.random() < 0.1:
            message |= {"reply_to": earlier["id"], "speaker": earlier["speaker"]}
        elif rng.random() < 0.1:
            message["speaker"] = chat[n - 1]["speaker"]
        if rng.random() < 0.2:
            message["likes"] = [n, 2**70]
    return chat


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from([1, 5]), st.sampled_from([30, 500, 900]))
def test_parts_give_the_rows_of_the_whole(seed, channels, size):
    chat = far_reaching_chat(2000, seed, channels)
    assert_equal(in_parts(chat, size), towhom.analyze(chat))


@pytest.mark.parametrize("options", [{"model": "w2w"}, {"top": 2}], ids=str)
def test_parts_agree_under_other_options(options):
    chat = far_reaching_chat(900, 1, 2)
    assert_equal(in_parts(chat, 300, **options), towhom.analyze(chat, **options))


@pytest.mark.parametrize("model", ["default", "w2w"])
def test_a_name_is_known_across_a_cut_for_just_as_long(model):
    filler = [("Bo", f"line {n}") for n in range(985)]
    calls = [("Bo", "Anastasia: are you there?")] * 30
    chat = said(("Anastasia", "hello"), *filler, *calls)
    whole = towhom.analyze(chat, model=model)
    assert {tuple(row.addressees) for row in whole[-30:]} >= {("Anastasia",)}
    assert whole[-1].addressee_source != "mention"
    assert_equal(in_parts(chat, 330, model=model), whole)


def test_a_reply_to_oneself_keeps_its_addressee_and_thread_across_many_cuts():
    chat = busy_chat(3000)
    chat[1] |= {"speaker": "Zed", "reply_to": "m0"}
    chat[1500] |= {"speaker": "Zed", "reply_to": "m1", "text": "also"}
    chat[2999] |= {"speaker": "Zed", "reply_to": "m1500", "text": "and"}
    last = in_parts(chat, 400)[-1]
    assert (last.thread, last.addressees) == ("m0", [chat[0]["speaker"]])


def test_long_runs_of_events_are_cut_too():
    events = [("Bo", "joined", {"kind": "event"})] * 700
    chat = said(("Ana", "is the printer on?"), *events, ("Bo", "the printer is on"), *events)
    assert_equal(in_parts(chat, 100), towhom.analyze(chat))
    assert list(in_parts([], 100)) == []


def test_an_id_that_comes_again_in_a_later_part_is_found():
    chat = busy_chat(900)
    chat[800]["id"] = "m3"
    with pytest.raises(towhom.ChatFormatError, match=r"item 800.*'m3' a second time"):
        in_parts(chat, 100)
    rows = in_parts(chat, 100, skip_bad=True)
    assert rows.skipped == 1
    assert_equal(rows, towhom.analyze(chat, skip_bad=True))


def test_jobs_gives_the_same_file_from_real_processes(save, towhom_command):
    chat = save("chat.jsonl", far_reaching_chat(job.PART + 2000, 2, 1))
    one, two = (towhom_command("analyze", chat, "--jobs", jobs) for jobs in (1, 2))
    assert two.returncode == 0 and one.stderr == two.stderr
    for row, other in zip(one.stdout.splitlines(), two.stdout.splitlines(), strict=True):
        assert row == other or json.loads(row) == pytest.approx(json.loads(other), abs=2e-4)


@pytest.mark.parametrize("jobs", [0, -1, 10_000])
def test_a_number_of_jobs_that_cannot_work_is_refused(jobs):
    with pytest.raises(towhom.TowhomError, match="--jobs from 1 to 256"):
        towhom.analyze(busy_chat(3), jobs=jobs)
