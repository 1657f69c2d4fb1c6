"""Rebuilds the gate of the shipped reply model. Run it after default_model.py."""

import torch
from recipe import IRC, ROOT, Stopwatch, arguments
from tokenizers import Tokenizer

from towhom.evaluation.gate import read_gate_chats
from towhom.gate.model import Thresholds
from towhom.readers.reading import Reading
from towhom.runtime.folder import SHIPPED
from towhom.training.gate.job import train

BOT_CHATS = ROOT / "recipes" / "bot-chats"
THRESHOLDS = Thresholds(yes=0.65, no=0.12)  # chosen on the two dev sets
SOURCES = [
    "Ubuntu IRC, train split (Kummerfeld et al. 2019, CC BY 4.0)",
    "recipes/bot-chats/train.jsonl (written and labelled by a language model)",
    "The lower-case words in the vocabulary of google-bert/bert-base-cased (Apache-2.0)",
]
LEAD_IN = 200


def shortened(chat):
    """Without most of the unlabelled lines that lead each log."""
    start = max(0, min(chat.for_me) - LEAD_IN)
    for_me = {position - start: label for position, label in chat.for_me.items()}
    return chat._replace(messages=chat.messages[start:], for_me=for_me)


def everyday_words():
    """A cased vocabulary has names only with their capitals."""
    pieces = Tokenizer.from_pretrained("google-bert/bert-base-cased").get_vocab()
    return [piece for piece in pieces if piece.isalpha() and piece.islower()]


def read(*paths):
    return read_gate_chats(paths, Reading())


if __name__ == "__main__":
    given = arguments(__doc__, out=SHIPPED / "default")
    torch.set_num_threads(1)
    logs = sorted((given.data / IRC / "train").glob("*.ascii.txt"))
    train(
        [shortened(chat) for chat in read(*logs)],
        read(BOT_CHATS / "train.jsonl"),
        {"ubuntu_dev": read(given.data / IRC / "dev"), "bot_dev": read(BOT_CHATS / "dev.jsonl")},
        given.out,
        THRESHOLDS,
        words=everyday_words(),
        sources=SOURCES,
        report=Stopwatch("gate"),
    )
