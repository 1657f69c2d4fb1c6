"""Score a model on sessions, beside Preceding and Subsequent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from towhom.addressees.model import LONGEST_SESSION
from towhom.core.errors import TowhomError
from towhom.datasets.chats import LabelledChat
from towhom.datasets.chats.sessions import Transcript
from towhom.evaluation.overlap import agreed_sessions, overlapping_rate
from towhom.evaluation.predictors import predictor
from towhom.evaluation.protocols import SESSION_RULES, Outcomes, Predictor, judge
from towhom.evaluation.scores import Result, Score, side_by_side
from towhom.pipeline.models import Models
from towhom.readers.reading import Reading


@dataclass(frozen=True)
class SessionOptions:
    """Giving any of these options makes `evaluate` score on sessions."""

    protocol: int | None = None
    length: int | None = None
    annotators: Path | None = None
    overlap_as_printed: bool = False

    def __post_init__(self) -> None:
        if self.protocol not in (None, 1, 2, 3):
            raise TowhomError(f"Unknown protocol {self.protocol}. Use 1, 2 or 3.")
        if self.length is not None and not 2 <= self.length <= LONGEST_SESSION:
            raise TowhomError(
                f"Expected a length from 2 to {LONGEST_SESSION}, found {self.length}."
            )
        if self.overlap_as_printed and self.annotators is None:
            raise TowhomError("The Overlapping Rate needs annotators. Name their folder too.")

    @property
    def any_given(self) -> bool:
        return self != SessionOptions()

    @property
    def protocol_and_length(self) -> tuple[int, int]:
        return self.protocol or 1, self.length or 10


def compare_on_sessions(
    chats: Sequence[LabelledChat], models: Models, options: SessionOptions, reading: Reading
) -> dict[str, Score]:
    """Score the model and the rules on sessions. Return nothing if the chats give none."""
    protocol, length = options.protocol_and_length
    sessions = Transcript.of(chat.messages for chat in chats).sessions(length)
    agreed = options.annotators and agreed_sessions(chats, options.annotators, length, reading)

    def results(predict: Predictor) -> Iterator[Result]:
        if len(sessions):
            yield from measure(judge(sessions, predict, protocol))
        if agreed:
            outcomes = judge(agreed[0], predict, protocol=1)
            rate = overlapping_rate(outcomes, agreed[1], options.overlap_as_printed)
            name = f"overlapping_rate{'_as_printed' if options.overlap_as_printed else ''}"
            yield Result(name, rate, int(outcomes.scored.sum()))

    rules = {title: results(rule) for title, rule in SESSION_RULES.items()}
    return side_by_side(results(predictor(models)), rules)


def measure(outcomes: Outcomes) -> Iterator[Result]:
    for n in (1, 2, 3):
        yield Result(f"p_at_{n}", outcomes.precision_at(n), int(outcomes.scored.sum()))
    yield Result("session_accuracy", outcomes.session_accuracy(), len(outcomes.scored))
    for position, (accuracy, count) in outcomes.by_position().items():
        yield Result(f"line_{position}", accuracy, count)
