"""The parts that the addressee networks share. M messages, W words, D features."""

import torch
from torch import Tensor, nn

from towhom.runtime.word_index import PADDING


class UtteranceEncoder(nn.Module):
    """Encode a message as the last state of a GRU over its words."""

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(words, size, padding_idx=PADDING)
        with torch.no_grad():
            self.embed.weight *= 0.1
        self.gru = nn.GRU(size, size, batch_first=True)

    def forward(self, words: Tensor) -> Tensor:
        lengths = (words != PADDING).sum(dim=1)
        if not self.training:
            return self._last_state(words, lengths)
        # The same, in less time: messages of a like length go together, with little padding.
        order = lengths.argsort()
        groups = [(words[g, : int(lengths[g].max())], lengths[g]) for g in order.chunk(3)]
        return torch.cat([self._last_state(*group) for group in groups])[order.argsort()]

    def _last_state(self, words: Tensor, lengths: Tensor) -> Tensor:
        states: Tensor = self.gru(self.embed(words))[0]  # (M, W) -> (M, W, D)
        is_last = torch.arange(words.shape[1]) == lengths[:, None] - 1
        return (is_last.float()[:, None, :] @ states)[:, 0]


class Cell(nn.Module):
    """SIRNN's interaction GRU: a state is updated from an input and from another state.

    r = sig(Wr x + Ur own + Vr other), and p and z likewise
    c = tanh(W x + U (r * own) + V (p * other))
    result = (1 - z) * own + z * c
    """

    def __init__(self, size: int, inputs: int) -> None:
        super().__init__()
        self.gates_x, self.new_x = _linear(inputs, 3 * size), _linear(inputs, size)
        self.gates_own, self.new_own = _linear(size, 3 * size), _linear(size, size)
        self.gates_other, self.new_other = _linear(size, 3 * size), _linear(size, size)

    def forward(self, own: Tensor, other: Tensor, x: Tensor, scale: Tensor | None = None) -> Tensor:
        """Update `own`. With `scale`, this is Cell(own, scale * other, scale * x).

        The cell has no biases, so many listeners can share one product with `other` and `x`.
        """
        outside = self.gates_x(x) + self.gates_other(other)
        r, p, z = _add(self.gates_own(own), outside, scale).sigmoid().chunk(3, dim=-1)
        heard = self.new_x(x) + self.new_other(p * other)
        return torch.lerp(own, _add(self.new_own(r * own), heard, scale).tanh(), z)


class GRU(nn.Module):
    """A plain GRU cell whose input, (B, 1, inputs), may be shared by all users (B, N, D)."""

    def __init__(self, size: int, inputs: int) -> None:
        super().__init__()
        self.from_x, self.from_own = nn.Linear(inputs, 3 * size), nn.Linear(size, 3 * size)

    def forward(self, own: Tensor, x: Tensor, hears: Tensor | None = None) -> Tensor:
        """Update each user's state. A user for whom `hears` is false is fed zeros."""
        fed = self.from_x(x)
        fed = fed if hears is None else torch.where(hears, fed, self.from_x.bias)
        (r, z, new), (own_r, own_z, own_new) = fed.chunk(3, -1), self.from_own(own).chunk(3, -1)
        new = (new + (r + own_r).sigmoid() * own_new).tanh()
        return torch.lerp(new, own, (z + own_z).sigmoid())


class TargetHead(nn.Module):
    """The baselines' scores, before the sigmoid: [speaker; max-pool of users; message]^T W user."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.project = _linear(3 * size, size)

    def forward(self, users: Tensor, present: Tensor, speaker: Tensor, message: Tensor) -> Tensor:
        """Return (B, T, N) scores, from `users` (B, N, D), `speaker` and `message` (B, T, D)."""
        pooled = max_pool(users, present).expand_as(message)
        query = self.project(torch.cat([speaker, pooled, message], dim=-1))
        scores: Tensor = query @ users.transpose(1, 2)
        return scores


def marks(people: Tensor, present: Tensor) -> Tensor:
    """Mark, as (B, T, N, 1), the one user whom each message has in `people`, if any."""
    user = present.long().cumsum(dim=1) - 1  # 0, 1, 2 and so on, without fixing N in an export
    return ((people[:, :, None] == user[:, None, :]) & present[:, None, :])[..., None]


def pick(users: Tensor, marked: Tensor) -> Tensor:
    """Return the marked user's state (B, 1, D), or zeros."""
    return marked.float().transpose(1, 2) @ users


def max_pool(users: Tensor, present: Tensor) -> Tensor:
    """Return the maximum over users (B, 1, D), leaving out padding."""
    return users.masked_fill(~present[:, :, None], -1e4).amax(dim=1, keepdim=True)


def _add(base: Tensor, term: Tensor, scale: Tensor | None) -> Tensor:
    return base + term if scale is None else torch.addcmul(base, scale, term)


def _linear(inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=False)
