from collections import Counter
from itertools import permutations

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
