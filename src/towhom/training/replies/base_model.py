"""A reply model to adapt: its network, recovered from its graphs, and a copy with new weights."""

import hashlib
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor

from towhom.core.errors import ModelError
from towhom.gate.model import GATE_GRAPH
from towhom.pipeline.models import Models
from towhom.replies.groups import trait_count
from towhom.replies.model import LINKS_GRAPH, TEXT_GRAPH, ReplyModel
from towhom.replies.table import Features
from towhom.runtime.folder import CARD, GATE_WORDS, SHIPPED, VOCABULARY, ModelFolder
from towhom.runtime.word_vectors import WORD_VECTORS
from towhom.training.replies.examples import Batch
from towhom.training.replies.network import ReplyNetwork, Shape

_GRAPHS = {"text": TEXT_GRAPH, "links": LINKS_GRAPH}
# The exporter transposes these layers' weights, if they are small, and they then lose their names.
# They are known by the order in which the graph uses them.
_TRANSPOSED = [f"links.{n}.weight" for n in ("pair", "for_kin", "kin", "own", "last", "link")]


class BaseModel:
    """All its files are read at once, so that its folder may then be replaced."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        folder = ModelFolder(name, tasks=("replies",))
        self.card = folder.json(CARD, dict[str, Any])
        if self.card.get("reranker") is not None:
            raise ModelError(
                f"{name}: expected a model that can be adapted, found one with a reranker, which "
                "cannot. Use --base-model default."
            )
        self.models = Models(ReplyModel(folder), folder)
        names = [VOCABULARY, *_GRAPHS.values()]
        if self.card.get("gate") is not None:
            _ = self.models.gate  # a damaged one is refused, and not passed on
            names += [GATE_GRAPH, GATE_WORDS]
        self._files = {name: folder.read(name) for name in names}
        if kept := self.models.replies.card.word_vectors:
            source = folder.path if kept == "own" else SHIPPED
            self._files[WORD_VECTORS] = (source / WORD_VECTORS).read_bytes()
            self.card["word_vectors"] = "own"
        self.digest = hashlib.sha256(b"".join(self._files.values())).hexdigest()

    def history(self) -> dict[str, Any]:
        """Return how the base was trained, without the names of anyone's files and folders."""
        shipped = ModelFolder("default", tasks=("replies",))
        credits = shipped.json(CARD, dict[str, Any])["training"]["data"]

        def public(training: dict[str, Any]) -> dict[str, Any]:
            kept = training | {"data": [d for d in training.get("data", ()) if d in credits]}
            if "base" in training:
                kept["base"] = {"training": public(training["base"].get("training", {}))}
            return kept

        return {"training": public(self.card.get("training", {}))}

    def network(self) -> ReplyNetwork:
        """Rebuild the network without dropout, so that it starts with the graphs' answers."""
        try:
            weights = {}
            for name, stored in _weights(self._graphs()).items():
                weight = torch.from_numpy(numpy_helper.to_array(stored).copy())
                weights[name] = weight if name.endswith(stored.name) else weight.T
            network = ReplyNetwork(_shape(weights, trait_count(self.models.replies.card.features)))
            network.load_state_dict(weights)
        except (KeyError, ValueError, RuntimeError):
            raise self._unknown() from None
        return network.eval()

    @torch.no_grad()
    def check(self, network: ReplyNetwork, batch: Batch) -> None:
        """Refuse graphs that do something other than this network does."""
        model = self.models.replies
        vectors = model.run_text(*(tensor.numpy() for tensor in batch.text))
        expected = model.score(vectors, Features(*(tensor.numpy() for tensor in batch.links)))
        if not np.allclose(network(batch.text, batch.links).numpy(), expected, atol=1e-2):
            raise self._unknown()

    def write(self, folder: Path, network: ReplyNetwork | None, **fields: object) -> None:
        """Write the model with this network's weights, or its own, and these card fields."""
        files = dict(self._files)
        if network is not None:
            graphs, weights = self._graphs(), network.state_dict()
            for name, stored in _weights(graphs).items():
                weight = weights[name] if name.endswith(stored.name) else weights[name].T
                stored.CopyFrom(numpy_helper.from_array(weight.numpy(), stored.name))
            files |= {_GRAPHS[part]: graph.SerializeToString() for part, graph in graphs.items()}
        files[CARD] = msgspec.json.format(msgspec.json.encode(self.card | fields)) + b"\n"
        for name, content in files.items():
            (folder / name).write_bytes(content)

    def _graphs(self) -> dict[str, onnx.ModelProto]:
        return {part: onnx.load_from_string(self._files[name]) for part, name in _GRAPHS.items()}

    def _unknown(self) -> ModelError:
        return ModelError(
            f"{self.models.folder.path}: expected graphs as `towhom train replies` writes them, "
            "found others, which cannot be adapted. Use --base-model default."
        )


def _weights(graphs: dict[str, onnx.ModelProto]) -> dict[str, onnx.TensorProto]:
    """Return the graphs' weights, by their names in the network."""
    named, nameless = {}, []
    for part, model in graphs.items():
        stored = {weight.name: weight for weight in model.graph.initializer}
        for name in (name for node in model.graph.node for name in node.input):
            if (weight := stored.pop(name, None)) is None:
                continue
            if name.endswith((".weight", ".bias")):
                named[f"{part}.{name}"] = weight
            elif len(weight.dims) == 2 and weight.data_type == onnx.TensorProto.FLOAT:
                nameless.append(weight)
    return named | dict(zip([n for n in _TRANSPOSED if n not in named], nameless, strict=True))


def _shape(weights: dict[str, Tensor], traits: int) -> Shape:
    pieces, embedding = weights["text.embed.weight"].shape
    text, match = len(weights["text.mix.weight"]), len(weights["links.key.weight"])
    hidden, reply = weights["links.as_reply.weight"].shape
    meaning = word_vectors = 0
    if "text.subject.weight" in weights:
        meaning, word_vectors = weights["text.subject.weight"].shape
    elif "text.senses.weight" in weights:
        meaning = weights["text.senses.weight"].shape[1]
    pair = weights["links.pair.weight"].shape[1] - match - 2 * (meaning > 0)
    sizes = pieces, traits, pair, reply - text - traits, embedding, text, match, hidden
    return Shape(*sizes, word_vectors, meaning, piece_dropout=0, text_dropout=0, meaning_dropout=0)
