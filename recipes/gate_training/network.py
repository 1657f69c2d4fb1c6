"""The gate's network. N lines, S signals, M members, H hidden features."""

import torch
from torch import Tensor, nn


class GateNetwork(nn.Module):
    """Several small networks, whose mean is steadier on new chats than any one of them."""

    def __init__(self, signals: int, members: int = 6, hidden: int = 48) -> None:
        super().__init__()
        self.members = members
        self.hidden = nn.Linear(signals, members * hidden)
        self.direct = nn.Linear(signals, members)
        self.out = nn.Parameter(torch.randn(members, hidden) * hidden**-0.5)
        self.drop = nn.Dropout(0.25)

    def scores(self, signals: Tensor) -> Tensor:
        """(N, M)"""
        flat = self.drop(self.hidden(signals).relu())
        hidden = flat.unflatten(1, (self.members, -1))  # (N, M, H)
        scores: Tensor = (hidden * self.out).sum(dim=2) + self.direct(signals)
        return scores

    def forward(self, signals: Tensor) -> Tensor:
        """(N,) probabilities."""
        return self.scores(signals).mean(dim=1).sigmoid()
