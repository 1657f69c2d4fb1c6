"""Writes networks as ONNX, and puts a model folder in place whole or not at all."""

import logging
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
import onnx
import torch
from torch import Tensor, nn

from towhom.errors import ModelError
from towhom.evaluation import Score
from towhom.runtime.folder import CARD, GATE_WORDS, TOKENIZER, VOCABULARY, Card
from towhom.training.loop import checkpoint_for


def export(module: nn.Module, inputs: Mapping[str, tuple[Tensor, str]], path: Path) -> None:
    """`inputs` gives an example of each input, and names for its first axes, whose lengths vary.

    An axis named `-` is fixed.
    """
    varying = {name for _, names in inputs.values() for name in names.split()} - {"-"}
    axes = {name: torch.export.Dim(name) for name in varying}
    shapes = [
        {axis: axes[name] for axis, name in enumerate(names.split()) if name in axes}
        for _, names in inputs.values()
    ]
    for chatty in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            module.eval(),
            tuple(example for example, _ in inputs.values()),
            input_names=list(inputs),
            dynamic_shapes=tuple(shapes),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    _share_weights(graph)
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


def _share_weights(graph: onnx.GraphProto) -> None:
    """The exporter copies a weight for each step of a loop that uses it."""
    firsts: dict[tuple[object, ...], str] = {}
    names = {
        weight.name: firsts.setdefault(
            (weight.data_type, *weight.dims, weight.raw_data), weight.name
        )
        for weight in graph.initializer
        if len(weight.raw_data) > 1000
    }
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
    for entries in (graph.initializer, graph.value_info):
        for copy in [entry for entry in entries if names.get(entry.name, entry.name) != entry.name]:
            entries.remove(copy)


def for_card(scores: Mapping[str, Score]) -> dict[str, dict[str, float]]:
    return {"dev": {name: round(score.model, 3) for name, score in scores.items()}}


def write_card(card: Card, folder: Path) -> None:
    (folder / CARD).write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")


def check_destination(out: Path) -> None:
    """Refuses, before any work is done, to replace anything but an earlier model."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        # Its name is as long as any that training writes beside `out`.
        tempfile.NamedTemporaryFile(dir=out.parent, prefix=f"{out.name}.checkpoint2.").close()
        names = os.listdir(out) if out.exists() else []
    except OSError as error:
        raise ModelError(
            f"{out}: cannot be written: {error.strerror}. Name another folder."
        ) from None
    foreign = [
        name
        for name in names
        if not name.endswith(".onnx") and name not in (CARD, VOCABULARY, TOKENIZER, GATE_WORDS)
    ]
    if foreign or (names and CARD not in names):
        raise ModelError(
            f"{out}: expected a new folder or an earlier model, found other files in it, such as "
            f"{(foreign or names)[0]}. Name another folder with --out."
        )
    if out.exists() and out.samefile(os.curdir):  # the shell would be left in the deleted one
        raise ModelError(
            f"{out}: expected a folder that can be replaced, found the current one. "
            "Run the command from outside it, or name another folder with --out."
        )
    for checkpoint in (checkpoint_for(out), checkpoint_for(out).with_suffix(".checkpoint2")):
        if checkpoint.exists() and not _is_checkpoint(checkpoint):
            raise ModelError(
                f"{checkpoint}: expected a checkpoint or nothing, found something else, which "
                "training would overwrite. Move it, or name another folder with --out."
            )


def _is_checkpoint(path: Path) -> bool:
    """By how it begins, so that one that was cut short still counts. torch writes ZIP files."""
    try:
        with path.open("rb") as file:
            return file.read(4) in (b"PK\x03\x04", b"")
    except OSError:
        return False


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
