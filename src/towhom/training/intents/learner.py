"""Fit the network and the shortcut to a bot's data."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from towhom.datasets.intents.bot import Bot, Conversation, Example
from towhom.intents.meanings import Meanings
from towhom.intents.scope import lead_of_background
from towhom.networks.casa import Counts
from towhom.runtime.graph import Array
from towhom.runtime.word_vectors import shipped_word_vectors
from towhom.training.intents.background import background_for
from towhom.training.intents.batches import Batcher, grouped
from towhom.training.intents.calibration import Calibration, background_margin, calibrate
from towhom.training.intents.encoder import WordEncoder
from towhom.training.intents.lexicon import Lexicon
from towhom.training.intents.network import IntentNetwork
from towhom.training.intents.pretrained import Pretrained, load_pretrained
from towhom.training.intents.settings import Schedule, Settings
from towhom.training.intents.shortcut import Shortcut
from towhom.training.intents.task import IntentTask
from towhom.training.loop import fit

Progress = Callable[[int, int, float, float | None], None]
"""Gets an epoch's number, the most there will be, its loss and its dev error."""
_SAMPLE = 20
_CONVOLUTION_RATE = 3.5e-3
_REJECTED_OF_DEV, _REJECTED_OF_FEW = 0.002, 0.0075
"""A small bot's examples are each unlike the rest, so it rejects about half as many new turns."""


