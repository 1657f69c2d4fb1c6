"""DRNN (Ouchi & Tsuboi 2016): all users share one GRU, and only the speaker hears the line.

B sessions, T lines, N users, D features.
"""

import torch
from torch import Tensor, nn

from towhom.training.addressees.cells import GRU, TargetHead, marks, pick


class DRNN(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.cell = GRU(size, size)
        self.head, self.last_head = TargetHead(size), TargetHead(size)

    def forward(self, lines: Tensor, speakers: Tensor, known: Tensor, present: Tensor) -> Tensor:
        """(B, T, N, 1): scores from the states before each line, plus the final states'."""
        speaks = marks(speakers, present)  # (B, T, N, 1)
        real = speaks.any(dim=2, keepdim=True)  # false for padding
        users = torch.zeros_like(lines[:, :1] * speaks[:, 0])  # (B, N, D)
        scores = []
        for t, line in enumerate(lines.chunk(lines.shape[1], dim=1)):
            scores.append(self.head(users, present, pick(users, speaks[:, t]), line))
            users = torch.where(real[:, t], self.cell(users, line, hears=speaks[:, t]), users)
        at_the_end = self.last_head(users, present, speaks[..., 0].float() @ users, lines)
        total: Tensor = torch.cat(scores, dim=1) + at_the_end
        return total[..., None]
