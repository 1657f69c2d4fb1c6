"""An encoder under the context layers: on batches for training, and on one turn for export."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, pad

from towhom.intents.history import NO_INTENT
from towhom.networks.casa import ContextLayers, Counts, Earlier, Scores
from towhom.runtime.word_vectors import shipped_word_vectors
from towhom.training.intents.batches import Batch
from towhom.training.intents.convolution import Convolution
from towhom.training.intents.crf import CRF, EachAlone
from towhom.training.intents.encoder import WordEncoder
from towhom.training.intents.pretrained import Pretrained
from towhom.training.intents.settings import Settings

_ALL = slice(None)


class IntentNetwork(nn.Module):
    def __init__(
        self, encoder: WordEncoder | Pretrained, counts: Counts, settings: Settings
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.layers = ContextLayers(
            encoder.width, settings.features, settings.dropout, counts, settings.variant
        )
        self.chain = (CRF if settings.uses("crf") else EachAlone)(2 * counts.slots + 1)
        self.convolution = None
        if settings.uses("convolution") and counts.intents > 1:
            self.convolution = Convolution(shipped_word_vectors().size, counts.intents)

    def forward(self, batch: Batch, own_history: float = 0) -> Scores:
        """Score a batch. A share `own_history` of the earlier intents are its own answers."""
        states, utterances = self.encode(batch)
        intents = batch.intents
        if own_history and self.layers.history:
            chosen = torch.rand(len(intents), device=intents.device) < own_history
            intents = torch.where(chosen, self._own_intents(batch, utterances), intents)
        earlier = earlier_of(batch, utterances, intents, batch.slots)
        scores: Scores = self.layers(states, batch.real, utterances, earlier)
        return scores

    def encode(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return each turn's states and vector. A CPU encodes turns of like length together."""
        longest = batch.tokens.shape[1]
        real = torch.arange(longest, device=batch.tokens.device) < batch.lengths[:, None]
        inputs = [batch.tokens, real, *([] if batch.meanings is None else [batch.meanings])]
        if not real.is_cpu:
            found, vector = self.encoder(*inputs)
            return _at(found, batch.firsts), vector
        order, states, vectors = batch.lengths.argsort(stable=True), [], []
        sizes = _group_sizes(batch.lengths[order].tolist(), self.encoder.setup)
        for group in torch.split(order, sizes):
            length = int(batch.lengths[group].max())
            found, vector = self.encoder(
                *(own[:, :length].index_select(0, group) for own in inputs)
            )
            states.append(pad(found, (0, 0, 0, longest - length)))
            vectors.append(vector)
        back = order.argsort()
        return _at(torch.cat(states).index_select(0, back), batch.firsts), torch.cat(vectors)[back]

    @torch.no_grad()
    def _own_intents(self, batch: Batch, utterances: Tensor) -> Tensor:
        """Answer the turns in order, each from the answers before it, with no label in view."""
        intents = torch.full_like(batch.intents, NO_INTENT)
        self.layers.eval()
        for rows in batch.rounds[:-1]:  # The last round is history to none.
            earlier = earlier_of(batch, utterances, intents, batch.slots, rows)
            intents[rows] = self.layers.intents(utterances[rows], earlier)[0].argmax(dim=1)
        self.layers.train(self.training)
        return intents


class OneTurn(nn.Module):
    """The graph that `towhom.intents.model` runs."""

    def __init__(self, network: IntentNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(
        self,
        utterances: Tensor,
        intents: Tensor,
        slots: Tensor,
        acts: Tensor,
        prompts: Tensor,
        present: Tensor,
        tokens: Tensor,
        of_words: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """`of_words` has each word's first subword for a pretrained encoder, or else its vector."""
        network, earlier = self.network, Earlier(utterances, intents, slots, acts, prompts, present)
        every = torch.ones(tokens.shape[:2], dtype=torch.bool)
        if isinstance(network.encoder, Pretrained):
            states, utterance = network.encoder(tokens, every)
            states = _at(states, of_words)
        else:
            states, utterance = network.encoder(tokens, every, of_words)
        real = torch.ones(states.shape[:2], dtype=torch.bool)
        scores = network.layers(states, real, utterance, earlier)
        intents = scores.intents
        if network.convolution and of_words is not None:
            intents = intents + network.convolution.of_one(of_words[0])
        return utterance, intents, scores.tags, network.chain.moves


def earlier_of(
    batch: Batch, utterances: Tensor, intents: Tensor, slots: Tensor, rows: Tensor | slice = _ALL
) -> Earlier:
    """Gather the history of some `rows`, from the vector, intent and slots of every turn."""
    places = batch.earlier[rows] + 1  # A first row is added to each table, to stand for no turn.
    return Earlier(
        embedding(places, pad(utterances, (0, 0, 1, 0))),
        pad(intents, (1, 0), value=NO_INTENT)[places],
        pad(slots, (0, 0, 1, 0))[places].amax(dim=1),
        batch.acts[rows],
        batch.prompts[rows],
        batch.present[rows],
    )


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
