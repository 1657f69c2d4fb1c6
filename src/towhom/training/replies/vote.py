"""Several reply networks as one, which gives the mean of their scores."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from towhom.training.replies.network import LinkInputs, LinkScorer, ReplyNetwork, TextInputs


class Vote(nn.Module):
    def __init__(self, members: Sequence[ReplyNetwork]) -> None:
        super().__init__()
        self.members = tuple(members)  # torch sees their weights through the two lists below
        self.text = _Texts([member.text for member in members])
        self.links = _Links([member.links for member in members])

    def forward(self, text: TextInputs, links: LinkInputs) -> Tensor:
        scores: Tensor = self.links(self.text(*text), *links)
        return scores


class _Texts(nn.ModuleList):
    def forward(self, pieces: Tensor, traits: Tensor, meanings: Tensor) -> Tensor:
        parts = [member(pieces, traits, meanings) for member in self]
        return torch.cat(parts, dim=1)  # (T, all their features)


class _Links(nn.ModuleList):
    def __init__(self, members: Sequence[LinkScorer]) -> None:
        super().__init__(members)
        self.widths = [member.width for member in members]

    def forward(
        self,
        vectors: Tensor,
        own: Tensor,
        parents: Tensor,
        allowed: Tensor,
        speakers: Tensor,
        pairs: Tensor,
        context: Tensor,
    ) -> Tensor:
        parts = torch.split(vectors, self.widths, dim=1)
        votes = [
            member(part, own, parents, allowed, speakers, pairs, context)
            for member, part in zip(self, parts, strict=True)
        ]
        return torch.stack(votes).mean(dim=0)
