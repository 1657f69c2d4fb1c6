"""The shortcut to an intent: its regression, its typos, and the background that it rejects."""

import numpy as np
import pytest

from towhom.intents.meanings import Meanings
from towhom.intents.scope import lead_of_background
from towhom.runtime.word_vectors import shipped_word_vectors

torch = pytest.importorskip("torch", reason="needs the train extra")

from scipy.sparse import csr_matrix

from towhom.training.intents import likeness, ridge
from towhom.training.intents.background import background_for, topics
from towhom.training.intents.calibration import background_margin
from towhom.training.intents.shortcut import Shortcut

EXAMPLES = [("cancel my order", 0), ("stop the order", 0), ("when do you open", 1), ("hours?", 1)]


@pytest.fixture(scope="module")
def meanings():
    return Meanings(shipped_word_vectors())


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    sparse = (rng.random((90, 300)) < np.linspace(0, 0.07, 300)).astype("f")
    dense, targets = (torch.tensor(rng.normal(size=(90, n)).astype("f")) / 9 for n in (4, 3))
    return sparse, dense, targets, torch.linspace(1, 3, 90)


def solved(sparse, dense, targets, penalties):
    both = torch.cat([torch.from_numpy(sparse), dense], dim=1)
    weighed = both.T / penalties
    return torch.linalg.solve(weighed @ both + torch.eye(both.shape[1]), weighed @ targets)


@pytest.mark.parametrize("block", [90, 31])
def test_ridge_in_one_block_or_several_finds_the_least_squares(problem, block, monkeypatch):
    monkeypatch.setattr(ridge, "_BLOCK", block)
    fitted, expected = ridge.ridge(csr_matrix(problem[0]), *problem[1:]), solved(*problem)
    assert (torch.cat(fitted[:2]) - expected).norm() < 0.05 * expected.norm()


def test_an_example_left_out_is_scored_as_by_a_fit_without_it(problem):
    sparse, dense, *_ = problem
    expected = torch.cat([torch.from_numpy(sparse[0]), dense[0]]) @ solved(
        *(p[1:] for p in problem)
    )
    found = ridge.ridge(csr_matrix(sparse), *problem[1:]).left_out[0]
    assert torch.allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("most", [3, 99])
def test_the_shortcut_knows_synonyms_and_scores_one_turn_as_it_does_many(
    meanings, most, monkeypatch
):
    monkeypatch.setattr(likeness, "_MOST_LANDMARKS", most)
    monkeypatch.setattr(likeness, "_CENTRES", 2)
    shortcut, texts = Shortcut(EXAMPLES, 2, meanings), ["halt purchase", "closing time", "qz"]
    inputs = (
        {k: torch.tensor(v) for k, v in shortcut._inputs.of(t.split()).items()} for t in texts
    )
    scores = shortcut.scores(texts)
    assert np.allclose([shortcut.graph(**own).numpy() for own in inputs], scores, atol=1e-5)
    assert scores[:2].argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("cancle", "cancel"),
        ("ordr", "order"),
        ("orrder", "order"),
        ("form", "form"),
        ("fom", "fom"),
    ],
)
def test_a_typo_is_mended_but_not_a_real_or_a_short_word(meanings, typed, read):
    assert meanings.mended(typed, {"cancel", "order", "from"}.__contains__) == read


def test_background_on_the_bots_own_subject_is_left_out():
    weather, music, *_ = topics()
    asked = ["what's the forecast for Paris", "will it be rainy", "how warm is it", "hi", "hello"]
    kept = set(background_for(asked, [0, 0, 0, 1, 1]))
    assert not kept & set(weather) and len(kept & set(music)) > len(music) / 2


def test_a_number_alone_does_not_bring_a_turn_into_scope(meanings):
    texts = ["where is parcel 0000", "track 0000", "is 0000 on its way", "hi", "hello", "bye"]
    labels = [0, 0, 0, 1, 1, 2]
    shortcut = Shortcut(zip(texts, labels, strict=True), 3, meanings, background_for(texts, labels))
    scores = shortcut.scores(["who was president in 0000", "where is 0000"])
    outside, inside = lead_of_background(scores, False)
    assert inside < background_margin(np.zeros(0), 0) < outside


def test_the_bots_own_null_counts_as_background():
    scores = np.array([[0.3, 0.5, 0.25]])
    leads = [lead_of_background(scores, has_null)[0] for has_null in (False, True)]
    assert leads == pytest.approx([-0.25, 0.45])


def test_the_margin_spares_nearly_all_turns_like_those_held_out():
    held_out, later = np.random.default_rng(0).normal(-0.2, 0.3, (2, 5000))
    assert 0.005 < (later > background_margin(held_out, 0.01)).mean() < 0.015
    assert background_margin(held_out[:0], 0.01) == background_margin(held_out + 5, 0.01) < 1
