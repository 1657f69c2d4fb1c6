"""Fits a gate to a reply model, and adds it to that model's folder."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

import msgspec
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits

from towhom.datasets.chats.for_me import BotChat
from towhom.evaluation.gate import score_gate, verdicts_of
from towhom.gate.model import GATE_GRAPH, GateCard, Thresholds
from towhom.gate.rules import Gate
from towhom.pipeline.models import Models, load_models
from towhom.runtime.folder import CARD, GATE_WORDS
from towhom.runtime.word_index import Index, hash_of
from towhom.training.export import export, for_card
from towhom.training.gate.contrasts import contrasts
from towhom.training.gate.network import GateNetwork
from towhom.training.gate.variations import vary
from towhom.training.loop import Report, fit

Examples = tuple[Tensor, Tensor]
"""(N, signals) and (N,)"""
_AS_WRITTEN, _VARIATIONS = 6, 12  # copies of each bot's chat
_COMMON = 5000  # the reply model's commonest pieces; rarer ones may be names
_BATCH, _EPOCHS = 256, 16


def train(
    people: Sequence[BotChat],
    bots: Sequence[BotChat],
    dev: Mapping[str, Sequence[BotChat]],
    folder: Path,
    thresholds: Thresholds,
    *,
    words: Iterable[str],
    sources: Sequence[str],
    report: Report,
) -> None:
    """In the chats of `people`, one of them plays the bot. Those of `bots` are varied."""
    models, rng = load_models(folder), Random(0)
    common = Index(sorted({*map(hash_of, words), *models.replies.vocabulary.hashes[:_COMMON]}))
    varied = (vary(chat, bots, common, rng) for chat in bots for _ in range(_VARIATIONS))
    pairs = (vary(chat, bots, common, rng) for _ in range(3) for chat in contrasts(bots, rng))
    task = GateTask(
        examples_of(chain(people, *[bots] * _AS_WRITTEN, varied, pairs), models, common),
        [examples_of(chats, models, common) for chats in dev.values()],
    )
    network = fitted(task, report)
    export(network, {"signals": (task.signals[:2], "lines")}, folder / GATE_GRAPH)
    (folder / GATE_WORDS).write_bytes(msgspec.json.encode(common.hashes) + b"\n")
    card = GateCard(thresholds, {"data": list(sources)})
    _add_to_card(card, folder)
    models = load_models(folder)
    for name, chats in dev.items():
        card.scores[name] = for_card(score_gate(chats, models, thresholds))["dev"]
    _add_to_card(card, folder)


def examples_of(chats: Iterable[BotChat], models: Models, common: Index) -> Examples:
    """The labelled lines that no rule settles."""
    signals: list[Sequence[float]] = []
    labels: list[bool] = []

    def record(found: Sequence[float]) -> float:
        signals.append(found)
        return 0

    for chat in chats:
        gate = Gate(chat.me, common, record, Thresholds(1, 1))
        for verdict in verdicts_of(chat, models):
            if verdict.ticket in chat.for_me:
                gate.judge(verdict.row, verdict.spoken, verdict.shares)
                labels += [chat.for_me[verdict.ticket]] * (len(signals) - len(labels))
            else:
                gate.remember(verdict.row, verdict.spoken, verdict.shares)
    return torch.tensor(signals, dtype=torch.float32), torch.tensor(labels, dtype=torch.float32)


class GateTask:
    def __init__(self, train: Examples, dev: Sequence[Examples]) -> None:
        (self.signals, self._labels), self._dev = train, dev

    def epoch(self, number: int) -> tuple[int, Iterator[Examples]]:
        batches = torch.split(torch.randperm(len(self._labels)), _BATCH)
        return len(batches), ((self.signals[rows], self._labels[rows]) for rows in batches)

    def loss(self, network: nn.Module, batch: Examples) -> Tensor:
        assert isinstance(network, GateNetwork)
        scores = network.scores(batch[0])
        return binary_cross_entropy_with_logits(scores, batch[1][:, None].expand_as(scores))

    @torch.no_grad()
    def dev_loss(self, network: nn.Module) -> float:
        return sum(binary_cross_entropy(network(x), y).item() for x, y in self._dev)


def fitted(task: GateTask, report: Report) -> GateNetwork:
    torch.manual_seed(0)
    network = GateNetwork(task.signals.shape[1])
    groups: list[dict[str, Any]] = [
        {"params": list(network.parameters()), "lr": 5e-3, "weight_decay": 0.1}
    ]
    with tempfile.TemporaryDirectory() as scratch:  # it takes seconds, so nothing is resumed
        checkpoint = Path(scratch, "gate")
        fit(
            network,
            groups,
            task,
            epochs=_EPOCHS,
            seed=0,
            checkpoint=checkpoint,
            fingerprint="",
            report=report,
        )
    return network


def _add_to_card(gate: GateCard, folder: Path) -> None:
    card = json.loads((folder / CARD).read_bytes()) | {"gate": gate}
    (folder / CARD).write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")
