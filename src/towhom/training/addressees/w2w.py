"""W2W (Le et al. 2019), which finds the addressee of every message of a session at once.

B sessions, T messages, N users, D features. docs/research/w2w.md has the equations, and says which
of them are published and which are rebuilt.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from towhom.training.addressees.cells import Cell, marks, max_pool, pick


class Scan(nn.Module):
    """Reads a session in one direction, keeping a state for each user and one for the messages."""

    def __init__(self, size: int, most_users: int, pam: bool, position: bool) -> None:
        super().__init__()
        start = torch.randn(most_users, size) * 0.1  # row k is for the k-th user to speak
        self.start = nn.Parameter(start if position else start.zero_(), requires_grad=position)
        self.pam = nn.Linear(2 * size, size, bias=False) if pam else None
        self.speaker_cell = Cell(size, size)
        self.listener_cell = Cell(size, size)
        self.utterance_cell = Cell(size, size)

    def attend(
        self, users: Tensor, message: Tensor, speaker: Tensor, listening: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return PAM's weight for each listener, and the pseudo-addressee that they average to."""
        if self.pam is None:
            return listening.float(), torch.zeros_like(speaker)
        query = self.pam(torch.cat([message, speaker], dim=-1))  # (B, 1, D)
        beta = (users @ query.transpose(1, 2)).sigmoid() * listening  # (B, N, 1)
        return beta, pick(users, beta) / beta.sum(dim=1, keepdim=True).clamp(min=1e-6)

    def forward(
        self, messages: Tensor, speaks: Tensor, present: Tensor, order: Iterable[int]
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the users (B, N, D), the messages' states (B, T, D) and PAM (B, T, N)."""
        users = self.start[present.long().cumsum(dim=1) - 1]
        state = torch.zeros_like(messages[:, :1])
        real = speaks.any(dim=2, keepdim=True)  # (B, T, 1, 1): false for padding
        listens = present[:, None, :, None] & real & ~speaks
        each_message, states, weights = messages.chunk(messages.shape[1], dim=1), {}, {}
        for t in order:
            message, speaking, listening = each_message[t], speaks[:, t], listens[:, t]
            speaker = pick(users, speaking)
            beta, pseudo_addressee = self.attend(users, message, speaker, listening)
            as_speaker = self.speaker_cell(speaker, pseudo_addressee, message)
            as_listener = self.listener_cell(users, speaker, message, scale=beta)
            users = torch.where(speaking, as_speaker, torch.where(listening, as_listener, users))
            updated = self.utterance_cell(message, max_pool(users, present), state)
            states[t] = state = torch.where(real[:, t], updated, state)
            weights[t] = beta[:, :, 0]
        in_order = sorted(states)
        return (
            users,
            torch.cat([states[t] for t in in_order], dim=1),
            torch.stack([weights[t] for t in in_order], dim=1),
        )


class W2W(nn.Module):
    """The whole network. Each switch that is turned off is one of the paper's ablations."""

    def __init__(
        self, size: int, length: int, pam: bool = True, backward: bool = True, position: bool = True
    ) -> None:
        super().__init__()
        directions = 2 if backward else 1
        self.scans = nn.ModuleList(Scan(size, length, pam, position) for _ in range(directions))
        joined = size * directions
        self.as_speaker = nn.Linear(joined, size, bias=False)
        self.as_line = nn.Linear(joined, size, bias=False)
        self.match = nn.Linear(size, joined, bias=False)

    def forward(self, messages: Tensor, speakers: Tensor, known: Tensor, present: Tensor) -> Tensor:
        """Return each user's score as addressee and then PAM's weights, as (B, T, N, 1 + scans).

        `messages` is (B, T, D), `speakers` (B, T) and `present` (B, N). W2W does not read `known`.
        """
        speaks = marks(speakers, present)  # (B, T, N, 1)
        steps = range(messages.shape[1])
        scanned = [
            scan(messages, speaks, present, order)
            for scan, order in zip(self.scans, (steps, reversed(steps)), strict=False)
        ]
        users = torch.cat([found[0] for found in scanned], dim=-1)  # (B, N, scans * D)
        states = torch.cat([found[1] for found in scanned], dim=-1)  # (B, T, scans * D)
        speaker = speaks[..., 0].float() @ users
        query = self.match((self.as_speaker(speaker) + self.as_line(states)).tanh())
        scores = query @ users.transpose(1, 2)  # (B, T, N)
        return torch.stack([scores, *(found[2] for found in scanned)], dim=-1)
