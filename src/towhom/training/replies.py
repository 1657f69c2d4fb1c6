"""Trains a reply model, from labelled chats to a model folder."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

import msgspec
import torch
from torch import Tensor, nn

from towhom.channel import HORIZON
from towhom.conversation import Message
from towhom.errors import ChatFormatError
from towhom.evaluation import Score, compare, gold
from towhom.labels import LabelledChat
from towhom.loading import load_models
from towhom.replies.lines import hear_all
from towhom.replies.model import (
    LINKS_GRAPH,
    TEXT_GRAPH,
    ReplyCard,
    StoredVocabulary,
)
from towhom.replies.vocabulary import Vocabulary
from towhom.runtime.folder import FORMAT_VERSION, VOCABULARY
from towhom.training.export import check_destination, export, for_card, staged, write_card
from towhom.training.loop import Report, checkpoint_for, fit
from towhom.training.reply_examples import Batch, Examples, losses
from towhom.training.reply_labels import hold_out, with_starts
from towhom.training.reply_network import ReplyNetwork, Shape
from towhom.training.variations import Chances, trim, vary

MIN_LABELS = 10


@dataclass(frozen=True)
class Settings:
    """The defaults are the shipped model's, chosen on dev."""

    epochs: int = 16
    seed: int = 0
    vocabulary: int = 5000
    batch: int = 128
    rate: float = 3e-3
    weight_decay: float = 0.02
    embedding_rate: float = 1e-2
    embedding_decay: float = 0.5
    thread_weight: float = 0.25
    """The part of the loss that asks only for the right thread."""
    native_weight: float = 1.5
    """Of a native reply's loss, against another label's."""
    thread_repeats: int = 2
    """How often an epoch takes a chat that has only thread labels."""
    excerpt_share: float = 0.25
    start_penalty: float = 0.5
    """Taken off the trained score of a start. The lines of one thread share out its probability,
    so without this a start often wins where going on is likelier."""
    chances: Chances = field(default_factory=Chances)
    shape: Mapping[str, Any] = field(default_factory=dict)


def train(
    chats: Sequence[LabelledChat],
    dev: Sequence[LabelledChat],
    out: Path,
    settings: Settings,
    *,
    sources: Sequence[str],
    report: Report,
    excerpts: Sequence[LabelledChat] = (),
) -> dict[str, Score]:
    """Writes the model to `out`, and returns its scores on dev.

    Without `dev`, the end of each chat is held out. `sources` names the data in the card.
    `excerpts` are short chats labelled with addressees alone. Each epoch takes some, unchanged.
    """
    out = out.resolve()
    labels = sum(trim(chat).label_count for chat in chats)
    if labels < MIN_LABELS:
        raise ChatFormatError(
            f"Expected at least {MIN_LABELS} messages with a reply link or a thread to learn from, "
            f"found {labels}. Add more labelled chats."
        )
    check_destination(out)
    if not dev:
        chats, dev = hold_out(chats)
    task = ReplyTask(chats, dev, settings, excerpts)
    torch.manual_seed(settings.seed)
    network = ReplyNetwork(task.shape)
    checkpoint = checkpoint_for(out)
    fit(
        network,
        _parameter_groups(network, settings),
        task,
        epochs=settings.epochs,
        seed=settings.seed,
        checkpoint=checkpoint,
        fingerprint=_fingerprint(settings, chats, dev, excerpts),
        report=report,
    )
    network.links.penalise_start(settings.start_penalty)
    card = ReplyCard(
        format_version=FORMAT_VERSION,
        task="replies",
        horizon=HORIZON,
        temperature=task.temperature(network),
        mention_probability=_mention_probability(dev),
        training={"data": list(sources), "labels": labels, "settings": asdict(settings)},
    )
    with staged(out) as folder:
        save(network, task.vocabulary, card, next(task.dev.batches(8)), folder)
        scores = compare(dev, load_models(folder))
        card.scores = for_card(scores)
        write_card(card, folder)
    checkpoint.unlink()
    return scores


