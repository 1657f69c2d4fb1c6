"""DRNN (Ouchi & Tsuboi 2016): all users share one GRU, and only the speaker hears the message.

B sessions, T messages, N users, D features.
"""

import torch
from torch import Tensor, nn

from towhom.training.addressees.cells import GRU, TargetHead, marks, pick


class DRNN(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.cell = GRU(size, size)
        self.head, self.last_head = TargetHead(size), TargetHead(size)

    def forward(self, messages: Tensor, speakers: Tensor, known: Tensor, present: Tensor) -> Tensor:
        """Score (B, T, N, 1) from the states before each message, plus from the final states."""
        speaks = marks(speakers, present)  # (B, T, N, 1)
        real = speaks.any(dim=2, keepdim=True)  # false for padding
        users = torch.zeros_like(messages[:, :1] * speaks[:, 0])  # (B, N, D)
        scores = []
        for t, message in enumerate(messages.chunk(messages.shape[1], dim=1)):
            scores.append(self.head(users, present, pick(users, speaks[:, t]), message))
            users = torch.where(real[:, t], self.cell(users, message, hears=speaks[:, t]), users)
        at_the_end = self.last_head(users, present, speaks[..., 0].float() @ users, messages)
        total: Tensor = torch.cat(scores, dim=1) + at_the_end
        return total[..., None]
