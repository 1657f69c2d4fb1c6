"""The chats that the gate learns from, and those that it is chosen and scored on."""

import json
from functools import cached_property
from random import Random

from labelled_chats import LABELS, labelled_stretches
from recipe import IRC, ROOT
from reply_data import model_labelled

from gate_training.contrasts import contrasts, remarks
from gate_training.staging import as_a_bot, interrupted, real_talk, staged
from gate_training.variations import vary
from towhom.datasets.chats.for_me import BotChat
from towhom.evaluation.gate import played_by_people, read_gate_chats
from towhom.names.me import Me
from towhom.readers import read
from towhom.readers.reading import Reading

BOT_CHATS = ROOT / "recipes" / "bot-chats"
SOURCES = [
    "Ubuntu IRC, train split (Kummerfeld et al. 2019, CC BY 4.0)",
    "The model-labelled stretches that the reply model learned from",
    "recipes/bot-chats/train.jsonl and remarks.json (written and labelled by a language model)",
    "The lower-case words in the vocabulary of google-bert/bert-base-cased (Apache-2.0)",
]
KEYWORD_BOT = ["camperbot", "cbot"]
LEAD_IN = 80


class TrainingChats:
    """Each method yields one part of the training data."""

    def __init__(self, data, common):
        self._data, self._common = data, common

    @cached_property
    def _bots(self):
        return gate_chats(BOT_CHATS / "train.jsonl")

    @cached_property
    def _labelled(self):
        return model_labelled(self._data, "train")

    @cached_property
    def _played(self):
        chats = ((source, chat) for source in self._labelled for chat in played_by_people(source))
        return [(source, chat) for source, chat in chats if chat.for_me]

    def ubuntu(self):
        logs = sorted((self._data / IRC / "train").glob("*.ascii.txt"))
        return map(shortened, gate_chats(*logs)[::2])

    def people(self):
        return (shortened(chat) for _, chat in self._played[::2])

    def people_as_bots(self):
        rng, played = Random(1), self._played[1::4]
        return (shortened(as_a_bot(chat, source.links, rng)) for source, chat in played)

    def keyword_bot(self):
        rows = map(json.loads, (LABELS / "train.jsonl").read_text().splitlines())
        for row, (name, records) in zip(rows, labelled_stretches(self._data, "train"), strict=True):
            if tokens := row.get("to_bot", "").split():
                messages, me = list(read(records)), Me(KEYWORD_BOT)
                for_me = {
                    position: message.id in tokens
                    for position, message in enumerate(messages)
                    if "parent_label" in message.extra and f"{message.id}?" not in tokens
                }
                yield shortened(BotChat(name, messages, me.after(messages), for_me))

    def invented(self):
        return self._bots

    def varied(self):
        rng = Random(2)
        return (vary(chat, self._bots, self._common, rng) for chat in self._bots * 6)

    def contrasting(self):
        rng = Random(3)
        pairs = contrasts(self._bots, rng)
        return (vary(chat, self._bots, self._common, rng) for chat in pairs)

    def remarks(self):
        rng, kinds = Random(6), json.loads((BOT_CHATS / "remarks.json").read_text())
        chats = remarks(self._bots, kinds, rng)
        return (vary(chat, self._bots, self._common, rng) for chat in chats)

    def staged(self):
        rng, talk = Random(4), real_talk(self._labelled)
        varied = (vary(chat, [], self._common, rng) for chat in self._bots * 2)
        return (staged(chat, talk, rng) for chat in varied)

    def interrupted(self):
        rng, talk = Random(5), real_talk(self._labelled)
        return (interrupted(chat, talk, rng) for chat in self._bots)


def dev_chats(data):
    return {
        "ubuntu_dev": gate_chats(data / IRC / "dev"),
        "people_dev": [*map(shortened, gate_chats(data / "model-labelled" / "dev"))],
        "bot_dev": gate_chats(BOT_CHATS / "dev.jsonl"),
        "staged_dev": staged_chats(data, "dev"),
        "real_bots": gate_chats(data / "real-bots"),
    }


def staged_chats(data, split):
    """Set the invented chats of `dev` or `test` into real talk that no model learned from."""
    rng, talk = Random(split), real_talk(model_labelled(data, "dev"))
    return [staged(chat, talk, rng) for chat in gate_chats(BOT_CHATS / f"{split}.jsonl") * 2]


def gate_chats(*paths):
    return read_gate_chats(paths, Reading())


def shortened(chat):
    """Drop the unlabelled messages after the labels, and most of those before them."""
    start = max(0, min(chat.for_me, default=0) - LEAD_IN)
    for_me = {position - start: label for position, label in chat.for_me.items()}
    end = max(chat.for_me, default=0) + 1
    return chat._replace(messages=chat.messages[start:end], for_me=for_me)
