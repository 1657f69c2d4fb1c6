"""What a reply network learns from in each epoch, and the loss on it."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from random import Random
from typing import Any

import torch
from msgspec.structs import replace as edited
from torch import Tensor, nn

from towhom.core.errors import ChatFormatError
from towhom.core.horizon import Horizon
from towhom.core.masking import blanked
from towhom.core.text import fold
from towhom.datasets.chats import LabelledChat
from towhom.names.reader import read_names
from towhom.replies.groups import LATEST, Group
from towhom.replies.meanings import meanings_of
from towhom.replies.vocabulary import Vocabulary
from towhom.runtime.word_vectors import shipped_word_vectors
from towhom.training.devices import beside
from towhom.training.muon import matrices_of
from towhom.training.replies.examples import Batch, Examples, losses
from towhom.training.replies.labels import with_starts
from towhom.training.replies.network import ReplyNetwork, Shape
from towhom.training.replies.variations import Chances, trim, vary
from towhom.training.replies.vote import Vote

_SAMPLE = 100  # lines of each chat


@dataclass(frozen=True)
class Settings:
    """The defaults were chosen on dev."""

    epochs: int = 16
    seed: int = 0
    device: str = "cpu"
    size: int | None = None
    """The width of the hidden layers, in place of that of `shape`."""
    vocabulary: int = 5000
    candidates: int = 16
    batch: int = 128
    rate: float = 3e-3
    weight_decay: float = 0.02
    embedding_rate: float = 1e-2
    embedding_decay: float = 0.5
    thread_weight: float = 0.25
    """The part of the loss that asks only for the right thread."""
    native_weight: float = 1.5
    """Of a native reply's loss, against another label's."""
    native_goes_on: float = 0
    """Of the loss on a native reply for starting a thread. It needs many labelled starts."""
    thread_repeats: int = 2
    """How often an epoch takes a chat that has only thread labels."""
    excerpt_share: float = 0.25
    start_penalty: float = 0.25
    """Taken off the trained score of a start. The lines of one thread share out its probability,
    so without this a start often wins where going on is likelier."""
    opening_penalty: float = 0
    """Logs show few beginnings, and whoever starts a new chat is mostly answered. Set by hand."""
    features: tuple[Group, ...] = LATEST
    chances: Chances = field(default_factory=Chances)
    shape: Mapping[str, Any] = field(default_factory=dict)


class ReplyTask:
    def __init__(
        self,
        chats: Sequence[LabelledChat],
        dev: Sequence[LabelledChat],
        settings: Settings,
        excerpts: Sequence[LabelledChat] = (),
    ) -> None:
        self._excerpts, self.fingerprint = excerpts, fingerprint(settings, chats, dev, excerpts)
        self._chats = with_starts([trim(chat) for chat in chats])
        self.settings, self.horizon = settings, Horizon(candidates=settings.candidates)
        self.vocabulary = Vocabulary.learn(_without_names(chats), settings.vocabulary)
        self.dev = self._examples((trim(chat).as_used(), True) for chat in dev)
        if not len(self.dev):
            raise ChatFormatError(
                "Expected reply links or threads in the dev data, found none that can be used. "
                "Give other chats with --dev."
            )
        sample = next(self.dev.batches(1))
        text, links = sample.text, sample.links
        widths = (tensor.shape[-1] for tensor in (text.traits, links.pairs, links.context))
        sizes = {"word_vectors": text.meanings.shape[1], "meaning": 48, **settings.shape}
        self.shape = Shape(len(self.vocabulary), *widths, **sizes)
        self.shape = replace(self.shape, hidden=settings.size or self.shape.hidden)

    def some_meanings(self) -> Tensor:
        spoken = [line for chat in self._chats for line in read_names(chat.messages[:_SAMPLE])]
        return torch.from_numpy(meanings_of(spoken, shipped_word_vectors()))

    def examples(self, number: int) -> Examples:
        """Return an epoch's examples."""
        settings, rng = self.settings, Random(self.settings.seed * 1000 + number)
        varied = (
            (part, rng.random() >= settings.chances.live)
            for chat in self._chats
            for _ in range(settings.thread_repeats if chat.threads and not chat.links else 1)
            for part in vary(chat, settings.chances, rng)
        )
        taken = (chat for chat in self._excerpts if rng.random() < settings.excerpt_share)
        chats = chain(varied, ((chat, True) for chat in taken))
        return self._examples(chats)

    def _examples(self, chats: Iterable[tuple[LabelledChat, bool]]) -> Examples:
        groups, horizon = self.settings.features, self.horizon
        return Examples(chats, self.vocabulary, groups, horizon, shipped_word_vectors())

    def epoch(self, number: int) -> tuple[int, Iterable[Batch]]:
        examples = self.examples(number)
        shuffle = torch.Generator().manual_seed(self.settings.seed * 1000 + number)
        size = max(4, min(self.settings.batch, len(examples) // 40))  # small data needs steps
        return math.ceil(len(examples) / size), examples.batches(size, shuffle)

    def loss(self, network: nn.Module, batch: Batch) -> Tensor:
        """Return the loss of a vote, whose members learn each by itself."""
        assert isinstance(network, Vote)
        scores = (member(batch.text, batch.links) for member in network.members)
        return torch.stack([self.loss_of(own, batch) for own in scores]).mean()

    def loss_of(self, scores: Tensor, batch: Batch) -> Tensor:
        settings = self.settings
        loss = torch.lerp(*losses(scores, batch), settings.thread_weight)
        starting = scores.logsumexp(dim=1) - scores[:, 1:].logsumexp(dim=1)
        of_native = settings.native_weight * (loss + settings.native_goes_on * starting)
        return torch.where(batch.native, of_native, loss).mean()

    def dev_loss(self, network: nn.Module) -> float:
        batches = (beside(network, batch) for batch in self.dev.batches(512))
        total = sum(losses(network(b.text, b.links), b)[0].sum().item() for b in batches)
        return float(total / len(self.dev))

    @torch.no_grad()
    def temperature(self, network: nn.Module) -> float:
        scored = [(network(batch.text, batch.links), batch) for batch in self.dev.batches(512)]

        def loss(temperature: float) -> float:
            return sum(losses(s / temperature, batch)[0].sum().item() for s, batch in scored)

        return min((step / 50 for step in range(35, 126)), key=loss)


def parameter_groups(networks: Sequence[ReplyNetwork], settings: Settings) -> list[dict[str, Any]]:
    embeddings = [network.text.embed.weight for network in networks]
    layers = [part for network in networks for part in (network.text.mix, network.links)]
    matrices = [matrix for part in layers for matrix in matrices_of(part)]
    every = (weight for network in networks for weight in network.parameters())
    others = [weight for weight in every if weight not in {*embeddings, *matrices}]
    usual = {"lr": settings.rate, "weight_decay": settings.weight_decay}
    return [
        {"params": others, **usual},
        {"params": matrices, **usual, "muon": True},
        {
            "params": embeddings,
            "lr": settings.embedding_rate,
            "weight_decay": settings.embedding_decay,
        },
    ]


def fingerprint(settings: object, *splits: Sequence[LabelledChat]) -> str:
    digest = hashlib.sha256(repr((settings, [len(split) for split in splits])).encode())
    for split in splits:
        for chat in split:
            said = [(m.speaker, m.text, m.seconds) for m in chat.messages]
            addressees = {n: sorted(keys) for n, keys in chat.addressees.items()}
            digest.update(repr((said, chat.links, chat.replies, chat.threads, addressees)).encode())
    return digest.hexdigest()


def _without_names(chats: Sequence[LabelledChat]) -> list[list[list[str]]]:
    """Return each chat's words. A speaker's name stays only if many chats use it as a word."""
    words = list(map(public_words, chats))
    in_chats = Counter(word for chat in words for word in set(chain.from_iterable(chat)))
    names = {fold(message.speaker) for chat in chats for message in chat.messages}
    names = {name for name in names if in_chats[name] < len(chats) / 10}
    return [[[word for word in line if word not in names] for line in chat] for chat in words]


def public_words(chat: LabelledChat) -> list[list[str]]:
    """Return each spoken message's words, without its long numbers and addresses."""
    spoken = (edited(m, text=blanked(m.text)) for m in chat.messages if m.kind == "message")
    return [message.naming.words for message in read_names(spoken)]
