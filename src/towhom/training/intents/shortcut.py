"""A linear shortcut from a turn's TF-IDF to its intent, which the network's scores are added to.

With few examples, counting words and pieces is hard to beat, and it errs in other places than a
network does. It is a linear SVM, stored in 8 bits.
"""

import math
import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC
from torch import Tensor, nn

from towhom.intents.grams import Grams, piece_keys, word_keys
from towhom.intents.words import words_of
from towhom.runtime.graph import Array
from towhom.runtime.word_index import hash_of

_MOST_WEIGHTS, _MOST_FEATURES = 9_000_000, 100_000


class Shortcut(nn.Module):
    def __init__(self, texts: Sequence[str], labels: Sequence[int], intents: int) -> None:
        super().__init__()
        counts = Counter[str]()
        for folded in (words_of(text).folded for text in texts):
            pieces = (key for word in folded for key in piece_keys(word))
            counts.update(dict.fromkeys([*word_keys(folded), *pieces], 1))
        common = counts.most_common(min(_MOST_FEATURES, _MOST_WEIGHTS // intents))
        self.hashes = [hash_of(key) for key, _ in common]
        self.rarities = [round(1 + math.log((1 + len(texts)) / (1 + n)), 2) for _, n in common]
        self._grams = Grams(self.hashes, self.rarities)

        weights, bias = np.zeros((len(self._grams), intents), np.float32), np.full(intents, -1.0)
        if len(set(labels)) > 1:
            with warnings.catch_warnings(action="ignore"):  # of many classes, and of stopping early
                svm = LinearSVC(dual=True, tol=0.01, random_state=0)
                svm.fit(self._features(texts), labels)
            signs = [-1, 1] if len(svm.classes_) == 2 else 1  # two classes share one row
            weights[:, svm.classes_] = svm.coef_.T * signs
            bias[svm.classes_] = svm.intercept_ * signs
        self._step = float(np.abs(weights).max()) / 127 or 1.0
        self.weights = nn.Buffer(torch.from_numpy(np.rint(weights / self._step).astype(np.int8)))
        self.bias = nn.Buffer(torch.from_numpy(bias).float())

    def forward(self, grams: Tensor, values: Tensor) -> Tensor:
        return values @ self.weights.index_select(0, grams).float() * self._step + self.bias

    def scores(self, texts: Sequence[str]) -> Array:
        scores: Array = self._features(texts) @ (self.weights.numpy() * np.float32(self._step))
        return np.asarray(scores + self.bias.numpy())

    def _features(self, texts: Sequence[str]) -> csr_matrix:
        numbers, values = zip(*(self._grams.weigh(words_of(t).folded) for t in texts), strict=True)
        starts = np.cumsum([0, *map(len, numbers)], dtype=np.int32)
        cells = np.concatenate(values), np.concatenate(numbers).astype(np.int32), starts
        return csr_matrix(cells, (len(texts), len(self._grams)))
