"""Epochs, the loss and the dev error: one path for CASA-NLU and its baselines."""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from towhom.datasets.intents.bot import Bot, Conversation
from towhom.evaluation.measures import precision_recall
from towhom.intents.spans import spans_of
from towhom.runtime.graph import Array
from towhom.training.intents.answers import answers_to
from towhom.training.intents.batches import Batch, Batcher, Run, grouped
from towhom.training.intents.calibration import Scorer
from towhom.training.intents.contexts import Contexts
from towhom.training.intents.lexicon import Lexicon
from towhom.training.intents.network import IntentNetwork
from towhom.training.intents.settings import Schedule, Settings
from towhom.training.intents.variations import Variations, forget_words

_SECONDARY = 0.9
_OWN_HISTORY = 0.5
_IGNORED = -100
_POOL = 16
"""This many batches are sorted by length together, so that less of each is padding."""


class IntentTask:
    def __init__(
        self,
        train: Sequence[Conversation],
        dev: Sequence[Conversation],
        bot: Bot,
        lexicon: Lexicon,
        batcher: Batcher,
        settings: Settings,
        schedule: Schedule,
    ) -> None:
        self._train, self._batcher = train, batcher
        self._settings, self._size = settings, schedule.batch
        self._contexts = Contexts(train, bot.stories, batcher.history)
        self._variations = Variations((turn for c in train for turn in c.turns), bot)
        unseen = [1] * (len(lexicon.stored.tokens) - len(lexicon.counts))
        self._counts = torch.tensor([1, 1, *lexicon.counts, *unseen], dtype=torch.float32)
        contexts = Contexts([*train, *dev], bot.stories, batcher.history)
        runs = sorted(batcher.runs(contexts.placed(dev, Random(0))), key=_longest)
        self.dev_turns = [turn for run in runs for turn in run]
        self._dev = [batcher.batch(group) for group in grouped(runs, 128)]

    def epoch(self, number: int) -> tuple[int, Iterator[Batch]]:
        rng = Random(f"{self._settings.seed} {number}")
        runs = list(self._batcher.runs(self._contexts.placed(self._train, rng)))
        rng.shuffle(runs)
        pools = grouped(runs, _POOL * self._size)
        groups = [g for pool in pools for g in grouped(sorted(pool, key=_longest), self._size)]
        rng.shuffle(groups)
        return len(groups), (self._batch(group, rng) for group in groups)

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        assert isinstance(network, IntentNetwork)
        uses = self._settings.uses
        scores = network(batch, own_history=_OWN_HISTORY if uses("own-history") else 0)
        # Smoothing would wear away what a pretrained encoder knows of which intents are alike.
        smoothing = 0.1 if uses("smoothing") and not self._settings.encoder else 0
        labels = batch.intents.masked_fill(~batch.has_intent, _IGNORED)
        main, alone = (
            cross_entropy(own, labels, reduction="sum", label_smoothing=smoothing)
            for own in (scores.intents, scores.intents_alone)
        )
        loss = main + _SECONDARY * alone
        if network.convolution:
            found = network.convolution(batch.meanings, batch.real)
            loss = loss + cross_entropy(found, labels, reduction="sum")
        if network.layers.tagger:
            slots = network.chain.losses(scores.tags, batch.tags, batch.real) * batch.has_tags
            loss = loss + _SECONDARY * slots.sum() * (0.5 if uses("crf") else 1)
        return loss / self._size

    def dev_loss(self, network: nn.Module) -> float:
        """Return the share of wrong intents, plus 1 less the slots' F."""
        assert isinstance(network, IntentNetwork)
        wrong, gold, found = [], set(), set()
        for number, batch in enumerate(self._dev):
            answers, intents = answers_to(network, batch), batch.intents.tolist()
            for row in batch.has_intent.nonzero()[:, 0].tolist():
                wrong.append(answers[row].scores.argmax() != intents[row])
            for row in batch.has_tags.nonzero()[:, 0].tolist():
                gold |= {(number, row, span) for span in spans_of(batch.tags[row].tolist())}
                found |= {(number, row, span) for span in answers[row].spans}
        missed = 1 - precision_recall(gold, found).f / 100 if gold else 0
        return float(sum(wrong) / max(len(wrong), 1) + missed)

    @torch.no_grad()
    def dev_scores(self, network: IntentNetwork) -> dict[Scorer, Array]:
        """Return the intents' scores for `dev_turns`."""
        answers = [answer for batch in self._dev for answer in answers_to(network, batch)]
        scores: dict[Scorer, Array] = {"network": np.array([answer.scores for answer in answers])}
        if convolution := network.convolution:
            rows = [row for b in self._dev for row in convolution(b.meanings, b.real).numpy()]
            scores["convolution"] = np.array(rows)
        return scores

    def _batch(self, runs: Sequence[Run], rng: Random) -> Batch:
        if not self._settings.uses("variations"):
            return self._batcher.batch(runs)
        batch = self._batcher.batch([self._variations.vary(run, rng) for run in runs])
        if not self._settings.encoder:
            forget_words(batch, self._counts)
        batch.slots[torch.rand(len(batch.slots)) < 0.1] = 0  # as if the tagger had missed them
        return batch


def _longest(run: Run) -> int:
    return max(len(turn.text) for turn in run)
