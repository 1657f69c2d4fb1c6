"""What a network learns from in adapting: the labels, and its own first answers elsewhere."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor, nn

from towhom.core.errors import ChatFormatError
from towhom.datasets.chats import LabelledChat
from towhom.replies.model import ReplyModel
from towhom.training.devices import beside
from towhom.training.replies.examples import Batch, Examples, losses
from towhom.training.replies.stretches import Stretch

_RUN = 4  # neighbours share most of their candidates, so they are taken together


@dataclass(frozen=True)
class Settings:
    """The defaults were chosen on dev."""

    epochs: int = 3
    seed: int = 0
    device: str = "cpu"
    batch: int = 64
    steps: int = 250
    """At most, in an epoch."""
    rate: float = 1e-3
    embedding_rate: float = 3e-3
    prior: int = 200
    """With this many labels, they have half of their full weight."""
    hold_starts: float = 4.0
    hold_parents: float = 0.5
    """Weights of the divergence from the base: on starting a thread, and on the parent."""


class Step(NamedTuple):
    labelled: Batch
    others: Batch
    answers: Tensor
    """The base's scores for `others`."""


class AdaptingTask:
    def __init__(
        self,
        stretches: Sequence[Stretch],
        dev: Sequence[Stretch],
        base: ReplyModel,
        network: nn.Module,
        settings: Settings,
    ) -> None:
        self._settings, self._temperature = settings, base.card.temperature
        rng = Random(settings.seed)
        views = [view for stretch in stretches for view in _views(stretch, rng)]
        examples = partial(
            Examples,
            vocabulary=base.vocabulary,
            groups=base.card.features,
            horizon=base.card.horizon,
            word_vectors=base.word_vectors,
        )
        self.labelled = examples((labelled, True) for labelled, _ in views)
        if not len(self.labelled):
            raise ChatFormatError(
                "Expected labels to learn from, found none whose parent the model could choose: "
                f"it looks at most {base.card.horizon.reach} messages back. Add more labels."
            )
        self._others = examples((others, True) for _, others in views)
        self._dev = examples((s.chat.as_used(), True) for s in dev) if dev else None
        self.labels = sum(stretch.chat.label_count for stretch in stretches)
        self._links = sum(len(stretch.chat.links) for stretch in stretches)
        with torch.no_grad():
            self._answers = torch.cat([self._scores(network, b) for b in self._others.batches(512)])
        self._leanings = self._fit_leanings(network)

    def epoch(self, number: int) -> tuple[int, Iterable[Step]]:
        settings = self._settings
        shuffle = torch.Generator().manual_seed(settings.seed * 1000 + number)
        size = max(_RUN, min(settings.batch, len(self.labelled) // 20))  # small data needs steps
        steps = min(settings.steps, math.ceil(len(self.labelled) / size))
        starts = torch.randint(
            len(self._others), (steps, max(1, settings.batch // _RUN), 1), generator=shuffle
        )
        others = (starts + torch.arange(_RUN)).flatten(1) % len(self._others)
        return steps, (
            Step(batch, self._others.batch(chosen), self._answers[chosen])
            for chosen, batch in zip(others, self.labelled.batches(size, shuffle), strict=False)
        )

    def loss(self, network: nn.Module, step: Step) -> Tensor:
        settings = self._settings
        starts, parents = _drift(self._scores(network, step.others), step.answers)
        # Links show where threads start, as native replies cannot, so many of them loosen the hold.
        hold_starts = settings.hold_starts * settings.prior / (settings.prior + self._links)
        weight = self.labels / (self.labels + settings.prior)
        return (
            self._label_losses(network, step.labelled).mean() * weight
            + starts * hold_starts
            + parents * settings.hold_parents
        )

    @torch.no_grad()
    def dev_loss(self, network: nn.Module) -> float:
        """Return 0 without labels to choose by, so that the last epoch is taken."""
        if not self._dev:
            return 0.0
        batches = (beside(network, batch) for batch in self._dev.batches(512))
        total = sum(self._label_losses(network, batch).sum().item() for batch in batches)
        return total / len(self._dev)

    def _scores(self, network: nn.Module, batch: Batch) -> Tensor:
        scores: Tensor = network(batch.text, batch.links)
        return scores / self._temperature

    def _label_losses(self, network: nn.Module, batch: Batch) -> Tensor:
        leanings = _kinds(batch) @ beside(network, self._leanings)
        return losses(self._scores(network, batch) + leanings, batch)[0]

    def _fit_leanings(self, network: nn.Module) -> Tensor:
        """Fit how much native replies favour each kind of parent, beyond what the base expects.

        People seldom reply natively to their own message, or to the one just above. That is a
        fact about the button, so it is allowed for in the loss, and the network does not learn it.
        """
        with torch.no_grad():
            batches = self.labelled.batches(512, torch.Generator().manual_seed(0))
            cases = [(self._scores(network, b), _kinds(b), b) for b in islice(batches, 8)]
        leanings = torch.zeros(2, requires_grad=True)
        optimizer = torch.optim.LBFGS([leanings], line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            total = leanings.square().sum() / 2
            for scores, kinds, batch in cases:
                total = total + losses(scores + kinds @ leanings, batch)[0].sum()
            total.backward()  # type: ignore[no-untyped-call]
            return total

        optimizer.step(loss)  # type: ignore[no-untyped-call]
        return leanings.detach()


def _kinds(batch: Batch) -> Tensor:
    """Mark (N, 1 + K, 2) a native reply's options: the message just above, and one's own."""
    kinds = (batch.links.pairs[:, :, 1:3] == 1) & batch.native[:, None, None]  # see `_order`
    return nn.functional.pad(kinds.float(), (0, 0, 1, 0))


def _drift(scores: Tensor, answers: Tensor) -> tuple[Tensor, Tensor]:
    """Measure the divergence from the base's answers: on starting, and on the parent."""

    def start_or_not(scores: Tensor) -> Tensor:
        return torch.stack([scores[:, 0], scores[:, 1:].logsumexp(dim=1)], dim=1)

    def divergence(new: Tensor, old: Tensor) -> Tensor:
        return (old.softmax(dim=1) * (old.log_softmax(dim=1) - new.log_softmax(dim=1))).sum(dim=1)

    goes_on = 1 - answers.softmax(dim=1)[:, 0]
    starts = divergence(start_or_not(scores), start_or_not(answers))
    return starts.mean(), (divergence(scores[:, 1:], answers[:, 1:]) * goes_on).mean()


def _views(stretch: Stretch, rng: Random) -> Iterator[tuple[LabelledChat, LabelledChat]]:
    """Yield the stretch with each half of its native replies in view, and then with all or none.

    With each comes the same chat, labelled at a share of the messages that have no native reply.
    Those labels only mark the places where the base's answers are taken.
    """
    chat = stretch.chat
    half = {n: rng.randrange(2) for n in chat.replies}
    halves = [{n: p for n, p in chat.replies.items() if half[n] == h} for h in range(2)]
    views = [*halves, {} if chat.links else chat.replies] if chat.replies else [{}]
    others = [n for n in range(len(chat.messages)) if n not in chat.replies]
    for number, hidden in enumerate(views):
        shown = chat.showing(chat.replies.keys() - hidden.keys())
        places = {n: [n] for n in others if n // _RUN % len(views) == number}
        yield shown, replace(shown, links=places, replies={})
