"""The measures themselves. All are percentages but the calibration error.

Thread measures follow Kummerfeld et al. (2019), and are pooled over all chats, not averaged.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence, Set
from typing import NamedTuple

import lap
import numpy as np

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
    """Return 100 less the variation of information, as a share of its greatest value."""
    n = len(gold)
    if n < 2:
        return 100.0

    def entropy(labels: Iterable[Hashable]) -> float:
        return -sum(count / n * math.log2(count / n) for count in Counter(labels).values())

    variation = 2 * entropy(zip(gold, predicted, strict=True)) - entropy(gold) - entropy(predicted)
    return 100 * (1 - variation / math.log2(n))


def one_to_one(gold: Labels, predicted: Labels) -> float:
    """Return the share of messages kept by the best pairing of gold with predicted threads."""
    rows, columns = _numbered(gold), _numbered(predicted, start=len(set(gold)))
    overlaps, size = Counter(zip(rows, columns, strict=True)), max(columns) + 1
    # The solver needs a square matrix, so every thread is both a row and a column. A pair takes
    # the cell of its overlap and the mirror of that cell. An unpaired thread takes the diagonal.
    cells = sorted([*overlaps, *((b, a) for a, b in overlaps), *((n, n) for n in range(size))])
    row, column = np.array(cells).T
    # Its costs must be small. Dividing by a power of two keeps them exact.
    costs = 1 - np.array([overlaps[cell] for cell in cells]) / 2 ** len(gold).bit_length()
    starts = np.searchsorted(row, np.arange(size + 1))
    partners, _ = lap.lapmod(size, costs, starts, column, return_cost=False)
    return 100 * sum(overlaps[pair] for pair in enumerate(partners.tolist())) / len(gold)


def exact_f(gold: Labels, predicted: Labels) -> float:
    """Return the F of threads that match exactly. Threads of one message are left out."""
    return precision_recall(_threads(gold), _threads(predicted)).f


def share(outcomes: Sequence[bool]) -> float:
    return 100 * sum(outcomes) / len(outcomes)


def calibration_error(
    probabilities: Sequence[float], right: Sequence[bool], bins: int = 10
) -> float:
    """Return the mean gap between stated probability and accuracy, over bins of equal width."""
    gaps: defaultdict[int, float] = defaultdict(float)
    for probability, outcome in zip(probabilities, right, strict=True):
        gaps[min(int(probability * bins), bins - 1)] += probability - outcome
    return sum(map(abs, gaps.values())) / len(right)


def _numbered(labels: Labels, start: int = 0) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, start + len(numbers)) for label in labels]


def _threads(labels: Labels) -> set[frozenset[int]]:
    members = defaultdict(list)
    for message, label in enumerate(labels):
        members[label].append(message)
    return {frozenset(thread) for thread in members.values() if len(thread) > 1}
