"""Runs of turns as tensors. N turns, T tokens, K earlier turns with the latest first."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor

from towhom.datasets.intents.bot import Example
from towhom.intents.history import NO_INTENT
from towhom.intents.spans import runs_of, tags_of
from towhom.intents.subwords import Subwords
from towhom.intents.vocabulary import Vocabulary
from towhom.intents.words import words_of
from towhom.runtime.graph import Array
from towhom.training.intents.lexicon import Lexicon

Run = Sequence[Example]
"""Turns that follow one another."""
_LONGEST_RUN, _LONG = 16, 100


class Batch(NamedTuple):
    tokens: Tensor
    """What the encoder reads: (N, T, COLUMNS), or subwords."""
    lengths: Tensor
    firsts: Tensor | None
    real: Tensor
    """(N, T)"""
    earlier: Tensor
    """(N, K): the rows of the earlier turns, or -1."""
    answers: Tensor
    """(N, K): the rows whose `acts` and `prompts` are the bot's answers to those turns."""
    acts: Tensor
    prompts: Tensor
    intents: Tensor
    slots: Tensor
    tags: Tensor
    has_intent: Tensor
    """(N,): the turn's intent is scored, and likewise its tags."""
    has_tags: Tensor


class Batcher:
    def __init__(self, lexicon: Lexicon, history: int, subwords: Subwords | None) -> None:
        self.history = history
        self._vocabulary, self._subwords = Vocabulary(lexicon.stored), subwords
        self._intents, self._slots = lexicon.intent_numbers, lexicon.slot_numbers

    def runs(self, conversations: Iterable[Run]) -> Iterator[Run]:
        """A long conversation is cut into runs, each with the turns that its first one needs."""
        size = _LONGEST_RUN if self.history else 1
        for turns in conversations:
            for start in range(0, len(turns), size):
                before = turns[max(0, start - self.history) : start]
                own = turns[start : start + size]
                if not all(turn.context_only for turn in own):
                    yield [*(replace(turn, context_only=True) for turn in before), *own]

    def batch(self, runs: Sequence[Run]) -> Batch:
        turns = [turn for run in runs for turn in run]
        tokens, firsts, tags = zip(*map(self._encoded, turns), strict=True)
        filled = np.zeros((len(turns), max(len(self._slots), 1)), np.float32)
        for row, own in zip(filled, tags, strict=True):
            row[[slot for slot, _, _ in runs_of(own.tolist())]] = 1
        intents = torch.tensor([self._intents.get(turn.intent, NO_INTENT) for turn in turns])
        scored = torch.tensor([not turn.context_only for turn in turns])
        prompts = np.array([self._vocabulary.prompt(turn.prompt) for turn in turns])
        return Batch(
            _padded(tokens),
            torch.tensor([len(own) for own in tokens]),
            _padded(firsts) if self._subwords else None,
            _padded([np.ones(len(own), bool) for own in tags]),
            *self._rows_before(runs),
            torch.from_numpy(np.array([self._vocabulary.acts(turn.act) for turn in turns])),
            torch.from_numpy(prompts[:, : max(1, (prompts > 0).sum(axis=1).max())]),
            intents,
            torch.from_numpy(filled),
            _padded(tags),
            scored & (intents != NO_INTENT),
            scored & torch.tensor([turn.spans is not None for turn in turns]),
        )

    def _encoded(self, turn: Example) -> tuple[Array, Array | None, Array]:
        words = words_of(turn.text)
        known = (span for span in turn.spans or () if span.name in self._slots)
        spans = [(self._slots[name], start, end) for name, start, end in known]
        tags = np.array(tags_of(words.places, spans))
        if self._subwords:
            return *self._subwords.encode(turn.text, words), tags
        return self._vocabulary.tokens(words), None, tags

    def _rows_before(self, runs: Sequence[Run]) -> tuple[Tensor, Tensor]:
        """A turn holds what the bot did before it, which answers the turn before that."""
        sizes = np.array([len(run) for run in runs])
        first = np.repeat(sizes.cumsum() - sizes, sizes)[:, None]
        bot_opens = np.repeat([bool(run[0].act or run[0].prompt) for run in runs], sizes)[:, None]
        answers = np.arange(sizes.sum())[:, None] - np.arange(max(self.history, 1))
        earlier = np.where(answers > first, answers - 1, -1)
        answers = np.where(answers > first - bot_opens, answers, -1)
        return torch.from_numpy(earlier), torch.from_numpy(answers)


def grouped(runs: Iterable[Run], size: int) -> list[list[Run]]:
    """Groups of runs, with about `size` scored turns in each."""
    groups: list[list[Run]] = []
    count = size
    for run in runs:
        if count >= size:
            groups.append([])
            count = 0
        groups[-1].append(run)
        count += sum(map(_cost, run))
    return groups


def _cost(turn: Example) -> int:
    """Attention's memory grows as the square of the length, so a long turn counts as several."""
    is_long = len(turn.text) > _LONG and len(words_of(turn.text).written) > _LONG
    return 8 if is_long else int(not turn.context_only)


def _padded(rows: Sequence[Array]) -> Tensor:
    table = np.zeros((len(rows), max(map(len, rows)), *rows[0].shape[1:]), rows[0].dtype)
    for target, row in zip(table, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(table)
