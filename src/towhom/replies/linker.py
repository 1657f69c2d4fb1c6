"""Rank the possible parents of a channel's lines, keeping the ones that are still in reach."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from towhom.core.horizon import Horizon
from towhom.core.messages import Ranking
from towhom.names.reader import SpokenMessage
from towhom.replies.bot_exchanges import penalties
from towhom.replies.encoder import Sentence
from towhom.replies.features import describe
from towhom.replies.groups import extend
from towhom.replies.lines import LINE, joined, make_lines
from towhom.replies.model import ReplyModel
from towhom.replies.newest import describe_newest
from towhom.runtime.graph import Array


class Linker:
    def __init__(self, horizon: Horizon) -> None:
        self._horizon = horizon
        self._lines = np.zeros(0, LINE)  # the ranked ones in reach, then those looked at
        self._vectors: Array | None = None
        self._sentences: list[Sentence] = []  # only for a reranker
        self._start = 0

    def rank(
        self,
        model: ReplyModel,
        messages: Sequence[SpokenMessage],
        may_start: Sequence[bool],
        top: int,
    ) -> list[Ranking]:
        """Rank the first of these unranked messages, one for each entry of `may_start`."""
        lines, vectors, start = self._lines, self._vectors, self._start
        stop, reach = start + len(may_start), self._horizon.reach
        unseen = messages[len(lines) - start :]
        if len(fresh := make_lines(unseen, model.vocabulary)):
            lines, encoded = joined(lines, fresh), model.encode(fresh)
            vectors = encoded if vectors is None else np.concatenate([vectors, encoded])
        assert vectors is not None
        if not self._horizon.ahead and start == len(lines) - 1:
            features = describe_newest(lines, reach)
        else:
            features = describe(lines, start, stop, self._horizon)
        groups, rescore = model.card.features, None
        features = extend(features, lines, start, groups)
        if reranker := model.reranker:
            self._sentences += [reranker.encoder.read(spoken.naming) for spoken in unseen]
            rescore = partial(reranker.rescore, lines, self._sentences, start, features)
        marked_down = (
            penalties(lines, start, features.parents, reach) if "bot_exchanges" in groups else None
        )
        rankings = model.rank(vectors, start, features, may_start, marked_down, top, rescore)
        self._start = min(stop, reach)
        del self._sentences[: stop - self._start]
        self._lines, self._vectors = lines[stop - self._start :], vectors[stop - self._start :]
        if len(fresh) > 1:  # so that the rest of a large batch is freed
            self._lines, self._vectors = self._lines.copy(), self._vectors.copy()
        return rankings
