"""Write networks as ONNX, and cards as JSON."""

import logging
import warnings
from collections.abc import Mapping
from pathlib import Path

import msgspec
import onnx
import torch
from torch import Tensor, nn

from towhom.evaluation import Score
from towhom.runtime.folder import CARD, Card


def export(module: nn.Module, inputs: Mapping[str, tuple[Tensor, str]], path: Path) -> None:
    """Write a module as ONNX. `inputs` has an example of each, and names for its varying axes.

    The names are for the first axes, in order. An axis named `-` is fixed.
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
    values = [*graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in (graph, *graph.node, *values):
        part.ClearField("metadata_props")  # stack traces, with the paths of whoever trained it
    onnx.save(model, path)


def _share_weights(graph: onnx.GraphProto) -> None:
    """Merge equal weights, since the exporter copies one for each step of a loop."""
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


def public_name(encoder: str) -> str:
    """Return an encoder's name on the Hub. A card holds no path, nor any part of one."""
    return "local" if Path(encoder).exists() else encoder


def write_card(card: Card, folder: Path) -> None:
    (folder / CARD).write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")
