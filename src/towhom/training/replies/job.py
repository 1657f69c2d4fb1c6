"""Train a reply model, from labelled chats to a model folder."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import msgspec
import torch

from towhom.core.errors import ChatFormatError
from towhom.core.log import log
from towhom.datasets.chats import LabelledChat
from towhom.evaluation import Score, compare, gold
from towhom.names.reader import read_names
from towhom.pipeline.models import load_models
from towhom.replies.model import (
    LINKS_GRAPH,
    TEXT_GRAPH,
    ReplyCard,
    StoredVocabulary,
)
from towhom.replies.vocabulary import Vocabulary
from towhom.runtime.folder import FORMAT_VERSIONS, SHIPPED, VOCABULARY
from towhom.runtime.word_vectors import WORD_VECTORS
from towhom.training.destination import Destination
from towhom.training.export import export, for_card, write_card
from towhom.training.loop import Report, fit
from towhom.training.replies.examples import Batch
from towhom.training.replies.labels import hold_out
from towhom.training.replies.network import ReplyNetwork
from towhom.training.replies.task import ReplyTask, Settings, parameter_groups
from towhom.training.replies.variations import trim
from towhom.training.replies.vote import Vote

MIN_LABELS = 10
_FEW_LABELS = 5000


def train(
    chats: Sequence[LabelledChat],
    dev: Sequence[LabelledChat],
    out: Destination,
    settings: Settings,
    *,
    report: Report,
) -> dict[str, Score]:
    """Write the model to `out`, and return its scores on `dev` or on the end of each chat."""
    labels = sum(trim(chat).label_count for chat in chats)
    if labels < MIN_LABELS:
        raise ChatFormatError(
            f"Expected at least {MIN_LABELS} messages with a reply link or a thread to learn from, "
            f"found {labels}. Add more labelled chats. With fewer than thousands, also give "
            "--base-model default."
        )
    out.check("replies")
    if labels < _FEW_LABELS:
        log.warning(
            f"{labels:,} labels are few for a model that starts from nothing. To adapt the shipped "
            "model to them instead, give --base-model default."
        )
    if not dev:
        chats, dev = hold_out(chats)
    task = ReplyTask(chats, dev, settings)
    (network,) = fit_networks(task, out.checkpoints[0], report)
    return write_model(network, task, dev, out, {"data": [], "labels": labels})


def fit_networks(
    task: ReplyTask, checkpoint: Path, report: Report, count: int = 1
) -> list[ReplyNetwork]:
    """Train networks side by side, so that they share the work of making the examples."""
    settings, meanings = task.settings, task.some_meanings()
    torch.manual_seed(settings.seed)
    networks = [ReplyNetwork(task.shape) for _ in range(count)]
    for network in networks:
        network.text.start_subjects(meanings)
    fit(
        Vote(networks),
        parameter_groups(networks, settings),
        task,
        epochs=settings.epochs,
        seed=settings.seed,
        checkpoint=checkpoint,
        fingerprint=task.fingerprint,
        report=report,
        device=settings.device,
    )
    for network in networks:
        network.eval().links.penalise_start(settings.start_penalty)
    return networks


def write_model(
    network: ReplyNetwork | Vote,
    task: ReplyTask,
    dev: Sequence[LabelledChat],
    out: Destination,
    training: dict[str, object],
    word_vectors: Literal["own", "shipped"] = "own",
) -> dict[str, Score]:
    """Calibrate the network and score it on `dev`. `training` goes into its card."""
    card = ReplyCard(
        format_version=FORMAT_VERSIONS["replies"],
        task="replies",
        horizon=task.horizon,
        temperature=task.temperature(network),
        mention_probability=_mention_probability(dev),
        features=task.settings.features,
        word_vectors=word_vectors,
        opening_penalty=task.settings.opening_penalty,
        training=training | {"settings": asdict(task.settings)},
    )
    with out.folder("replies") as folder:
        save(network, task.vocabulary, card, next(task.dev.batches(8)), folder)
        out.keep_weights(network, folder)
        scores = compare(dev, load_models(folder))
        card.scores = for_card(scores)
        write_card(card, folder)
    out.remove_checkpoints()
    return scores


def save(
    network: ReplyNetwork | Vote,
    vocabulary: Vocabulary,
    card: ReplyCard,
    sample: Batch,
    folder: Path,
) -> None:
    text = {name: (_doubled(tensor), "lines") for name, tensor in sample.text._asdict().items()}
    export(network.text, text, folder / TEXT_GRAPH)
    links = {"vectors": (_doubled(network.text(*sample.text).detach()), "lines")}
    for name, tensor in sample.links._asdict().items():
        axes = "linked" if name in ("own", "context") else "linked candidates"
        links[name] = _doubled(tensor), axes
    export(network.links, links, folder / LINKS_GRAPH)
    stored = StoredVocabulary(vocabulary.hashes, vocabulary.rarities)
    (folder / VOCABULARY).write_bytes(msgspec.json.encode(stored) + b"\n")
    if card.word_vectors == "own":
        shutil.copyfile(SHIPPED / WORD_VECTORS, folder / WORD_VECTORS)
    write_card(card, folder)


def _doubled(sample: torch.Tensor) -> torch.Tensor:
    """Repeat a sample, since the exporter would take a length of 1 to be fixed."""
    return torch.cat([sample, sample])


def _mention_probability(chats: Sequence[LabelledChat]) -> float:
    """Estimate how often the first person called is the addressee, with a prior of 19 in 20."""
    right, calls = 19, 20
    for chat in map(trim, chats):
        spoken = read_names(chat.messages)
        for position, addressee in gold.addressees(chat).items():
            # A user's chat has no label for whom a start calls, and its mentions need no guess.
            if chat.is_export and (addressee is None or chat.messages[position].mentions):
                continue
            if called := spoken[position].naming.called:
                calls += 1
                right += called[0].key == addressee
    return round(right / calls, 3)
