"""The reranker: a few reply networks that are also given each line's meaning, and that vote."""

import torch
from torch import Tensor, nn

from towhom.training.reply_network import ReplyNetwork, Shape


class Committee(nn.Module):
    def __init__(self, shape: Shape, members: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(ReplyNetwork(shape) for _ in range(members))

    @property
    def networks(self) -> list[ReplyNetwork]:
        return [member for member in self.members if isinstance(member, ReplyNetwork)]

    def each(
        self, meanings: Tensor, pieces: Tensor, traits: Tensor, *features: Tensor
    ) -> list[Tensor]:
        """Each member's (N, 1 + K) scores."""
        return [
            network.links(torch.cat([network.text(pieces, traits), meanings], dim=1), *features)
            for network in self.networks
        ]

    def forward(
        self,
        meanings: Tensor,  # (T, D); the rest are as for the reply network
        pieces: Tensor,
        traits: Tensor,
        own: Tensor,
        parents: Tensor,
        allowed: Tensor,
        speakers: Tensor,
        pairs: Tensor,
        context: Tensor,
    ) -> Tensor:
        votes = self.each(meanings, pieces, traits, own, parents, allowed, speakers, pairs, context)
        return torch.stack(votes).mean(dim=0)
