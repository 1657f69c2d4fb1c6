"""The reply network.

T lines, of which N are to be linked; K candidates for each; D text features; H hidden features.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from towhom.networks.dropout import Dropout

MASKED = -1e4


class TextInputs(NamedTuple):
    pieces: Tensor
    traits: Tensor
    meanings: Tensor


class LinkInputs(NamedTuple):
    """The fields of `towhom.replies.table.Features`."""

    own: Tensor
    parents: Tensor
    allowed: Tensor
    speakers: Tensor
    pairs: Tensor
    context: Tensor


@dataclass(frozen=True)
class Shape:
    pieces: int
    traits: int
    pair_features: int
    context_features: int
    embedding: int = 32
    text: int = 48
    match: int = 16
    hidden: int = 80
    word_vectors: int = 0
    """The width of the pretrained word vectors. Models of formats 1 and 2 read none."""
    meaning: int = 0
    """The width at which two lines' meanings are compared."""
    piece_dropout: float = 0.4
    text_dropout: float = 0.3
    meaning_dropout: float = 0.15


class TextEncoder(nn.Module):
    """A line's pieces, traits and meaning as one vector. It runs once for each line."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.piece_dropout = shape.piece_dropout
        self.embed = nn.Embedding(shape.pieces, shape.embedding, padding_idx=0)
        with torch.no_grad():
            self.embed.weight *= 0.05
        self.drop = Dropout(shape.text_dropout)
        self.mix = nn.Linear(shape.embedding + shape.traits + shape.word_vectors, shape.text)
        self.subject = self.senses = None
        if shape.word_vectors:
            self.drop_meaning = Dropout(shape.meaning_dropout)
            self.subject = nn.Linear(shape.word_vectors, shape.meaning)
        elif shape.meaning:  # some stored models have a fixed vector for each piece
            self.senses = nn.Embedding(shape.pieces, shape.meaning).requires_grad_(False)

    @torch.no_grad()
    def start_subjects(self, meanings: Tensor) -> None:
        """Start by comparing lines in the directions in which these meanings differ most."""
        assert self.subject is not None
        directions = torch.linalg.eigh(_unit(meanings).T.cov(correction=0)).eigenvectors
        self.subject.weight.copy_(directions.T[-self.subject.out_features :])
        self.subject.bias.zero_()

    def forward(self, pieces: Tensor, traits: Tensor, meanings: Tensor) -> Tensor:
        count = (pieces > 0).float().sum(dim=1, keepdim=True)  # (T, 1)
        if self.training:
            kept = (pieces > 0) & (
                torch.rand(pieces.shape, device=pieces.device) > self.piece_dropout
            )
            offsets = (kept.sum(dim=1).cumsum(0) - kept.sum(dim=1)).int()
            total = nn.functional.embedding_bag(
                pieces[kept], self.embed.weight, offsets, mode="sum"
            )
            total = total / (1 - self.piece_dropout)
        else:
            total = self.embed(pieces).sum(dim=1)  # (T, pieces, E) -> (T, E)
        mixed, compared = [self.drop(total / (count + 1).sqrt()), traits], []
        if self.subject is not None:
            meanings = _unit(meanings)
            mixed.append(self.drop_meaning(3 * meanings))
            compared.append(_unit(self.subject(meanings)))
        elif self.senses is not None:
            compared.append(_unit(self.senses(pieces).sum(dim=1)))
        return torch.cat([self.mix(torch.cat(mixed, dim=1)).relu(), traits, *compared], dim=1)


def _unit(rows: Tensor) -> Tensor:
    return rows / (rows * rows).sum(dim=1, keepdim=True).clamp(min=1e-12).sqrt()  # `norm` is slow


class LinkScorer(nn.Module):
    """Scores "starts a thread" and each candidate parent, every one in the light of its rivals."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        d, h = shape.text + shape.traits, shape.hidden
        self.meaning, self.width = shape.meaning, d + shape.meaning
        self.as_reply = nn.Linear(d + shape.context_features, h)
        self.as_parent = nn.Linear(d, h, bias=False)
        self.query, self.key = nn.Linear(d, shape.match), nn.Linear(d, shape.match)
        pair = shape.pair_features + 2 * (shape.meaning > 0)
        self.pair = nn.Linear(pair + shape.match, h, bias=False)
        self.own, self.rivals = nn.Linear(h, h, bias=False), nn.Linear(h, h)
        with torch.no_grad():
            self.own.weight += torch.eye(h)  # a residual connection, without its cost
        self.for_kin, self.kin = nn.Linear(h, h // 4, bias=False), nn.Linear(h // 4, h, bias=False)
        self.last, self.last_rivals = nn.Linear(h, h // 2, bias=False), nn.Linear(h, h // 2)
        self.link = nn.Linear(h // 2, 1)
        self.for_start, self.start = nn.Linear(3 * h, h), nn.Linear(h, 1)

    @torch.no_grad()
    def penalise_start(self, penalty: float) -> None:
        self.start.bias.sub_(penalty)

    def forward(
        self,
        vectors: Tensor,  # (T, D)
        own: Tensor,  # (N,)
        parents: Tensor,  # (N, K), as are allowed and speakers
        allowed: Tensor,
        speakers: Tensor,
        pairs: Tensor,  # (N, K, pair features)
        context: Tensor,  # (N, context features)
    ) -> Tensor:
        gather, k = nn.functional.embedding, parents.shape[1]
        described, real = [pairs], allowed.float()
        if self.meaning:
            vectors, meanings = vectors[:, : -self.meaning], vectors[:, -self.meaning :]
            described.append(_like_the_line(gather(parents, meanings), gather(own, meanings), real))
        mine = gather(own, vectors)
        reply = self.as_reply(torch.cat([mine, context], dim=1))  # (N, H)
        match = self.query(mine)[:, None] * gather(parents, self.key(vectors))
        ends = reply[:, None] + gather(parents, self.as_parent(vectors))
        h = _layer(self.pair, torch.cat([*described, match], dim=2), ends)  # (N, K, H)

        # Each candidate sees the mean of its speaker's lines, and the best of all its rivals.
        same = (speakers[:, :, None] == speakers[:, None, :]).float()  # (N, K, K)
        kin = (same / same.sum(dim=1, keepdim=True)) @ self.for_kin(h)  # `same` is symmetric
        best = _strongest(h)  # (N, H)
        h = _layer(self.own, h, self.kin(kin) + self.rivals(best)[:, None])
        best_again = _strongest(h)
        h = _layer(self.last, h, self.last_rivals(best_again)[:, None].expand(-1, k, -1))

        links = self.link(h.flatten(0, 1)).view(-1, k).masked_fill(~allowed, MASKED)  # (N, K)
        start = self.start(self.for_start(torch.cat([reply.relu(), best, best_again], 1)).relu())
        return torch.cat([start, links], dim=1)


def _strongest(h: Tensor) -> Tensor:
    """Take the maximum over the candidates, in the way that is quicker for each use."""
    return h.amax(dim=1) if torch.compiler.is_exporting() else h.max(dim=1).values


def _like_the_line(theirs: Tensor, mine: Tensor, real: Tensor) -> Tensor:
    """Return (N, K, 2): how like the line each candidate is, and how much more so than the rest."""
    likeness = (mine[:, None] @ theirs.mT).flatten(1) * real  # (N, K)
    mean = likeness.sum(dim=1, keepdim=True) / real.sum(dim=1, keepdim=True).clamp(min=1)
    return torch.stack([3 * likeness, 4 * (likeness - mean * real)], dim=1).mT


def _layer(linear: nn.Linear, x: Tensor, added: Tensor) -> Tensor:
    """Compute relu(linear(x) + added), so that ONNX Runtime does it in one pass."""
    flat = torch.addmm(added.flatten(0, 1), x.flatten(0, 1), linear.weight.T).relu()
    return flat.reshape(-1, *added.shape[1:])


class ReplyNetwork(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.text, self.links = TextEncoder(shape), LinkScorer(shape)

    def forward(self, text: TextInputs, links: LinkInputs) -> Tensor:
        """Return (N, 1 + K) scores."""
        scores: Tensor = self.links(self.text(*text), *links)
        return scores
