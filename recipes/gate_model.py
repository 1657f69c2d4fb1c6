"""Rebuild the gate of the shipped reply model. Run it after reply_models.py.

The examples are kept under --work, for each reply model. Delete them after a change to the data.
"""

from zlib import crc32

import torch
from gate_training import job
from gate_training.data import SOURCES, TrainingChats, dev_chats
from recipe import ROOT, Stopwatch, arguments
from tokenizers import Tokenizer

from towhom.evaluation.gate import score_gate
from towhom.gate.groups import LATEST
from towhom.gate.model import GateCard, Thresholds
from towhom.pipeline.models import load_models
from towhom.runtime.folder import SHIPPED
from towhom.training.export import for_card

# The thresholds and the weight of each part of the data were chosen on the dev sets.
THRESHOLDS = Thresholds(yes=0.67, no=0.3)
WEIGHTS = {
    "ubuntu": 2.5,
    "people": 1,
    "people_as_bots": 1,
    "keyword_bot": 1,
    "invented": 4,
    "varied": 1.5,
    "contrasting": 3,
    "remarks": 5,
    "staged": 1.5,
    "interrupted": 2,
}


def everyday_words():
    """A cased vocabulary has names only with their capitals."""
    pieces = Tokenizer.from_pretrained("google-bert/bert-base-cased").get_vocab()
    return [piece for piece in pieces if piece.isalpha() and piece.islower()]


def main():
    given = arguments(__doc__, out=SHIPPED / "default", work=ROOT / "build" / "gate")
    torch.set_num_threads(1)
    models = load_models(given.out)
    common = job.common_words(everyday_words(), models)
    work = given.work / f"{crc32(models.folder.read('links.onnx')):08x}"
    work.mkdir(parents=True, exist_ok=True)

    def examples(name, chats):
        if not (path := work / f"{name}.pt").exists():
            torch.save(job.examples_of(chats(), models, common), path)
        return torch.load(path, weights_only=True)

    train, dev = TrainingChats(given.data, common), dev_chats(given.data)
    task = job.GateTask(
        [(examples(name, getattr(train, name)), weight) for name, weight in WEIGHTS.items()],
        [examples(name, chats.copy) for name, chats in dev.items()],
    )
    card = GateCard(THRESHOLDS, {"data": SOURCES}, features=LATEST)
    job.save(job.fitted(task, Stopwatch("gate")), common, card, given.out)
    models = load_models(given.out)
    for name, chats in dev.items():
        card.scores[name] = for_card(score_gate(chats, models, THRESHOLDS))["dev"]
        print(name, card.scores[name])
    job.save_card(card, given.out)


if __name__ == "__main__":
    main()
