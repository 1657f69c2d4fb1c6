"""Trains models. This is the only part of towhom that imports torch."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from towhom.errors import ModelError
from towhom.evaluation import Score
from towhom.readers import PathLike
from towhom.readers.reading import Reading, log

if missing := [name for name in ("torch", "onnx", "onnxscript") if find_spec(name) is None]:
    raise ModelError(
        f"Training needs the `train` extra, and {', '.join(missing)} cannot be imported. "
        "In a checkout of towhom, run: pip install -c constraints.txt '.[train]'"
    )

from towhom.training.replies import Settings, train_with

__all__ = ["train_replies"]


def train_replies(
    data: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    dev: PathLike | Sequence[PathLike] | None = None,
    epochs: int = Settings.epochs,
    seed: int = Settings.seed,
) -> dict[str, Score]:
    """Trains a reply model into the folder `out`, as `towhom train replies` does.

    Returns its scores on `dev` or, without that, on the last tenth of each chat.
    """
    if epochs < 1:
        raise ModelError(f"Expected at least 1 epoch, found {epochs}.")

    def report(epoch: int, loss: float, dev_loss: float) -> None:
        log.info("Epoch %d of %d: loss %.3f, dev loss %.3f", epoch, epochs, loss, dev_loss)

    return train_with(data, dev, Reading(), Path(out), Settings(epochs=epochs, seed=seed), report)
