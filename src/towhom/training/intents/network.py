"""An encoder under the context layers: on batches for training, and on one turn for export."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad

from towhom.intents.history import NO_INTENT
from towhom.training.intents.batches import Batch
from towhom.training.intents.casa import CASA, Earlier
from towhom.training.intents.disan import DiSAN
from towhom.training.intents.pretrained import Pretrained


class Output(NamedTuple):
    """For the batch's scored turns."""

    intents: Tensor
    intents_alone: Tensor
    tags: Tensor | None


class IntentNetwork(nn.Module):
    def __init__(self, encoder: DiSAN | Pretrained, casa: CASA) -> None:
        super().__init__()
        self.encoder, self.casa = encoder, casa

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each turn's states and vector, encoding turns of similar length together."""
        order, states, vectors = batch.lengths.argsort(), [], []
        sizes = _group_sizes(batch.lengths[order].tolist(), self.encoder.setup)
        for group in torch.split(order, sizes):
            real = torch.arange(int(batch.lengths[group].max())) < batch.lengths[group, None]
            found, vector = self.encoder(batch.tokens[group, : real.shape[1]], real)
            states.append(pad(found, (0, 0, 0, batch.tokens.shape[1] - real.shape[1])))
            vectors.append(vector)
        back = order.argsort()
        return _at(torch.cat(states).index_select(0, back), batch.firsts), torch.cat(vectors)[back]

    def forward(self, batch: Batch, own_history: float = 0, tag: bool = True) -> Output:
        """Score a batch. A share `own_history` of the earlier intents are its own guesses."""
        states, utterances = self.encode(batch)
        earlier = _earlier(batch, utterances, batch.intents)
        if own_history and self.casa.history:
            with torch.no_grad():
                guesses = self.casa.intents(utterances, earlier)[0].argmax(dim=1)
            guessed = torch.rand(len(guesses)) < own_history
            earlier = _earlier(batch, utterances, torch.where(guessed, guesses, batch.intents))
        scores, alone, fused = self.casa.intents(utterances, earlier)
        tags = None
        if tag and self.casa.tagger is not None:
            tags = self.casa.slots(states, batch.real, utterances, fused, earlier)
        return Output(scores, alone, tags)


class OneTurn(nn.Module):
    """The graph that `towhom.intents.model` runs."""

    def __init__(self, network: IntentNetwork) -> None:
        super().__init__()
        self.encoder, self.casa = network.encoder, network.casa

    def forward(
        self,
        utterances: Tensor,
        intents: Tensor,
        slots: Tensor,
        acts: Tensor,
        prompts: Tensor,
        present: Tensor,
        tokens: Tensor,
        firsts: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        earlier = Earlier(utterances, intents, slots, acts, prompts, present)
        states, utterance = self.encoder(tokens, torch.ones(tokens.shape[:2], dtype=torch.bool))
        states = _at(states, firsts)
        scores, _, fused = self.casa.intents(utterance, earlier)
        if self.casa.tagger is None:
            return utterance, scores, torch.zeros(1, 1, 1), torch.zeros(1, 1)
        real = torch.ones(states.shape[:2], dtype=torch.bool)
        tags = self.casa.slots(states, real, utterance, fused, earlier)
        return utterance, scores, tags, self.casa.tagger.moves


def _group_sizes(lengths: list[int], setup: int) -> list[int]:
    """Split sorted lengths into groups, wherever padding would cost more than a new group."""
    sizes, padding = [0], 0
    for before, length in pairwise([0, *lengths]):
        padding += sizes[-1] * (length - before)
        if padding > setup:
            sizes, padding = [*sizes, 0], 0
        sizes[-1] += 1
    return sizes


def _at(states: Tensor, firsts: Tensor | None) -> Tensor:
    if firsts is None:
        return states
    return states.gather(1, firsts[..., None].expand(-1, -1, states.shape[2]))


def _earlier(batch: Batch, utterances: Tensor, intents: Tensor) -> Earlier:
    """Gather each turn's history. A first row is added to each table, to stand for no turn."""
    rows = batch.earlier + 1
    vectors = embedding(rows, pad(utterances, (0, 0, 1, 0)))
    intents = pad(intents, (1, 0), value=NO_INTENT)[rows]
    slots = pad(batch.slots, (0, 0, 1, 0))[rows].amax(dim=1)
    return Earlier(vectors, intents, slots, batch.acts, batch.prompts, batch.present)
