"""Writes a reply model with a trained reranker as one folder."""

import logging
import shutil
from dataclasses import asdict
from pathlib import Path

import torch
from msgspec.structs import replace as edited
from torch import Tensor, nn

from towhom.errors import ModelError
from towhom.evaluation import compare
from towhom.labels import LabelledChat
from towhom.loading import Models, load_models
from towhom.replies.encoder import ENCODER_GRAPH
from towhom.replies.model import LINKS_GRAPH, TEXT_GRAPH
from towhom.replies.reranker import RERANK_GRAPH, RerankerCard
from towhom.runtime.folder import TOKENIZER, VOCABULARY
from towhom.training.destination import Destination
from towhom.training.export import export, for_card, public_name, write_card
from towhom.training.replies import doubled
from towhom.training.reply_examples import Batch
from towhom.training.reranking.job import Training


class _Sentence(nn.Module):
    def __init__(self, transformer: nn.Module) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, subwords: Tensor) -> Tensor:
        """(1, T) -> (1, D), a unit vector."""
        states = self.transformer(input_ids=subwords).last_hidden_state
        return nn.functional.normalize(states.sum(dim=1))


def save(training: Training, first: Models, dev: list[LabelledChat], out: Destination) -> None:
    """`first` is the model whose doubts are ranked again. It is copied, all but its gate."""
    task, settings, committee = training.task, training.settings, training.committee
    if first.replies.vocabulary.hashes != task.vocabulary.hashes:
        raise ModelError(f"{first.folder.path} has another vocabulary. Train it on the same chats.")
    out.check("replies")
    for network in committee.networks:
        network.links.penalise_start(settings.network.start_penalty)
    temperature = task.temperature(training.scores)
    public = asdict(settings) | {"encoder": public_name(settings.encoder)}
    reranker = RerankerCard(settings.doubt, temperature, {"settings": public})
    card = edited(first.replies.card, reranker=reranker)  # a shipped model's own is shared

    sample = doubled(next(task.dev.batches(8)))
    inputs = {"meanings": (training.meanings[sample.sentences], "lines")}
    inputs |= {name: (getattr(sample, name), "lines") for name in Batch._fields[:2]}
    inputs |= {name: (getattr(sample, name), "linked") for name in Batch._fields[2:8]}
    with out.folder("replies") as folder:
        for name in (TEXT_GRAPH, LINKS_GRAPH, VOCABULARY):
            shutil.copyfile(first.folder.path / name, folder / name)
        export(committee, inputs, folder / RERANK_GRAPH)
        _save_encoder(training.corpus.transformer, folder / ENCODER_GRAPH)
        (folder / TOKENIZER).write_text(training.corpus.tokenizer, "utf-8")
        write_card(card, folder)
        card.scores = for_card(compare(dev, load_models(folder)))
        write_card(card, folder)


def _save_encoder(transformer: nn.Module, path: Path) -> None:
    """In 8 bits, of which 7 are used: CPUs without VNNI would overflow on all 8."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    subwords = torch.arange(9)[None]
    export(_Sentence(transformer), {"subwords": (subwords, "- subwords")}, path)
    model = onnx.load(path)
    del model.graph.value_info[:]  # the quantizer works the shapes out again
    logging.disable(logging.WARNING)
    quantize_dynamic(
        model,
        path,
        ["MatMul", "Gather"],
        per_channel=True,
        reduce_range=True,
        extra_options={"MatMulConstBOnly": True},
    )
    logging.disable(logging.NOTSET)
