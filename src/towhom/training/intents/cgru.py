"""CGRU, the recurrent baseline: CASA-NLU with a GRU over the earlier turns, not attention."""

import torch
from torch import Tensor, nn

from towhom.training.addressees.cells import GRU
from towhom.training.intents.casa import CASA


class Recurrence(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.cell = GRU(size, size)

    def forward(self, turns: Tensor, present: Tensor) -> Tensor:
        """Return the state after (B, K, D) turns, read from the earliest, or zeros for none."""
        state = torch.zeros_like(turns[:, 0])
        for place in reversed(range(turns.shape[1])):
            state = torch.where(present[:, place, None], self.cell(state, turns[:, place]), state)
        return state


class CGRU(CASA):
    def summariser(self, size: int) -> nn.Module:
        return Recurrence(size)
