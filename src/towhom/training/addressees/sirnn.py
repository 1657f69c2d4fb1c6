"""SIRNN (Zhang et al. 2018): speaker, addressee and observers are each updated in their own way.

B sessions, T lines, N users, D features.
"""

import torch
from torch import Tensor, nn

from towhom.addressees.numbering import NOBODY
from towhom.training.addressees.cells import GRU, Cell, TargetHead, marks, pick


class SIRNN(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.speaker_cell = Cell(size, 2 * size)
        self.addressee_cell = Cell(size, 2 * size)
        self.observer_cell = GRU(size, 2 * size)
        self.head, self.last_head = TargetHead(size), TargetHead(size)

    def forward(self, lines: Tensor, speakers: Tensor, known: Tensor, present: Tensor) -> Tensor:
        """(B, T, N, 1): scores from the states before each line, plus the final states'.

        A line then updates its `known` addressee or, where that is NOBODY, the one it just chose.
        """
        speaks = marks(speakers, present)  # (B, T, N, 1)
        real = speaks.any(dim=2, keepdim=True)  # false for padding
        users = torch.zeros_like(lines[:, :1] * speaks[:, 0])  # (B, N, D)
        scores = []
        for t, line in enumerate(lines.chunk(lines.shape[1], dim=1)):
            speaking = speaks[:, t]
            speaker = pick(users, speaking)
            scores.append(self.head(users, present, speaker, line))

            others = present & ~speaking[:, :, 0]
            chosen = _first_best(scores[-1][:, 0].detach().masked_fill(~others, -1e4))
            given = known[:, t : t + 1]
            addressed = (
                marks(torch.where(given == NOBODY, chosen, given), present)[:, 0] & ~speaking
            )
            addressee = pick(users, addressed)

            x = torch.cat([speaker, line], dim=-1)  # (B, 1, 2D)
            observers = self.observer_cell(users, x)
            new = torch.where(addressed, self.addressee_cell(addressee, speaker, x), observers)
            new = torch.where(speaking, self.speaker_cell(speaker, addressee, x), new)
            users = torch.where(real[:, t], new, users)
        at_the_end = self.last_head(users, present, speaks[..., 0].float() @ users, lines)
        total: Tensor = torch.cat(scores, dim=1) + at_the_end
        return total[..., None]


def _first_best(scores: Tensor) -> Tensor:
    """(B, 1). Those who have not spoken are alike, and rounding must not choose among them."""
    return (scores >= scores.amax(dim=1, keepdim=True) - 1e-5).int().argmax(dim=1, keepdim=True)
