"""Writes networks as ONNX, and puts a model folder in place whole or not at all."""

import logging
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from towhom.errors import ModelError
from towhom.runtime.folder import CARD


def export(module: nn.Module, inputs: Mapping[str, tuple[Tensor, str]], path: Path) -> None:
    """`inputs` gives an example of each input, and a name for the length of its first axis."""
    axes = {axis: torch.export.Dim(axis) for _, axis in inputs.values()}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module.eval(),
            tuple(example for example, _ in inputs.values()),
            input_names=list(inputs),
            dynamic_shapes=tuple({0: axes[axis]} for _, axis in inputs.values()),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")  # stack traces, with the paths of whoever trained it
    onnx.save(model, path)


def check_destination(out: Path) -> None:
    """Refuses, before any work is done, to replace anything but an earlier model."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()
        names = os.listdir(out) if out.exists() else []
    except OSError as error:
        raise ModelError(
            f"{out}: cannot be written: {error.strerror}. Name another folder."
        ) from None
    foreign = [
        name
        for name in names
        if not name.endswith(".onnx") and name not in (CARD, "vocabulary.json")
    ]
    if foreign or (names and CARD not in names):
        raise ModelError(
            f"{out}: expected a new folder or an earlier model, found other files in it, such as "
            f"{(foreign or names)[0]}. Name another folder with --out."
        )


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A folder to fill, which then takes the place of `out`."""
    stage = Path(tempfile.mkdtemp(prefix=f".{out.name}.", dir=out.parent))
    try:
        (stage / "new").mkdir()
        yield stage / "new"
        if out.exists():
            out.rename(stage / "old")
        (stage / "new").rename(out)
    finally:
        if (stage / "old").exists() and not out.exists():
            (stage / "old").rename(out)
        shutil.rmtree(stage)
