"""The measures themselves. All are percentages but the calibration error.

Thread measures follow Kummerfeld et al. (2019), and are pooled over all chats, not averaged.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence, Set
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, eye, hstack
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

Labels = Sequence[Hashable]
"""For each message, its thread."""


class PrecisionRecall(NamedTuple):
    precision: float
    recall: float
    f: float


def precision_recall(gold: Set[Hashable], predicted: Set[Hashable]) -> PrecisionRecall:
    right = 100 * len(gold & predicted)
    if not right:
        return PrecisionRecall(0.0, 0.0, 0.0)
    return PrecisionRecall(
        right / len(predicted), right / len(gold), 2 * right / (len(gold) + len(predicted))
    )


def scaled_vi(gold: Labels, predicted: Labels) -> float:
    """100 less the variation of information, as a share of its greatest value."""
    n = len(gold)
    if n < 2:
        return 100.0

    def entropy(labels: Iterable[Hashable]) -> float:
        return -sum(count / n * math.log2(count / n) for count in Counter(labels).values())

    variation = 2 * entropy(zip(gold, predicted, strict=True)) - entropy(gold) - entropy(predicted)
    return 100 * (1 - variation / math.log2(n))


def one_to_one(gold: Labels, predicted: Labels) -> float:
    """The share of messages kept by the best pairing of gold with predicted threads."""
    overlaps = Counter(zip(_numbered(gold), _numbered(predicted), strict=True))
    rows, columns = zip(*overlaps, strict=True)
    # Each gold thread also gets a partner of its own, so that it may stay unpaired. All weights
    # are one too high, since a sparse matrix cannot hold a weight of 0.
    shared = csr_matrix((np.array(list(overlaps.values())) + 1, (rows, columns)))
    weights = hstack([shared, eye(shared.shape[0])], format="csr")
    pairs = zip(*min_weight_full_bipartite_matching(weights, maximize=True), strict=True)
    return 100 * sum(overlaps[pair] for pair in pairs) / len(gold)


def exact_f(gold: Labels, predicted: Labels) -> float:
    """F over threads with just the same members. Threads of one message are left out."""
    return precision_recall(_threads(gold), _threads(predicted)).f


def share(outcomes: Sequence[bool]) -> float:
    return 100 * sum(outcomes) / len(outcomes)


def calibration_error(
    probabilities: Sequence[float], right: Sequence[bool], bins: int = 10
) -> float:
    """The mean gap between stated probability and accuracy, over bins of equal width."""
    gaps: defaultdict[int, float] = defaultdict(float)
    for probability, outcome in zip(probabilities, right, strict=True):
        gaps[min(int(probability * bins), bins - 1)] += probability - outcome
    return sum(map(abs, gaps.values())) / len(right)


def _numbered(labels: Labels) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def _threads(labels: Labels) -> set[frozenset[int]]:
    members = defaultdict(list)
    for message, label in enumerate(labels):
        members[label].append(message)
    return {frozenset(thread) for thread in members.values() if len(thread) > 1}
