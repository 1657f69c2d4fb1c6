"""Scores a model on labelled chats, always beside the simple rules."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from msgspec import structs

from towhom.errors import ChatFormatError, TowhomError
from towhom.evaluation.guesses import RULES, by_model
from towhom.evaluation.scoring import MEASURES, score
from towhom.labels import LabelledChat, read_labelled
from towhom.readers import PathLike
from towhom.readers.reading import Reading
from towhom.replies.model import ReplyModel, load_model

__all__ = ["Score", "evaluate"]

Task = Literal["replies", "addressees"]
_Tracker = Callable[[Sequence[LabelledChat]], Iterable[LabelledChat]]


@dataclass(frozen=True)
class Score:
    """One measure: the model's value, each simple rule's, and the number of messages scored."""

    model: float
    rules: dict[str, float]
    messages: int


def evaluate(
    task: Task,
    data: PathLike | Iterable[PathLike],
    *,
    model: PathLike = "default",
    no_times: bool = False,
) -> dict[str, Score]:
    """Scores a model on labelled chats, as `towhom evaluate` does.

    `replies` gives every measure that the labels allow, and `addressees` those of addressees.
    """
    return evaluate_with(task, data, Reading(), model, no_times)


def evaluate_with(
    task: Task,
    data: PathLike | Iterable[PathLike],
    reading: Reading,
    model: PathLike,
    no_times: bool,
    track: _Tracker = iter,
) -> dict[str, Score]:
    if task not in ("replies", "addressees"):
        raise TowhomError(f"Unknown task {task!r}. Use 'replies' or 'addressees'.")
    loaded, chats = load_model(model), read_labelled(data, reading)
    scores = compare([without_times(c) for c in chats] if no_times else chats, loaded, track)
    scores = {n: s for n, s in scores.items() if task == "replies" or MEASURES[n].of_addressees}
    if not scores:
        raise ChatFormatError(
            "Expected labels that show who is addressed, found only threads. "
            "Score those with `towhom evaluate replies`."
        )
    return scores


def compare(
    chats: Sequence[LabelledChat], model: ReplyModel, track: _Tracker = iter
) -> dict[str, Score]:
    """Every measure that the labels allow, by name. `track` may show progress through the chats."""
    results = score([(chat, by_model(chat.messages, model)) for chat in track(chats)])
    scores = {name: Score(value, {}, messages) for name, value, messages in results}
    for title, rule in RULES.items():
        for name, value, _ in score([(chat, rule(chat.messages)) for chat in chats]):
            scores[name].rules[title] = value
    return scores


def without_times(chat: LabelledChat) -> LabelledChat:
    return replace(
        chat, messages=[structs.replace(message, time=None) for message in chat.messages]
    )
