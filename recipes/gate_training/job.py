"""Fit a gate to a reply model, and add it to that model's folder."""

import json
import tempfile
from pathlib import Path

import msgspec
import torch
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits

from gate_training.network import GateNetwork
from towhom.evaluation.gate import verdicts_of
from towhom.gate.groups import LATEST
from towhom.gate.model import GATE_GRAPH, Thresholds
from towhom.gate.rules import Gate
from towhom.runtime.folder import CARD, GATE_WORDS
from towhom.runtime.word_index import Index, hash_of
from towhom.training.export import export
from towhom.training.loop import fit

COMMON = 5000  # the reply model's commonest pieces; rarer ones may be names
BATCH, EPOCHS = 1024, 12


def common_words(words, models):
    return Index(sorted({*map(hash_of, words), *models.replies.vocabulary.hashes[:COMMON]}))


def examples_of(chats, models, common):
    """Return the signals (N, S) and labels (N,) of the labelled messages that no rule settles."""
    signals, labels = [], []

    def record(found):
        signals.append(found)
        return 0

    for chat in chats:
        gate = Gate(chat.me, common, record, LATEST, Thresholds(1, 1))
        for verdict in verdicts_of(chat, models):
            if verdict.ticket in chat.for_me:
                gate.judge(verdict.row, verdict.spoken, verdict.shares)
                labels += [chat.for_me[verdict.ticket]] * (len(signals) - len(labels))
            else:
                gate.remember(verdict.row, verdict.spoken, verdict.shares)
    return torch.tensor(signals, dtype=torch.float32), torch.tensor(labels, dtype=torch.float32)


class GateTask:
    def __init__(self, weighted, dev):
        """`weighted` has pairs of examples and their weight. `dev` has sets of examples."""
        self.signals = torch.cat([signals for (signals, _), _ in weighted])
        self._labels = torch.cat([labels for (_, labels), _ in weighted])
        weights = torch.cat([torch.full_like(labels, weight) for (_, labels), weight in weighted])
        self._weights, self._dev = weights / weights.mean(), dev

    def epoch(self, number):
        batches = torch.split(torch.randperm(len(self._labels)), BATCH)
        return len(batches), batches

    def loss(self, network, rows):
        scores = network.scores(self.signals[rows])
        labels = self._labels[rows, None].expand_as(scores)
        return binary_cross_entropy_with_logits(scores, labels, self._weights[rows, None])

    @torch.no_grad()
    def dev_loss(self, network):
        return sum(binary_cross_entropy(network(x), y).item() for x, y in self._dev)


def fitted(task, report):
    torch.manual_seed(0)
    network = GateNetwork(task.signals.shape[1])
    groups = [{"params": list(network.parameters()), "lr": 8e-3, "weight_decay": 0.1}]
    with tempfile.TemporaryDirectory() as scratch:  # it takes seconds, so nothing is resumed
        checkpoint = Path(scratch, "gate")
        fit(
            network,
            groups,
            task,
            epochs=EPOCHS,
            seed=0,
            checkpoint=checkpoint,
            fingerprint="",
            report=report,
        )
    return network


def save(network, common, card, folder):
    example = torch.zeros(2, network.hidden.in_features)
    export(network, {"signals": (example, "lines")}, folder / GATE_GRAPH)
    (folder / GATE_WORDS).write_bytes(msgspec.json.encode(common.hashes) + b"\n")
    save_card(card, folder)


def save_card(gate, folder):
    card = json.loads((folder / CARD).read_bytes()) | {"gate": gate}
    (folder / CARD).write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")
