"""The context layers' answers to a batch, as an exported model would give them turn by turn."""

from typing import NamedTuple

import numpy as np
import torch

from towhom.intents.history import NO_INTENT
from towhom.intents.spans import NumberedSpan, best_tags, spans_of
from towhom.runtime.graph import Array
from towhom.training.devices import beside
from towhom.training.intents.batches import Batch
from towhom.training.intents.network import IntentNetwork, earlier_of


class Answer(NamedTuple):
    scores: Array
    """Of each intent."""
    spans: list[NumberedSpan]


@torch.no_grad()
def answers_to(network: IntentNetwork, batch: Batch, gold_history: bool = False) -> list[Answer]:
    """Answer each turn from the network's own intents and slots before it, or from the labels."""
    lengths, moves = batch.real.sum(dim=1).tolist(), network.chain.moves.detach().cpu().numpy()
    batch, answers = beside(network, batch), {}
    states, utterances = network.encode(batch)
    intents, slots = batch.intents, batch.slots
    if not gold_history:
        intents, slots = torch.full_like(intents, NO_INTENT), torch.zeros_like(slots)
    for rows in [torch.cat(batch.rounds)] if gold_history else batch.rounds:
        earlier, own = earlier_of(batch, utterances, intents, slots, rows), rows.tolist()
        longest = max(lengths[row] for row in own)
        found = network.layers(
            states[rows, :longest], batch.real[rows, :longest], utterances[rows], earlier
        )
        filled = np.zeros((len(own), slots.shape[1]), np.float32)
        each = zip(own, found.intents.cpu().numpy(), found.tags.cpu().numpy(), filled, strict=True)
        for row, scores, tags, marks in each:
            answers[row] = Answer(scores, _spans(tags[: lengths[row]], moves))
            marks[[slot for slot, _, _ in answers[row].spans]] = 1
        if not gold_history:
            intents[rows] = found.intents.argmax(dim=1)
            slots[rows] = torch.from_numpy(filled).to(slots.device)
    return [answers[row] for row in range(len(lengths))]


def _spans(scores: Array, moves: Array) -> list[NumberedSpan]:
    return spans_of(best_tags(scores, moves) if moves.any() else scores.argmax(axis=1).tolist())
