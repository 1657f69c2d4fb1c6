"""The slot tagger: a GRU over the tokens and, in the default preset, a CRF over their tags."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from towhom.intents.spans import FORBIDDEN, OUTSIDE, allowed_moves
from towhom.training.intents.settings import Settings


class Tagger(nn.Module):
    def __init__(self, inputs: int, tags: int, settings: Settings) -> None:
        super().__init__()
        self.is_paper = settings.is_paper
        size = settings.size if self.is_paper else settings.size * 3 // 2
        self.gru = nn.GRU(inputs, size, batch_first=True, bidirectional=not self.is_paper)
        self.drop = nn.Dropout(settings.dropout)
        self.score = nn.Linear(size if self.is_paper else 2 * size, tags)
        self.learned_moves = nn.Parameter(torch.zeros(tags, tags), requires_grad=not self.is_paper)
        self._forbidden = ~torch.from_numpy(allowed_moves(tags))

    @property
    def moves(self) -> Tensor:
        """Return the (from, to) scores. The paper's are all 0, so each token takes its best tag."""
        if self.is_paper:
            return self.learned_moves + 0
        return self.learned_moves.masked_fill(self._forbidden, FORBIDDEN)

    def forward(self, inputs: Tensor, real: Tensor) -> Tensor:
        if torch.compiler.is_exporting():
            return torch.as_tensor(self.score(_as_onnx(self.gru, inputs)))
        packed = pack_padded_sequence(inputs, real.sum(dim=1), True, enforce_sorted=False)
        states = self.gru(packed._replace(data=self.drop(packed.data)))[0]
        scores = states._replace(data=self.score(self.drop(states.data)))
        return pad_packed_sequence(scores, True, total_length=real.shape[1])[0]

    def loss(self, scores: Tensor, tags: Tensor, real: Tensor) -> Tensor:
        """Return the negative log-likelihood of the tags, summed over the turns."""
        if self.is_paper:
            return nn.functional.cross_entropy(scores[real], tags[real], reduction="sum")
        moves, scores = self.moves, scores.log_softmax(dim=-1)
        path = nn.functional.pad(tags * real, (1, 1), value=OUTSIDE)
        taken = moves[path[:, :-1], path[:, 1:]] * nn.functional.pad(real, (1, 0), value=True)
        right = taken.sum() + scores.gather(2, path[:, 1:-1, None])[real].sum()

        # The forward algorithm, with the weights rescaled at each token.
        steps, weights = moves.exp(), scores.clamp(min=-60).exp().unbind(dim=1)
        ahead, totals = steps[OUTSIDE], []
        for weight, is_real in zip(weights, real[:, :, None].unbind(dim=1), strict=True):
            reached = ahead * weight
            totals.append(reached.sum(dim=1, keepdim=True))
            ahead = torch.where(is_real, reached / totals[-1] @ steps, ahead)
        every = torch.cat(totals, dim=1)[real].log().sum() + ahead[:, OUTSIDE].log().sum()
        return every - right


def _as_onnx(gru: nn.GRU, inputs: Tensor) -> Tensor:
    """Run ONNX's own GRU, since the exporter would fix the number of tokens."""

    def stacked(name: str) -> Tensor:
        """Stack both directions' parameters, with the gates in ONNX's order."""
        own: list[Tensor] = [value for key, value in gru.named_parameters() if key.startswith(name)]
        reset, update, new = torch.stack(own).chunk(3, dim=1)
        return torch.cat([update, reset, new], dim=1)

    ways, size = 2 if gru.bidirectional else 1, gru.hidden_size
    biases = torch.cat([stacked("bias_ih"), stacked("bias_hh")], dim=1)
    states = torch.onnx.ops.symbolic(
        "GRU",
        [inputs.transpose(0, 1), stacked("weight_ih"), stacked("weight_hh"), biases],
        {
            "hidden_size": size,
            "direction": "bidirectional" if gru.bidirectional else "forward",
            "linear_before_reset": 1,
        },
        dtype=inputs.dtype,
        shape=(inputs.shape[1], ways, inputs.shape[0], size),
        version=18,
    )
    return states.permute(2, 0, 1, 3).flatten(2)
