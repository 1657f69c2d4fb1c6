"""A shortcut from a turn's words to its intent, whose scores are added to the network's.

It is a ridge regression on the turn's TF-IDF and on its likeness in meaning to the examples. With
few examples that is hard to beat, and it errs in other places than a network does.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from scipy.sparse import csr_matrix
from torch import Tensor, nn

from towhom.intents.grams import Grams, piece_keys, word_keys
from towhom.intents.meanings import Meanings
from towhom.intents.shortcut_inputs import ShortcutInputs
from towhom.intents.words import words_of
from towhom.runtime.graph import Array
from towhom.runtime.word_index import hash_of
from towhom.training.intents.background import gibberish
from towhom.training.intents.likeness import Likeness
from towhom.training.intents.ridge import ridge

_MOST_WEIGHTS, _MOST_FEATURES, _COMMON_WORDS = 9_000_000, 100_000, 512
_OF_GRAMS = 0.45
"""The scale of TF-IDF, beside the likeness."""
_PENALTY, _JITTER = 0.2, 1e-2


class ShortcutGraph(nn.Module):
    """What `towhom.intents.model` runs. The weights of the grams are stored in 8 bits."""

    def __init__(self, of_grams: Tensor, likeness: Likeness, of_likeness: Tensor) -> None:
        super().__init__()
        self.step = float(of_grams.abs().max()) / 127 or 1.0
        self.of_grams = nn.Buffer((of_grams / self.step).round().to(torch.int8))
        self.likeness, self.of_likeness = likeness, nn.Buffer(of_likeness.contiguous())

    def forward(self, meanings: Tensor, grams: Tensor, values: Tensor) -> Tensor:
        counted = values @ self.of_grams.index_select(0, grams).float() * self.step
        scores: Tensor = counted + (self.likeness(meanings) @ self.of_likeness)[0]
        return scores


class Shortcut:
    def __init__(
        self,
        examples: Iterable[tuple[str, int]],
        intents: int,
        meanings: Meanings,
        background: Sequence[str] | None = None,
    ) -> None:
        """Fit to texts and their intents' numbers. Any `background` gets one more score."""
        counts = Counter((tuple(words_of(text).folded), label) for text, label in examples)
        own, outputs = len(counts), intents + (background is not None)
        words = Counter(word for folded, _ in counts for word in dict.fromkeys(folded))
        counts.update((tuple(words_of(text).folded), intents) for text in background or ())
        self._choose_grams([folded for folded, _ in counts], outputs)
        self._inputs = ShortcutInputs(self._grams, meanings)
        if background is not None:  # Its grams are not among those chosen, and so stay unknown.
            counts.update((tuple(words_of(text).folded), intents) for text in gibberish())

        grams, turns = self._read([folded for folded, _ in counts])
        common = meanings.of([word for word, _ in words.most_common(_COMMON_WORDS)])
        labels = torch.tensor([label for _, label in counts])
        likeness = Likeness(torch.from_numpy(common), turns, labels, own)
        compared = likeness.of_all(turns)
        # Nyström's features, whose products are the likeness of any two turns.
        among = likeness.among_landmarks()
        root = torch.linalg.cholesky(among + _JITTER * torch.eye(len(among))).T
        features = torch.linalg.solve_triangular(root, compared, upper=True, left=False)

        penalties = _PENALTY / torch.tensor([*counts.values()]).sqrt()
        fitted = ridge(grams * _OF_GRAMS, features, torch.eye(outputs)[labels], penalties)
        of_likeness = torch.linalg.solve_triangular(root, fitted.dense, upper=True)
        self.graph = ShortcutGraph(fitted.sparse * _OF_GRAMS, likeness, of_likeness)
        self.left_out: tuple[Array, Array] | None = None
        """The scores that each example would get from the others, and the examples' intents."""
        if fitted.left_out is not None:
            self.left_out = fitted.left_out[:own].numpy(), labels[:own].numpy()

    def scores(self, texts: Sequence[str]) -> Array:
        """Score many texts, as the graph does one."""
        graph = self.graph
        if not texts:
            return np.zeros((0, graph.of_likeness.shape[1]), np.float32)
        grams, turns = self._read([words_of(text).folded for text in texts])
        scores: Array = grams @ (graph.of_grams.numpy() * np.float32(graph.step))
        scores += (graph.likeness.of_all(turns) @ graph.of_likeness).numpy()
        return scores

    def _choose_grams(self, turns: Sequence[Sequence[str]], outputs: int) -> None:
        counts = Counter[str]()
        keys = {word: piece_keys(word) for word in {word for folded in turns for word in folded}}
        for folded in turns:
            pieces = [key for word in folded for key in keys[word]]
            counts.update(iter(dict.fromkeys([*word_keys(folded), *pieces])))
        common = counts.most_common(min(_MOST_FEATURES, _MOST_WEIGHTS // outputs))
        self.hashes = [hash_of(key) for key, _ in common]
        self.rarities = [round(1 + math.log((1 + len(turns)) / (1 + n)), 2) for _, n in common]
        self._grams = Grams(self.hashes, self.rarities)

    def _read(self, turns: Sequence[Sequence[str]]) -> tuple[csr_matrix, list[Tensor]]:
        """Return the turns' TF-IDF, and the vectors of each one's words."""
        each = [self._inputs.of(folded) for folded in turns]
        starts = np.cumsum([0, *(len(inputs["grams"]) for inputs in each)])
        cells = [np.concatenate([inputs[name] for inputs in each]) for name in ("values", "grams")]
        grams = csr_matrix((*cells, starts), (len(turns), len(self._grams)))
        return grams, [torch.from_numpy(inputs["meanings"]) for inputs in each]
