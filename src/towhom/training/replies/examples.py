"""Labelled chats as tensors for the reply network, and the loss on them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from towhom.core.horizon import MAX_AHEAD, Horizon
from towhom.datasets.chats import LabelledChat
from towhom.names.reader import read_names
from towhom.replies.groups import Group, traits_of
from towhom.replies.lines import Line, Texts, make_lines
from towhom.replies.meanings import meanings_of
from towhom.replies.table import describe
from towhom.replies.vocabulary import Vocabulary
from towhom.runtime.graph import Array
from towhom.runtime.word_vectors import WordVectors
from towhom.training.replies.network import MASKED, LinkInputs, TextInputs

_BLOCK = 512
_RUNS = 32  # in a large batch


class Batch(NamedTuple):
    """N labelled lines."""

    text: TextInputs
    links: LinkInputs
    right: Tensor
    """(N, 1 + K): the right parents."""
    kin: Tensor
    """(N, 1 + K): the parents that would give the right thread."""
    rivals: Tensor
    """(N, 1 + K): the options that the label rules on.

    Native replies are never starts, so with "starts a thread" among their rivals a model learns not
    to start any. An addressee says nothing of one's own lines either, which may be for them too.
    """
    native: Tensor
    """(N,): the label is a native reply."""


def losses(scores: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """Return each example's loss on the link, and its loss on the thread."""

    def total(among: Tensor) -> Tensor:
        return scores.masked_fill(~among, MASKED).logsumexp(dim=1)

    every = total(batch.rivals)
    return every - total(batch.right), every - total(batch.kin)


class Examples:
    """The labelled lines of chats without events, each chat read with or without looking ahead."""

    def __init__(
        self,
        chats: Iterable[tuple[LabelledChat, bool]],
        vocabulary: Vocabulary,
        groups: Sequence[Group],
        horizon: Horizon,
        word_vectors: WordVectors | None,
    ) -> None:
        all_texts, meanings, blocks, offset = [], [], [], 0
        for chat, look_ahead in chats:
            seen = horizon if look_ahead else horizon.live()
            spoken = read_names(chat.messages, seen.ahead)
            lines, texts = make_lines(spoken, vocabulary)
            meanings.append(torch.from_numpy(meanings_of(spoken, word_vectors)).half())
            for own, parents, *rest in _label_blocks(chat, lines, seen, groups):
                blocks.append((own + offset, parents + offset, *rest))
            all_texts.append(texts)
            offset += len(lines)
        texts = Texts(*map(np.concatenate, zip(*all_texts, strict=True)))
        pieces, traits = map(torch.from_numpy, (texts.pieces, traits_of(texts, groups)))
        self._text = TextInputs(pieces, traits, torch.cat(meanings))
        self._columns = [
            torch.from_numpy(np.concatenate(parts)) for parts in zip(*blocks, strict=True)
        ]

    def __len__(self) -> int:
        return len(self._columns[0]) if self._columns else 0

    def batch(self, chosen: Tensor) -> Batch:
        """Gather these examples, with only the lines that they need."""
        columns = (column.index_select(0, chosen) for column in self._columns)
        own, parents, allowed, speakers, pairs, context, *labels = columns
        needed, places = torch.unique(torch.column_stack([own, parents]), return_inverse=True)
        pieces, traits, meanings = (table.index_select(0, needed) for table in self._text)
        links = LinkInputs(places[:, 0], places[:, 1:], allowed, speakers, pairs.float(), context)
        return Batch(TextInputs(pieces, traits, meanings.float()), links, *labels)

    def batches(self, size: int, shuffle: torch.Generator | None = None) -> Iterator[Batch]:
        """Shuffle short runs of lines, since neighbours share most of their candidates."""
        order = torch.arange(len(self))
        if shuffle is not None:
            runs = torch.split(order, max(4, size // _RUNS))
            order = torch.cat([runs[n] for n in torch.randperm(len(runs), generator=shuffle)])
        return map(self.batch, torch.split(order, size))


def _label_blocks(
    chat: LabelledChat, lines: list[Line], horizon: Horizon, groups: Sequence[Group]
) -> Iterator[tuple[Array, ...]]:
    positions = sorted({*chat.links, *chat.replies, *chat.threads, *chat.addressees})
    labelled = np.array([n for n in positions if chat.messages[n].reply_to is None], np.int64)
    threads = np.full(len(lines), -1)  # for each line, the first line of its thread
    firsts: dict[object, int] = {}
    for position, thread in sorted(chat.threads.items()):
        threads[position] = firsts.setdefault(thread, position)

    while len(labelled):
        own, labelled = np.split(labelled, [np.searchsorted(labelled, labelled[0] + _BLOCK)])
        base = max(0, own[0] - horizon.reach)
        window = lines[base : own[-1] + 1 + MAX_AHEAD]
        _, parents, allowed, speakers, pairs, context = describe(
            window, (own - base).tolist(), horizon, groups
        )
        parents = parents + base
        options = np.column_stack([own, parents])  # (N, 1 + K)
        possible = np.column_stack([np.ones(len(own), bool), allowed])

        right = np.zeros(options.shape, bool)
        for row, position in enumerate(own.tolist()):
            native = [chat.replies[position]] if position in chat.replies else []
            for parent in chat.links.get(position, native):
                right[row] |= options[row] == parent
        is_native = np.isin(own, list(chat.replies))
        rivals = possible.copy()
        rivals[:, 0] = ~is_native
        for row, position in enumerate(own.tolist()):
            if people := chat.addressees.get(position):
                authors = np.array([hash(lines[option].key) for option in options[row]])
                right[row] = np.isin(authors, [hash(key) for key in people])
                rivals[row] &= authors != authors[0]
        right &= rivals
        kin = (threads[options] == threads[own, None]) & (threads[own, None] >= 0) & possible
        kin[:, 0] = (threads[own] == own) & ~np.isin(own, [*chat.links, *chat.replies])
        kin |= right
        right |= kin & ~right.any(axis=1, keepdims=True)  # any line of its thread will do
        usable = right.any(axis=1)
        columns = own, parents, allowed, speakers, pairs.astype(np.float16), context
        yield tuple(
            np.ascontiguousarray(c[usable]) for c in (*columns, right, kin, rivals, is_native)
        )
