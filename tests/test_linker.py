"""A message's ranking depends on its channel's lines alone, however they came to be there."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from chats import busy_chat, untidy_chat
from msgspec.structs import replace

from towhom import analyze
from towhom.names.reader import read_names
from towhom.pipeline.models import load_models
from towhom.readers import read
from towhom.replies.linker import Linker, Question, Request, rank
from towhom.runtime.graph import Graph

HORIZON = load_models("default").horizon
LIVE = HORIZON.live()


@pytest.fixture(scope="module")
def model():
    return load_models("default").replies


def spoken_chat(size, seed):
    return read_names([m for m in read(untidy_chat(size, seed)) if m.kind == "message"], 0)


def ranked(model, linker, messages, count=None):
    questions = [Question.ANY] * (len(messages) if count is None else count)
    return rank(model, [Request(linker, messages, questions)])[0]


def assert_alike(found, expected):
    assert [r.distances for r in found] == [r.distances for r in expected]
    for one, other in zip(found, expected, strict=True):
        assert one.probabilities == pytest.approx(other.probabilities, abs=1e-5)


def test_a_lone_message_gets_the_very_numbers_that_it_gets_in_a_batch(model):
    messages, linker = spoken_chat(60, 2), Linker(LIVE)
    alone = [ranked(model, linker, [message])[0] for message in messages]
    assert alone == ranked(model, Linker(LIVE), messages)


def test_threads_do_not_share_the_arrays_of_lone_messages(model):
    def one_at_a_time(seed):
        linker = Linker(LIVE)
        return [ranked(model, linker, [message]) for message in spoken_chat(60, seed)]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(one_at_a_time, range(4))) == list(map(one_at_a_time, range(4)))


@pytest.mark.parametrize("horizon", [HORIZON, LIVE])
def test_rankings_do_not_depend_on_steps_or_on_a_spill(model, horizon):
    messages, linker, dice, found = spoken_chat(300, 0), Linker(horizon), Random(0), []
    while rest := messages[len(found) :]:
        count = min(dice.choice([1, 1, 2, 40]), len(rest))
        found += ranked(model, linker, rest[: count + horizon.ahead], count)
        linker = pickle.loads(pickle.dumps(linker)) if count > 2 else linker
    assert_alike(found, ranked(model, Linker(horizon), messages))


@pytest.mark.parametrize(("back", "is_removed"), [(1, False), (9, False), (9, True), (20, True)])
def test_ranking_again_after_a_change_is_as_if_it_had_always_been_so(model, back, is_removed):
    messages, linker = spoken_chat(230, 1), Linker(LIVE, spare=20)
    before = ranked(model, linker, messages)
    new = [] if is_removed else [replace(messages[-30], seconds=messages[-back].seconds)]
    messages[-back : len(messages) - back + 1] = new
    linker.rewind(back)
    count = back - is_removed
    again = ranked(model, linker, messages[-count:])
    assert_alike(again, ranked(model, Linker(LIVE), messages)[-count:])
    assert again != before[-count:]


def test_short_channels_share_their_calls_to_the_network(monkeypatch):
    calls, run = [], Graph.run
    monkeypatch.setattr(Graph, "run", lambda *a, **inputs: calls.append(1) or run(*a, **inputs))
    analyze([{**message, "channel": n // 5} for n, message in enumerate(busy_chat(200))])
    assert 0 < len(calls) < 10
