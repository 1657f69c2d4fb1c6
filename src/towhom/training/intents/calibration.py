"""Turn scores into probabilities that hold on turns the model has not seen."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from towhom.runtime.graph import Array

Scorer = Literal["network", "convolution", "shortcut"]
_USUAL: dict[Scorer, float] = {"network": 1.0, "convolution": 0.6, "shortcut": 10.0}
"""The weights of each one alone. Several share them out."""
_TRUST = 4.0
"""How firmly the usual weights hold against a few turns."""
_OUT_OF_SCOPE = 0.05
"""Such turns count as at least this share. They are rarer among examples than in use."""
_BIASES = [step / 10 for step in range(61)]
_NARROWEST_MARGIN, _WIDEST_MARGIN = 0.3, 0.8
"""Gibberish has a lead of nearly 1, and is to be rejected whatever the bot."""


class Calibration(NamedTuple):
    network_weight: float = 1.0
    convolution_weight: float = 0.0
    shortcut_weight: float = 0.0
    null_bias: float = 0.0
    threshold: float = 0.0
    background_margin: float | None = None


def calibrate(scores: dict[Scorer, Array], labels: Array, out_of_scope: int | None) -> Calibration:
    """Fit the weights, and when to reject, to each scorer's (turns, intents)."""
    stacked = np.stack([*scores.values()], axis=-1).astype(np.float64)
    usual = np.log([_USUAL[scorer] / len(scores) ** 0.75 for scorer in scores])
    rows = np.arange(len(labels))

    def cost(logs: Array) -> float:
        surprise = -log_softmax(stacked @ np.exp(logs), axis=1)[rows, labels].sum()
        return float(surprise + _TRUST * np.square(logs - usual).sum())

    weights = np.exp(minimize(cost, usual, bounds=[(-5, 4)] * len(usual)).x)
    fitted = dict(zip(scores, weights.round(3).tolist(), strict=True))
    found = Calibration(*(fitted.get(scorer, 0.0) for scorer in _USUAL))
    if out_of_scope is None or out_of_scope not in labels:
        return found
    outside, is_null = labels == out_of_scope, np.arange(stacked.shape[1]) == out_of_scope
    usual_ratio = _OUT_OF_SCOPE / (1 - _OUT_OF_SCOPE)
    counts = np.where(outside, max(1, usual_ratio * (~outside).sum() / outside.sum()), 1.0)

    def biased(bias: float) -> Array:
        return np.asarray(log_softmax(stacked @ weights + bias * is_null, axis=1))

    bias = min(_BIASES, key=lambda bias: _TRUST * bias**2 / 8 - biased(bias)[rows, labels] @ counts)
    threshold = _threshold(np.exp(biased(bias)), labels, out_of_scope, counts)
    return found._replace(null_bias=bias, threshold=threshold)


def background_margin(leads: Array, rejected: float) -> float:
    """Return a margin that the share `rejected` of held-out turns' leads would pass.

    A small sample hides the worst, so it gets a wider one.
    """
    if not len(leads):
        return _WIDEST_MARGIN
    highest = np.quantile(leads, 1 - rejected)
    return round(float(np.clip(highest + 5 / len(leads), _NARROWEST_MARGIN, _WIDEST_MARGIN)), 3)


def _threshold(probabilities: Array, labels: Array, out_of_scope: int, counts: Array) -> float:
    """Return the threshold that gets the most turns right, smoothed over its neighbours."""
    best, sure = probabilities.argmax(axis=1), probabilities.max(axis=1)
    steps = np.arange(0, 0.8, 0.01)
    answers = np.where(sure < steps[:, None], out_of_scope, best)
    right = (answers == labels) @ counts
    smooth = np.convolve(np.pad(right, 5, mode="edge"), np.ones(11), mode="valid")
    return round(float(steps[smooth.argmax()]), 2)
