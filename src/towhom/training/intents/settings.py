"""The options of intent training, and the sizes and schedule that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict, get_args

from towhom.core.errors import ModelError
from towhom.intents.card import LONGEST_HISTORY
from towhom.readers import PathLike

Network = Literal["casa", "cgru", "nc"]
Preset = Literal["default", "paper"]
Signal = Literal["intents", "slots", "acts", "utterances"]


class Choices(TypedDict, total=False):
    """The keywords of the Python calls."""

    network: Network
    preset: Preset
    encoder: PathLike | None
    history: int
    without: Signal | Sequence[Signal]
    out_of_scope: str | Sequence[str]
    epochs: int | None
    seed: int


class Schedule(NamedTuple):
    epochs: int
    batch: int
    rate: float
    encoder_share: float = 1
    """The encoder's learning rate, against that of the layers above it."""


@dataclass(frozen=True)
class Settings:
    network: Network = "casa"
    preset: Preset = "default"
    encoder: str | None = None
    history: int = 3
    without: tuple[Signal, ...] = ()
    out_of_scope: tuple[str, ...] = ()
    epochs: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for kind, known, given in (
            ("network", Network, [self.network]),
            ("preset", Preset, [self.preset]),
            ("context signal", Signal, self.without),
        ):
            for name in set(given) - set(get_args(known)):
                raise ModelError(
                    f"Unknown {kind} {name!r}. Use one of: {', '.join(get_args(known))}."
                )
        if not 0 <= self.history <= LONGEST_HISTORY:
            raise ModelError(
                f"Expected a history of 0 to {LONGEST_HISTORY} turns, found {self.history}."
            )
        if self.epochs is not None and self.epochs < 1:
            raise ModelError(f"Expected at least 1 epoch, found {self.epochs}.")
        if self.encoder and self.is_paper:
            raise ModelError("The paper's preset has its own encoder. Leave out one of the two.")

    @property
    def is_paper(self) -> bool:
        return self.preset == "paper"

    @property
    def size(self) -> int:
        return 56 if self.is_paper else 64

    @property
    def dropout(self) -> float:
        return 0.1 if self.encoder else 0.3

    def schedule(self, turns: int, intents_alone: bool) -> Schedule:
        """Choose the epochs, batch and rate. Less data gets more epochs and smaller batches.

        With no slots and no history to learn, a pretrained encoder has less to change, and more
        epochs only make it forget.
        """
        base = 6 if self.encoder else 8 if self.is_paper else 14
        epochs = self.epochs or min(80, max(base // 2, round(base * (15_000 / turns) ** 0.25)))
        batch = min(32 if self.encoder else 64, max(8, turns // 25))
        if not self.encoder:
            return Schedule(epochs, batch, 1e-2 if self.is_paper else 6e-3)
        if intents_alone and turns > 3000:
            return Schedule(self.epochs or 4, batch, 2e-3, 0.05)
        return Schedule(self.epochs or (base if intents_alone else epochs), batch, 2e-3, 0.1)


def chosen(choices: Choices) -> Settings:
    given: dict[str, Any] = dict(choices)
    for name in given.keys() & {"without", "out_of_scope"}:
        given[name] = (given[name],) if isinstance(given[name], str) else tuple(given[name])
    if given.get("encoder"):
        given["encoder"] = str(given["encoder"])
    return Settings(**given)
