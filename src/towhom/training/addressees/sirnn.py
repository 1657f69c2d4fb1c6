"""SIRNN (Zhang et al. 2018): speaker, addressee and observers are each updated in their own way.

B sessions, T messages, N users, D features.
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

    def forward(self, messages: Tensor, speakers: Tensor, known: Tensor, present: Tensor) -> Tensor:
        """Score (B, T, N, 1) from the states before each message, plus from the final states.

        A message then updates its `known` addressee or, if that is NOBODY, the one just chosen.
        """
        speaks = marks(speakers, present)  # (B, T, N, 1)
        real = speaks.any(dim=2, keepdim=True)  # false for padding
        users = torch.zeros_like(messages[:, :1] * speaks[:, 0])  # (B, N, D)
        scores = []
        for t, message in enumerate(messages.chunk(messages.shape[1], dim=1)):
            speaking = speaks[:, t]
            speaker = pick(users, speaking)
            scores.append(self.head(users, present, speaker, message))

            others = present & ~speaking[:, :, 0]
            chosen = _first_best(scores[-1][:, 0].detach().masked_fill(~others, -1e4))
            given = known[:, t : t + 1]
            addressed = (
                marks(torch.where(given == NOBODY, chosen, given), present)[:, 0] & ~speaking
            )
            addressee = pick(users, addressed)

            x = torch.cat([speaker, message], dim=-1)  # (B, 1, 2D)
            observers = self.observer_cell(users, x)
            new = torch.where(addressed, self.addressee_cell(addressee, speaker, x), observers)
            new = torch.where(speaking, self.speaker_cell(speaker, addressee, x), new)
            users = torch.where(real[:, t], new, users)
        at_the_end = self.last_head(users, present, speaks[..., 0].float() @ users, messages)
        total: Tensor = torch.cat(scores, dim=1) + at_the_end
        return total[..., None]


def _first_best(scores: Tensor) -> Tensor:
    """Return the first user (B, 1) with the best score, ignoring differences from rounding."""
    return (scores >= scores.amax(dim=1, keepdim=True) - 1e-5).int().argmax(dim=1, keepdim=True)
