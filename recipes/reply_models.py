"""Rebuild the shipped reply models. If it is interrupted, run it again to go on.

Two wide networks learn from the labels. The `default` is a narrow one, which also learns from their
vote. `accurate` is a vote of all three. `--without "haskell_jp ncar" --out DIR` leaves those
communities out, and scores both models on them.
"""

from dataclasses import asdict, replace

import torch
from recipe import ROOT, Stopwatch, arguments
from reply_data import SOURCES, model_labelled, read_data

from towhom.evaluation import compare
from towhom.pipeline.models import load_models
from towhom.runtime.folder import SHIPPED
from towhom.training.destination import Destination
from towhom.training.replies.job import fit_networks, write_model
from towhom.training.replies.task import ReplyTask, Settings
from towhom.training.replies.vote import Vote

WIDE = Settings(
    epochs=7,
    seed=1,
    vocabulary=15_000,
    batch=256,
    rate=5e-3,
    weight_decay=0.1,
    embedding_decay=1.5,
    native_weight=1,
    native_goes_on=0.5,
    start_penalty=0,
    opening_penalty=1,
    shape={"embedding": 48, "text": 96, "match": 32, "hidden": 128}
    | {"piece_dropout": 0.5, "text_dropout": 0.35, "meaning_dropout": 0.25},
)
NARROW = replace(
    WIDE,
    seed=2,
    weight_decay=0.03,
    embedding_decay=0.7,
    start_penalty=0.1,
    shape={"embedding": 48, "text": 64, "hidden": 64}
    | {"piece_dropout": 0.3, "text_dropout": 0.2, "meaning_dropout": 0.15},
)
TAUGHT = 0.7  # the share of the narrow network's loss that is on the vote's probabilities


class TaughtTask(ReplyTask):
    def __init__(self, teachers, *arguments):
        super().__init__(*arguments)
        self._teachers = teachers
        self.fingerprint += f" {WIDE} {TAUGHT}"

    def loss_of(self, scores, batch):
        with torch.no_grad():
            taught = self._teachers(batch.text, batch.links).softmax(dim=1)
        surprise = torch.nn.functional.cross_entropy(scores, taught)
        return torch.lerp(super().loss_of(scores, batch), surprise, TAUGHT)


def main():
    given = arguments(__doc__, out=SHIPPED, work=ROOT / "build" / "replies", without="", epochs=0)
    without = given.without.split()
    if given.without and given.out.resolve() == SHIPPED.resolve():
        raise SystemExit("--without would replace the shipped models. Give another --out.")
    torch.set_num_threads(1)  # the networks are too small for a second thread to pay
    work = given.work.joinpath(*without)
    for folder in (work, given.out):
        folder.mkdir(parents=True, exist_ok=True)
    chats, dev, excerpts = read_data(given.data, without)
    wide, narrow = (replace(own, epochs=given.epochs or own.epochs) for own in (WIDE, NARROW))

    task = ReplyTask(chats, dev, wide, excerpts)
    teachers = fit_networks(task, work / "wide", Stopwatch("wide networks"), count=2)
    task = TaughtTask(Vote(teachers), chats, dev, narrow, excerpts)
    (default,) = fit_networks(task, work / "narrow", Stopwatch("narrow network"))

    labels = sum(chat.label_count for chat in chats)
    training = {"data": SOURCES, "labels": labels, "wide_settings": asdict(wide)}
    for name, model in {"default": default, "accurate": Vote([default, *teachers])}.items():
        write_model(model, task, dev, Destination(given.out / name), training, "shipped")
        for community in without:
            held = [chat for chat in model_labelled(given.data, "train") if community in chat.name]
            scores = compare(held, load_models(given.out / name))
            print(name, community, {measure: round(s.model, 3) for measure, s in scores.items()})


if __name__ == "__main__":
    main()
