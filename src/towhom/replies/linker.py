"""Ranks the possible parents of a channel's lines, keeping the ones that are still in reach."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from towhom.replies.bots import penalties
from towhom.replies.encoder import Sentence
from towhom.replies.features import describe
from towhom.replies.groups import extend
from towhom.replies.lines import LINE, Turn, joined, make_lines
from towhom.replies.model import Ranking, ReplyModel
from towhom.replies.newest import describe_newest
from towhom.replies.vocabulary import Array
from towhom.replies.window import REACH


class Linker:
    def __init__(self, ahead: int) -> None:
        self._ahead = ahead
        self._lines = np.zeros(0, LINE)  # the last REACH that were ranked, then those looked at
        self._vectors: Array | None = None
        self._sentences: list[Sentence] = []  # only for a reranker
        self._start = 0

    def rank(
        self, model: ReplyModel, turns: Sequence[Turn], may_start: Sequence[bool], top: int
    ) -> list[Ranking]:
        """`turns` are all that are not ranked yet. One is ranked for each entry of `may_start`."""
        lines, vectors, start = self._lines, self._vectors, self._start
        stop = start + len(may_start)
        unseen = turns[len(lines) - start :]
        if len(fresh := make_lines(unseen, model.vocabulary)):
            lines, encoded = joined(lines, fresh), model.encode(fresh)
            vectors = encoded if vectors is None else np.concatenate([vectors, encoded])
        assert vectors is not None
        if not self._ahead and start == len(lines) - 1:
            features = describe_newest(lines)
        else:
            features = describe(lines, start, stop, self._ahead)
        groups, rescore = model.card.features, None
        features = extend(features, lines, start, groups)
        if reranker := model.reranker:
            self._sentences += [reranker.encoder.read(turn.naming) for turn in unseen]
            rescore = partial(reranker.rescore, lines, self._sentences, start, features)
        marked_down = (
            penalties(lines, start, features.parents) if "bot_exchanges" in groups else None
        )
        rankings = model.rank(vectors, start, features, may_start, marked_down, top, rescore)
        self._start = min(stop, REACH)
        del self._sentences[: stop - self._start]
        self._lines, self._vectors = lines[stop - self._start :], vectors[stop - self._start :]
        if len(fresh) > 1:  # so that the rest of a large batch is freed
            self._lines, self._vectors = self._lines.copy(), self._vectors.copy()
        return rankings
