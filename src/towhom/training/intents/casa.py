"""CASA-NLU (Gupta et al. 2019): a turn's intent and slots, in the light of the K turns before it.

B turns, K earlier turns with the latest first, T tokens, D features. NC-NLU is this with K = 0.
docs/research/casa.md has the equations, and says which are published and which are rebuilt.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, pad

from towhom.intents.history import NO_INTENT
from towhom.runtime.word_index import PADDING
from towhom.training.intents.disan import Gate, Pool
from towhom.training.intents.settings import Settings
from towhom.training.intents.tagger import Tagger


class Sizes(NamedTuple):
    width: int
    """Of the encoder's states."""
    history: int
    intents: int
    slots: int
    cues: int


class Earlier(NamedTuple):
    """The history. Each turn has the act and the words with which the bot answered it."""

    utterances: Tensor
    """(B, K, D)"""
    intents: Tensor
    slots: Tensor
    """(B, slots): 1 for each kind that any of the turns filled."""
    acts: Tensor
    """(B, K, acts), padded."""
    prompts: Tensor
    present: Tensor


class CASA(nn.Module):
    def __init__(self, sizes: Sizes, settings: Settings) -> None:
        super().__init__()
        width, size, self.is_paper = sizes.width, settings.size, settings.is_paper
        self.history, self.without, self.size = sizes.history, settings.without, size
        self.drop = nn.Dropout(settings.dropout)
        turn = width + (2 if self.is_paper else 3) * size if self.history else 0
        if self.history:
            self.of_intent = _embedding(sizes.intents + 1, size)
            self.of_cue = _embedding(sizes.cues, size)
            self.of_slot = nn.Linear(max(sizes.slots, 1), size, bias=False)
            self.of_place = nn.Parameter(torch.randn(self.history, turn) * 0.1)
            self.prompt_pool = None if self.is_paper else Pool(size, as_printed=False)
            self.summarise = self.summariser(turn)
        self.fuse = nn.Linear(turn + width, width)
        self.intent = nn.Linear(width, max(sizes.intents, 1))
        self.intent_alone = nn.Linear(width, max(sizes.intents, 1))
        self.leans_on_alone = bool(settings.encoder)
        self.gate = Gate(width)
        seen = size if self.history else 0
        inputs = 3 * width + seen if self.is_paper else 2 * width + seen
        self.tagger = Tagger(inputs, 2 * sizes.slots + 1, settings) if sizes.slots else None

    def summariser(self, size: int) -> nn.Module:
        """Build the layer that makes one vector of the earlier turns."""
        return Pool(size, self.is_paper)

    def intents(self, utterance: Tensor, earlier: Earlier) -> tuple[Tensor, Tensor, Tensor]:
        """Return the intent's scores, its scores without context, and the fused vector."""
        parts = [self._context(earlier), utterance] if self.history else [utterance]
        fused = elu(self.fuse(self.drop(torch.cat(parts, dim=-1))))
        scores, alone = self.intent(self.drop(fused)), self.intent_alone(self.drop(utterance))
        if self.leans_on_alone:  # the fused vector is needed only for what the history adds
            scores = alone + scores if self.history else alone
        return scores, alone, fused

    def slots(
        self, states: Tensor, real: Tensor, utterance: Tensor, fused: Tensor, earlier: Earlier
    ) -> Tensor:
        """Score (B, T, tags). The paper reads a window of three tokens; the default, both ways."""
        assert self.tagger is not None
        gated = self.gate(states, utterance[:, None]) * real[..., None]
        if self.is_paper:
            padded = pad(gated, (0, 0, 1, 1))
            parts = [padded[:, :-2], gated, padded[:, 2:]]
        else:
            parts = [gated, fused[:, None].expand_as(gated)]
        if self.history:
            seen = self._kept("slots", earlier.slots)
            mean = self.of_slot(seen / seen.sum(dim=1, keepdim=True).clamp(min=1))
            parts.append(mean[:, None].expand(-1, states.shape[1], -1))
        scores: Tensor = self.tagger(torch.cat(parts, dim=-1), real)
        return scores

    def _context(self, earlier: Earlier) -> Tensor:
        acts = (earlier.acts != PADDING).sum(dim=-1, keepdim=True).clamp(min=1)
        parts = [
            self._kept("utterances", earlier.utterances),
            self._kept("intents", self.of_intent(earlier.intents - NO_INTENT)),
            self._kept("acts", self.of_cue(earlier.acts).sum(dim=2) / acts),
        ]
        if self.prompt_pool is not None:
            said = self.prompt_pool(self.of_cue(earlier.prompts), earlier.prompts != PADDING)
            parts.append(self._kept("acts", said))
        context: Tensor = self.summarise(torch.cat(parts, dim=-1) + self.of_place, earlier.present)
        return context

    def _kept(self, signal: str, values: Tensor) -> Tensor:
        return values * 0 if signal in self.without else values


def _embedding(count: int, size: int) -> nn.Embedding:
    table = nn.Embedding(count, size, padding_idx=0)
    with torch.no_grad():
        table.weight *= 0.3
    return table
