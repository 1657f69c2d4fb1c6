"""A convolution over a turn's word vectors (Kim 2014), whose scores are added to the network's.

It learns by a loss of its own, and in few epochs, since it has no embeddings to learn.
B turns, T tokens, D features.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize, pad

from towhom.networks.dropout import Dropout

_FILTERS_PER_INTENT, _FEWEST_FILTERS, _MOST_FILTERS = 8, 128, 512
_OF_NEIGHBOUR = 32
_LENGTH = 4.0  # of each word's vector


class Convolution(nn.Module):
    def __init__(self, size: int, intents: int) -> None:
        super().__init__()
        filters = min(max(_FILTERS_PER_INTENT * intents, _FEWEST_FILTERS), _MOST_FILTERS)
        self.drop_features, self.drop_filters = Dropout(0.2), Dropout(0.5)
        self.as_neighbour = nn.Linear(size, _OF_NEIGHBOUR)
        self.of_word = nn.Linear(size, filters)
        self.of_neighbours = nn.Linear(2 * _OF_NEIGHBOUR, filters, bias=False)
        self.score = nn.Linear(filters, intents)
        self.share = nn.Buffer(torch.ones(()))
        """The weight of its scores, against the network's. Calibration sets it."""

    def forward(self, meanings: Tensor, real: Tensor) -> Tensor:
        """Score the intents of (B, T, D) `meanings`. `real` is false at padding."""
        words = self.drop_features(_LENGTH * normalize(meanings[real], dim=1))
        lengths, rows = real.sum(dim=1), torch.arange(len(words), device=words.device)
        starts = lengths.cumsum(dim=0) - lengths
        follows = (real.nonzero()[1:, 1:] > 0).float()  # (words - 1, 1): no turn begins here
        short = self.as_neighbour(words)
        found = self._filtered(words, short[:-1] * follows, short[1:] * follows)
        return self._scored(embedding_bag(rows, found, starts, mode="max"))

    def of_one(self, words: Tensor) -> Tensor:
        """Return the weighted (1, intents) scores of one turn's (T, D) words, in ONNX's terms."""
        words = _LENGTH * normalize(words, dim=1)
        short = self.as_neighbour(words)
        found = self._filtered(words, short[:-1], short[1:])
        return self.share * self._scored(found.amax(dim=0, keepdim=True))

    def _filtered(self, words: Tensor, before: Tensor, after: Tensor) -> Tensor:
        around = torch.cat([pad(before, (0, 0, 1, 0)), pad(after, (0, 0, 0, 1))], dim=1)
        found: Tensor = self.of_word(words) + self.of_neighbours(around)
        return found

    def _scored(self, strongest: Tensor) -> Tensor:
        scores: Tensor = self.score(self.drop_filters(strongest.relu()))
        return scores
