"""The options of intent training, and the sizes and schedule that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, cast, get_args

from towhom.core.errors import ModelError
from towhom.intents.card import LONGEST_HISTORY
from towhom.networks.casa import Signal, Variant
from towhom.readers import PathLike
from towhom.training.tuning import Tuning, tuned

Network = Literal["casa", "cgru", "nc"]
Preset = Literal["default", "paper"]
Switch = Literal[
    "pieces",
    "word-vectors",
    "projection",
    "bot-text",
    "wide-tagger",
    "crf",
    "variations",
    "names",
    "own-history",
    "smoothing",
    "convolution",
    "shortcut",
    "background",
]
"""What the default preset adds to the paper's. docs/research/casa.md says what each does."""
_OF_DISAN: tuple[Switch, ...] = ("pieces", "word-vectors", "convolution")
"""These have no use with a pretrained encoder."""


class Choices(Tuning, total=False):
    """The keywords of the Python calls."""

    network: Network
    preset: Preset
    enable: Switch | Sequence[Switch]
    disable: Switch | Sequence[Switch]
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


class _Usual(NamedTuple):
    """A preset's own values."""

    switches: tuple[Switch, ...]
    size: int
    rate: float
    epochs: int
    """For 15,000 turns."""
    growth: float = 0.25
    """The power at which the epochs grow as the turns get fewer."""
    for_slots: int = 0
    for_history: int = 0
    """The fewest epochs in which each is learned."""
    short_rate: float | None = None
    """The rate of a run of under ten epochs."""


_PRESETS = {
    "default": _Usual(
        get_args(Switch), 64, 6e-3, 5, growth=0.4, for_slots=7, for_history=14, short_rate=1e-2
    ),
    "paper": _Usual((), 56, 1e-2, 8),
}


@dataclass(frozen=True)
class Settings:
    network: Network = "casa"
    preset: Preset = "default"
    enable: tuple[Switch, ...] = ()
    disable: tuple[Switch, ...] = ()
    encoder: str | None = None
    history: int = 3
    without: tuple[Signal, ...] = ()
    out_of_scope: tuple[str, ...] = ()
    epochs: int | None = None
    seed: int = 0
    device: str = "cpu"
    size: int | None = None
    batch: int | None = None
    rate: float | None = None

    def __post_init__(self) -> None:
        for kind, known, given in (
            ("network", Network, [self.network]),
            ("preset", Preset, [self.preset]),
            ("switch", Switch, [*self.enable, *self.disable]),
            ("context signal", Signal, self.without),
        ):
            for name in (name for name in given if name not in get_args(known)):
                raise ModelError(
                    f"Unknown {kind} {name!r}. Use one of: {', '.join(get_args(known))}."
                )
        for switch in (switch for switch in self.enable if switch in self.disable):
            raise ModelError(
                f"Expected {switch} to be enabled or disabled, found both. Choose one."
            )
        if "background" in self.enable and not self.uses("shortcut"):
            raise ModelError("It is the shortcut that learns the background. Enable both.")
        if "convolution" in self.enable and not self.uses("word-vectors"):
            raise ModelError("The convolution reads word-vectors. Enable both, with no encoder.")
        if not 0 <= self.history <= LONGEST_HISTORY:
            raise ModelError(
                f"Expected a history of 0 to {LONGEST_HISTORY} turns, found {self.history}."
            )
        if self.epochs is not None and self.epochs < 1:
            raise ModelError(f"Expected at least 1 epoch, found {self.epochs}.")
        if self.encoder and self.preset == "paper":
            raise ModelError("The paper's preset has its own encoder. Leave out one of the two.")

    def uses(self, switch: Switch) -> bool:
        if switch in self.disable or (self.encoder and switch in _OF_DISAN):
            return False
        if switch == "convolution" and not self.uses("word-vectors"):
            return False
        return switch in self.enable or switch in _PRESETS[self.preset].switches

    @property
    def features(self) -> int:
        return self.size or _PRESETS[self.preset].size

    @property
    def dropout(self) -> float:
        return 0.1 if self.encoder else 0.3

    @property
    def variant(self) -> Variant:
        return Variant(
            recurrent=self.network == "cgru",
            without=self.without,
            as_printed=not self.uses("projection"),
            bot_text=self.uses("bot-text"),
            wide_tagger=self.uses("wide-tagger"),
            residual=bool(self.encoder),
        )

    def schedule(self, turns: int, has_slots: bool, has_history: bool) -> Schedule:
        """Choose the epochs, batch and rate. Less data gets more epochs and smaller batches.

        With no slots and no history to learn, a pretrained encoder has less to change, and more
        epochs only make it forget.
        """
        usual = _PRESETS[self.preset]
        base, growth = (6, 0.25) if self.encoder else (usual.epochs, usual.growth)
        epochs = min(80, max(3, base // 2, round(base * (15_000 / turns) ** growth)))
        batch = self.batch or min(32 if self.encoder else 64, max(8, turns // 25))
        if not self.encoder:
            epochs = max(epochs, usual.for_slots * has_slots, usual.for_history * has_history)
            rate = usual.short_rate if usual.short_rate and epochs < 10 else usual.rate
            return Schedule(self.epochs or epochs, batch, self.rate or rate)
        share = 0.1
        if not (has_slots or has_history):
            epochs, share = (4, 0.05) if turns > 3000 else (base, share)
        return Schedule(self.epochs or epochs, batch, self.rate or 2e-3, share)


def chosen(choices: Choices) -> Settings:
    given: dict[str, Any] = dict(choices)
    for name in given.keys() & {"enable", "disable", "without", "out_of_scope"}:
        given[name] = (given[name],) if isinstance(given[name], str) else tuple(given[name])
    if given.get("encoder"):
        given["encoder"] = str(given["encoder"])
    tuning = {name: given.pop(name) for name in Tuning.__annotations__ if name in given}
    return tuned(Settings(**given), cast(Tuning, tuning))