class ReplyTask:
    def __init__(
        self,
        chats: Sequence[LabelledChat],
        dev: Sequence[LabelledChat],
        settings: Settings,
        excerpts: Sequence[LabelledChat] = (),
    ) -> None:
        self._excerpts = excerpts
        self._chats = with_starts([trim(chat) for chat in chats])
        self._settings = settings
        texts = ([turn.naming.words for turn in hear_all(_spoken(chat))] for chat in chats)
        self.vocabulary = Vocabulary.learn(texts, settings.vocabulary)
        self.dev = Examples(((trim(chat), True) for chat in dev), self.vocabulary)
        if not len(self.dev):
            raise ChatFormatError(
                "Expected reply links or threads in the dev data, found none that can be used. "
                "Give other chats with --dev."
            )
        sample = next(self.dev.batches(1))
        self.shape = Shape(
            len(self.vocabulary), sample.pairs.shape[2], sample.context.shape[1], **settings.shape
        )

    def epoch(self, number: int) -> tuple[int, Iterable[Batch]]:
        settings = self._settings
        rng = Random(f"{settings.seed} {number}")
        varied = (
            (part, rng.random() >= settings.chances.live)
            for chat in self._chats
            for _ in range(settings.thread_repeats if chat.threads and not chat.links else 1)
            for part in vary(chat, settings.chances, rng)
        )
        taken = (chat for chat in self._excerpts if rng.random() < settings.excerpt_share)
        examples = Examples(chain(varied, ((chat, True) for chat in taken)), self.vocabulary)
        size = max(4, min(settings.batch, len(examples) // 40))  # small data still needs steps
        shuffle = torch.Generator().manual_seed(rng.getrandbits(32))
        return math.ceil(len(examples) / size), examples.batches(size, shuffle)

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        settings = self._settings
        link, thread = losses(network(*batch.inputs), batch)
        weights = torch.where(batch.native, settings.native_weight, 1.0)
        return (torch.lerp(link, thread, settings.thread_weight) * weights).mean()

    def dev_loss(self, network: nn.Module) -> float:
        batches = self.dev.batches(512)
        total = sum(losses(network(*batch.inputs), batch)[0].sum().item() for batch in batches)
        return float(total / len(self.dev))

    @torch.no_grad()
    def temperature(self, network: nn.Module) -> float:
        scored = [(network(*batch.inputs), batch) for batch in self.dev.batches(512)]

        def loss(temperature: float) -> float:
            return sum(losses(s / temperature, batch)[0].sum().item() for s, batch in scored)

        return min((step / 50 for step in range(35, 126)), key=loss)


def save(
    network: ReplyNetwork, vocabulary: Vocabulary, card: ReplyCard, sample: Batch, folder: Path
) -> None:
    sample = Batch(*(torch.cat([tensor] * 2) for tensor in sample))  # a length of 1 would be fixed
    text = {"pieces": (sample.pieces, "lines"), "traits": (sample.traits, "lines")}
    export(network.text, text, folder / TEXT_GRAPH)
    links = {"vectors": (network.text(sample.pieces, sample.traits).detach(), "lines")}
    links |= {name: (getattr(sample, name), "linked") for name in Batch._fields[2:8]}
    export(network.links, links, folder / LINKS_GRAPH)
    stored = StoredVocabulary(vocabulary.hashes, vocabulary.rarities)
    (folder / VOCABULARY).write_bytes(msgspec.json.encode(stored) + b"\n")
    write_card(card, folder)


def _parameter_groups(network: ReplyNetwork, settings: Settings) -> list[dict[str, Any]]:
    embedding = network.text.embed.weight
    others = [parameter for parameter in network.parameters() if parameter is not embedding]
    return [
        {"params": others, "lr": settings.rate, "weight_decay": settings.weight_decay},
        {
            "params": [embedding],
            "lr": settings.embedding_rate,
            "weight_decay": settings.embedding_decay,
        },
    ]


def _mention_probability(chats: Sequence[LabelledChat]) -> float:
    """How often the first person called is the gold addressee, starting from 19 right in 20."""
    right, calls = 19, 20
    for chat in map(trim, chats):
        turns = hear_all(chat.messages)
        for position, addressee in gold.addressees(chat).items():
            if called := turns[position].naming.called:
                calls += 1
                right += called[0].key == addressee
    return round(right / calls, 3)


def _spoken(chat: LabelledChat) -> list[Message]:
    return [message for message in chat.messages if message.kind == "message"]


def _fingerprint(settings: Settings, *splits: Sequence[LabelledChat]) -> str:
    digest = hashlib.sha256(repr((settings, [len(split) for split in splits])).encode())
    for split in splits:
        for chat in split:
            said = [(m.speaker, m.text, m.seconds) for m in chat.messages]
            addressees = {n: sorted(keys) for n, keys in chat.addressees.items()}
            digest.update(repr((said, chat.links, chat.replies, chat.threads, addressees)).encode())
    return digest.hexdigest()
