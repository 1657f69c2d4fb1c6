"""The sentences of the training chats, and a pretrained encoder whose top layers can be tuned.

The lower layers stay as they are, so their output is worked out once and kept. S sentences of T
subwords in all, D features.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize, scaled_dot_product_attention

from towhom.errors import ModelError
from towhom.labels import LabelledChat
from towhom.replies.encoder import sentence_of, tokenizer_of
from towhom.replies.lines import hear_all
from towhom.training.intents.pretrained import load_pretrained

_SUBWORDS_AT_ONCE = 768
_TAIL = 6  # characters by which a message is known again once its opening name is gone


def _layers_of(transformer: Any, name: str) -> nn.ModuleList:
    """`Corpus._through` runs them itself, so any other layout would fail or be run wrongly."""
    config = transformer.config
    if config.model_type != "bert" or config.hidden_act != "gelu":
        raise ModelError(
            f"{name}: expected an encoder with BERT's layers, found {config.model_type!r}. "
            "Name one such as sentence-transformers/all-MiniLM-L6-v2."
        )
    layers: nn.ModuleList = transformer.encoder.layer
    return layers


class Corpus:
    """Sentence 0 stands for a text that was not encoded. Its vector is zero."""

    def __init__(self, chats: Sequence[LabelledChat], encoder: str, tuned: int, work: Path) -> None:
        """`chats` have no events. The last `tuned` layers are those that may learn."""
        self.name, (pretrained, subwords) = encoder, load_pretrained(encoder)
        self.transformer, self.tokenizer = pretrained.transformer, subwords.definition
        self.width, self._quick = pretrained.width, pretrained.quick
        layers = _layers_of(self.transformer, encoder)
        self._lower, self.top = layers[: len(layers) - tuned], layers[len(layers) - tuned :]
        numbers: dict[str, int] = {"\0": 0}
        self._known: dict[tuple[str, str], tuple[int, str]] = {}
        for chat in chats:
            for message, turn in zip(chat.messages, hear_all(chat.messages), strict=True):
                number = numbers.setdefault(sentence_of(turn.naming), len(numbers))
                self._known[chat.name, message.id] = number, message.text[-_TAIL:]
        encoded = tokenizer_of(self.tokenizer).encode_batch(list(numbers))
        self._lengths = torch.tensor([len(sentence.ids) for sentence in encoded])
        self._starts = self._lengths.cumsum(0) - self._lengths
        self.digest = hashlib.sha256(repr((encoder, tuned, list(numbers))).encode()).hexdigest()
        if not (kept := work / f"states-{self.digest[:12]}.pt").exists():
            states = self._lower_states(torch.tensor([id for s in encoded for id in s.ids]))
            everything = torch.arange(len(numbers))
            self._states = states
            torch.save((states, self.meanings_of(everything)), kept.with_suffix(".partial"))
            kept.with_suffix(".partial").replace(kept)
        self._states, self.untuned = torch.load(kept, mmap=True, weights_only=True)

    def numbers(self, chat: LabelledChat) -> list[int]:
        """Of a chat's messages, even once it is varied. Excerpts and shifted letters get 0."""
        numbers = []
        for message in chat.messages:
            number, tail = self._known.get((chat.name, message.id), (0, ""))
            numbers.append(number * (not chat.addressees and tail.endswith(message.text[-_TAIL:])))
        return numbers

    def encode(self, sentences: Tensor) -> Tensor:
        """(S, D) unit vectors, by the top layers as they are now."""
        distinct, places = torch.unique(sentences, return_inverse=True)
        order = self._lengths[distinct].argsort(stable=True)
        rows, owners, shapes = self._packed(distinct[order])
        states = self._through(self.top, self._states[rows], shapes).float()
        totals = torch.zeros(len(distinct), self.width).index_add(0, owners, states)
        return normalize(totals)[order.argsort()][places] * (sentences > 0)[:, None]

    @torch.no_grad()
    def meanings_of(self, sentences: Tensor) -> Tensor:
        """A row for every sentence of the corpus, of which only these are filled."""
        table = torch.zeros(len(self._lengths), self.width)
        for some in self._batches(torch.unique(sentences)):
            table[some] = self.encode(some)
        return table

    @torch.no_grad()
    def _lower_states(self, subwords: Tensor) -> Tensor:
        states = torch.empty(len(subwords), self.width, dtype=torch.bfloat16)
        with torch.autocast("cpu", enabled=self._quick):  # so that the weights are cast only once
            for some in self._batches(torch.arange(len(self._lengths))):
                rows, _, shapes = self._packed(some)
                ids = torch.split(subwords[rows], [count * length for count, length in shapes])
                embed = self.transformer.embeddings
                words = [embed(i.view(s)).flatten(0, 1) for i, s in zip(ids, shapes, strict=True)]
                states[rows] = self._through(self._lower, torch.cat(words), shapes).bfloat16()
        return states

    def _batches(self, sentences: Tensor) -> Sequence[Tensor]:
        ordered = sentences[self._lengths[sentences].argsort(stable=True)]
        batch = self._lengths[ordered].cumsum(0) // _SUBWORDS_AT_ONCE
        return torch.split(ordered, torch.unique(batch, return_counts=True)[1].tolist())

    def _packed(self, sentences: Tensor) -> tuple[Tensor, Tensor, list[tuple[int, int]]]:
        """For sentences from short to long: their subwords' rows and sentences, and their runs."""
        lengths = self._lengths[sentences]
        owners = torch.arange(len(sentences)).repeat_interleave(lengths)
        shifts = self._starts[sentences] - (lengths.cumsum(0) - lengths)
        distinct, counts = torch.unique(lengths, return_counts=True)
        shapes = list(zip(counts.tolist(), distinct.tolist(), strict=True))
        return torch.arange(len(owners)) + shifts[owners], owners, shapes

    def _through(self, layers: nn.ModuleList, x: Tensor, shapes: list[tuple[int, int]]) -> Tensor:
        """BERT's layers on (T, D), without padding. Each shape is so many sentences of a length."""
        heads, sizes = self.transformer.config.num_attention_heads, [n * t for n, t in shapes]
        layer: Any
        with torch.autocast("cpu", enabled=self._quick):
            x = x if self._quick else x.float()
            for layer in layers:
                own, out = layer.attention.self, layer.attention.output
                runs = (linear(x).split(sizes) for linear in (own.query, own.key, own.value))
                mixed = [
                    scaled_dot_product_attention(
                        *(t.view(*s, heads, -1).transpose(1, 2) for t in r)
                    )
                    for s, *r in zip(shapes, *runs, strict=True)
                ]
                seen = torch.cat([m.transpose(1, 2).reshape(-1, self.width) for m in mixed])
                x = out.LayerNorm(out.dense(seen) + x)
                wide = gelu(layer.intermediate.dense(x))
                x = layer.output.LayerNorm(layer.output.dense(wide) + x)
        return x
