"""How like each of some landmarks a turn is in meaning. N turns, T words, D features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize

_AXES, _SHARPNESS = 128, 2.25
_MOST_LANDMARKS, _CENTRES, _ROUNDS = 2048, 1280, 3
_AT_ONCE = 512


class Likeness(nn.Module):
    """A Gaussian kernel, averaged over two views of a turn.

    One is the mean of its words' vectors. The other has, for each of the bot's commonest words,
    how near the turn's nearest word comes, so that a synonym counts and is not averaged away.
    """

    def __init__(
        self, common_words: Tensor, turns: Sequence[Tensor], labels: Tensor, own: int
    ) -> None:
        """Fit to (T, D) `turns`, of which the first `own` are the bot's."""
        super().__init__()
        self.common_words = nn.Buffer(normalize(common_words, dim=1).T.contiguous())
        views = self._views(turns)
        self.views = nn.ModuleList(_Axes(view[:own]) for view in views)
        landmarks = _landmarks(self._places(views), labels)
        self.landmarks = nn.Buffer(landmarks.mT.contiguous())  # (2, axes, landmarks)

    def forward(self, words: Tensor) -> Tensor:
        """Return the (1, landmarks) likeness of one turn's (T, D) words."""
        mean, nearest = words.sum(dim=0, keepdim=True), (words @ self.common_words).amax(dim=0)
        return self._compared(self._places([normalize(mean), nearest[None]]))

    def of_all(self, turns: Sequence[Tensor]) -> Tensor:
        """Return the (N, landmarks) likeness."""
        places = self._places(self._views(turns))
        return torch.cat([self._compared(part) for part in torch.split(places, _AT_ONCE, 1)])

    def among_landmarks(self) -> Tensor:
        return self._compared(self.landmarks.mT)

    def _views(self, turns: Sequence[Tensor]) -> list[Tensor]:
        sums, nearest = [], []
        for first in range(0, len(turns), _AT_ONCE):
            part = turns[first : first + _AT_ONCE]
            words, lengths = torch.cat([*part]), torch.tensor([len(turn) for turn in part])
            rows, starts = torch.arange(len(words)), lengths.cumsum(dim=0) - lengths
            sums.append(embedding_bag(rows, words, starts, mode="sum"))
            nearest.append(embedding_bag(rows, words @ self.common_words, starts, mode="max"))
        return [normalize(torch.cat(sums)), torch.cat(nearest)]

    def _places(self, views: list[Tensor]) -> Tensor:
        return torch.stack([axes(view) for axes, view in zip(self.views, views, strict=True)])

    def _compared(self, places: Tensor) -> Tensor:
        return (_SHARPNESS * (places @ self.landmarks - 1)).exp().mean(dim=0)


def _landmarks(places: Tensor, labels: Tensor) -> Tensor:
    """Return the (2, N, axes) places or, of many, the centres of each intent's by k-means."""
    if len(labels) <= _MOST_LANDMARKS:
        return places
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
    found = []
    for own in (places[:, order[labels[order] == label]] for label in sorted({*labels.tolist()})):
        centres = own[:, : max(1, own.shape[1] * _CENTRES // len(labels))]
        for _ in range(_ROUNDS):
            nearest = (own @ centres.mT).sum(dim=0).argmax(dim=1)
            centres = normalize((1e-3 * centres).index_add(1, nearest, own), dim=2)
        found.append(centres)
    return torch.cat(found, dim=1)


class _Axes(nn.Module):
    """Centre a view, and keep the axes along which the bot's examples differ most."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        centre = examples.mean(dim=0)
        _, axes = torch.linalg.eigh((examples - centre).T @ (examples - centre))
        kept = torch.zeros(len(centre), _AXES)
        kept[:, : len(axes)] = axes.flip(1)[:, :_AXES]
        self.centre, self.axes = nn.Buffer(centre), nn.Buffer(kept)

    def forward(self, view: Tensor) -> Tensor:
        return normalize((view - self.centre) @ self.axes, dim=1)