class Learner:
    def __init__(self, conversations: Sequence[Conversation], bot: Bot, settings: Settings) -> None:
        """Build the vocabulary and network. `conversations` is all that it may be trained on."""
        self.settings, self._bot, self.domain = settings, bot, bot.domain
        turns = [turn for conversation in conversations for turn in conversation.turns]
        self.lexicon = lexicon = Lexicon(turns, bot, settings)
        in_dialogue = any(
            len(c.turns) > 1 or c.turns[0].act or c.turns[0].prompt for c in conversations
        )
        has_context = (in_dialogue or bot.stories) and settings.network != "nc"
        self.history = settings.history if has_context else 0

        torch.manual_seed(settings.seed)
        self.tokenizer: Any = None
        encoder: WordEncoder | Pretrained
        if settings.encoder:
            encoder, self.tokenizer = load_pretrained(settings.encoder)
        else:
            encoder = WordEncoder(len(lexicon.stored.tokens) + 2, settings)
        counts = len(lexicon.intents), len(lexicon.slots), len(lexicon.stored.cues) + 2
        self.network = IntentNetwork(encoder, Counts(self.history, *counts), settings)
        meanings = Meanings(shipped_word_vectors()) if settings.uses("word-vectors") else None
        self.batcher = Batcher(lexicon, self.history, self.tokenizer, meanings)
        self.shortcut: Shortcut | None = None
        self.calibration = Calibration()
        self._numbers = lexicon.intent_numbers
        self._has_background = settings.uses("background") and any(lexicon.intents)

    def learn(
        self,
        train: Sequence[Conversation],
        dev: Sequence[Conversation],
        checkpoints: Sequence[Path],
        progress: Progress,
        then_on_dev: bool,
    ) -> None:
        """Train, choose the epoch and calibrate on `dev`, and then optionally train on that too."""
        schedule = self.settings.schedule(
            sum(len(c.turns) for c in train), bool(self.lexicon.slots), bool(self.history)
        )
        more = math.ceil(schedule.epochs / 5) if then_on_dev and dev else 0
        total = schedule.epochs + more
        if self.settings.encoder:
            self._start_from_regression(train)
        task = self._fit(
            train, dev, schedule, checkpoints[0], lambda n, *rest: progress(n, total, *rest)
        )
        self._fit_shortcut(train)
        self._calibrate(task)
        if more:
            every, last = [*train, *dev], schedule._replace(epochs=more, rate=schedule.rate / 2)
            done = schedule.epochs
            self._fit(
                every, [], last, checkpoints[1], lambda n, *rest: progress(done + n, total, *rest)
            )
            self._fit_shortcut(every)
        if self._has_background and self.shortcut and self.shortcut.left_out:
            self._fit_margin(*self.shortcut.left_out, _REJECTED_OF_FEW)

    def _fit(
        self,
        train: Sequence[Conversation],
        dev: Sequence[Conversation],
        schedule: Schedule,
        checkpoint: Path,
        report: Callable[[int, float, float | None], None],
    ) -> IntentTask:
        bot, settings = self._bot, self.settings
        task = IntentTask(train, dev, bot, self.lexicon, self.batcher, settings, schedule)
        job = settings, schedule, train, dev, bot.stories, dict(bot.lists), self.lexicon.stored
        count = len(task.dev_turns) or 1
        fit(
            self.network,
            self._groups(schedule),
            task,
            epochs=schedule.epochs,
            seed=settings.seed,
            checkpoint=checkpoint,
            fingerprint=hashlib.sha256(ascii(job).encode()).hexdigest(),
            report=lambda epoch, loss, error: report(epoch, loss, error if dev else None),
            tolerance=max(0.25 / math.sqrt(count), 3 / count),
            patience=max(4, schedule.epochs // 3),
            device=settings.device,
        )
        return task

    def _groups(self, schedule: Schedule) -> list[dict[str, Any]]:
        decay = 0.05 if self.settings.uses("smoothing") else 0
        rate, share = schedule.rate, schedule.encoder_share
        by_rate = defaultdict[float, list[torch.Tensor]](list)
        for name, weight in self.network.named_parameters():
            own = rate * share if name.startswith(("encoder", "layers.intent_alone")) else rate
            if name.startswith("convolution"):
                own = min(own, _CONVOLUTION_RATE)
            if weight.requires_grad:
                by_rate[own].append(weight)
        return [{"params": own, "lr": lr, "weight_decay": decay} for lr, own in by_rate.items()]

    def _labelled(self, turns: Sequence[Example]) -> list[int]:
        return [n for n, t in enumerate(turns) if t.intent in self._numbers and not t.context_only]

    def _fit_shortcut(self, conversations: Sequence[Conversation]) -> None:
        turns = [turn for conversation in conversations for turn in conversation.turns]
        if (chosen := [turns[n] for n in self._labelled(turns)]) and self.settings.uses("shortcut"):
            texts, labels = [t.text for t in chosen], [self._numbers[t.intent] for t in chosen]
            background = None
            if self._has_background:
                inside = [n for n, turn in enumerate(chosen) if turn.intent is not None]
                background = background_for([texts[n] for n in inside], [labels[n] for n in inside])
            examples, meanings = zip(texts, labels, strict=True), Meanings(shipped_word_vectors())
            self.shortcut = Shortcut(examples, len(self._numbers), meanings, background)

    def _calibrate(self, task: IntentTask) -> None:
        rows = self._labelled(task.dev_turns)
        turns, count = [task.dev_turns[row] for row in rows], max(len(self._numbers), 1)
        labels = np.array([self._numbers[turn.intent] for turn in turns], np.int64)
        every = task.dev_scores(self.network)
        scores = {scorer: own[rows].reshape(len(rows), count) for scorer, own in every.items()}
        found = self.shortcut.scores([turn.text for turn in turns]) if self.shortcut else None
        if found is not None:
            scores["shortcut"] = found[:, :count]
        self.calibration = fitted = calibrate(scores, labels, self._numbers.get(None))
        if convolution := self.network.convolution:
            convolution.share.fill_(fitted.convolution_weight / fitted.network_weight)
        if found is not None and self._has_background:
            self._fit_margin(found, labels, _REJECTED_OF_DEV)

    def _fit_margin(self, scores: Array, labels: Array, rejected: float) -> None:
        """Fit the margin to the held-out turns that it would be a loss to reject."""
        # With a history, the network may well be right where the shortcut is wrong.
        right = (scores[:, :-1].argmax(axis=1) == labels) | bool(self.history)
        counted = right & (labels != self._numbers.get(None))
        leads = lead_of_background(scores[counted], None in self._numbers)
        margin = background_margin(leads, rejected)
        self.calibration = self.calibration._replace(background_margin=margin)

    @torch.no_grad()
    def _start_from_regression(self, conversations: Sequence[Conversation]) -> None:
        """Fit the secondary scores to the encoder as it is. A random head would unlearn much."""
        layers, turns = self.network.eval().layers, [t for c in conversations for t in c.turns]
        counts, sample = Counter[str | None](), []
        for turn in (turns[n] for n in self._labelled(turns)):
            counts[turn.intent] += 1
            if counts[turn.intent] <= _SAMPLE:
                sample.append([turn])
        if len(counts) < 2:
            return
        batches = [self.batcher.batch(group) for group in grouped(sample, 256)]
        vectors = torch.cat([self.network.encode(batch)[1] for batch in batches]).numpy()
        labels = torch.cat([batch.intents for batch in batches]).numpy()
        fitted = LogisticRegression(C=30 / vectors.shape[1], max_iter=300).fit(vectors, labels)
        for layer in (layers.intent, layers.intent_alone):
            layer.weight.zero_(), layer.bias.zero_()
        rows = fitted.classes_[-len(fitted.coef_) :]  # two classes share one row
        layers.intent_alone.weight[rows] = torch.from_numpy(fitted.coef_).float()
        layers.intent_alone.bias[rows] = torch.from_numpy(fitted.intercept_).float()
