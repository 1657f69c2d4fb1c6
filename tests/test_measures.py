from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from towhom.evaluation import measures

labellings = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=25)


def test_values_worked_out_by_hand():
    gold, predicted = "aabbbc", "xxyyzz"
    assert measures.one_to_one(gold, predicted) == pytest.approx(500 / 6)
    assert measures.exact_f(gold, predicted) == pytest.approx(40)  # 1 of 2 gold, and of 3 predicted
    assert measures.scaled_vi("aabb", "xyxy") == pytest.approx(0)
    assert measures.scaled_vi("aabb", "xxxx") == pytest.approx(50)
    assert measures.precision_recall({1, 2, 3, 4}, {1, 9}) == pytest.approx((50, 25, 100 / 3))
    stated, right = [0.95, 0.95, 0.25, 1.0], [True, False, False, True]
    assert measures.calibration_error(stated, right) == pytest.approx((0.9 + 0.25) / 4)


def test_one_to_one_is_not_greedy():
    assert measures.one_to_one("aaaaabb", "xxxyyxx") == pytest.approx(400 / 7)


@given(labellings)
def test_one_to_one_is_the_best_of_all_pairings(pairs):
    overlaps = Counter(pairs)
    best = max(sum(overlaps[pair] for pair in enumerate(p)) for p in permutations(range(4)))
    assert measures.one_to_one(*zip(*pairs, strict=True)) == pytest.approx(100 * best / len(pairs))


@given(labellings)
def test_thread_measures_are_symmetric_and_blind_to_names(pairs):
    gold, predicted = zip(*pairs, strict=True)
    renamed = [f"t{9 - label}" for label in gold]
    for measure in (measures.scaled_vi, measures.one_to_one, measures.exact_f):
        assert measure(gold, predicted) == pytest.approx(measure(predicted, renamed))
        assert -1e-9 <= measure(gold, predicted) <= 100 + 1e-9
    assert measures.one_to_one(gold, renamed) == 100
    assert measures.scaled_vi(gold, renamed) == pytest.approx(100)


def test_one_to_one_agrees_with_scipy_on_tangled_threads():
    solve = pytest.importorskip("scipy.optimize").linear_sum_assignment
    rng = np.random.default_rng(0)
    for _ in range(300):
        gold, predicted = rng.integers(rng.integers(1, 60, (2, 1)), size=(2, rng.integers(1, 400)))
        overlaps = np.zeros((60, 60))
        np.add.at(overlaps, (gold, predicted), 1)
        best = overlaps[solve(overlaps, maximize=True)].sum()
        assert measures.one_to_one(gold.tolist(), predicted.tolist()) == 100 * best / len(gold)


def test_one_to_one_needs_no_table_of_all_pairs_of_threads():
    messages = range(100_000)  # each thread overlaps two others, so that all form one chain
    assert measures.one_to_one([n // 2 for n in messages], [(n + 1) // 2 for n in messages]) == 50


def test_one_to_one_takes_a_thread_of_a_million_messages():
    assert measures.one_to_one("a" * 1_000_000 + "b", "x" * 1_000_000 + "y") == 100
