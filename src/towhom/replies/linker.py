"""Rank the possible parents of the new messages of any number of channels."""

from collections.abc import Sequence
from enum import Enum, auto

import msgspec

from towhom.core.horizon import Horizon
from towhom.core.messages import Ranking
from towhom.names.reader import SpokenMessage
from towhom.replies.batch import Batch
from towhom.replies.candidates import Candidates
from towhom.replies.model import ReplyModel
from towhom.replies.window import Window

_AT_ONCE = 96  # lines whose hidden layers fit in a core's own cache


class Question(Enum):
    """What is asked about a message."""

    ANY = auto()
    """What does it answer, or does it start a thread?"""
    REPLY = auto()
    """What does it answer? It cannot start a thread."""
    NONE = auto()
    """Its parent is known, and its ranking stays empty."""


_ANY, _NONE = Question.ANY, Question.NONE  # looking up a member is slow


class Linker:
    """One channel's lines. The last `spare` ranked ones can be taken back."""

    def __init__(self, horizon: Horizon, spare: int = 0) -> None:
        self.window = Window(horizon, spare)

    def rewind(self, count: int) -> None:
        now = self.window.now - count
        self.window.restart(self.window.lines[:now], now)


class Request(msgspec.Struct, gc=False):
    linker: Linker
    messages: Sequence[SpokenMessage]
    """All of the channel's unranked messages, oldest first."""
    questions: Sequence[Question]
    """One for each of the first messages. The others are only looked ahead to."""


def rank(model: ReplyModel, requests: Sequence[Request], top: int = 0) -> list[list[Ranking]]:
    """Rank the parents that are not negligible, and at least `top`, for each question."""
    _add_lines(model, [request for request in requests if request.questions])
    size = min(sum([len(request.questions) for request in requests]), _AT_ONCE)
    batches: dict[int, Batch] = {}  # by their places for candidates
    answers = []
    for request in requests:
        linker = request.linker
        window, rankings = linker.window, []
        for question in request.questions:
            if question is _NONE:
                rankings.append(Ranking([], []))
            else:
                found = Candidates(window)
                places = _places(model.places, len(found.lines))
                if places not in batches:
                    kept = model.idle_batches.pop(places, None) if size == 1 else None
                    batches[places] = kept or Batch(model, size, places)
                batch = batches[places]
                rankings.append(batch.add(found, question is _ANY))
                if batch.is_full():
                    batch.run(top)
                    batch.clear()
            window.advance()
        window.trim()
        answers.append(rankings)
    for batch in batches.values():
        batch.run(top)
    if size == 1:
        model.idle_batches.update(batches)
    return answers


def _add_lines(model: ReplyModel, requests: list[Request]) -> None:
    """Give each window the lines of the messages that it has not seen."""
    unseen: list[SpokenMessage] = []
    windows: list[Window] = []
    for request in requests:
        linker, messages = request.linker, request.messages
        window = linker.window
        new = messages[len(window.lines) - window.now :]
        unseen += new
        windows += [window] * len(new)
    for window, line in zip(windows, model.read(unseen), strict=True):
        window.add(line)


def _places(sizes: tuple[int, ...], candidates: int) -> int:
    """Choose the fewest places that leave one empty: the network sees whether any is."""
    for size in sizes:
        if size > candidates:
            return size
    return sizes[-1]
