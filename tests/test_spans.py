from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from towhom.intents.spans import FORBIDDEN, allowed_moves, best_tags, spans_of, tags_of
from towhom.intents.words import MAX_TOKENS, shape_of, words_of


@given(st.text())
def test_words_are_at_their_places_in_the_text(text):
    words = words_of(text)
    assert 1 <= len(words.written) <= MAX_TOKENS
    assert [text[start:end][:24] for start, end in words.places] == words.written


def test_numbers_and_unspaced_scripts_are_split():
    assert words_of("10GB 明日, हिंदी").folded == ["10", "gb", "明", "日", ",", "हिंदी"]
    assert list(map(shape_of, ["Paris", "USA", "90210", "@"])) == ["Xx", "X", "00000", "."]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2), st.integers(1, 3))))
def test_spans_survive_being_tags(layout):
    runs, at = [], 0
    for slot, gap, size in layout:
        runs.append((slot, at + gap, at := at + gap + size))
    assert spans_of(tags_of([(n, n + 1) for n in range(at)], runs)) == runs


@given(st.integers(0, 10_000), st.integers(1, 4), st.sampled_from([3, 30]))
def test_decoding_finds_the_best_valid_tags(seed, length, spread):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(length, 5)) * spread
    moves = np.where(allowed_moves(5), rng.normal(size=(5, 5)), FORBIDDEN)

    def total(tags):
        return scores[range(length), tags].sum() + sum(moves[m] for m in pairwise([0, *tags, 0]))

    found = best_tags(scores, moves)
    assert total(found) == pytest.approx(max(map(total, product(range(5), repeat=length))))
    assert tags_of([(n, n + 1) for n in range(length)], spans_of(found)) == found
