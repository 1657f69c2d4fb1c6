"""Trains the committee on the encoder as it is, and then the two together."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor, nn

from towhom.labels import LabelledChat
from towhom.training import reply_task
from towhom.training.guessing import guess_links
from towhom.training.loop import Report, fit
from towhom.training.reply_examples import Batch, losses
from towhom.training.reranking.corpus import Corpus
from towhom.training.reranking.network import Committee
from towhom.training.variations import trim


@dataclass(frozen=True)
class Settings:
    """The defaults are the accurate model's, chosen on dev."""

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    members: int = 2
    tuned_layers: int = 2
    tuning_epochs: int = 1
    encoder_rate: float = 2e-4
    tuning_rate: float = 5e-4
    doubt: float = 0.8
    network: reply_task.Settings = field(
        default_factory=lambda: reply_task.Settings(
            epochs=9,
            seed=1,
            start_penalty=0.5,
            shape={"hidden": 112, "match": 32, "projection": 32},
        )
    )


class Training:
    """Keeps its checkpoints in `work`, so that no stage is done twice. A `reply_task.Teacher`."""

    def __init__(
        self,
        chats: Sequence[LabelledChat],
        dev: Sequence[LabelledChat],
        excerpts: Sequence[LabelledChat],
        unlabelled: Sequence[LabelledChat],
        settings: Settings,
        work: Path,
    ) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self.settings, self._work, self._unlabelled = settings, work, unlabelled
        every = [*map(trim, (*chats, *dev)), *unlabelled]
        self.corpus = Corpus(every, settings.encoder, settings.tuned_layers, work)
        self.numbers, self.meanings = self.corpus.numbers, self.corpus.untuned
        self.task = reply_task.ReplyTask(chats, dev, settings.network, excerpts, self.numbers)
        self._data = reply_task.fingerprint(settings.network, chats, dev, excerpts)

    def train_committee(self, report: Report, stage: str = "committee") -> None:
        settings = self.settings
        torch.manual_seed(settings.network.seed)
        shape = replace(self.task.shape, meaning=self.corpus.width)
        self.committee = Committee(shape, settings.members)
        groups = reply_task.parameter_groups(self.committee.networks, settings.network)
        task, job = _Task(self, tuning=False), (self._data, self.corpus.digest, settings.members)
        self._fit(stage, task, self.committee, groups, settings.network.epochs, job, report)

    @cached_property
    def guessed(self) -> list[LabelledChat]:
        return list(guess_links(self._unlabelled, self.task.vocabulary, self))

    def start_again(self, report: Report) -> None:
        """Trains a new committee, on the first one's guesses too."""
        self.task.guessed = self.guessed
        self.train_committee(report, "second-committee")

    def tune(self, report: Report) -> None:
        settings = self.settings
        groups = [
            {"params": self.corpus.top.parameters(), "lr": settings.encoder_rate},
            {"params": self.committee.parameters(), "lr": settings.tuning_rate},
        ]
        both = nn.ModuleList([self.committee, self.corpus.top])
        task, job = _Task(self, tuning=True), (self._data, self.corpus.digest, settings)
        self._fit("tuned", task, both, groups, settings.tuning_epochs, job, report)
        self.meanings = task.dev_meanings()

    @torch.no_grad()
    def scores(self, batch: Batch) -> Tensor:
        scores: Tensor = self.committee(self.meanings[batch.sentences], *batch.inputs)
        return scores

    def _fit(
        self,
        stage: str,
        task: "_Task",
        network: nn.Module,
        groups: Sequence[dict[str, object]],
        epochs: int,
        job: object,
        report: Report,
    ) -> None:
        fit(
            network,
            groups,
            task,
            epochs=epochs,
            seed=self.settings.network.seed,
            checkpoint=self._work / f"{stage}.checkpoint",
            fingerprint=repr(job),
            report=report,
            averaged=not task.tuning,
        )


class _Task:
    def __init__(self, training: Training, tuning: bool) -> None:
        self._corpus, self._task, self.tuning = training.corpus, training.task, tuning
        self._first = training.settings.network.epochs * tuning

    def epoch(self, number: int) -> tuple[int, Iterable[Batch]]:
        if not self.tuning:
            return self._task.epoch(number)
        # Long runs of lines share most of their candidates, each of which has to be encoded.
        examples, shuffle = self._task.examples(self._first + number)
        examples.keep_encoded()
        return math.ceil(len(examples) / 128), examples.batches(128, shuffle, run=64)

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        corpus, sentences = self._corpus, batch.sentences
        meanings = corpus.encode(sentences) if self.tuning else corpus.untuned[sentences]
        votes = _committee_in(network).each(meanings, *batch.inputs)
        return torch.stack([self._task.loss_of(vote, batch) for vote in votes]).mean()

    def dev_loss(self, network: nn.Module) -> float:
        meanings = self.dev_meanings() if self.tuning else self._corpus.untuned
        committee, total = _committee_in(network), 0.0
        for batch in self._task.dev.batches(512):
            scores = committee(meanings[batch.sentences], *batch.inputs)
            total += losses(scores, batch)[0].sum().item()
        return total / len(self._task.dev)

    def dev_meanings(self) -> Tensor:
        return self._corpus.meanings_of(self._task.dev.sentences)


def _committee_in(network: nn.Module) -> Committee:
    return next(module for module in network.modules() if isinstance(module, Committee))
